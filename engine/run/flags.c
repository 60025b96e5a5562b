/* One table says which options take a value and where each goes. The user's own flags are all
 * kept; of a project's command lines only those that change what the code means. */
#include "engine/run/flags.h"

#include <jansson.h>
#include <string.h>

#include "engine/model/each.h"
#include "engine/model/error.h"

typedef enum {
    FLAG_INCLUDE_DIR,
    FLAG_DEFINE,
    FLAG_TARGET,
    FLAG_MEANING,      /* changes what the code means */
    FLAG_PATH,         /* likewise, and its value is a path */
    FLAG_LIBRARY_DIR,  /* its value is a path, and only linking needs it */
    FLAG_OPTIONS_FILE, /* names a file of more flags */
    FLAG_OURS,         /* unrace decides this for each build */
    FLAG_FORWARDED,    /* its value is another tool's flag */
} FlagRole;

typedef enum {
    VALUE_NONE,
    VALUE_APART,  /* -arch sm_80, -arch=sm_80 */
    VALUE_JOINED, /* those, or -Idir */
} ValueForm;

typedef struct {
    const char *name, *long_name;
    ValueForm form;
    FlagRole role;
} Option;

static const Option OPTIONS[] = {
    {"-I", "--include-path", VALUE_JOINED, FLAG_INCLUDE_DIR},
    {"-isystem", "--system-include", VALUE_JOINED, FLAG_INCLUDE_DIR},
    {"-D", "--define-macro", VALUE_JOINED, FLAG_DEFINE},
    {"-U", "--undefine-macro", VALUE_JOINED, FLAG_MEANING},
    {"-arch", "--gpu-architecture", VALUE_APART, FLAG_TARGET},
    {"-code", "--gpu-code", VALUE_APART, FLAG_TARGET},
    {"-gencode", "--generate-code", VALUE_APART, FLAG_TARGET},
    {"-std", "--std", VALUE_APART, FLAG_MEANING},
    {"-rdc", "--relocatable-device-code", VALUE_APART, FLAG_MEANING},
    {"-extended-lambda", "--extended-lambda", VALUE_NONE, FLAG_MEANING},
    {"-expt-extended-lambda", "--expt-extended-lambda", VALUE_NONE, FLAG_MEANING},
    {"-expt-relaxed-constexpr", "--expt-relaxed-constexpr", VALUE_NONE, FLAG_MEANING},
    {"-use_fast_math", "--use_fast_math", VALUE_NONE, FLAG_MEANING},
    {"-include", "--pre-include", VALUE_APART, FLAG_PATH},
    {"-L", "--library-path", VALUE_JOINED, FLAG_LIBRARY_DIR},
    {"-optf", "--options-file", VALUE_APART, FLAG_OPTIONS_FILE},
    {"-G", "--device-debug", VALUE_NONE, FLAG_OURS},
    {"-lineinfo", "--generate-line-info", VALUE_NONE, FLAG_OURS},
    {"-cudart", "--cudart", VALUE_APART, FLAG_OURS},
    {"-o", "--output-file", VALUE_APART, FLAG_OURS},
    {"-Xcompiler", "--compiler-options", VALUE_APART, FLAG_FORWARDED},
    {"-Xlinker", "--linker-options", VALUE_APART, FLAG_FORWARDED},
    {"-Xptxas", "--ptxas-options", VALUE_APART, FLAG_FORWARDED},
    {"-ccbin", "--compiler-bindir", VALUE_APART, FLAG_FORWARDED},
};

/* One command line being read. */
typedef struct {
    Flags *flags;
    const char *folder; /* that its paths are relative to */
    bool keep_all;
    bool nested;
} Reading;

static void read_words(Reading reading, char **words);

static void add_once(GPtrArray *list, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(list, text, g_str_equal, NULL))
        g_ptr_array_add(list, g_strdup(text));
}

static const char *absolute(const char *folder, const char *path)
{
    g_autofree char *joined = g_build_filename(g_path_is_absolute(path) ? "/" : folder, path, NULL);
    return sources_path(joined);
}

/* Whether `words` start with the option; then they move to its last word. */
static bool match(const Option *option, char ***words, const char **value)
{
    const char *word = **words;
    const char *name = word[1] == '-' ? option->long_name : option->name;
    if (!g_str_has_prefix(word, name))
        return false;
    const char *rest = word + strlen(name);
    *value = rest + (*rest == '=');
    if (option->form == VALUE_NONE)
        return *rest == '\0';
    if (*rest != '\0')
        return *rest == '=' || (option->form == VALUE_JOINED && word[1] != '-');
    if ((*words)[1] == NULL)
        return false;
    *value = *++*words;
    return true;
}

