/* A parser is made for one set of flags and one architecture, so there is a further one once a
 * project's build has shown its own. Earlier ones stay, since another thread may be using them. */
#include "engine/verify/examine/parse.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/run/build/targets.h"
#include "engine/run/launch/launch.h"
#include "engine/source/parser.h"

typedef struct {
    const char *architecture;
    bool knows_build;
    Flags *flags;
    Parser *parser;
} Setup;

struct SourceReader {
    const Settings *settings;
    GMutex lock;
    char *build_log;
    GPtrArray *setups;
};

static void setup_free(Setup *setup)
{
    parser_free(setup->parser);
    flags_free(setup->flags);
    g_free(setup);
}

SourceReader *source_reader_new(const Settings *settings)
{
    SourceReader *reader = g_new0(SourceReader, 1);
    reader->settings = settings;
    reader->setups = g_ptr_array_new_with_free_func((GDestroyNotify)setup_free);
    g_mutex_init(&reader->lock);
    return reader;
}

void source_reader_free(SourceReader *reader)
{
    g_ptr_array_unref(reader->setups);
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

/* A saved log is read even where nvcc cannot run. */
static const char *likeliest_architecture(const Flags *flags)
{
    g_autoptr(GArray) targets = targets_of_flags(flags, NULL, NULL);
    return targets != NULL ? g_array_index(targets, BuildTarget, 0).architecture : TARGET_USUAL;
}

static const Setup *current_setup(SourceReader *reader, const Sources *sources,
                                  const char *architecture, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
    const bool knows_build = reader->build_log != NULL;
    g_autoptr(Flags) flags = flags_gather(reader->settings, sources, error);
    if (flags == NULL)
        return NULL;
    architecture = g_intern_string(architecture ? architecture : likeliest_architecture(flags));
    FOR_EACH (const Setup, setup, reader->setups)
        if (setup->architecture == architecture && setup->knows_build == knows_build)
            return setup;
    if (knows_build)
        flags_add_build_log(flags, reader->build_log, sources);
    Parser *parser = parser_for(flags, architecture, reader->settings->parses_once, error);
    if (parser == NULL)
        return NULL;
    Setup *setup = g_new(Setup, 1);
    *setup = (Setup){architecture, knows_build, g_steal_pointer(&flags), parser};
    g_ptr_array_add(reader->setups, setup);
    return setup;
}

Program *source_reader_parse(SourceReader *reader, const Sources *sources, const char *architecture,
                             GError **error)
{
    const Setup *setup = current_setup(reader, sources, architecture, error);
    if (setup == NULL)
        return NULL;
    g_autoptr(GPtrArray) compiled = g_ptr_array_copy(setup->flags->units, NULL, NULL);
    g_ptr_array_add(compiled, NULL);
    g_autoptr(Sources) units = compiled->len > 1
                                   ? sources_with_units(sources, (const char **)compiled->pdata)
                                   : launch_program(reader->settings->launch, sources, setup->flags,
                                                    LAUNCH_TO_PARSE, error);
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
