/* Whether two threads' updates of one element give the same result in either order. Thread-safe. */
#pragma once

#include "engine/analysis/answer.h"
#include "engine/source/tree.h"

/* It looks for a counterexample, so the answer is never ANSWER_YES: update.h knows the families
 * that do commute. */
Answer commute_test(const Access *write);
