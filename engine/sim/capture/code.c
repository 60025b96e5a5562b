/* nvcc puts a hash of the unit's path into the names of what is static or in a nameless namespace,
 * so versions are matched by names without it. */
#include "engine/sim/capture/code.h"

#include <elf.h>

#include "engine/model/each.h"
#include "engine/sim/ptx/decode.h"
#include "engine/sim/ptx/fatbin.h"

/* Each such part comes after its length. */
static char *steady_name(const char *name)
{
    GString *steady = g_string_new(NULL);
    while (*name) {
        char *end = NULL;
        const size_t length = g_ascii_isdigit(*name) ? strtoul(name, &end, 10) : 0;
        if (end && length <= strlen(end) &&
            (g_str_has_prefix(end, "_INTERNAL_") || g_str_has_prefix(end, "_GLOBAL__N_")))
            name = end + length;
        else if (end && length < strlen(end) && g_str_equal(steady->str, "__nv_static_"))
            name = end + length + 1;
        else
            g_string_append_c(steady, *name++);
    }
    return g_string_free(steady, FALSE);
}

static const Symbol *find_in_unit(const Unit *unit, const char *name)
{
    const Symbol *exact = unit_find(unit, name);
    g_autofree char *wanted = steady_name(name);
    if (exact || g_str_equal(wanted, name))
        return exact;
    GHashTableIter symbols;
    g_hash_table_iter_init(&symbols, unit->symbols);
    for (void *key; g_hash_table_iter_next(&symbols, &key, NULL);) {
        g_autofree char *steady = steady_name(key);
        if (g_str_equal(steady, wanted))
            return unit_find(unit, key);
    }
    return NULL;
}

const Symbol *code_find(const Function *kernel, const char *name)
{
    const Symbol *symbol = find_in_unit(kernel->unit, name);
    FOR_EACH (const Unit, unit, kernel->unit->module->units)
        symbol = symbol ? symbol : find_in_unit(unit, name);
    return symbol;
}

/* Static kernels of two units may have one name. */
static Function *find_kernel(const Module *module, const char *name)
{
    Function *found = NULL;
    FOR_EACH (const Unit, unit, module->units) {
        const Symbol *symbol = find_in_unit(unit, name);
        Function *function = symbol ? symbol->function : NULL;
        if (!function || !function->is_kernel || !function_is_defined(function))
            continue;
        if (found && found != function && !g_str_equal(found->unit->text, function->unit->text))
            return NULL;
        found = found ? found : function;
    }
    return found;
}

static Function *load_file(Loader *loader, const char *path, const char *kernel, bool may_be_text)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    const size_t size = file ? g_mapped_file_get_length(file) : 0;
    if (size < sizeof(Elf64_Ehdr))
        return NULL;
    const char *bytes = g_mapped_file_get_contents(file);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    if (memcmp(bytes, ELFMAG, SELFMAG) != 0 && may_be_text)
        g_ptr_array_add(texts, g_strndup(bytes, size));
    else if (memcmp(bytes, ELFMAG, SELFMAG) == 0 &&
             ((const Elf64_Ehdr *)(const void *)bytes)->e_type != ET_REL)
        fatbin_find_texts(texts, bytes, size);
    return texts->len > 0 ? find_kernel(module_load(loader, texts), kernel) : NULL;
}

static void list_files(const char *folder, GPtrArray *paths)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else
            list_files(path, paths);
    }
}

Function *code_load(Loader *loader, const char *path, const char *kernel, const char *binary)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return load_file(loader, path, kernel, true);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    list_files(path, paths);
    for (unsigned pass = 0; pass < 2; pass++) {
        Function *found = NULL;
        FOR_EACH (const char, file, paths) {
            const bool is_named = g_strcmp0(strrchr(file, '/') + 1, binary) == 0;
            Function *own = is_named == (pass == 0) ? load_file(loader, file, kernel, false) : NULL;
            if (own && found && !g_str_equal(own->unit->text, found->unit->text))
                return NULL;
            found = found ? found : own;
        }
        if (found)
            return found;
    }
    return NULL;
}
