/* A finding, with its place in the kernel model. */
#pragma once

#include "engine/model/finding.h"
#include "engine/source/tree.h"

/* Two accesses of the model that were seen to race. They may be one access, run by two threads. */
typedef struct {
    const Access *first, *second; /* in tree order */
    const Hazard *hazard;         /* one that shows it */
    unsigned reach;               /* Reach; 0 if the detector does not say */
    /* The code means one of them to happen before the other, so order is the repair. Otherwise
     * they are rivals: competing stores, updates of one value, or uses of one scratch space. */
    bool needs_order;
    bool is_reversed; /* `first` is the hazard's second side */
} Collision;

typedef struct {
    Finding *finding;
    const Kernel *kernel;     /* NULL if the hazards could not be tied to the model */
    const Variable *variable; /* likewise; then the arrays are empty, and nothing repairs it */
    GArray *collisions;       /* Collision, each pair once */
    GPtrArray *accesses;      /* the Accesses in those, each once, in tree order */
} Race;

Race *race_new(void);
void race_free(Race *race);
/* How many of its collisions need order. */
unsigned race_count_needing_order(const Race *race);
/* Those of the Races that are in this kernel. */
GPtrArray *races_in_kernel(const GPtrArray *races, const Kernel *kernel);
