/* What the lines of one write-back share, as they are written. */
#pragma once

#include "engine/repair/cache/plan/draft.h"
#include "engine/repair/edit/rewrite.h"

#define WRITER_RANK "(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x"

typedef struct {
    Draft *draft;
    Rewrite *rewrite;
    const char *offer_log; /* as in write_back_patch() */
    bool has_logged;
    const char *whole_warp;     /* the local that says whether it is, once there is one */
    const char *rank, *threads; /* likewise the locals for its place and its block's size */
    const char *preparation;    /* lines that the present election needs first, or NULL */
} Writer;

/* Has the support file inserted. */
static inline void writer_use(const Writer *writer, const char *support)
{
    rewrite_support(writer->rewrite, writer->draft->region.last, support);
}