static void read_options_file(Reading reading, const char *path)
{
    g_autofree char *text = NULL;
    g_auto(GStrv) words = NULL;
    if (reading.nested || !g_file_get_contents(path, &text, NULL, NULL) ||
        !g_shell_parse_argv(text, NULL, &words, NULL))
        return;
    reading.nested = true;
    read_words(reading, words);
}

static void add_pair(GPtrArray *list, const char *name, const char *value)
{
    g_ptr_array_add(list, g_strdup(name));
    g_ptr_array_add(list, g_strdup(value));
}

static void take(Reading reading, const Option *option, const char *value)
{
    Flags *flags = reading.flags;
    const char *separator = option->form == VALUE_APART ? "=" : "";
    g_autofree char *whole = g_strconcat(option->name, separator, value, NULL);
    const bool is_path = option->role == FLAG_PATH || option->role == FLAG_LIBRARY_DIR;
    if (option->role == FLAG_INCLUDE_DIR)
        add_once(flags->include_dirs, absolute(reading.folder, value));
    else if (option->role == FLAG_DEFINE)
        add_once(flags->defines, value);
    else if (option->role == FLAG_OPTIONS_FILE)
        read_options_file(reading, absolute(reading.folder, value));
    else if (option->role == FLAG_MEANING)
        add_once(flags->others, whole);
    else if (option->role == FLAG_TARGET && reading.keep_all)
        add_once(flags->targets, whole);
    else if (is_path && (reading.keep_all || option->role == FLAG_PATH))
        add_pair(flags->others, option->name, absolute(reading.folder, value));
    else if (option->role == FLAG_FORWARDED && reading.keep_all)
        g_ptr_array_add(flags->others, g_steal_pointer(&whole));
}

static void take_unknown(Reading reading, const char *word)
{
    const char *path = absolute(reading.folder, word);
    const bool is_file = word[0] != '-' && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    if (reading.keep_all)
        g_ptr_array_add(reading.flags->others, g_strdup(is_file ? path : word));
}

static void read_words(Reading reading, char **words)
{
    for (; words != NULL && *words != NULL; words++) {
        const char *value = NULL;
        const Option *option = OPTIONS;
        const Option *end = OPTIONS + G_N_ELEMENTS(OPTIONS);
        while (option < end && (**words != '-' || !match(option, &words, &value)))
            option++;
        if (option < end)
            take(reading, option, value);
        else
            take_unknown(reading, *words);
    }
}

static const char *entry_text(const json_t *entry, const char *key)
{
    const char *text = json_string_value(json_object_get(entry, key));
    return text != NULL ? text : "";
}

static char **entry_words(const json_t *entry)
{
    char **words = NULL;
    if (g_shell_parse_argv(entry_text(entry, "command"), NULL, &words, NULL))
        return words;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const json_t *arguments = json_object_get(entry, "arguments");
    for (size_t index = 0; index < json_array_size(arguments); index++)
        if (json_is_string(json_array_get(arguments, index)))
            g_strv_builder_add(builder, json_string_value(json_array_get(arguments, index)));
    return g_strv_builder_end(builder);
}

/* Returns whether the database has the file. */
static bool read_entry(Flags *flags, const json_t *database, const char *home, const char *file)
{
    for (size_t index = 0; index < json_array_size(database); index++) {
        const json_t *entry = json_array_get(database, index);
        const char *folder = absolute(home, entry_text(entry, "directory"));
        if (absolute(folder, entry_text(entry, "file")) != file)
            continue;
        g_auto(GStrv) words = entry_words(entry);
        read_words((Reading){.flags = flags, .folder = folder}, words);
        return true;
    }
    return false;
}

