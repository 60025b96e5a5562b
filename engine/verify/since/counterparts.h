/* Which statement of one version of a program is which of another. Comments, layout, the order of
 * functions and the files that hold them make no difference. */
#pragma once

#include "engine/model/sources.h"

typedef enum {
    KINSHIP_NONE, /* also where it might as well be another */
    KINSHIP_EDITED,
    KINSHIP_SAME,
} Kinship;

typedef struct Counterparts Counterparts;

/* Of the SourceFiles of the two versions, which must outlive it. */
Counterparts *counterparts_new(const GPtrArray *earlier, const GPtrArray *later);
void counterparts_free(Counterparts *counterparts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counterparts, counterparts_free)

/* Of the statements in which the two spans start. */
Kinship counterparts_kinship(Counterparts *counterparts, Span earlier, Span later);
/* The interned later name of the function around the span; NULL if it has no counterpart. */
const char *counterparts_name(Counterparts *counterparts, Span earlier);
/* Whether that function has one with the same tokens. */
bool counterparts_is_unchanged(Counterparts *counterparts, Span earlier);
