/* A parser is made for one set of flags, so there is a second one once a project's build has shown
 * its own. The first stays, since another thread may still be using it. */
#include "engine/verify/examine_source.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/run/flags.h"
#include "engine/run/launch.h"
#include "engine/run/toolchain.h"

typedef struct {
    Flags *flags;
    Parser *parser;
} Setup;

struct SourceReader {
    const Settings *settings;
    GMutex lock;
    char *build_log;
    Setup setups[2]; /* without and with the build log */
};

SourceReader *source_reader_new(const Settings *settings)
{
    SourceReader *reader = g_new0(SourceReader, 1);
    reader->settings = settings;
    g_mutex_init(&reader->lock);
    return reader;
}

void source_reader_free(SourceReader *reader)
{
    for (gsize index = 0; index < G_N_ELEMENTS(reader->setups); index++) {
        g_clear_pointer(&reader->setups[index].parser, parser_free);
        g_clear_pointer(&reader->setups[index].flags, flags_free);
    }
    g_mutex_clear(&reader->lock);
    g_free(reader->build_log);
    g_free(reader);
}

void source_reader_learn(SourceReader *reader, const char *build_log)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
    if (reader->build_log == NULL)
        reader->build_log = g_strdup(build_log);
}

static const Setup *current_setup(SourceReader *reader, const Sources *sources, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
    Setup *setup = &reader->setups[reader->build_log != NULL];
    if (setup->parser != NULL)
        return setup;
    const char *toolkit = toolchain_root(error);
    setup->flags = toolkit != NULL ? flags_gather(reader->settings, sources, error) : NULL;
    if (setup->flags == NULL)
        return NULL;
    if (reader->build_log != NULL)
        flags_add_build_log(setup->flags, reader->build_log);
    const Settings effective = {.include_dirs = (char **)setup->flags->include_dirs->pdata,
                                .defines = (char **)setup->flags->defines->pdata,
                                .nvcc_flags = (char **)setup->flags->others->pdata,
                                .parses_once = reader->settings->parses_once};
    setup->parser = parser_new(&effective, toolkit);
    return setup;
}

Program *source_reader_parse(SourceReader *reader, const Sources *sources, GError **error)
{
    const Setup *setup = current_setup(reader, sources, error);
    if (setup == NULL)
        return NULL;
    const GPtrArray *compiled = setup->flags->units;
    g_autoptr(Sources) units = compiled->len > 0
                                   ? sources_with_units(sources, (const char **)compiled->pdata)
                                   : launch_wrap(reader->settings->launch, sources, error);
    return units != NULL ? parser_parse(setup->parser, units, error) : NULL;
}

Sources *source_reader_users_files(const Sources *given, const Program *program)
{
    Sources *files = sources_ref(given);
    for (unsigned index = 0; index < sources_count(program->sources); index++) {
        const SourceFile *file = sources_file(program->sources, index);
        if (sources_find(files, file->path) != NULL ||
            g_str_has_suffix(file->path, "/" LAUNCH_DRIVER))
            continue;
        g_autoptr(Sources) fewer = files;
        files = sources_with(fewer, file->path, file->text, file->length);
    }
    return files;
}

static void suggest_argument(GString *line, const Type *type)
{
    if (type->kind == TYPE_POINTER)
        g_string_append_printf(line, "%s[128]",
                               type->element->size > 0 ? type->element->spelling : "char");
    else if (type->kind == TYPE_SIGNED || type->kind == TYPE_UNSIGNED)
        g_string_append(line, type->size > 1 ? "128" : "1");
    else if (type->kind == TYPE_BOOL)
        g_string_append(line, "true");
    else if (type->kind == TYPE_FLOAT || type->kind == TYPE_HALF)
        g_string_append(line, "1.0f");
    else
        g_string_append_printf(line, "%s{}", type->spelling);
}

static bool has_dynamic_shared(const Kernel *kernel)
{
    FOR_EACH (const Variable, variable, kernel->variables)
        if (variable->storage == STORAGE_SHARED && variable->is_extern)
            return true;
    return false;
}

char *source_reader_suggest_launch(const Program *program)
{
    if (program->kernels->len == 0)
        return g_strdup("KERNEL<int><<<2, 64>>>(int[128], int[128]=zero, 128)");
    const Kernel *kernel = program->kernels->pdata[0];
    GString *line = g_string_new(kernel->name);
    g_string_append(line, has_dynamic_shared(kernel) ? "<<<2, 64, 1024>>>(" : "<<<2, 64>>>(");
    FOR_EACH (const Variable, parameter, kernel->parameters) {
        g_string_append(line, line->str[line->len - 1] == '(' ? "" : ", ");
        suggest_argument(line, parameter->type);
    }
    g_string_append_c(line, ')');
    return g_string_free(line, FALSE);
}
