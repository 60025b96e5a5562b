/* Where things are. Nothing here runs a program; doctor.c tries them. */
#include "engine/run/build/toolchain.h"

#include "engine/model/error.h"
#include "engine/model/sources.h"

static const char *executable_in(const char *toolkit, const char *name)
{
    if (toolkit == NULL || *toolkit == '\0')
        return NULL;
    g_autofree char *path = g_build_filename(toolkit, "bin", name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) ? g_intern_string(path) : NULL;
}

const char *toolchain_program(const char *name)
{
    g_autofree char *on_path = g_find_program_in_path(name);
    const char *path = g_intern_string(on_path);
    g_autofree char *own = g_build_filename(g_get_user_data_dir(), "unrace", "cuda", NULL);
    const char *const toolkits[] = {g_getenv("CUDA_HOME"), g_getenv("CUDA_PATH"), "/usr/local/cuda",
                                    own};
    for (gsize index = 0; path == NULL && index < G_N_ELEMENTS(toolkits); index++)
        path = executable_in(toolkits[index], name);
    return path;
}

const char *toolchain_nvcc(GError **error)
{
    const char *nvcc = toolchain_program("nvcc");
    if (nvcc == NULL)
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL,
                    "nvcc was not found: install the CUDA Toolkit, 12 or newer (no GPU is needed), "
                    "and put its bin folder on PATH or set CUDA_HOME");
    return nvcc;
}

/* The first of `candidates`, each relative to `base`, that holds `file`. */
static const char *folder_with(const char *base, const char *const *candidates, const char *file)
{
    for (; *candidates != NULL; candidates++) {
        g_autofree char *folder = g_canonicalize_filename(*candidates, base);
        g_autofree char *path = g_build_filename(folder, file, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return sources_path(folder);
    }
    return NULL;
}

const char *toolchain_root(GError **error)
{
    static const char *const layouts[] = {
        "..", "../targets/x86_64-linux", "../targets/sbsa-linux", "/usr/local/cuda", "/usr", NULL};
    const char *nvcc = toolchain_nvcc(error);
    if (nvcc == NULL)
        return NULL;
    g_autofree char *bin = g_path_get_dirname(sources_path(nvcc));
    const char *root = folder_with(bin, layouts, "include/cuda_runtime.h");
    if (root == NULL)
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL,
                    "%s has no include/cuda_runtime.h beside it: install the CUDA runtime's "
                    "development files",
                    nvcc);
    return root;
}

const char *toolchain_runtime_folder(void)
{
    static const char *const layouts[] = {"lib64", "lib", NULL};
    const char *root = toolchain_root(NULL);
    return root != NULL ? folder_with(root, layouts, "libcudart.so") : NULL;
}

const char *toolchain_library(const char *name, GError **error)
{
    static const char *const layouts[] = {".", "../lib/unrace", NULL};
    g_autofree char *bin = g_path_get_dirname(sources_path("/proc/self/exe"));
    const char *folder = folder_with(bin, layouts, name);
    if (folder == NULL) {
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL,
                    "%s is neither in %s nor in %s/../lib/unrace: build or install unrace again",
                    name, bin, bin);
        return NULL;
    }
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_intern_string(path);
}
