/* Copies and fills. Each is a box of rows and slices, of which a plain one has one. An asynchronous
 * function is its plain one, which never looks at the last argument, the stream. */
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

static bool is_empty(Extent extent)
{
    return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

static uint8_t *row_at(Pitched box, size_t row, size_t slice)
{
    return box.data + (slice * box.height + row) * box.pitch;
}

static Error check_box(const Runtime *runtime, Pitched box, Extent extent, bool is_on_device)
{
    if (extent.width > box.pitch)
        return ERROR_INVALID_PITCH;
    const Region *region = memory_find(&runtime->device->memory, (uintptr_t)box.data);
    const size_t size = row_at(box, extent.height - 1, extent.depth - 1) + extent.width - box.data;
    if (!region)
        return box.data && !is_on_device ? SUCCESS : ERROR_INVALID_VALUE;
    return region_holds(region, (uintptr_t)box.data, size) ? SUCCESS : ERROR_INVALID_VALUE;
}

static Error copy_box(Pitched target, Pitched source, Extent extent, Direction direction)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (direction > ANY_DIRECTION || is_empty(extent))
        return runtime_wait(runtime, direction > ANY_DIRECTION ? ERROR_INVALID_DIRECTION : SUCCESS);
    const bool is_inner = direction == DEVICE_TO_DEVICE;
    Error error = check_box(runtime, target, extent, is_inner || direction == HOST_TO_DEVICE);
    if (!error)
        error = check_box(runtime, source, extent, is_inner || direction == DEVICE_TO_HOST);
    for (size_t slice = 0; !error && slice < extent.depth; slice++)
        for (size_t row = 0; row < extent.height; row++)
            memmove(row_at(target, row, slice), row_at(source, row, slice), extent.width);
    return runtime_wait(runtime, error);
}

#define ASYNC_TOO(name)                                                                            \
    API_ALIAS(name##Async, name);                                                                  \
    API_ALIAS(name##Async_ptsz, name)

API(cudaMemcpy2D, void *target, size_t target_pitch, const void *source, size_t source_pitch,
    size_t width, size_t height, Direction direction)
{
    return copy_box((Pitched){target, target_pitch, width, height},
                    (Pitched){(void *)source, source_pitch, width, height},
                    (Extent){width, height, 1}, direction);
}
ASYNC_TOO(cudaMemcpy2D);

API(cudaMemcpy, void *target, const void *source, size_t size, Direction direction)
{
    return cudaMemcpy2D(target, size, source, size, size, 1, direction);
}
ASYNC_TOO(cudaMemcpy);

static Pitched moved_to(Pitched box, Extent position)
{
    box.data = row_at(box, position.height, position.depth) + position.width;
    return box;
}

API(cudaMemcpy3D, const BoxCopy *copy)
{
    return copy_box(moved_to(copy->target, copy->target_position),
                    moved_to(copy->source, copy->source_position), copy->extent, copy->direction);
}
ASYNC_TOO(cudaMemcpy3D);

static Error find_bytes(const void *symbol, size_t offset, size_t size, uint8_t **data)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    const Region *region = runtime_variable(runtime, symbol);
    if (!region || !region_holds(region, region->address + offset, size))
        return runtime_result(runtime, region ? ERROR_INVALID_VALUE : ERROR_INVALID_SYMBOL);
    *data = region->data + offset;
    return SUCCESS;
}

API(cudaMemcpyToSymbol, const void *symbol, const void *source, size_t size, size_t offset,
    Direction direction)
{
    uint8_t *data = NULL;
    const Error error = find_bytes(symbol, offset, size, &data);
    return error ? error : cudaMemcpy(data, source, size, direction);
}
ASYNC_TOO(cudaMemcpyToSymbol);

API(cudaMemcpyFromSymbol, void *target, const void *symbol, size_t size, size_t offset,
    Direction direction)
{
    uint8_t *data = NULL;
    const Error error = find_bytes(symbol, offset, size, &data);
    return error ? error : cudaMemcpy(target, data, size, direction);
}
ASYNC_TOO(cudaMemcpyFromSymbol);

API(cudaMemset3D, Pitched target, int value, Extent extent)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (is_empty(extent) || check_box(runtime, target, extent, true))
        return runtime_result(runtime, is_empty(extent) ? SUCCESS : ERROR_INVALID_VALUE);
    for (size_t slice = 0; slice < extent.depth; slice++)
        for (size_t row = 0; row < extent.height; row++)
            memset(row_at(target, row, slice), value, extent.width);
    return runtime_result(runtime, SUCCESS);
}
ASYNC_TOO(cudaMemset3D);

API(cudaMemset2D, void *target, size_t pitch, int value, size_t width, size_t height)
{
    return cudaMemset3D((Pitched){target, pitch, width, height}, value, (Extent){width, height, 1});
}
ASYNC_TOO(cudaMemset2D);

API(cudaMemset, void *target, int value, size_t size)
{
    return cudaMemset2D(target, size, value, size, 1);
}
ASYNC_TOO(cudaMemset);
