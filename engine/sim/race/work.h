/* Happens-before among launches and copies.
 *
 * They run one after another, a grid before those that it launches, but a GPU may overlap them. A
 * Work is a set of them to which all that is still to run stands in the same relation. Sets only
 * ever join, so the cost does not grow with the number of launches. */
#pragma once

#include "engine/sim/code.h"

/* For each stream of the host, by its number, the last of its works that is known to be over. */
typedef GArray Horizon;

typedef struct {
    Horizon *finished; /* what the host has waited for */
    Horizon *awaited;  /* what the host's current launch or copy comes after; not owned */
} Horizons;

/* How a work stands to the launch or copy that runs. */
typedef enum {
    STANDING_OWN,
    STANDING_BEFORE,
    STANDING_BESIDE,   /* nothing orders the two */
    STANDING_PARENT,   /* a grid that led to this launch: what it did before that is ordered */
    STANDING_FINISHED, /* before everything that is still to come */
    STANDING_QUEUED,   /* in a stream of the host, so the horizons tell */
} Standing;

typedef struct Work Work;
struct Work {
    Work *whole; /* the work that it has joined; the rest then means nothing */
    Standing standing;
    bool signals;     /* some thread of it has released its past at an address */
    bool is_heard;    /* a launch beside it has read such an address */
    const Grid *grid; /* of STANDING_PARENT */
    unsigned stream;  /* of STANDING_QUEUED, as is its number, which counts from 1 */
    uint64_t number;
};

Horizon *horizon_new(void);
void horizon_learn(Horizon *horizon, const Horizon *other);
void horizon_include(Horizon *horizon, const Work *queued);
bool horizon_covers(const Horizon *horizon, const Horizon *other);

Work *work_new(Standing standing);
Work *work_ref(Work *work);
void work_unref(Work *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Work, work_unref)
void work_join(Work *part, Work *whole);
/* Replaces the reference by one to the work that it is now a part of, and returns that. */
Work *work_resolve(Work **work);
/* Of a work that has joined no other. Never STANDING_QUEUED. */
Standing work_standing(const Work *work, const Horizons *horizons);
