/* The lines by which one leader and its followers go back. */
#pragma once

#include "engine/repair/cache/draft.h"

typedef struct {
    Draft *draft;
    Rewrite *rewrite;
    const char *offer_log; /* as in draft_patch() */
    bool has_logged;
    const char *warp;        /* the local that holds the warp's group, once there is one */
    const char *preparation; /* lines that the present election needs first, or NULL */
} Writer;

/* Has the support file inserted. */
static inline void writer_use(const Writer *writer, const char *support)
{
    rewrite_support(writer->rewrite, writer->draft->region.last, support);
}

/* write_merge.c */

const char *writer_merge(Writer *writer, const Part *part);

/* write_election.c */

const char *writer_choose(Writer *writer, const Part *part);
/* The test that is true in the first thread that wrote the part. */
const char *writer_first(Writer *writer, const Part *part);
