/* A dry run on an empty file prints the commands of nvcc's phases. They differ only with the flags,
 * so each is made once. */
#include "engine/run/build/nvcc.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/run/build/toolchain.h"
#include "engine/run/execute/scratch.h"

void nvcc_add_dialect(Process *process, const Flags *flags)
{
    if (flags->host_compiler != NULL)
        process_add_printf(process, "-ccbin=%s", flags->host_compiler);
    if (flags->standard != NULL)
        process_add_printf(process, "-std=%s", flags->standard);
    FOR_EACH (const char, word, flags->dialect)
        process_add(process, word, NULL);
}

static bool refuse(const Process *process, const GString *said, GError **error)
{
    g_autoptr(GString) words = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(said->str, "\n", -1);
    for (char **line = lines; *line != NULL; line++)
        if (**line != '\0' && **line != '#')
            g_string_append_printf(words, "\n%s", *line);
    if (scratch_has_room(process->results, said->str, error))
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_BUILD, "nvcc does not run with these flags%s",
                    words->str);
    return false;
}

/* The interned commands. */
static const char *dry_run(const Flags *flags, const GPtrArray *targets, GError **error)
{
    static GMutex lock;
    static GData *answers;
    const char *nvcc = toolchain_nvcc(error);
    g_autoptr(Scratch) scratch = nvcc != NULL ? scratch_new(error) : NULL;
    if (scratch == NULL)
        return NULL;
    g_autoptr(Process) process = process_new(g_strdup(scratch_path(scratch)), "asking nvcc");
    process_add(process, nvcc, "--dryrun", "-c", "-x=cu", "/dev/null", NULL);
    nvcc_add_dialect(process, flags);
    FOR_EACH (const char, word, targets)
        process_add(process, word, NULL);
    g_autoptr(GString) key = g_string_new(NULL);
    FOR_EACH (const char, word, process->words)
        g_string_append_printf(key, "%s\n", word);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (g_datalist_get_data(&answers, key->str) != NULL)
        return g_datalist_get_data(&answers, key->str);
    process_unset(process, "NVCC_PREPEND_FLAGS");
    process_unset(process, "NVCC_APPEND_FLAGS");
    process_set(process, "TMPDIR=%s", process->results);
    process->folder = g_strdup(process->results);
    process->time_limit = SETTINGS_TIME_LIMIT;
    g_autoptr(Job) job = job_new(NULL, NULL);
    if (!process_run(process, job, error))
        return NULL;
    g_autoptr(GString) said = process_read(process, "errors");
    if (!process_succeeded(process) && !refuse(process, said, error))
        return NULL;
    g_datalist_set_data(&answers, key->str, (char *)g_intern_string(said->str));
    return g_intern_string(said->str);
}

unsigned architecture_number(const char *architecture)
{
    return (unsigned)g_ascii_strtoull(architecture, NULL, 10);
}

/* "90a" counts as newer than "90", since it can do more. */
static int newest_first(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    const int by_number = (int)architecture_number(b) - (int)architecture_number(a);
    return by_number != 0 ? by_number : strcmp(b, a);
}

void architectures_add(GPtrArray *architectures, const char *name)
{
    const char *interned = g_intern_string(name);
    if (!g_ptr_array_find(architectures, interned, NULL))
        g_ptr_array_add(architectures, (char *)interned);
    g_ptr_array_sort(architectures, newest_first);
}

/* The first group of each match. */
static char **matches(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        g_strv_builder_add(found, group);
    }
    return g_strv_builder_end(found);
}

GPtrArray *nvcc_architectures_in(const char *commands)
{
    g_auto(GStrv) names = matches(" -arch compute_(\\w+) ", commands);
    GPtrArray *architectures = g_ptr_array_new();
    for (char **name = names; *name != NULL; name++)
        architectures_add(architectures, *name);
    return architectures;
}

GPtrArray *nvcc_architectures(const Flags *flags, const GPtrArray *targets, GError **error)
{
    const char *commands = dry_run(flags, targets, error);
    g_autoptr(GPtrArray) architectures = commands != NULL ? nvcc_architectures_in(commands) : NULL;
    if (architectures == NULL || architectures->len > 0)
        return g_steal_pointer(&architectures);
    g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL,
                "%s --dryrun does not say which architecture it builds for", toolchain_nvcc(NULL));
    return NULL;
}

char **nvcc_macros(const Flags *flags, const char *architecture)
{
    g_autoptr(GPtrArray) targets = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(targets, g_strconcat("-arch=compute_", architecture, NULL));
    const char *commands = dry_run(flags, targets, NULL);
    g_auto(GStrv) lines = matches("( -D__CUDA_ARCH__=.* -E .*)", commands != NULL ? commands : "");
    return matches(" -D(\\w+(?:=\\w+)?)", *lines != NULL ? *lines : "");
}
