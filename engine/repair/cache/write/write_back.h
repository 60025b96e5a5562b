/* The whole edit of a draft. */
#pragma once

#include "engine/repair/cache/plan/draft.h"

/* NULL, with the reason in `problem` unless that is NULL. With an `offer_log` name it also makes
 * the reports that offer_log.h reads, and is NULL if it has none to make. */
Patch *write_back_patch(Draft *draft, const char *offer_log, const char **problem);
