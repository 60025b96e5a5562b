/* The results of each reading of a race, side by side, for the user to choose by. Private to this
 * folder. */
#pragma once

#include "engine/verify/search/worklist.h"

typedef struct Readings Readings;

Readings *readings_new(void);
void readings_free(Readings *readings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Readings, readings_free)

/* Keeps the results of a version in which the race is gone. */
void readings_add(Readings *readings, const char *heading, const Examination *version);
/* Leaves their table in the step's target. A single one is set beside the code as it stands. */
void readings_tabulate(const Readings *readings, Examiner *examiner, const Step *step, Job *job);
