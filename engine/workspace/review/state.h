/* A snapshot's part in the review of a git change. A change may touch several programs: each has a
 * snapshot of its own, and the current one holds the others, so undo restores them all. */
#pragma once

#include "engine/report/ages.h"

typedef enum {
    DECISION_NONE,
    DECISION_ACCEPTED,
    DECISION_SKIPPED,
    DECISION_ALLOWED,
    DECISION_EDITED, /* an edit has removed it */
} DecisionKind;

/* About one variable of one kernel, as a Choice is. It also holds in another program that has the
 * race in the same file. The strings are interned. */
typedef struct {
    unsigned program;
    const char *file, *kernel, *variable;
    DecisionKind kind;
    const char *note; /* or NULL */
} Decision;

/* What it points to is immutable, and shared between snapshots. */
typedef struct {
    /* Of this program. */
    GitChange *change;        /* NULL outside a review, as all the others are then */
    Since *opened;            /* as it was first checked; or NULL */
    Since *since;             /* of the snapshot's examination; NULL when that is */
    Delta *delta;             /* likewise */
    const char *failure;      /* interned: why it could not be checked; or NULL */
    Plan *accepted;           /* the last that was run for the decisions alone; or NULL */
    const char *accepted_for; /* interned: a spelling of that plan's choices */
    unsigned program;         /* from 0 */

    /* Of the whole review; only the current snapshot's count. */
    GPtrArray *programs; /* Snapshot; this one's own entry is out of date */
    GArray *decisions;   /* Decision */
    bool is_recorded;    /* nothing has been decided since a report or a patch was saved */
} Review;

Review review_copy(const Review *review);
void review_clear(Review *review);
/* Drops what belongs to one examination. */
void review_forget_examination(Review *review);
