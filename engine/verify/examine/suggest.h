/* A launch line for a program that has no main(). It is tried on the simulator before it is
 * offered. */
#pragma once

#include "engine/run/job.h"
#include "engine/source/program.h"

typedef struct {
    const Signature *kernel; /* NULL if the user chose the kernels */
    char *line;
    char *trouble; /* what went wrong with the line, as with every other guess; NULL if it ran */
} LaunchOffer;

/* For the kernels that --kernel names, or else one of the first. The program must have a kernel,
 * and outlive the offer. NULL if the job was cancelled, a tool is missing or a name is wrong. */
LaunchOffer *suggest_launch(const Settings *settings, const Program *program, Job *job,
                            GError **error);
/* Under a launch line absent headers are left out, so the compiler only misses what they declare.
 * This is its `failure` with their names, and where they may be. The caller frees it. */
char *suggest_headers(const char *failure, const Program *program);
/* What to tell the user who gave no line. The caller frees it. */
char *launch_offer_describe(const LaunchOffer *offer, const Program *program);
void launch_offer_free(LaunchOffer *offer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LaunchOffer, launch_offer_free)
