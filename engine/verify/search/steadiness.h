/* Atomics let threads take turns in any order. Where the code does not show that their updates
 * commute, the results must. Private to this folder. */
#pragma once

#include "engine/verify/search/worklist.h"

/* Runs `after`, the version with the step, under opposite thread orders. Returns an objection that
 * the caller frees, or NULL if the kernel's buffers come out alike. */
char *steadiness_objection(Examiner *examiner, const Step *step, const Examination *after,
                           Job *job);
