/* Events are gathered in memory, and written as one record when the launch ends. */
#include "engine/sim/trace.h"

#include "engine/model/names.h"
#include "engine/sim/report.h"

struct Tracer {
    Grid *grid;
    Space space;
    const char *symbol; /* interned; empty if the variable is known by `parameter` */
    int parameter;
    uint32_t threads[2];
    const Location *latest[2]; /* where each of them last was */
    unsigned room;             /* for more events */
    bool truncated;
    GHashTable *numbers; /* Location -> its index among the places + 1 */
    GVariantBuilder places, events, looks;
    Looker look;
    GVariant *wanted; /* as TraceRequest.looks, like the next */
    guint64 offset;
    unsigned accesses[2]; /* to that, so far */
    AccessListener listener;
    void *data;
};

static uint32_t read_thread(const Grid *grid, GVariant *request, unsigned field)
{
    ThreadId id;
    g_variant_get_child(request, field, RECORD_THREAD, &id.block.x, &id.block.y, &id.block.z,
                        &id.thread.x, &id.thread.y, &id.thread.z);
    return grid->thread + grid_block_position(grid, id.block) * grid_block_span(grid) +
           index3_position(grid->job->block_size, id.thread);
}

Tracer *trace_begin(Grid *grid, Looker look)
{
    GVariant *request = grid->device->trace_request;
    unsigned launch, space, room;
    const char *symbol;
    int parameter;
    guint64 offset;
    if (!request)
        return NULL;
    g_variant_get(request, "(uu^&ayi@*@*u@*t)", &launch, &space, &symbol, &parameter, NULL, NULL,
                  &room, NULL, &offset);
    if (launch != grid->number)
        return NULL;
    Tracer *tracer = g_new(Tracer, 1);
    *tracer = (Tracer){grid,
                       space,
                       g_intern_string(symbol),
                       parameter,
                       {read_thread(grid, request, 4), read_thread(grid, request, 5)},
                       .room = room,
                       .look = look,
                       .wanted = g_variant_get_child_value(request, 7),
                       .offset = offset,
                       .numbers = g_hash_table_new(NULL, NULL)};
    g_variant_builder_init(&tracer->places, G_VARIANT_TYPE("a" RECORD_PLACE));
    g_variant_builder_init(&tracer->events, G_VARIANT_TYPE("a" RECORD_EVENT));
    g_variant_builder_init(&tracer->looks, G_VARIANT_TYPE("a" RECORD_LOOK));
    return tracer;
}

Tracer *trace_listen(AccessListener listener, void *data)
{
    return g_memdup2(&(Tracer){.truncated = true, .listener = listener, .data = data},
                     sizeof(Tracer));
}

void trace_end(Tracer *tracer)
{
    const Index3 size = tracer->grid->job->block_size;
    report_write(tracer->grid->device->report, RECORD_TRACE,
                 g_variant_new(record_type(RECORD_TRACE), size.x, size.y, size.z, tracer->truncated,
                               &tracer->places, &tracer->events, &tracer->looks));
    g_variant_unref(tracer->wanted);
    g_hash_table_unref(tracer->numbers);
    g_free(tracer);
}

static void add_event(Tracer *tracer, uint32_t thread, const Location *location, TraceEvent event)
{
    tracer->truncated = tracer->room == 0;
    if (tracer->truncated)
        return;
    tracer->room--;
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(tracer->numbers, location));
    if (number == 0) {
        number = g_hash_table_size(tracer->numbers) + 1;
        g_hash_table_insert(tracer->numbers, (void *)location, GUINT_TO_POINTER(number));
        g_variant_builder_add_value(&tracer->places, report_place(location));
    }
    g_variant_builder_add(&tracer->events, "(u@*uututu)", event.kind,
                          record_thread(grid_thread_id(tracer->grid, thread)), number - 1,
                          event.access, event.offset, event.size, event.value, event.request);
}

static const Location *locate(const Warp *warp, const Context *context,
                              const Instruction *instruction)
{
    return stack_user_location(calls_stack(warp->grid->device->calls, context, instruction));
}

