/* The trace is played from its start, so that the cursors and values are right, but moments are
 * kept only from the barrier before the race, and of many only the first and the last. Like a
 * debugger's `next`, the replay steps over the functions that a repair brought with it. */
#include "engine/workspace/replay/replay.h"

#include "engine/model/each.h"

enum {
    KEPT_FIRST = 6,
    KEPT_LAST = 18,
};

typedef struct {
    const Hazard *witness;
    GHashTable *own_functions; /* those of the original program that the threads ran */
    GArray *moments;
    Moment now; /* the state so far */
} Player;

static Moment *last_moment(const Player *player)
{
    guint count = player->moments->len;
    return count > 0 ? &g_array_index(player->moments, Moment, count - 1) : NULL;
}

/* Whether `next` only goes on with `last`: more others write, or a helper has more barriers. */
static bool continues(const Moment *last, const Moment *next)
{
    if (!last || last->kind != next->kind)
        return false;
    return next->kind == MOMENT_OTHERS || (next->kind == MOMENT_BARRIER && next->count == 0);
}

static void add_moment(Player *player)
{
    Moment next = player->now, *last = last_moment(player);
    if (!continues(last, &next)) {
        g_array_append_val(player->moments, next);
        return;
    }
    next.actors |= last->actors;
    next.count += last->count;
    *last = next;
}

static unsigned threads_in_block(const Hazard *witness, Index3 block)
{
    return index3_equal(witness->sides[0].by.block, block) |
           index3_equal(witness->sides[1].by.block, block) << 1;
}

/* Brings the state up to the event. Returns whether that makes a moment. */
static bool play_event(Player *player, const TraceEvent *event)
{
    Moment *now = &player->now;
    const int side = witness_side(player->witness, event->by);
    const bool in_own_code = g_hash_table_contains(player->own_functions, event->place.function);
    now->actors = side >= 0 ? 1u << side : 0;
    now->access = event->access;
    now->place = in_own_code ? event->place : now->threads[MAX(side, 0)].place;
    now->count = 1;
    if (event->kind == TRACE_BARRIER) {
        now->kind = MOMENT_BARRIER;
        now->actors = threads_in_block(player->witness, event->by.block);
        now->count = in_own_code;
        return true;
    }
    if (side >= 0 && in_own_code && event->place.line != 0)
        now->threads[side].place = event->place;
    if (!witness_touched(player->witness, event))
        return false;
    now->kind = side >= 0 ? MOMENT_ACCESS : MOMENT_OTHERS;
    now->value = (Sample){true, event->value};
    if (side >= 0) {
        now->threads[side].seen = now->value;
        now->threads[side].accesses++;
    }
    return side >= 0 || event->access != ACCESS_READ;
}

/* Plays the take up to the event `last`, and adds its moments. */
static void play_take(GArray *moments, const Recording *recording, GHashTable *own_functions,
                      unsigned take_number, unsigned last)
{
    const Take *take = &recording->takes[take_number];
    const Trace *trace = &take->outcome->trace;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Moment));
    Player player = {recording->witness, own_functions, all, {.take = take_number}};
    for (unsigned i = 0; i <= last && i < trace->events->len; i++)
        if (play_event(&player, trace_event(trace, i)) && take_covers(take, player.witness, i))
            add_moment(&player);
    if (all->len == 0) {
        player.now.kind = MOMENT_NONE;
        player.now.actors = 0;
        g_array_append_val(all, player.now);
    }
    if (all->len > KEPT_FIRST + KEPT_LAST) {
        g_array_remove_range(all, KEPT_FIRST, all->len - KEPT_FIRST - KEPT_LAST);
        g_array_index(all, Moment, KEPT_FIRST).after_gap = true;
    }
    g_array_index(all, Moment, all->len - 1).ends_take = true;
    g_array_append_vals(moments, all->data, all->len);
}

/* Whether the event is a followed thread doing to the element what it did in the clash. */
static bool does_its_part(const Recording *recording, const TraceEvent *event, int side)
{
    const Trace *trace = &recording->takes[0].outcome->trace;
    const TraceEvent *part = trace_event(trace, recording->clash.first);
    if (witness_side(recording->witness, part->by) != side)
        part = trace_event(trace, recording->clash.second);
    return witness_touched(recording->witness, event) &&
           witness_side(recording->witness, event->by) == side &&
           (event->access == part->access || event->access == ACCESS_ATOMIC);
}

/* Where the repaired run has come as far as the clash: when both threads have done their part as
 * often as they had by then. With a cache they never do, and it is the end of the stretch. */
static unsigned repaired_end(const Recording *recording)
{
    const Take *before = &recording->takes[0], *after = &recording->takes[1];
    int owed[2] = {0};
    for (unsigned i = 0; i <= recording->clash.second; i++)
        for (int side = 0; side < 2 && take_covers(before, recording->witness, i); side++)
            owed[side] += does_its_part(recording, trace_event(&before->outcome->trace, i), side);
    for (unsigned i = 0; i < after->outcome->trace.events->len; i++) {
        for (int side = 0; side < 2 && take_covers(after, recording->witness, i); side++)
            owed[side] -= does_its_part(recording, trace_event(&after->outcome->trace, i), side);
        if (owed[0] <= 0 && owed[1] <= 0)
            return i;
    }
    return G_MAXUINT;
}

GArray *replay_moments(const Recording *recording)
{
    g_autoptr(GHashTable) own_functions = g_hash_table_new(NULL, NULL);
    FOR_EACH_VALUE (const TraceEvent, event, recording->takes[0].outcome->trace.events)
        g_hash_table_add(own_functions, (char *)event->place.function);
    GArray *moments = g_array_new(FALSE, FALSE, sizeof(Moment));
    play_take(moments, recording, own_functions, 0, recording->clash.second);
    if (recording->take_count == 2)
        play_take(moments, recording, own_functions, 1, repaired_end(recording));
    return moments;
}

const Moment *replay_moment(const Recording *recording, unsigned index)
{
    return &g_array_index(recording->moments, Moment, index);
}

unsigned replay_take_end(const Recording *recording, unsigned index)
{
    while (!replay_moment(recording, index)->ends_take)
        index++;
    return index;
}
