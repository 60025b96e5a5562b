/* A launch line for a program that has no main(). It is tried on the simulator before it is
 * offered. */
#pragma once

#include "engine/run/job.h"
#include "engine/source/program.h"

typedef struct {
    const Signature *kernel;
    char *line;
    char *trouble; /* what went wrong with the line, as with every other guess; NULL if it ran */
} LaunchOffer;

/* For a kernel that --kernel names, or else one of the first. The program must have a kernel, and
 * outlive the offer. NULL if the job was cancelled or a tool is missing. */
LaunchOffer *suggest_launch(const Settings *settings, const Program *program, Job *job,
                            GError **error);
/* What to tell the user who gave no line. The caller frees it. */
char *launch_offer_describe(const LaunchOffer *offer, const Program *program);
void launch_offer_free(LaunchOffer *offer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LaunchOffer, launch_offer_free)
