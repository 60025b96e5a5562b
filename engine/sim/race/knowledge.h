/* What the threads of a launch know of each other's past; order.h keeps it. */
#pragma once

#include "engine/sim/race/clock.h"

typedef enum {
    SCOPE_BLOCK,
    SCOPE_CLUSTER, /* only where a cluster has several blocks */
    SCOPE_DEVICE,
    SCOPE_COUNT
} Scope;

typedef struct {
    Clock *known;
    Clock *heard[SCOPE_COUNT], *released[SCOPE_COUNT];
    Clock *passed; /* what is over, though its stores need not show */
} Knowledge;

typedef struct {
    uint32_t time;
    uint32_t sync_time;            /* of the latest barrier that all its lanes passed */
    uint32_t (*synced)[WARP_SIZE]; /* [lane][other]: likewise for those of some lanes; or NULL */
    Knowledge *knowledge;          /* by lane, since the latest block barrier; or NULL */
    Lanes unsettled;               /* their latest fence is not in `knowledge` yet */
    Scope unsettled_scope;
    Lanes fenced; /* since a fence, they have neither stored data nor waited */
    Lanes early;  /* the launch before theirs may still be running */
} WarpOrder;

typedef struct {
    uint32_t time, sync_time;
    Knowledge knowledge; /* that all its threads share */
} BlockOrder;

/* The end of asynchronous accesses, which stands in place of their time; 0 for none. */
typedef uint32_t Completion;
#define FIRST_COMPLETION (1U << 31)
#define NO_COMPLETION_YET UINT32_MAX

/* Accesses that lanes of one warp made at one time. */
typedef struct {
    uint32_t thread; /* the number of any thread of that warp */
    Lanes lanes;
    uint32_t time;
    bool are_atomic;
    bool hearing_suffices; /* for the access at hand */
    bool passing_suffices; /* likewise */
} Past;
