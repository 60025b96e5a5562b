/* Copies and fills. Each is a box of rows and slices, of which a plain one has one. */
#include "engine/sim/race/footprints.h"
#include "engine/sim/race/hazards.h"
#include "engine/sim/runtime/runtime.h"

typedef enum {
    HOST_TO_HOST,
    HOST_TO_DEVICE,
    DEVICE_TO_HOST,
    DEVICE_TO_DEVICE,
    ANY_DIRECTION,
} Direction;

/* cudaMemcpy3DParms */
typedef struct {
    const void *source_array;
    Extent source_position;
    Pitched source;
    const void *target_array;
    Extent target_position;
    Pitched target;
    Extent extent;
    Direction direction;
} BoxCopy;

/* A copy, or a fill with `value` if the source has no data. */
typedef struct {
    Request request;
    bool is_async;
    Pitched target, source;
    int value;
    Extent extent;
} Move;

static bool is_empty(Extent extent)
{
    return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

static uint8_t *row_at(Pitched box, size_t row, size_t slice)
{
    return box.data + (slice * box.height + row) * box.pitch;
}

static Error check_box(const Runtime *runtime, Pitched box, Extent extent, bool must_be_known)
{
    if (extent.width > box.pitch)
        return ERROR_INVALID_PITCH;
    const Region *region = memory_find(&runtime->device->memory, (uintptr_t)box.data);
    const size_t size = row_at(box, extent.height - 1, extent.depth - 1) + extent.width - box.data;
    if (!region)
        return box.data && !must_be_known ? SUCCESS : ERROR_INVALID_VALUE;
    return region_holds(region, (uintptr_t)box.data, size) ? SUCCESS : ERROR_INVALID_VALUE;
}

/* Memory that the host cannot reach by itself. */
static bool is_on_device(const Runtime *runtime, Pitched box)
{
    const Region *region = memory_find(&runtime->device->memory, (uintptr_t)box.data);
    return region && region->kind != REGION_MANAGED && region->kind != REGION_PINNED &&
           region->kind != REGION_REGISTERED;
}

/* Whether the call returns only when it is done. A copy to pageable memory always does; within the
 * device, even a plain copy or fill does not. */
static bool host_waits(const Runtime *runtime, const Move *move)
{
    if (move->is_async)
        return !memory_find(&runtime->device->memory, (uintptr_t)move->target.data);
    return !is_on_device(runtime, move->target) ||
           (move->source.data && !is_on_device(runtime, move->source));
}

static void move_row(Device *device, const Move *move, Transfer transfer, size_t row, size_t slice)
{
    uint8_t *target = row_at(move->target, row, slice);
    if (move->source.data) {
        const uint8_t *source = row_at(move->source, row, slice);
        transfer.kind = ACCESS_READ;
        transfer.address = (uintptr_t)source;
        footprints_transfer(device, &transfer);
        memmove(target, source, transfer.size);
    } else {
        memset(target, move->value, transfer.size);
    }
    transfer.kind = ACCESS_WRITE;
    transfer.address = (uintptr_t)target;
    footprints_transfer(device, &transfer);
}

/* Its boxes have been checked. */
static Error run_move(const Runtime *runtime, const Move *move)
{
    Work *queued = streams_enqueue(runtime, move->request);
    if (!queued)
        return ERROR_INVALID_HANDLE;
    const bool waits = host_waits(runtime, move);
    const Transfer transfer = {
        {move->source.data ? "cudaMemcpy" : "cudaMemset", move->request.return_address},
        .size = move->extent.width,
        .work = waits ? NULL : queued};
    for (size_t slice = 0; slice < move->extent.depth; slice++)
        for (size_t row = 0; row < move->extent.height; row++)
            move_row(runtime->device, move, transfer, row, slice);
    hazards_flush(runtime->device);
    return waits ? streams_finish(runtime, move->request) : SUCCESS;
}

static Error copy_box(Move move, Direction direction)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (direction > ANY_DIRECTION || is_empty(move.extent))
        return runtime_wait(runtime, direction > ANY_DIRECTION ? ERROR_INVALID_DIRECTION : SUCCESS);
    const bool is_inner = direction == DEVICE_TO_DEVICE;
    Error error =
        check_box(runtime, move.target, move.extent, is_inner || direction == HOST_TO_DEVICE);
    if (!error)
        error =
            check_box(runtime, move.source, move.extent, is_inner || direction == DEVICE_TO_HOST);
    return runtime_wait(runtime, error ? error : run_move(runtime, &move));
}

static Error copy_rows(Move move, Pitched target, Pitched source, size_t width, size_t height,
                       Direction direction)
{
    move.target = target;
    move.source = source;
    move.extent = (Extent){width, height, 1};
    return copy_box(move, direction);
}