static bool read_database(Flags *flags, const char *place, const Sources *sources, GError **error)
{
    const bool is_file = g_file_test(place, G_FILE_TEST_IS_REGULAR);
    g_autofree char *path = g_build_filename(place, is_file ? NULL : "compile_commands.json", NULL);
    g_autofree char *home = g_path_get_dirname(sources_path(path));
    json_error_t problem;
    json_t *database = json_load_file(path, 0, &problem);
    if (database == NULL) {
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_INPUT, "%s: %s", path, problem.text);
        return false;
    }
    bool found = false;
    for (unsigned index = 0; index < sources_count(sources); index++)
        found |= read_entry(flags, database, home, sources_file(sources, index)->path);
    json_decref(database);
    if (!found)
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_INPUT, "%s has no entry for %s", path,
                    sources_file(sources, 0)->path);
    return found;
}

Flags *flags_gather(const Settings *settings, const Sources *sources, GError **error)
{
    g_autoptr(Flags) flags = g_new(Flags, 1);
    GPtrArray **lists[] = {&flags->include_dirs, &flags->defines, &flags->targets, &flags->others,
                           &flags->units};
    for (gsize index = 0; index < G_N_ELEMENTS(lists); index++)
        *lists[index] = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_ptr_array_set_free_func(flags->units, NULL);
    for (char **folder = settings->include_dirs; folder != NULL && *folder != NULL; folder++)
        add_once(flags->include_dirs, sources_path(*folder));
    for (char **define = settings->defines; define != NULL && *define != NULL; define++)
        add_once(flags->defines, *define);
    read_words((Reading){.flags = flags, .folder = ".", .keep_all = true}, settings->nvcc_flags);
    if (settings->database != NULL && !read_database(flags, settings->database, sources, error))
        return NULL;
    return g_steal_pointer(&flags);
}

void flags_free(Flags *flags)
{
    g_ptr_array_unref(flags->include_dirs);
    g_ptr_array_unref(flags->defines);
    g_ptr_array_unref(flags->targets);
    g_ptr_array_unref(flags->others);
    g_ptr_array_unref(flags->units);
    g_free(flags);
}

static const char *word_after(char **words, const char *name)
{
    for (; *words != NULL; words++)
        if (strcmp(*words, name) == 0)
            return words[1];
    return NULL;
}

/* nvcc's own macros and headers are left out; the parser has its own. */
static char **users_words(char **words)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; *words != NULL; words++) {
        if (g_strcmp0(words[1], "cuda_runtime.h") == 0)
            words++;
        else if (!g_str_has_prefix(*words, "-D__") && !g_str_has_prefix(*words, "-DCUDA_DOUBLE"))
            g_strv_builder_add(builder, *words);
    }
    return g_strv_builder_end(builder);
}

/* `front` is the command of nvcc's front end, which names the unit both as it was given and in
 * full. Their difference is the folder in which nvcc ran. */
static void read_unit(Flags *flags, const GPtrArray *commands, char **front)
{
    const char *given = word_after(front, "--orig_src_file_name");
    const char *full = word_after(front, "--orig_src_path_name");
    if (given == NULL || full == NULL || !g_file_test(full, G_FILE_TEST_IS_REGULAR))
        return;
    const char *unit = sources_path(full);
    if (!g_ptr_array_find(flags->units, unit, NULL))
        g_ptr_array_add(flags->units, (char *)unit);
    g_autofree char *tail = g_canonicalize_filename(given, "/");
    g_autofree char *folder =
        g_strndup(full, g_str_has_suffix(full, tail) ? strlen(full) - strlen(tail) : 0);
    const bool climbs = g_str_has_prefix(given, "../");
    g_autofree char *below = g_strconcat(folder, climbs ? "/below" : "/", NULL);
    FOR_EACH (void, command, commands) {
        char **words = command;
        if (!g_strv_contains((const char **)words, "-E") ||
            !g_strv_contains((const char **)words, given))
            continue;
        g_auto(GStrv) own = users_words(words);
        read_words((Reading){.flags = flags, .folder = below}, own);
        return;
    }
}

void flags_add_build_log(Flags *flags, const char *log)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        char **words = NULL;
        if (g_str_has_prefix(*line, "#$ ") && g_shell_parse_argv(*line + 3, NULL, &words, NULL))
            g_ptr_array_add(commands, words);
    }
    FOR_EACH (void, command, commands)
        if (g_str_has_suffix(*(char **)command, "cudafe++"))
            read_unit(flags, commands, command);
}

bool flags_need_device_link(const Flags *flags)
{
    FOR_EACH (const char, word, flags->others)
        if (strcmp(word, "-rdc=true") == 0 || word[0] == '/' || g_str_has_prefix(word, "-l"))
            return true;
    return false;
}
