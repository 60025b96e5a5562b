/* What must be impossible for the events of an exact execution to be free of races. Private to this
 * folder. */
#pragma once

#include "engine/analysis/symbolic/facts.h"

/* Where an event goes. */
typedef struct {
    const void *variable; /* a Variable, or a general proof's TERM_ARGUMENT; else NULL */
    guint64 allocation;   /* its address */
    const Term *offset;   /* from the start */
    gint64 size;          /* negative if it is not known */
    bool is_shared;
} Target;

typedef struct {
    const Term *formula; /* over two threads */
    const Node *node;
    const char *doubt; /* a clause on why a yes would name no suspects; NULL if it would */
} Obligation;

/* The events, and what is known of each. */
typedef struct {
    Facts facts;
    const Event *events;
    unsigned count;
    Target *targets;
    unsigned narrowest; /* barriers of a lesser width order nothing */
} Timeline;

/* A Target for each event. NULL if one cannot be told, which is then `*stray`. */
Target *targets_find(const Execution *execution, const Node **stray);

/* Each of these returns Obligations. */

/* One thread passes a barrier that another of its group goes by, of those that are `is_wide`, as a
 * block's is, or of the rest. */
GArray *obligations_of_barriers(const Timeline *timeline, bool is_wide);
/* A thread leaves its variable or allocation, whatever the data. */
GArray *obligations_of_bounds(const Timeline *timeline);
/* Two threads meet with no barrier between them. NULL if there are too many pairs to ask about. */
GArray *obligations_of_races(const Timeline *timeline);
/* An asynchronous copy is not over, as if it were a plain one, before the thread's next barrier or
 * next use of its arrays. */
GArray *obligations_of_copies(const Timeline *timeline);
