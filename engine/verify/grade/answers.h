/* What a solution computes, and whether a submission's runs compute the same. */
#pragma once

#include "engine/verify/examine/examine.h"

typedef struct Answers Answers;

/* `runs` are the solution's, under several thread orders and with buffers and a profile; they and
 * the examination must outlive it. Runs the solution some more, to see what its main() looks at. */
Answers *answers_new(Examiner *examiner, const Examination *solution, const GPtrArray *runs,
                     Job *job, GError **error);
void answers_free(Answers *answers);
/* A sentence on what cannot be compared; or NULL. */
char *answers_caveat(const Answers *answers);

/* How the `runs` are wrong, for the caller to free; or NULL. Under a main() of their own, the
 * buffers may come in any order, and a kernel must have made each. */
char *answers_compare(const Answers *answers, const GPtrArray *runs, bool has_own_main);

/* Whether the second run's kernels were given all the data that the first's were. */
bool inputs_agree(const Outcome *first, const Outcome *second);
