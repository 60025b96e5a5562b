/* What the threads of a launch know of each other's past; order.h keeps it. */
#pragma once

#include "engine/sim/race/clock.h"

typedef enum {
    SCOPE_BLOCK,
    SCOPE_DEVICE,
    SCOPE_COUNT
} Scope;

typedef struct {
    Clock *known;
    Clock *heard[SCOPE_COUNT], *released[SCOPE_COUNT];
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
