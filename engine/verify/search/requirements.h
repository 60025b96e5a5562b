/* Private to this part. */
#pragma once

#include "engine/verify/search/worklist.h"

/* `before`, with an assert for each typed requirement of a target that is not dropped. A target
 * whose requirements have no place is dropped, with the reason. `patch` receives the insertions. */
Examination *requirements_insert(Examiner *examiner, const Examination *before, Worklist *worklist,
                                 Patch *patch, GError **error);
