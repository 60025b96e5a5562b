/* What the runs of an examination add up to. */
#pragma once

#include "engine/verify/examine/examine.h"

/* Fills in the findings, faults, verdict and sentences from its outcomes, requests and races. */
void examination_conclude(Examination *examination, const Settings *settings);
/* One sentence on a fault, with its place. The caller frees it. */
char *examination_describe_fault(const Fault *fault);
/* How many launches the run made, up to and with its last of that kernel; 0 if there was none. */
unsigned outcome_launches_through(const Outcome *outcome, const char *kernel);
/* Whether any of its runs was seen to launch that kernel. */
bool examination_has_launched(const Examination *examination, const char *kernel);
