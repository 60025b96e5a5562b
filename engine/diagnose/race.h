/* A finding, with its place in the kernel model. */
#pragma once

#include "engine/analysis/host/steps.h"
#include "engine/diagnose/omission.h"
#include "engine/model/finding.h"
#include "engine/source/tree.h"

/* Two accesses of the model that were seen to race. They may be one access, run by two threads. */
typedef struct {
    const Access *first, *second; /* in tree order */
    const Hazard *hazard;         /* one that shows it */
    unsigned reach;               /* Reach; 0 if the detector does not say */
    /* The code means one of them to happen before the other, so order is the repair. Otherwise
     * they conflict, as competing stores, updates of one value, or uses of one scratch space. */
    bool needs_order;
    bool is_reversed;  /* `first` is the hazard's second side */
    bool is_carried;   /* it is taken to cross the rounds of a loop, until those are in order */
    bool has_omission; /* it comes from one of its race's */
} Collision;

/* Two steps of the host code that a hazard may stand for, in the order in which they were issued.
 */
typedef struct {
    const HostStep *first, *second;
    const HostUse *uses[2]; /* NULL if the code does not show the buffer that they share */
    const Hazard *hazard;
} Overlap;

typedef struct {
    Finding *finding;
    const Kernel *kernel;     /* NULL if the hazards could not be tied to the model */
    const Variable *variable; /* likewise; then the next two are empty */
    GArray *collisions;       /* Collision, each pair once */
    GPtrArray *accesses;      /* the Accesses in those, each once, in tree order */
    GArray *omissions;        /* Omission */
    const Access *unlocked,
        *unlock;          /* one that follows the end of its lock, and that end; or NULL */
    GHashTable *partners; /* Access -> (a later Access -> the index of their collision) */
    GData *plans;         /* what the strategies have worked out; it goes with the race */

    /* In place of those, where there is no kernel: */
    const Program *program;
    GPtrArray *hazards; /* Hazard */
    GArray *overlaps;   /* Overlap */
} Race;

Race *race_new(void);
void race_free(Race *race);
/* Adds a collision of a new pair, and its accesses. */
void race_add_collision(Race *race, const Collision *collision);
/* NULL if the two, in tree order, were not seen to collide. */
Collision *race_find_collision(const Race *race, const Access *first, const Access *second);
/* Whether the access is among its `accesses`. */
bool race_involves(const Race *race, const Access *access);
bool race_needs_order(const Race *race);
/* How many of its collisions need order. */
unsigned race_count_needing_order(const Race *race);
/* Those of the Races that are in this kernel. */
GPtrArray *races_in_kernel(const GPtrArray *races, const Kernel *kernel);
