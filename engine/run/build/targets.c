#include "engine/run/build/targets.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/run/build/nvcc.h"

#define NATIVE "-arch=native"

GArray *targets_of_build(const GPtrArray *architectures, const char *gpu)
{
    GArray *targets = g_array_new(FALSE, FALSE, sizeof(BuildTarget));
    bool has_gpus_own = gpu == NULL;
    FOR_EACH (const char, architecture, architectures) {
        const bool is_gpus_own =
            !has_gpus_own && architecture_number(architecture) <= architecture_number(gpu);
        const BuildTarget target = {architecture, .use = TARGET_RUN};
        g_array_insert_val(targets, is_gpus_own ? 0 : targets->len, target);
        has_gpus_own |= is_gpus_own;
    }
    return targets;
}

/* A GPU may be newer or older than all that this nvcc knows. */
static bool nvcc_knows(const Flags *flags, const char *architecture)
{
    g_auto(GStrv) macros = nvcc_macros(flags, architecture);
    return *macros != NULL;
}

/* The support code that repairs insert means the same everywhere. */
static bool asks_for_architecture(const char *text)
{
    if (strstr(text, "PTX_ARCH") != NULL || strstr(text, "NV_IF_") != NULL ||
        strstr(text, "NV_DISPATCH_TARGET") != NULL)
        return true;
    for (const char *use; (use = strstr(text, "__CUDA_ARCH")) != NULL;) {
        const char *support = strstr(text, "#ifndef UNRACE_");
        text = support != NULL && support < use ? strstr(support, "#endif // UNRACE_") : NULL;
        if (text == NULL)
            return true;
    }
    return false;
}

static GArray *guess(const Flags *flags, const char *gpu, const char *nvccs_default)
{
    const bool has_gpu = gpu != NULL && nvcc_knows(flags, gpu);
    TargetUse use = TARGET_RUN_IF_ASKED;
    FOR_EACH (const char, define, flags->defines)
        use = asks_for_architecture(define) ? TARGET_RUN : use;
    const BuildTarget guesses[] = {
        {has_gpu ? gpu : g_intern_string(TARGET_USUAL), .is_guess = true, .use = TARGET_RUN},
        {nvccs_default, .is_guess = true, .use = has_gpu ? TARGET_BUILT : use},
    };
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(BuildTarget)), guesses,
                               guesses[0].architecture == nvccs_default ? 1 : 2);
}

/* nvcc itself would take -arch=native for this machine's GPU, or for its default. */
GArray *targets_of_flags(const Flags *flags, const char *gpu, GError **error)
{
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    FOR_EACH (char, word, flags->targets)
        if (strcmp(word, NATIVE) != 0)
            g_ptr_array_add(named, word);
    g_autoptr(GPtrArray) architectures = nvcc_architectures(flags, named, error);
    if (architectures == NULL)
        return NULL;
    const bool is_native = named->len < flags->targets->len;
    if (named->len == 0 && !is_native)
        return guess(flags, gpu, architectures->pdata[0]);
    if (named->len == 0)
        g_ptr_array_set_size(architectures, 0);
    if (is_native)
        architectures_add(architectures,
                          gpu != NULL && nvcc_knows(flags, gpu) ? gpu : TARGET_USUAL);
    return targets_of_build(architectures, gpu);
}

bool targets_differ_in(const Sources *files)
{
    for (unsigned index = 0; index < sources_count(files); index++)
        if (asks_for_architecture(sources_file(files, index)->text))
            return true;
    return false;
}
