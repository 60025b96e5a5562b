/* Memory of every kind. All of it is the host's, so only the kind tells them apart. */
#include "engine/sim/report.h"
#include "engine/sim/runtime/runtime.h"

#define LARGEST_GPU_MEMORY (1ULL << 40)

enum {
    PITCH_STEP = 512
};

typedef enum {
    MEMORY_UNREGISTERED,
    MEMORY_HOST,
    MEMORY_DEVICE,
    MEMORY_MANAGED,
} MemoryType;

/* The part of cudaPointerAttributes that all versions have. */
typedef struct {
    MemoryType type;
    int device;
    const void *device_pointer, *host_pointer;
} PointerAttributes;

static Error allocate(void **pointer, RegionKind kind, size_t size)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (!pointer)
        return runtime_result(runtime, ERROR_INVALID_VALUE);
    const Region *region = size ? memory_allocate(&runtime->device->memory, kind, size) : NULL;
    *pointer = region ? region->data : NULL;
    /* With that memory, a GPU would run code that goes unchecked here. */
    if (size && !region && size <= LARGEST_GPU_MEMORY)
        report_host_fault(runtime->device->report, FAULT_LIMIT, NULL, NULL,
                          "the simulator has no room for another %zu MB; its device has %llu GB",
                          size >> 20, MEMORY_CAPACITY >> 30);
    return runtime_result(runtime, size && !region ? ERROR_MEMORY_ALLOCATION : SUCCESS);
}

/* `kinds` has a bit for each RegionKind that the call may release. */
static Error release(const void *pointer, unsigned kinds, Error otherwise)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    Region *region = memory_find(&runtime->device->memory, (uintptr_t)pointer);
    const bool is_valid = region && region->data == pointer && kinds >> region->kind & 1;
    if (is_valid)
        device_release(runtime->device, region);
    return runtime_wait(runtime, is_valid || !pointer ? SUCCESS : otherwise);
}

API(cudaMalloc, void **pointer, size_t size)
{
    return allocate(pointer, REGION_DEVICE, size);
}
API_ALIAS(cudaMallocAsync, cudaMalloc);
API_ALIAS(cudaMallocAsync_ptsz, cudaMalloc);

API(cudaMallocManaged, void **pointer, size_t size)
{
    return allocate(pointer, REGION_MANAGED, size);
}

API(cudaMallocHost, void **pointer, size_t size)
{
    return allocate(pointer, REGION_PINNED, size);
}
API_ALIAS(cudaHostAlloc, cudaMallocHost);

API(cudaMallocPitch, void **pointer, size_t *pitch, size_t width, size_t height)
{
    size_t size;
    *pitch = round_up(width, PITCH_STEP);
    return allocate(pointer, REGION_DEVICE,
                    g_size_checked_mul(&size, *pitch, height) ? size : SIZE_MAX);
}

API(cudaMalloc3D, Pitched *pitched, Extent extent)
{
    *pitched = (Pitched){.width = extent.width, .height = extent.height};
    return cudaMallocPitch((void **)&pitched->data, &pitched->pitch, extent.width,
                           extent.height * extent.depth);
}

API(cudaFreeAsync, const void *pointer)
{
    return release(pointer, 1 << REGION_DEVICE | 1 << REGION_MANAGED, ERROR_INVALID_VALUE);
}

API(cudaFree, const void *pointer)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (pointer)
        streams_finish_all(runtime);
    return cudaFreeAsync(pointer);
}

API(cudaFreeHost, const void *pointer)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (pointer)
        streams_finish_all(runtime);
    return release(pointer, 1 << REGION_PINNED, ERROR_INVALID_VALUE);
}

API(cudaHostRegister, void *pointer, size_t size)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    Memory *memory = &runtime->device->memory;
    if (!pointer || size == 0)
        return runtime_result(runtime, ERROR_INVALID_VALUE);
    if (memory_find(memory, (uintptr_t)pointer) ||
        memory_find(memory, (uintptr_t)pointer + size - 1))
        return runtime_result(runtime, ERROR_ALREADY_REGISTERED);
    memory_register(memory, pointer, size);
    return runtime_result(runtime, SUCCESS);
}

API(cudaHostUnregister, const void *pointer)
{
    return release(pointer, 1 << REGION_REGISTERED, ERROR_NOT_REGISTERED);
}

API(cudaHostGetDevicePointer, void **device_pointer, void *host_pointer)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    const bool is_known = memory_find(&runtime->device->memory, (uintptr_t)host_pointer);
    *device_pointer = is_known ? host_pointer : NULL;
    return runtime_result(runtime, is_known ? SUCCESS : ERROR_INVALID_VALUE);
}

API(cudaPointerGetAttributes, PointerAttributes *attributes, const void *pointer)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    const Region *region = memory_find(&runtime->device->memory, (uintptr_t)pointer);
    if (!region)
        *attributes = (PointerAttributes){MEMORY_UNREGISTERED, -2, NULL, pointer};
    else if (region->kind == REGION_PINNED || region->kind == REGION_REGISTERED)
        *attributes = (PointerAttributes){MEMORY_HOST, 0, pointer, pointer};
    else if (region->kind == REGION_MANAGED)
        *attributes = (PointerAttributes){MEMORY_MANAGED, 0, pointer, pointer};
    else
        *attributes = (PointerAttributes){MEMORY_DEVICE, 0, pointer, NULL};
    return runtime_result(runtime, SUCCESS);
}

API(cudaMemGetInfo, size_t *free_size, size_t *total_size)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (free_size)
        *free_size = MEMORY_CAPACITY - MIN(runtime->device->memory.allocated, MEMORY_CAPACITY);
    if (total_size)
        *total_size = MEMORY_CAPACITY;
    return runtime_result(runtime, SUCCESS);
}

API(cudaGetSymbolAddress, void **pointer, const void *symbol)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    const Region *region = runtime_variable(runtime, symbol);
    *pointer = region ? region->data : NULL;
    return runtime_result(runtime, region ? SUCCESS : ERROR_INVALID_SYMBOL);
}

API(cudaGetSymbolSize, size_t *size, const void *symbol)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    const Region *region = runtime_variable(runtime, symbol);
    *size = region ? region->size : 0;
    return runtime_result(runtime, region ? SUCCESS : ERROR_INVALID_SYMBOL);
}

/* Hints about where managed memory should be. */
API(cudaMemPrefetchAsync, void)
{
    return runtime_succeed();
}
API_ALIAS(cudaMemPrefetchAsync_v2, cudaMemPrefetchAsync);
API_ALIAS(cudaMemAdvise, cudaMemPrefetchAsync);
API_ALIAS(cudaMemAdvise_v2, cudaMemPrefetchAsync);
API_ALIAS(cudaStreamAttachMemAsync, cudaMemPrefetchAsync);
API_ALIAS(cudaStreamAttachMemAsync_ptsz, cudaMemPrefetchAsync);
