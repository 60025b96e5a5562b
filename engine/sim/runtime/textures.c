/* Texture objects, and the arrays behind them. An array is an Image whose rows have no padding. */
#include "engine/report/sentences/simulator.h"
#include "engine/sim/runtime/runtime.h"

typedef enum {
    RESOURCE_ARRAY,
    RESOURCE_MIPMAPS,
    RESOURCE_LINEAR,
    RESOURCE_PITCHED,
} ResourceKind;

/* cudaResourceDesc */
typedef struct {
    ResourceKind kind;
    union {
        const Image *array;
        Image image; /* for linear memory, its width is in bytes and the rest is missing */
    };
} Resource;

static void require_plain(const TexelFormat *format)
{
    const unsigned *bits = format->bits;
    const bool is_even = (bits[1] == 0 || bits[1] == bits[0]) && bits[2] == bits[3] &&
                         (bits[2] == 0 || bits[2] == bits[1]);
    if (format->kind > CHANNEL_REAL || !is_even || (bits[0] != 8 && bits[0] != 16 && bits[0] != 32))
        runtime_give_up(SAY_SIM_TEXELS);
}

API(cudaMallocArray, Image **array, const TexelFormat *format, size_t width, size_t height)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    require_plain(format);
    Image image = {NULL, *format, width, MAX(height, 1), width * texel_size(format)};
    if (width == 0 || MAX(width, height) > INT32_MAX / sizeof(uint64_t))
        return runtime_result(runtime, ERROR_INVALID_VALUE);
    const Error error = cudaMalloc((void **)&image.data, image.pitch * image.height);
    if (!error) {
        *array = g_memdup2(&image, sizeof image);
        g_hash_table_add(runtime->arrays, *array);
    }
    return error;
}

API(cudaFreeArray, Image *array)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (!g_hash_table_contains(runtime->arrays, array))
        return runtime_result(runtime, array ? ERROR_INVALID_HANDLE : SUCCESS);
    const void *data = array->data;
    g_hash_table_remove(runtime->arrays, array);
    return cudaFree(data);
}

Pitched runtime_array(const Image *array, size_t byte, size_t row)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (!g_hash_table_contains(runtime->arrays, array))
        return (Pitched){0};
    return (Pitched){array->data + row * array->pitch + byte, array->pitch, array->pitch,
                     array->height};
}

/* False if the resource is not valid. */
static bool find_image(const Runtime *runtime, const Resource *resource, Texture *texture)
{
    if (resource->kind == RESOURCE_ARRAY) {
        if (!g_hash_table_contains(runtime->arrays, resource->array))
            return false;
        texture->image = *resource->array;
        return true;
    }
    Image *image = &texture->image;
    *image = resource->image;
    require_plain(&image->format);
    if (resource->kind == RESOURCE_LINEAR) {
        /* It is fetched by index, and has zeros all around. */
        *image = (Image){image->data, image->format, image->width / texel_size(&image->format),
                         .height = 1};
        texture->sampler =
            (Sampler){{EDGE_BORDER, EDGE_BORDER}, .scales_values = texture->sampler.scales_values};
    }
    return image->width > 0 && image->height > 0 &&
           memory_find(&runtime->device->memory, (uintptr_t)image->data);
}

API(cudaCreateTextureObject, Texture **handle, const Resource *resource, const Sampler *sampler,
    const void *view)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (view || sampler->is_srgb || resource->kind == RESOURCE_MIPMAPS)
        runtime_give_up(SAY_SIM_TEXTURE_KIND);
    Texture texture = {.sampler = *sampler};
    if (resource->kind > RESOURCE_PITCHED || !find_image(runtime, resource, &texture))
        return runtime_result(runtime, ERROR_INVALID_VALUE);
    *handle = g_memdup2(&texture, sizeof texture);
    g_hash_table_add(runtime->device->textures, *handle);
    return runtime_result(runtime, SUCCESS);
}

API(cudaDestroyTextureObject, Texture *handle)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    g_hash_table_remove(runtime->device->textures, handle);
    return runtime_result(runtime, SUCCESS);
}
