/* Works are the sets of a union-find forest, freed when no footprint refers to them any more. */
#include "engine/sim/race/work.h"

Horizon *horizon_new(void)
{
    return g_array_new(FALSE, TRUE, sizeof(uint64_t));
}

static void advance(Horizon *horizon, unsigned stream, uint64_t number)
{
    if (stream >= horizon->len)
        g_array_set_size(horizon, stream + 1);
    uint64_t *last = &g_array_index(horizon, uint64_t, stream);
    *last = MAX(*last, number);
}

void horizon_learn(Horizon *horizon, const Horizon *other)
{
    for (unsigned stream = other->len; stream-- > 0;)
        advance(horizon, stream, g_array_index(other, uint64_t, stream));
}

void horizon_include(Horizon *horizon, const Work *queued)
{
    advance(horizon, queued->stream, queued->number);
}

static uint64_t last_in(const Horizon *horizon, unsigned stream)
{
    return stream < horizon->len ? g_array_index(horizon, uint64_t, stream) : 0;
}

bool horizon_covers(const Horizon *horizon, const Horizon *other)
{
    for (unsigned stream = 0; stream < other->len; stream++)
        if (last_in(horizon, stream) < last_in(other, stream))
            return false;
    return true;
}

static bool horizon_has(const Horizon *horizon, const Work *queued)
{
    return queued->number <= last_in(horizon, queued->stream);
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

Standing work_standing(const Work *work, const Horizons *horizons)
{
    if (work->standing != STANDING_QUEUED)
        return work->standing;
    if (horizon_has(horizons->finished, work))
        return STANDING_FINISHED;
    return horizon_has(horizons->awaited, work) ? STANDING_BEFORE : STANDING_BESIDE;
}
