/* Turns what a worklist has come to into a Plan. Private to this part. */
#pragma once

#include "engine/verify/search/worklist.h"

typedef struct {
    const Examination *before;
    const Examination *amended; /* `before` with the typed requirements */
    const Patch *amendment;     /* what made it so */
    const Sources *repaired;
    const Examination *after;    /* NULL in a preview */
    const Examination *baseline; /* `before` as it runs here; NULL if no repair was run */
} Versions;

Plan *resolve_plan(Worklist *worklist, const Versions *versions, GError **error);
