/* Reads requests, makes moves, and says where the threads are. */
#include "engine/sim/debug/server.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/model/each.h"
#include "engine/model/names.h"
#include "engine/sim/debug/triggers.h"
#include "engine/sim/report.h"

enum {
    TICKS_PER_POLL = 256
};

typedef struct {
    Driver *driver;
    GPtrArray *triggers; /* Armed */
    Event event;

    Move look_back; /* its `until` is 0 unless it was asked for */
    Event found;
    uint64_t arrival; /* when its thread was last chosen to leave such a line; or 0 */
} Server;

static bool is_in_round(const Driver *driver, ThreadId thread)
{
    unsigned lane;
    const Warp *warp = driver_warp(driver, thread, &lane);
    const Round *round = &driver->round;
    return warp && round->resident && round->resident->block == warp->block &&
           has_lane(round->lanes[warp->index], lane);
}

static bool has_moved(const Driver *driver, ThreadId thread, unsigned *lane)
{
    const Turn *turn = &driver->turn;
    return turn->warp && turn->warp == driver_warp(driver, thread, lane) &&
           has_lane(turn->lanes, *lane);
}

/* Whether the round that has just been chosen takes the move's thread from a line that it looks
 * for. */
static bool is_at_line(const Driver *driver, const Move *move)
{
    if (driver->turn.warp || !is_in_round(driver, move->thread))
        return false;
    const unsigned mark = position_mark(driver->round.position);
    g_autoptr(GArray) frames =
        mark && mark % MARK_KINDS == MARK_LINE ? frames_at(driver->round.position) : NULL;
    return frames && frames->len <= move->depth;
}

/* The move's own if it is in the round; else the first that is, or the first that lives. */
static ThreadId thread_to_show(const Driver *driver, ThreadId own)
{
    const Round *round = &driver->round;
    if (is_in_round(driver, own))
        return own;
    if (round->resident)
        return driver_thread(&round->resident->block->warps[round->warp],
                             first_lane(round->lanes[round->warp]));
    const Warp *best = NULL;
    Lanes lanes = 0;
    FOR_EACH (const Resident, resident, driver->residents)
        for (unsigned index = 0; index < driver->grid->block_warps; index++) {
            const Warp *warp = &resident->block->warps[index];
            if (best ? !best->ready && warp->ready : warp->live)
                lanes = (best = warp)->ready ? warp->ready : warp->live;
        }
    return best ? driver_thread(best, first_lane(lanes)) : own;
}

static void describe_access(const Turn *turn, unsigned lane, Event *event)
{
    const Region *region = turn->regions[lane];
    const uint64_t offset = turn->offsets[lane];
    const Grid *grid = turn->warp->grid;
    const Pointer *pointer = region->symbol ? NULL : grid_pointer_to(grid, region, offset);
    Stop *stop = &event->stop;
    stop->access = turn->access;
    stop->size = turn->size;
    stop->parameter = pointer ? pointer->parameter : -1;
    stop->offset = offset - (pointer ? pointer->address - region->address : 0);
    stop->value = load_bytes(region->data + offset, MIN(turn->size, sizeof stop->value));
    event->text = names_plain(region->symbol);
    event->location =
        stack_user_location(calls_stack(grid->device->calls, turn->end.context, turn->end.at));
}

static bool meets_fault(const Driver *driver, Event *event)
{
    if (!driver->turn.warp || !driver->turn.has_faulted)
        return false;
    const Fault fault = report_latest_fault(driver->grid->device->report);
    event->stop =
        (Stop){STOP_FAULT, .fault = fault.kind,
               .thread = driver_thread(driver->turn.warp, first_lane(driver->turn.lanes))};
    if (fault.has_thread && driver_resident(driver, fault.by.block))
        event->stop.thread = fault.by;
    event->text = fault.message;
    return true;
}

static bool is_interrupted(const Driver *driver)
{
    return driver->rounds % TICKS_PER_POLL == 0 &&
           poll(&(struct pollfd){.fd = STDIN_FILENO, POLLIN}, 1, 0) > 0;
}

/* Why the move stops at this tick, other than for a fault or a trigger. `has_left` tells whether
 * its thread has left the place at which it was shown. */
