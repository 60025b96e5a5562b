/* Who touched which element of the variable in one take's stretch, and what it cost. */
#pragma once

#include "engine/workspace/replay/recording.h"

typedef struct {
    unsigned thread; /* its number in its block; those of the second followed block come after */
    guint64 element;
    AccessKind kind;
    bool collides;
    /* Of its warp's request: in shared memory the ways of its bank conflict, 1 if there is none;
     * in global memory the 32-byte sectors that it needs. */
    unsigned cost;
} Touch;

typedef struct {
    GArray *touches; /* Touch */
    unsigned threads;
    unsigned collisions; /* the touches that collide */
    unsigned requests, total_cost, worst_cost;
} Traffic;

/* Elements are `size` bytes. */
Traffic traffic_measure(const Take *take, const Hazard *witness, unsigned size);
void traffic_clear(Traffic *traffic);