static bool follows_one_of(const Tracer *tracer, uint32_t first, unsigned count)
{
    return !tracer->truncated &&
           (tracer->threads[0] - first < count || tracer->threads[1] - first < count);
}

bool trace_follows(const Warp *warp)
{
    return follows_one_of(warp->grid->tracer, warp->thread, WARP_SIZE);
}

static bool records_block(const Warp *warp)
{
    return follows_one_of(warp->grid->tracer, warp->block->thread, grid_block_span(warp->grid));
}

void trace_step(const Warp *warp, const Instruction *instruction)
{
    Tracer *tracer = warp->grid->tracer;
    const Location *location = locate(warp, warp->context, instruction);
    for (unsigned side = 0; location && side < 2; side++) {
        const uint32_t lane = tracer->threads[side] - warp->thread;
        const Location *latest = tracer->latest[side];
        if (lane >= WARP_SIZE || !has_lane(warp->active, lane) ||
            (latest && latest->file == location->file && latest->line == location->line))
            continue;
        tracer->latest[side] = location;
        add_event(tracer, tracer->threads[side], location, (TraceEvent){.kind = TRACE_LINE});
    }
}

/* Whether the offset in the region is within the traced variable, and where that starts. */
static bool find_start(const Tracer *tracer, const Region *region, uint64_t offset, uint64_t *start)
{
    *start = 0;
    if ((region->kind == REGION_SHARED) != (tracer->space == SPACE_SHARED))
        return false;
    if (*tracer->symbol)
        return names_plain(region->symbol) == tracer->symbol;
    const Pointer *pointer = grid_pointer_to(tracer->grid, region, offset);
    if (pointer)
        *start = pointer->address - region->address;
    return pointer && pointer->parameter == tracer->parameter;
}

static void look_if_wanted(Tracer *tracer, const Batch *batch, unsigned lane,
                           const TraceEvent *event)
{
    const Warp *warp = batch->warp;
    const unsigned side = tracer->threads[0] != warp->thread + lane;
    if (tracer->threads[side] != warp->thread + lane ||
        tracer->offset - event->offset >= event->size)
        return;
    const unsigned number = 2 * ++tracer->accesses[side] + side;
    gsize count;
    const unsigned *wanted = g_variant_get_fixed_array(tracer->wanted, &count, sizeof *wanted);
    for (gsize index = 0; batch->agent == AGENT_THREAD && index < count; index++) {
        GVariant *look = wanted[index] == number
                             ? tracer->look(warp, lane, batch->instruction, number, event->value)
                             : NULL;
        if (look)
            g_variant_builder_add_value(&tracer->looks, look);
    }
}

void trace_access(const Batch *batch, Lanes lanes, AccessKind kind)
{
    const Warp *warp = batch->warp;
    const Counts *counts = &warp->grid->counts;
    Tracer *tracer = warp->grid->tracer;
    if (tracer->listener)
        tracer->listener(batch, lanes, kind, tracer->data);
    if (!records_block(warp))
        return;
    const Location *location = locate(warp, warp->context, batch->instruction);
    TraceEvent event = {TRACE_ACCESS, .access = kind, .size = batch->size};
    event.request = counts->shared_loads + counts->shared_stores + counts->shared_atomics +
                    counts->global_loads + counts->global_stores + counts->global_atomics;
    FOR_EACH_LANE (lane, lanes) {
        uint64_t start;
        if (!find_start(tracer, batch->region, batch->offsets[lane], &start))
            continue;
        event.offset = batch->offsets[lane] - start;
        event.value = load_bytes(batch->region->data + batch->offsets[lane], MIN(batch->size, 8));
        add_event(tracer, warp->thread + lane, location, event);
        look_if_wanted(tracer, batch, lane, &event);
    }
}

void trace_barrier(const Warp *warp, const Strand *strand)
{
    if (records_block(warp))
        add_event(warp->grid->tracer, warp->block->thread,
                  locate(warp, strand->context, strand->at), (TraceEvent){.kind = TRACE_BARRIER});
}