static StopReason try_goal(const Driver *driver, const Move *move, Tick tick, bool *has_left,
                           Event *event)
{
    unsigned lane;
    event->stop.thread = move->thread;
    if (has_moved(driver, move->thread, &lane)) {
        *has_left = true;
        if (move->goal == MOVE_TO_ACCESS && has_lane(driver->turn.accessors, lane)) {
            describe_access(&driver->turn, lane, event);
            return STOP_GOAL;
        }
    }
    const Warp *warp = driver_warp(driver, move->thread, &lane);
    if (tick == TICK_END)
        return STOP_LAUNCH_ENDED;
    if ((move->goal == MOVE_TO_LINE || move->goal == MOVE_TO_ACCESS) &&
        (!warp || !has_lane(warp->live, lane)))
        return STOP_THREAD_ENDED;
    if (tick == TICK_TURN)
        return STOP_NONE;
    if (move->goal == MOVE_TO_LINE && *has_left && is_at_line(driver, move))
        return STOP_GOAL;
    if (move->goal == MOVE_TO_START && tick == TICK_ROUND && position_mark(driver->round.position))
        return STOP_GOAL;
    if (tick == TICK_ROUND && !is_interrupted(driver))
        return STOP_NONE;
    if (!move->is_alone)
        event->stop.thread = thread_to_show(driver, move->thread);
    return tick == TICK_ROUND ? STOP_INTERRUPT : STOP_DEADLOCK;
}

static void move_on(Server *server, const Move *move)
{
    Driver *driver = server->driver;
    Event *event = &server->event;
    for (bool has_left = driver->turn.warp && driver->turn.has_faulted; !event->stop.reason;) {
        const Tick tick = driver_tick(driver, move);
        if (tick == TICK_END || (!meets_fault(driver, event) &&
                                 (move->goal == MOVE_TO_START ||
                                  !triggers_fire(driver, server->triggers, move, event))))
            event->stop.reason = try_goal(driver, move, tick, &has_left, event);
    }
    event->stop.time = driver->time;
    event->stop.others_moved = driver->was_helped;
}

static void look_back(Server *server, const Move *move)
{
    const Driver *driver = server->driver;
    const Move *sought = &server->look_back;
    Event *event = &server->event;
    unsigned lane;
    if (sought->goal == MOVE_TO_LINE) {
        if (is_at_line(driver, sought))
            server->arrival = driver->time;
        if (!has_moved(driver, sought->thread, &lane))
            return;
        if (server->arrival)
            server->found.stop = (Stop){STOP_GOAL, server->arrival, .thread = sought->thread};
        server->arrival = 0;
    } else if (triggers_fire(driver, server->triggers, move, event) &&
               driver->time < sought->until && event->stop.reason != STOP_WATCHED_GONE) {
        event->stop.time = driver->time;
        server->found = *event;
    }
}

static GVariant *make_move(Server *server, const Move *move)
{
    Driver *driver = server->driver;
    Event *event = &server->event;
    *event = (Event){0};
    FOR_EACH (Armed, armed, server->triggers)
        trigger_look(driver, armed);
    if (!driver_begin(driver, move))
        event->stop = (Stop){STOP_BLOCK_ENDED, driver->time, .thread = move->thread};
    else if (!move->until)
        move_on(server, move);
    while (driver->time < move->until) {
        driver_tick(driver, move);
        if (server->look_back.until)
            look_back(server, move);
    }
    driver_end(driver);
    event = move->until ? &server->found : event;
    GString *printed = driver->grid->device->printed;
    GVariant *reply = g_variant_new(
        "(@*^ay@*^ay@*@*)",
        g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, &event->stop, sizeof event->stop, 1),
        record_text(event->text), report_place(event->location), move->until ? "" : printed->str,
        value_variant(&event->values[0]), value_variant(&event->values[1]));
    g_string_truncate(printed, 0);
    return reply;
}

static GVariant *list_frames(const Driver *driver, ThreadId thread, unsigned chosen)
{
    unsigned lane;
    const Warp *warp = driver_warp(driver, thread, &lane);
    Position position = {0};
    const ThreadState state = warp ? driver_locate(driver, warp, lane, &position) : THREAD_ENDED;
    g_autoptr(GArray) frames = frames_at(position);
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" DEBUG_FRAME));
    FOR_EACH_VALUE (const Frame, frame, frames)
        g_variant_builder_add_value(&list, frame_variant(frame));
    return g_variant_new(
        "(u@*@*)", state, g_variant_builder_end(&list),
        frame_values(warp, lane,
                     chosen < frames->len ? &g_array_index(frames, Frame, chosen) : NULL));
}

