/* Happens-before among launches and copies.
 *
 * They run one after another, a grid before those that it launches, but a GPU may overlap them. A
 * Work is a set of them to which all that is still to run stands in the same relation. Sets only
 * ever join, so the cost does not grow with the number of launches. */
#pragma once

#include "engine/sim/code.h"

/* For each track, by its number, the last of its works that is known of. A track is what one thread
 * of the host puts into one stream, or does by itself. */
typedef GArray Horizon;

typedef struct Work Work;

typedef struct {
    Horizon *finished; /* what every thread of the host has waited for */
    Horizon *rumoured; /* what a function that was queued in a stream may have told of */

    /* Of the launch, copy or access by the host that runs: */
    Work *current;
    const Horizon *awaited; /* what it comes after */
    const Horizon *early;   /* likewise before its threads have waited; NULL if they need not */
} Horizons;

typedef enum {
    QUEUE_LEGACY,
    QUEUE_BLOCKING,
    QUEUE_NON_BLOCKING,
    QUEUE_GRAPH, /* a path of one */
    QUEUE_HOST,  /* no stream */
} QueueKind;

typedef struct {
    unsigned number;
    unsigned thread, stream; /* their numbers */
    QueueKind kind;
} Track;

/* How a work stands to the launch or copy that runs. */
typedef enum {
    STANDING_OWN,
    STANDING_BEFORE,
    STANDING_BESIDE,   /* nothing orders the two */
    STANDING_PARENT,   /* a grid that led to this launch: what it did before that is ordered */
    STANDING_FINISHED, /* before everything that is still to come */
    STANDING_QUEUED,   /* in a stream of the host, so the horizons tell */
} Standing;

struct Work {
    Work *whole; /* the work that it has joined; the rest then means nothing */
    Standing standing;
    bool signals;        /* some thread of it has released its past at an address */
    bool signals_host;   /* or has used a fence or an atomic that reaches the host */
    bool is_heard;       /* something beside it has read such an address */
    bool triggers;       /* it has let a dependent launch start */
    bool triggers_early; /* and that before it had waited itself */
    const Grid *grid;    /* of STANDING_PARENT */
    Track track;         /* of STANDING_QUEUED, as is its number, which counts from 1 */
    uint64_t number;
};

Horizon *horizon_new(void);
void horizon_learn(Horizon *horizon, const Horizon *other);
/* Learns only as much as `limit` knows too. */
void horizon_learn_within(Horizon *horizon, const Horizon *other, const Horizon *limit);
/* Forgets what `limit` does not know. */
void horizon_limit(Horizon *horizon, const Horizon *limit);
bool horizon_has(const Horizon *horizon, const Work *queued);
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
Standing work_standing(const Work *work, const Horizons *horizons, bool is_early);
