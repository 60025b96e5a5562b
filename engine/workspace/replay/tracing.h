/* Makes the recording of a race. */
#pragma once

#include "engine/workspace/replay/recording.h"

/* Runs the program on the simulator; the repaired one too, if the plan has edits for the race. */
Recording *recording_make(Examiner *examiner, const Plan *plan, const Resolution *race, Job *job,
                          GError **error);