static void keep_value(unsigned lane, const Value *value, void *values)
{
    ((GVariant **)values)[lane] = value_variant(value);
}

static void list_warp(const Driver *driver, const Warp *warp, unsigned count, unsigned probe,
                      GVariantBuilder *list)
{
    Position positions[WARP_SIZE];
    ThreadState states[WARP_SIZE];
    GVariant *values[WARP_SIZE] = {0}, *places[WARP_SIZE] = {0};
    for (unsigned lane = 0; lane < count; lane++)
        states[lane] = driver_locate(driver, warp, lane, &positions[lane]);
    for (unsigned lane = 0; lane < count; lane++) {
        if (!places[lane]) {
            Lanes alike = 0;
            for (unsigned other = lane; other < count; other++)
                if (positions[other].at == positions[lane].at &&
                    positions[other].context == positions[lane].context)
                    alike |= only_lane(other);
            g_autoptr(GArray) frames = frames_at(positions[lane]);
            Frame *frame = frames->len > 0 ? &g_array_index(frames, Frame, 0) : NULL;
            if (probe)
                frames_evaluate(warp, alike, positions[lane], probe, frame, keep_value, values);
            GVariant *place = frame_variant(frame);
            FOR_EACH_LANE (other, alike)
                places[other] = g_variant_ref_sink(place);
        }
        g_variant_builder_add(list, "(u@*@*)", states[lane], places[lane],
                              values[lane] ? values[lane] : value_variant(NULL));
        g_variant_unref(places[lane]);
    }
}

static GVariant *list_threads(const Driver *driver, Index3 block, unsigned probe)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(debug_reply_type(DEBUG_THREADS)));
    const Resident *resident = driver_resident(driver, block);
    const unsigned count = index3_volume(driver->grid->job->block_size);
    for (unsigned first = 0; resident && first < count; first += WARP_SIZE)
        list_warp(driver, &resident->block->warps[first / WARP_SIZE], MIN(count - first, WARP_SIZE),
                  probe, &list);
    return g_variant_builder_end(&list);
}

static GVariant *answer(Server *server, const DebugRequest *request)
{
    switch (request->verb) {
    case DEBUG_MOVE:
        return make_move(server, &request->move);
    case DEBUG_FRAMES:
        return list_frames(server->driver, request->move.thread, request->move.depth);
    case DEBUG_THREADS:
        return list_threads(server->driver, request->move.thread.block, request->trigger.probe);
    case DEBUG_ARM:
        g_ptr_array_add(server->triggers,
                        g_memdup2(&(Armed){.is = request->trigger}, sizeof(Armed)));
        break;
    case DEBUG_DISARM:
        g_ptr_array_set_size(server->triggers, 0);
        break;
    case DEBUG_LOOK_BACK:
        server->look_back = request->move;
        break;
    case DEBUG_INTERRUPT:
        return NULL;
    }
    return g_variant_new("()");
}

static void send_reply(FILE *replies, GVariant *floating)
{
    g_autoptr(GVariant) reply = g_variant_ref_sink(floating);
    const uint64_t size = g_variant_get_size(reply);
    fwrite(&size, sizeof size, 1, replies);
    fwrite(g_variant_get_data(reply), 1, size, replies);
    fflush(replies);
}

void debug_serve(Device *device, const Job *job)
{
    static Server server;
    /* What device code prints must not get among the replies. */
    FILE *replies = fdopen(dup(STDOUT_FILENO), "wb");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    send_reply(replies,
               g_variant_new("(^ay@*)", job ? "" : report_latest_fault(device->report).message,
                             record_thread(job ? (ThreadId){job->grid_size, job->block_size}
                                               : (ThreadId){0})));
    server.driver = job ? driver_new(device, job) : NULL;
    server.triggers = g_ptr_array_new_with_free_func(g_free);
    for (DebugRequest request;
         job && read(STDIN_FILENO, &request, sizeof request) == sizeof request;) {
        GVariant *reply = answer(&server, &request);
        if (reply)
            send_reply(replies, reply);
    }
    fclose(replies);
}
