/* Which races two versions of a program share. Old and gone are claims, and each needs a run that
 * shows it; without one the answer is unknown. */
#pragma once

#include "engine/verify/examine/examination.h"

typedef enum {
    AGE_NEW,
    AGE_UNKNOWN, /* a race of the later version, where the earlier one shows nothing */
    AGE_OLD,     /* both versions have it */
    AGE_GONE,
    AGE_UNSEEN, /* a race of the earlier version that is neither found nor shown to be gone */
    AGE_COUNT
} Age;

typedef struct {
    const Finding *finding;
    Age age;
    const Finding *counterpart; /* of an old race, in the other version */
    bool is_edited;             /* it is old, and its statements have changed */
    const char *reason; /* interned: a sentence on the evidence; "" for an earlier old one */
} Standing;

/* Each has a Standing for each of its version's findings, in order. */
typedef struct {
    GArray *earlier, *later;
} Lineage;

/* `name` is what the sentences call the earlier version. */
Lineage lineage_trace(const Examination *earlier, const Examination *later, const char *name);
/* For a later version that has no earlier one to be compared with, and no Standings yet. */
Lineage lineage_new(void);
void lineage_clear(Lineage *lineage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lineage, lineage_clear)

void standing_judge(Standing *standing, Age age, const char *reason, ...) G_GNUC_PRINTF(3, 4);
/* "new", "unknown", "old", "gone" or "unseen". */
const char *age_name(Age age);
