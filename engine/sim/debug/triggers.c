/* A breakpoint is tried when a round has been chosen, so it stops once for all the threads of a
 * block that come to it together. A watchpoint is tried after each turn. */
#include "engine/sim/debug/triggers.h"

#include "engine/model/each.h"
#include "engine/sim/block.h"

typedef struct {
    Lanes holds, fails;
} Votes;

static void vote(unsigned lane, const Value *value, void *data)
{
    Votes *votes = data;
    if (value->state != VALUE_KNOWN)
        votes->fails |= only_lane(lane);
    else if (value->bytes[0])
        votes->holds |= only_lane(lane);
}

/* Of several threads it names the one with the index of the move's, or else the first. */
static bool breaks(const Driver *driver, const Trigger *trigger, const Move *move, Stop *stop)
{
    const Round *round = &driver->round;
    const uint64_t own = index3_position(driver->grid->job->block_size, move->thread.thread);
    unsigned count = 0;
    for (unsigned index = 0; index < driver->grid->block_warps; index++) {
        const Warp *warp = &round->resident->block->warps[index];
        Lanes lanes = round->lanes[index] & ~round->resident->shown[index];
        const Lanes own_lane = own / WARP_SIZE == index ? only_lane(own % WARP_SIZE) : 0;
        if (move->is_alone)
            lanes &= index3_equal(warp->block->index, move->thread.block) ? own_lane : 0;
        Votes votes = {.holds = trigger->probe ? 0 : lanes};
        if (lanes && trigger->probe)
            frames_evaluate(warp, lanes, round->position, trigger->probe, NULL, vote, &votes);
        if (votes.fails) {
            *stop = (Stop){STOP_CONDITION, .thread = driver_thread(warp, first_lane(votes.fails))};
            return true;
        }
        if (votes.holds && (count == 0 || votes.holds & own_lane))
            stop->thread =
                driver_thread(warp, first_lane(votes.holds & own_lane ? own_lane : votes.holds));
        count += count_lanes(votes.holds);
    }
    if (count > 0)
        *stop = (Stop){STOP_BREAKPOINT, .thread = stop->thread, .company = count - 1};
    return count > 0;
}

static const Region *watched_region(const Driver *driver, const Trigger *trigger, uint64_t *offset)
{
    Device *device = driver->grid->device;
    const Resident *resident = driver_resident(driver, trigger->thread.block);
    const Region *region = trigger->key ? NULL : memory_find(&device->memory, trigger->address);
    *offset = trigger->address - (region ? region->address : 0);
    FOR_EACH (const Variable, variable, device->loader->shared_variables)
        if (resident && trigger->key == value_key(variable))
            return block_shared(resident->block, SHARED_WINDOW + variable->address);
    return region;
}

static void keep(G_GNUC_UNUSED unsigned lane, const Value *value, void *kept)
{
    *(Value *)kept = *value;
}

static void look(const Driver *driver, const Trigger *trigger, Value *value)
{
    value->state = VALUE_ABSENT;
    value->length = 0;
    uint64_t offset;
    const Region *region = trigger->size ? watched_region(driver, trigger, &offset) : NULL;
    if (region) {
        value->size = trigger->size;
        value->count = trigger->count;
        value_read(value, region, offset);
    }
    unsigned lane;
    const Warp *warp = trigger->size ? NULL : driver_warp(driver, trigger->thread, &lane);
    Position position;
    if (warp && driver_locate(driver, warp, lane, &position) != THREAD_ENDED)
        frames_evaluate(warp, only_lane(lane), position, trigger->probe, NULL, keep, value);
}

void trigger_look(const Driver *driver, Armed *armed)
{
    if (!armed->is.site)
        look(driver, &armed->is, &armed->seen);
}

/* The lanes of the turn that wrote what is watched; for an expression, any that wrote. */
static Lanes writers_of(const Driver *driver, const Trigger *trigger)
{
    const Turn *turn = &driver->turn;
    Lanes lanes = turn->warp && turn->access != ACCESS_READ ? turn->accessors : 0;
    uint64_t offset = 0;
    const Region *region = lanes && trigger->size ? watched_region(driver, trigger, &offset) : NULL;
    FOR_EACH_LANE (lane, trigger->size ? lanes : 0)
        if (turn->regions[lane] != region ||
            turn->offsets[lane] >= offset + trigger->size * trigger->count ||
            turn->offsets[lane] + turn->size <= offset)
            lanes &= ~only_lane(lane);
    return lanes;
}

static bool changes(const Driver *driver, Armed *armed, Event *event)
{
    static Value now;
    const Trigger *trigger = &armed->is;
    const Turn *turn = &driver->turn;
    unsigned lane;
    const Warp *own = driver_warp(driver, trigger->thread, &lane);
    const Lanes writers = writers_of(driver, trigger);
    const bool has_moved =
        !trigger->size && turn->warp && turn->warp == own && has_lane(turn->lanes, lane);
    const bool was_there = armed->seen.state != VALUE_ABSENT;
    if (!writers && !has_moved && !(trigger->key && was_there != (own != NULL)))
        return false;
    look(driver, trigger, &now);
    if (now.state == armed->seen.state && now.length == armed->seen.length &&
        memcmp(now.bytes, armed->seen.bytes, now.length) == 0 &&
        memcmp(now.unknown, armed->seen.unknown, now.length) == 0)
        return false;
    if (was_there) {
        event->values[0] = armed->seen;
        event->values[1] = now;
        event->stop = (Stop){now.state == VALUE_ABSENT ? STOP_WATCHED_GONE : STOP_WATCHPOINT,
                             .thread = trigger->thread};
        event->location = NULL;
    }
    armed->seen = now;
    if (was_there && turn->warp) {
        const Position at = writers ? turn->end : turn->start;
        event->location =
            stack_user_location(calls_stack(driver->grid->device->calls, at.context, at.at));
        if (!has_moved && writers)
            event->stop.thread = driver_thread(turn->warp, last_lane(writers));
        event->stop.company = trigger->size && writers ? count_lanes(writers) - 1 : 0;
    }
    return was_there;
}

bool triggers_fire(const Driver *driver, const GPtrArray *triggers, const Move *move, Event *event)
{
    const Round *round = &driver->round;
    const unsigned mark =
        !driver->turn.warp && round->resident ? position_mark(round->position) : 0;
    bool fires = false;
    FOR_EACH (Armed, armed, triggers)
        if (armed->is.site
                ? !fires && armed->is.site == mark && breaks(driver, &armed->is, move, &event->stop)
                : changes(driver, armed, event)) {
            event->stop.number = armed->is.number;
            fires = true;
        }
    return fires;
}
