/* The one function of the driver that kernels cannot do without, and the ways to get at it. */
#include "engine/report/sentences/simulator.h"
#include "engine/sim/runtime/runtime.h"
#include "engine/sim/tensor_map.h"

enum {
    GRAIN = 16, /* bytes */
    LARGEST_BOX_SIDE = 256,
    LARGEST_BOX = 228 << 10,
};

EXPORTED Error cuTensorMapEncodeTiled(uint8_t *result, unsigned type, unsigned rank,
                                      uint64_t address, const uint64_t *sizes,
                                      const uint64_t *strides, const uint32_t *box,
                                      const uint32_t *steps, unsigned interleave, unsigned swizzle,
                                      unsigned promotion, unsigned fill);

static bool is_valid(const TensorMap *map)
{
    const uint64_t width = map->box[0] * map->strides[0];
    bool valid = map->address % GRAIN == 0 && width % GRAIN == 0 &&
                 (map->swizzle == GRAIN || width <= map->swizzle);
    uint64_t volume = map->strides[0];
    for (unsigned axis = 0; axis < map->rank; volume *= map->box[axis++])
        valid &= map->sizes[axis] - 1 <= UINT32_MAX && map->box[axis] - 1U < LARGEST_BOX_SIDE &&
                 (axis == 0 || map->strides[axis] % GRAIN == 0);
    return valid && volume <= LARGEST_BOX;
}

Error cuTensorMapEncodeTiled(uint8_t *result, unsigned type, unsigned rank, uint64_t address,
                             const uint64_t *sizes, const uint64_t *strides, const uint32_t *box,
                             const uint32_t *steps, unsigned interleave, unsigned swizzle,
                             UNUSED unsigned promotion, unsigned fill)
{
    /* By CUtensorMapDataType. */
    static const Type types[] = {TYPE_U8,  TYPE_U16,  TYPE_U32, TYPE_S32, TYPE_U64,
                                 TYPE_S64, TYPE_F16,  TYPE_F32, TYPE_F64, TYPE_BF16,
                                 TYPE_F32, TYPE_TF32, TYPE_TF32};
    if (rank == 0 || rank > MAX_TENSOR_RANK)
        return ERROR_INVALID_VALUE;
    if (type >= G_N_ELEMENTS(types) || interleave || swizzle > 3 || fill)
        runtime_give_up(SAY_SIM_MAP_KIND);
    TensorMap map = {address, .magic = TENSOR_MAP_MAGIC, .rank = rank, types[type],
                     GRAIN << swizzle};
    for (unsigned axis = 0; axis < rank; axis++) {
        map.sizes[axis] = sizes[axis];
        map.strides[axis] = axis == 0 ? type_size(map.type) : strides[axis - 1];
        map.box[axis] = MIN(box[axis], UINT16_MAX);
        if (steps[axis] != 1)
            runtime_give_up(SAY_SIM_MAP_STEPS);
    }
    if (!is_valid(&map))
        return ERROR_INVALID_VALUE;
    if (swizzle && map.box[0] * map.strides[0] < map.swizzle)
        runtime_give_up(SAY_SIM_MAP_NARROW);
    memcpy(memset(result, 0, TENSOR_MAP_SIZE), &map, sizeof map);
    return SUCCESS;
}

static Error find_function(const char *name, void **function, int *status)
{
    if (!g_str_equal(name, "cuTensorMapEncodeTiled"))
        runtime_give_up(g_strconcat("the driver's ", name, NULL));
    *function = (void *)cuTensorMapEncodeTiled;
    if (status)
        *status = 0;
    return runtime_succeed();
}

API(cudaGetDriverEntryPoint, const char *name, void **function, UNUSED uint64_t flags, int *status)
{
    return find_function(name, function, status);
}

API(cudaGetDriverEntryPointByVersion, const char *name, void **function, UNUSED unsigned version,
    UNUSED uint64_t flags, int *status)
{
    return find_function(name, function, status);
}