static Error copy_bytes(Move move, void *target, const void *source, size_t size,
                        Direction direction)
{
    return copy_rows(move, (Pitched){target, size, size, 1},
                     (Pitched){(void *)source, size, size, 1}, size, 1, direction);
}

static Pitched moved_to(Pitched box, Extent position)
{
    box.data = row_at(box, position.height, position.depth) + position.width;
    return box;
}

static Error copy_slices(Move move, const BoxCopy *copy)
{
    if (copy->source_array || copy->target_array)
        runtime_give_up("cudaMemcpy3D with an array");
    move.target = moved_to(copy->target, copy->target_position);
    move.source = moved_to(copy->source, copy->source_position);
    move.extent = copy->extent;
    return copy_box(move, copy->direction);
}

static Error find_bytes(const void *symbol, size_t offset, size_t size, uint8_t **data)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    const Region *region = runtime_variable(runtime, symbol);
    if (!region || !region_holds(region, region->address + offset, size))
        return runtime_result(runtime, region ? ERROR_INVALID_VALUE : ERROR_INVALID_SYMBOL);
    *data = region->data + offset;
    return SUCCESS;
}

static Error copy_to_symbol(Move move, const void *symbol, const void *source, size_t size,
                            size_t offset, Direction direction)
{
    uint8_t *data = NULL;
    const Error error = find_bytes(symbol, offset, size, &data);
    return error ? error : copy_bytes(move, data, source, size, direction);
}

static Error copy_from_symbol(Move move, void *target, const void *symbol, size_t size,
                              size_t offset, Direction direction)
{
    uint8_t *data = NULL;
    const Error error = find_bytes(symbol, offset, size, &data);
    return error ? error : copy_bytes(move, target, data, size, direction);
}

static Error fill(Move move, Pitched target, int value, Extent extent)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (is_empty(extent) || check_box(runtime, target, extent, true))
        return runtime_result(runtime, is_empty(extent) ? SUCCESS : ERROR_INVALID_VALUE);
    move.target = target;
    move.value = value;
    move.extent = extent;
    return runtime_result(runtime, run_move(runtime, &move));
}

#define SPREAD(...) __VA_ARGS__
/* Defines the plain function and the asynchronous one, which call `function` with a Move first. */
#define MOVE_API(name, parameters, function, ...)                                                  \
    STREAM_API(name, parameters, NULL, function((Move){.request = request}, __VA_ARGS__));         \
    STREAM_API(name##Async, (SPREAD parameters, const Stream *stream), stream,                     \
               function((Move){request, .is_async = true}, __VA_ARGS__))

MOVE_API(cudaMemcpy, (void *target, const void *source, size_t size, Direction direction),
         copy_bytes, target, source, size, direction);
MOVE_API(cudaMemcpy2D,
         (void *target, size_t target_pitch, void *source, size_t source_pitch, size_t width,
          size_t height, Direction direction),
         copy_rows, (Pitched){target, target_pitch, width, height},
         (Pitched){source, source_pitch, width, height}, width, height, direction);
MOVE_API(cudaMemcpy3D, (const BoxCopy *copy), copy_slices, copy);
MOVE_API(cudaMemcpyToSymbol,
         (const void *symbol, const void *source, size_t size, size_t offset, Direction direction),
         copy_to_symbol, symbol, source, size, offset, direction);
MOVE_API(cudaMemcpyFromSymbol,
         (void *target, const void *symbol, size_t size, size_t offset, Direction direction),
         copy_from_symbol, target, symbol, size, offset, direction);
MOVE_API(cudaMemset, (void *target, int value, size_t size), fill, (Pitched){target, size, size, 1},
         value, (Extent){size, 1, 1});
MOVE_API(cudaMemset2D, (void *target, size_t pitch, int value, size_t width, size_t height), fill,
         (Pitched){target, pitch, width, height}, value, (Extent){width, height, 1});
MOVE_API(cudaMemset3D, (Pitched target, int value, Extent extent), fill, target, value, extent);
MOVE_API(cudaMemcpyToArray,
         (const Image *array, size_t byte, size_t row, const void *source, size_t size,
          Direction direction),
         copy_bytes, runtime_array(array, byte, row).data, source, size, direction);
MOVE_API(cudaMemcpy2DToArray,
         (const Image *array, size_t byte, size_t row, void *source, size_t pitch, size_t width,
          size_t height, Direction direction),
         copy_rows, runtime_array(array, byte, row), (Pitched){source, pitch, width, height}, width,
         height, direction);
MOVE_API(cudaMemcpy2DFromArray,
         (void *target, size_t pitch, const Image *array, size_t byte, size_t row, size_t width,
          size_t height, Direction direction),
         copy_rows, (Pitched){target, pitch, width, height}, runtime_array(array, byte, row), width,
         height, direction);
