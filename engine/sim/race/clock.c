/* A clock is a trie over the warps' numbers. Joining stops at subtrees that are the same object,
 * and returns one of its arguments wherever that knows all that the other does. */
#include "engine/sim/race/clock.h"

#include <glib.h>

enum {
    DIGIT_BITS = 4,
    FANOUT = 1 << DIGIT_BITS,
};

struct Clock {
    uint32_t references;
    uint32_t height; /* 0 in a leaf */
    union {
        Clock *children[FANOUT];
        Times times;
    };
};

static Clock *node_new(unsigned height)
{
    Clock *node = g_new0(Clock, 1);
    node->references = 1;
    node->height = height;
    return node;
}

static unsigned digit(uint32_t warp, unsigned height)
{
    return (warp >> (height - 1) * DIGIT_BITS) % FANOUT;
}

Clock *clock_new(uint32_t warp, uint32_t warp_count, const Times *times)
{
    Clock *clock = node_new(0);
    clock->times = *times;
    while ((uint64_t)(warp_count - 1) >> clock->height * DIGIT_BITS) {
        Clock *parent = node_new(clock->height + 1);
        parent->children[digit(warp, parent->height)] = clock;
        clock = parent;
    }
    return clock;
}

static Clock *clock_ref(Clock *clock)
{
    if (clock)
        clock->references++;
    return clock;
}

void clock_unref(Clock *clock)
{
    if (!clock || --clock->references > 0)
        return;
    for (unsigned index = 0; clock->height > 0 && index < FANOUT; index++)
        clock_unref(clock->children[index]);
    g_free(clock);
}

static bool is_equal(const Clock *a, const Clock *b)
{
    if (a->height == 0)
        return memcmp(&a->times, &b->times, sizeof a->times) == 0;
    return memcmp(a->children, b->children, sizeof a->children) == 0;
}

static void join_times(Times *joined, const Times *a, const Times *b)
{
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        joined->lanes[lane] = MAX(a->lanes[lane], b->lanes[lane]);
        joined->atomics[lane] = MAX(a->atomics[lane], b->atomics[lane]);
    }
    joined->block = MAX(a->block, b->block);
}

static Clock *join(Clock *a, Clock *b)
{
    if (!a || !b || a == b)
        return clock_ref(a ? a : b);
    Clock *joined = node_new(a->height);
    if (a->height == 0)
        join_times(&joined->times, &a->times, &b->times);
    for (unsigned index = 0; a->height > 0 && index < FANOUT; index++)
        joined->children[index] = join(a->children[index], b->children[index]);
    Clock *same = is_equal(joined, b) ? b : is_equal(joined, a) ? a : NULL;
    if (!same)
        return joined;
    clock_unref(joined);
    return clock_ref(same);
}

void clock_learn(Clock **clock, Clock *other)
{
    if (!other || other == *clock)
        return;
    Clock *joined = join(*clock, other);
    clock_unref(*clock);
    *clock = joined;
}

const Times *clock_times(const Clock *clock, uint32_t warp)
{
    static const Times nothing;
    while (clock && clock->height > 0)
        clock = clock->children[digit(warp, clock->height)];
    return clock ? &clock->times : &nothing;
}
