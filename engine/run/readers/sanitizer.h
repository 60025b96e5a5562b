/* Reads what compute-sanitizer and cuda-memcheck report for racecheck and synccheck: text or XML,
 * in analysis or hazard mode, alone or inside a CI log. Repeats of one pair of lines are folded. */
#pragma once

#include "engine/model/outcome.h"

/* Adds the report's hazards and faults to `outcome`, and sets `complete` if the tool watched the
 * program to its end. Returns false if the text holds no report at all. */
bool sanitizer_read(const char *text, gsize length, Detector detector, Outcome *outcome);
/* The same for the report of a run of ours; a missing one makes the outcome incomplete. */
void sanitizer_read_file(const char *path, Detector detector, Outcome *outcome);
/* A saved racecheck report. */
Outcome *sanitizer_load(const char *path, GError **error);
