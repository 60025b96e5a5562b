/* Works are the sets of a union-find forest, freed when no footprint refers to them any more. */
#include "engine/sim/race/work.h"

Horizon *horizon_new(void)
{
    return g_array_new(FALSE, TRUE, sizeof(uint64_t));
}

static void advance(Horizon *horizon, unsigned track, uint64_t number)
{
    if (track >= horizon->len)
        g_array_set_size(horizon, track + 1);
    uint64_t *last = &g_array_index(horizon, uint64_t, track);
    *last = MAX(*last, number);
}

void horizon_learn(Horizon *horizon, const Horizon *other)
{
    for (unsigned track = other->len; track-- > 0;)
        advance(horizon, track, g_array_index(other, uint64_t, track));
}

void horizon_include(Horizon *horizon, const Work *queued)
{
    advance(horizon, queued->track.number, queued->number);
}

static uint64_t last_in(const Horizon *horizon, unsigned track)
{
    return track < horizon->len ? g_array_index(horizon, uint64_t, track) : 0;
}

void horizon_learn_within(Horizon *horizon, const Horizon *other, const Horizon *limit)
{
    for (unsigned track = other->len; track-- > 0;)
        advance(horizon, track, MIN(last_in(other, track), last_in(limit, track)));
}

void horizon_limit(Horizon *horizon, const Horizon *limit)
{
    for (unsigned track = 0; track < horizon->len; track++)
        g_array_index(horizon, uint64_t, track) =
            MIN(last_in(horizon, track), last_in(limit, track));
}

bool horizon_covers(const Horizon *horizon, const Horizon *other)
{
    for (unsigned track = 0; track < other->len; track++)
        if (last_in(horizon, track) < last_in(other, track))
            return false;
    return true;
}

bool horizon_has(const Horizon *horizon, const Work *queued)
{
    return queued->number <= last_in(horizon, queued->track.number);
}

Work *work_new(Standing standing)
{
    Work *work = g_rc_box_new0(Work);
    work->standing = standing;
    return work;
}

Work *work_ref(Work *work)
{
    return g_rc_box_acquire(work);
}

static void work_clear(void *work)
{
    g_clear_pointer(&((Work *)work)->whole, work_unref);
}

void work_unref(Work *work)
{
    g_rc_box_release_full(work, work_clear);
}

void work_join(Work *part, Work *whole)
{
    part->whole = work_ref(whole);
    whole->signals |= part->signals;
    whole->signals_host |= part->signals_host;
    whole->triggers |= part->triggers;
    whole->triggers_early |= part->triggers_early;
    whole->is_heard |= part->is_heard;
}

Work *work_resolve(Work **work)
{
    if ((*work)->whole) {
        g_autoptr(Work) part = *work;
        *work = work_ref(work_resolve(&part->whole));
    }
    return *work;
}

/* Whichever thread came first, the two never run at once. */
static bool take_turns(Track a, Track b)
{
    if (a.number == b.number || a.kind == QUEUE_HOST || b.kind == QUEUE_HOST)
        return false;
    return a.stream == b.stream ||
           (1U << a.kind | 1U << b.kind) == (1U << QUEUE_LEGACY | 1U << QUEUE_BLOCKING);
}

Standing work_standing(const Work *work, const Horizons *horizons, bool is_early)
{
    if (work->standing != STANDING_QUEUED)
        return work->standing;
    if (horizon_has(horizons->finished, work))
        return STANDING_FINISHED;
    return horizon_has(is_early ? horizons->early : horizons->awaited, work) ||
                   take_turns(work->track, horizons->current->track)
               ? STANDING_BEFORE
               : STANDING_BESIDE;
}
