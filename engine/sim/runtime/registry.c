/* What nvcc's code calls before main(): it hands over the device code, and ties each kernel and
 * variable to the address by which the host knows it. */
#include <dlfcn.h>
#include <unistd.h>

#include "engine/report/sentences/simulator.h"
#include "engine/sim/finish.h"
#include "engine/sim/protocol.h"
#include "engine/sim/ptx/fatbin.h"
#include "engine/sim/report.h"
#include "engine/sim/runtime/runtime.h"

EXPORTED Module *__cudaRegisterFatBinary(const FatWrapper *wrapper);
EXPORTED void __cudaRegisterFatBinaryEnd(Module *module);
EXPORTED void __cudaUnregisterFatBinary(Module *module);
EXPORTED char __cudaInitModule(Module *module);
EXPORTED void __cudaRegisterFunction(Module *module, const void *handle, const char *unused,
                                     const char *name);
EXPORTED void __cudaRegisterVar(Module *module, const void *handle, const char *unused,
                                const char *name, int is_extern, size_t size);
EXPORTED void __cudaRegisterManagedVar(Module *module, void **pointer, const char *unused,
                                       const char *name, int is_extern, size_t size);

Module *__cudaRegisterFatBinary(const FatWrapper *wrapper)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    const char *replacement = g_getenv(SIM_ENV_PTX);
    char *text;
    if (replacement && !g_file_get_contents(replacement, &text, NULL, NULL))
        _exit(SIM_EXIT_STALE_HOST);
    if (replacement)
        g_ptr_array_add(texts, text);
    else if (wrapper->version != WRAPPER_OF_SEVERAL)
        fatbin_add_text(texts, wrapper->data);
    else
        for (const FatHeader *const *part = wrapper->parts; *part; part++)
            fatbin_add_text(texts, *part);
    /* Such a library is PyTorch or its like. Importing that here takes minutes, all for nothing. */
    if (texts->len == 0 && dlsym(RTLD_DEFAULT, "Py_IsInitialized")) {
        report_host_fault(runtime->device->report, FAULT_UNSUPPORTED, NULL, NULL,
                          SAY_SIM_UNSUPPORTED, SAY_SIM_PYTHON);
        device_exit(runtime->device, SIM_EXIT_GAVE_UP);
    }
    return module_load(runtime->device->loader, texts);
}

void __cudaRegisterFatBinaryEnd(UNUSED Module *module)
{
}

void __cudaUnregisterFatBinary(UNUSED Module *module)
{
}

char __cudaInitModule(UNUSED Module *module)
{
    return true;
}

/* `size` is 0 for a kernel. What has no PTX is remembered as NULL. */
static const Symbol *tie(const Module *module, const void *handle, const char *name, size_t size)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    const Symbol *symbol = module_find(module, name);
    if (g_getenv(SIM_ENV_PTX) && (!symbol || (symbol->variable && symbol->variable->size != size)))
        _exit(SIM_EXIT_STALE_HOST);
    /* Each unit that uses a template registers it; their copies are the same. */
    if (!g_hash_table_lookup(runtime->symbols, handle))
        g_hash_table_insert(runtime->symbols, (void *)handle, (void *)symbol);
    return symbol;
}

void __cudaRegisterFunction(Module *module, const void *handle, UNUSED const char *unused,
                            const char *name)
{
    tie(module, handle, name, 0);
}

void __cudaRegisterVar(Module *module, const void *handle, UNUSED const char *unused,
                       const char *name, UNUSED int is_extern, size_t size)
{
    tie(module, handle, name, size);
}

void __cudaRegisterManagedVar(Module *module, void **pointer, UNUSED const char *unused,
                              const char *name, UNUSED int is_extern, size_t size)
{
    const Symbol *symbol = tie(module, pointer, name, size);
    if (!symbol || !symbol->variable)
        return;
    *pointer = GSIZE_TO_POINTER(symbol->variable->address);
    tie(module, *pointer, name, size);
}

static const Symbol *symbol_for(const Runtime *runtime, const void *handle)
{
    const Symbol *symbol = g_hash_table_lookup(runtime->symbols, handle);
    if (!symbol && g_hash_table_contains(runtime->symbols, handle))
        runtime_give_up(SAY_SIM_NO_PTX);
    return symbol;
}

Function *runtime_kernel(const Runtime *runtime, const void *handle)
{
    const Symbol *symbol = symbol_for(runtime, handle);
    return symbol && symbol->function && function_is_defined(symbol->function) ? symbol->function
                                                                               : NULL;
}

Region *runtime_variable(const Runtime *runtime, const void *handle)
{
    const Symbol *symbol = symbol_for(runtime, handle);
    return symbol && symbol->variable
               ? memory_find(&runtime->device->memory, symbol->variable->address)
               : NULL;
}
