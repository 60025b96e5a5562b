/* One table says which options take a value and where each goes. The user's own flags are all
 * kept; of a project's command lines only those that change what the code means. */
#include "engine/run/flags.h"

#include <jansson.h>
#include <string.h>

#include "engine/model/each.h"
#include "engine/model/error.h"

enum {
    MAX_NESTED_FILES = 15 /* nvcc's own limit */
};

typedef enum {
    FLAG_INCLUDE_DIR,
    FLAG_DEFINE,
    FLAG_TARGET,
    FLAG_MEANING,      /* changes what the code means */
    FLAG_RELOCATABLE,  /* -rdc=true, among other things */
    FLAG_PATH,         /* changes what the code means, and its value is a path */
    FLAG_LIBRARY_DIR,  /* its value is a path, and only linking needs it */
    FLAG_OPTIONS_FILE, /* names a file of more flags */
    FLAG_OURS,         /* unrace decides this for each build */
    FLAG_HOST,         /* flags of the host compiler, which also preprocesses the device code */
    FLAG_FORWARDED,    /* its value is another tool's flag */
} FlagRole;

typedef enum {
    VALUE_NONE,
    VALUE_ONE,  /* -arch sm_80, -arch=sm_80 */
    VALUE_LIST, /* those, or -Idir; with commas between several values */
} ValueForm;

typedef struct {
    const char *name, *long_name;
    ValueForm form;
    FlagRole role;
} Option;

static const Option OPTIONS[] = {
    {"-I", "--include-path", VALUE_LIST, FLAG_INCLUDE_DIR},
    {"-isystem", "--system-include", VALUE_LIST, FLAG_INCLUDE_DIR},
    {"-D", "--define-macro", VALUE_LIST, FLAG_DEFINE},
    {"-U", "--undefine-macro", VALUE_LIST, FLAG_MEANING},
    {"-arch", "--gpu-architecture", VALUE_ONE, FLAG_TARGET},
    {"-code", "--gpu-code", VALUE_ONE, FLAG_TARGET},
    {"-gencode", "--generate-code", VALUE_ONE, FLAG_TARGET},
    {"-std", "--std", VALUE_ONE, FLAG_MEANING},
    {"-rdc", "--relocatable-device-code", VALUE_ONE, FLAG_MEANING},
    {"-dc", "--device-c", VALUE_NONE, FLAG_RELOCATABLE},
    {"-extended-lambda", "--extended-lambda", VALUE_NONE, FLAG_MEANING},
    {"-expt-extended-lambda", "--expt-extended-lambda", VALUE_NONE, FLAG_MEANING},
    {"-expt-relaxed-constexpr", "--expt-relaxed-constexpr", VALUE_NONE, FLAG_MEANING},
    {"-use_fast_math", "--use_fast_math", VALUE_NONE, FLAG_MEANING},
    {"-ftz", "--ftz", VALUE_ONE, FLAG_MEANING},
    {"-fmad", "--fmad", VALUE_ONE, FLAG_MEANING},
    {"-prec-div", "--prec-div", VALUE_ONE, FLAG_MEANING},
    {"-prec-sqrt", "--prec-sqrt", VALUE_ONE, FLAG_MEANING},
    {"-maxrregcount", "--maxrregcount", VALUE_ONE, FLAG_MEANING},
    {"-default-stream", "--default-stream", VALUE_ONE, FLAG_MEANING},
    {"-allow-unsupported-compiler", "--allow-unsupported-compiler", VALUE_NONE, FLAG_MEANING},
    {"-include", "--pre-include", VALUE_LIST, FLAG_PATH},
    {"-L", "--library-path", VALUE_LIST, FLAG_LIBRARY_DIR},
    {"-optf", "--options-file", VALUE_LIST, FLAG_OPTIONS_FILE},
    {"-G", "--device-debug", VALUE_NONE, FLAG_OURS},
    {"-dopt", "--dopt", VALUE_ONE, FLAG_OURS},
    {"-lineinfo", "--generate-line-info", VALUE_NONE, FLAG_OURS},
    {"-cudart", "--cudart", VALUE_ONE, FLAG_OURS},
    {"-o", "--output-file", VALUE_ONE, FLAG_OURS},
    {"-c", "--compile", VALUE_NONE, FLAG_OURS},
    {"-run", "--run", VALUE_NONE, FLAG_OURS},
    {"-Xcompiler", "--compiler-options", VALUE_LIST, FLAG_HOST},
    {"-Xlinker", "--linker-options", VALUE_ONE, FLAG_FORWARDED},
    {"-Xptxas", "--ptxas-options", VALUE_ONE, FLAG_FORWARDED},
    {"-ccbin", "--compiler-bindir", VALUE_ONE, FLAG_FORWARDED},
};

/* One command line being read. */
typedef struct {
    Flags *flags;
    const char *folder; /* that its paths are relative to */
    bool keep_all;
    bool is_nvcc;   /* to other compilers, a comma is no separator */
    unsigned depth; /* of options files */
} Reading;

static bool read_words(Reading reading, char **words, GError **error);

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
        return *rest == '=' || (option->form == VALUE_LIST && word[1] != '-');
    if ((*words)[1] == NULL)
        return false;
    *value = *++*words;
    return true;
}

/* nvcc splits at the commas that are neither in double quotes nor after a backslash. */
static char **split_values(const char *list)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    g_autoptr(GString) value = g_string_new(NULL);
    bool quoted = false;
    for (const char *at = list; *at != '\0'; at++) {
        if (at[0] == '\\' && (at[1] == ',' || at[1] == '"')) {
            g_string_append_c(value, *++at);
        } else if (*at == ',' && !quoted) {
            g_strv_builder_add(values, value->str);
            g_string_truncate(value, 0);
        } else {
            quoted ^= *at == '"';
            g_string_append_c(value, *at);
        }
    }
    g_strv_builder_add(values, value->str);
    return g_strv_builder_end(values);
}

/* `origin` is where the text is from, for an error. */
static bool read_text(Reading reading, const char *text, const char *origin, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) failure = NULL;
    if (g_shell_parse_argv(text, NULL, &words, &failure))
        return read_words(reading, words, error);
    return failure->code == G_SHELL_ERROR_EMPTY_STRING ||
           unrace_fail(error, "%s: %s", origin, failure->message);
}

static bool read_options_file(Reading reading, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    if (++reading.depth > MAX_NESTED_FILES)
        return unrace_fail(error, "%s: the options files are nested too deeply", path);
    return g_file_get_contents(path, &text, NULL, error) &&
           read_text(reading, g_strdelimit(text, "\r", ' '), path, error);
}

static void add_pair(GPtrArray *list, const char *name, const char *value)
{
    g_ptr_array_add(list, g_strdup(name));
    g_ptr_array_add(list, g_strdup(value));
}

/* The parser and the mirror need its macros and folders, as if they had been given to nvcc. */
static bool take_host_flags(Reading reading, const char *value, GError **error)
{
    g_autofree char *unquoted = value[0] == '"' ? g_shell_unquote(value, NULL) : NULL;
    const char *flags = unquoted != NULL ? unquoted : value;
    const bool is_one = g_regex_match_simple("^-([DIU]|isystem) ?\\S+$", flags, G_REGEX_RAW, 0);
    if (!is_one && reading.keep_all)
        g_ptr_array_add(reading.flags->others, g_strconcat("-Xcompiler=", value, NULL));
    reading.keep_all = reading.is_nvcc = false;
    return read_text(reading, flags, "-Xcompiler", error);
}

static bool take(Reading reading, const Option *option, const char *value, GError **error)
{
    Flags *flags = reading.flags;
    const char *separator = option->form == VALUE_ONE ? "=" : "";
    g_autofree char *whole = g_strconcat(option->name, separator, value, NULL);
    switch (option->role) {
    case FLAG_OPTIONS_FILE:
        return read_options_file(reading, absolute(reading.folder, value), error);
    case FLAG_HOST:
        return take_host_flags(reading, value, error);
    case FLAG_INCLUDE_DIR:
        add_once(flags->include_dirs, absolute(reading.folder, value));
        break;
    case FLAG_DEFINE:
        add_once(flags->defines, value);
        break;
    case FLAG_MEANING:
        add_once(flags->others, whole);
        break;
    case FLAG_RELOCATABLE:
        add_once(flags->others, "-rdc=true");
        break;
    case FLAG_PATH:
    case FLAG_LIBRARY_DIR:
        if (reading.keep_all || option->role == FLAG_PATH)
            add_pair(flags->others, option->name, absolute(reading.folder, value));
        break;
    case FLAG_TARGET:
        if (reading.keep_all)
            add_once(flags->targets, whole);
        break;
    case FLAG_FORWARDED:
        if (reading.keep_all)
            g_ptr_array_add(flags->others, g_steal_pointer(&whole));
        break;
    case FLAG_OURS:
        break;
    }
    return true;
}

static bool take_each(Reading reading, const Option *option, const char *value, GError **error)
{
    if (option->form != VALUE_LIST || !reading.is_nvcc)
        return take(reading, option, value, error);
    g_auto(GStrv) values = split_values(value);
    for (char **each = values; *each != NULL; each++)
        if (**each != '\0' && !take(reading, option, *each, error))
            return false;
    return true;
}

static void take_unknown(Reading reading, const char *word)
{
    const char *path = absolute(reading.folder, word);
    const bool is_file = word[0] != '-' && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    if (reading.keep_all)
        g_ptr_array_add(reading.flags->others, g_strdup(is_file ? path : word));
}

static bool read_words(Reading reading, char **words, GError **error)
{
    for (; words != NULL && *words != NULL; words++) {
        const char *value = NULL;
        const Option *option = OPTIONS;
        const Option *end = OPTIONS + G_N_ELEMENTS(OPTIONS);
        while (option < end && (**words != '-' || !match(option, &words, &value)))
            option++;
        if (option == end)
            take_unknown(reading, *words);
        else if (!take_each(reading, option, value, error))
            return false;
    }
    return true;
}

/* nvcc puts every -U before every -D, whatever their order was; a parser would not. */
static void drop_overruled_undefines(Flags *flags)
{
    FOR_EACH (const char, define, flags->defines) {
        g_autofree char *undefine = g_strdup_printf("-U%.*s", (int)strcspn(define, "=("), define);
        unsigned index = 0;
        if (g_ptr_array_find_with_equal_func(flags->others, undefine, g_str_equal, &index))
            g_ptr_array_remove_index(flags->others, index);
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

static bool names_nvcc(char **words)
{
    for (; *words != NULL && **words != '-'; words++)
        if (g_str_has_suffix(*words, "nvcc"))
            return true;
    return false;
}

/* The file's entry, and the folder in which it is compiled; or NULL. */
static const json_t *find_entry(const json_t *database, const char *home, const char *file,
                                const char **folder)
{
    for (size_t index = 0; index < json_array_size(database); index++) {
        const json_t *entry = json_array_get(database, index);
        *folder = absolute(home, entry_text(entry, "directory"));
        if (absolute(*folder, entry_text(entry, "file")) == file)
            return entry;
    }
    return NULL;
}

static bool read_entries(Flags *flags, const json_t *database, const char *path,
                         const Sources *sources, GError **error)
{
    g_autofree char *home = g_path_get_dirname(sources_path(path));
    bool found = false;
    for (unsigned index = 0; index < sources_count(sources); index++) {
        Reading reading = {.flags = flags};
        const json_t *entry =
            find_entry(database, home, sources_file(sources, index)->path, &reading.folder);
        if (entry == NULL)
            continue;
        found = true;
        g_auto(GStrv) words = entry_words(entry);
        reading.is_nvcc = names_nvcc(words);
        if (!read_words(reading, words, error))
            return false;
    }
    return found ||
           unrace_fail(error, "%s has no entry for %s", path, sources_file(sources, 0)->path);
}

static bool read_database(Flags *flags, const char *place, const Sources *sources, GError **error)
{
    const bool is_file = g_file_test(place, G_FILE_TEST_IS_REGULAR);
    g_autofree char *path = g_build_filename(place, is_file ? NULL : "compile_commands.json", NULL);
    json_error_t problem;
    json_t *database = json_load_file(path, 0, &problem);
    if (database == NULL)
        return unrace_fail(error, "%s: %s", path, problem.text);
    const bool read = read_entries(flags, database, path, sources, error);
    json_decref(database);
    return read;
}

bool flags_hold_environment(const Settings *settings)
{
    return settings->remote == NULL;
}

static bool read_variable(Flags *flags, const Settings *settings, const char *name, GError **error)
{
    const Reading reading = {flags, ".", flags_hold_environment(settings), .is_nvcc = true};
    return g_getenv(name) == NULL || read_text(reading, g_getenv(name), name, error);
}

Flags *flags_gather(const Settings *settings, const Sources *sources, GError **error)
{
    g_autoptr(Flags) flags = g_new(Flags, 1);
    GPtrArray **lists[] = {&flags->include_dirs, &flags->defines, &flags->targets, &flags->others,
                           &flags->units};
    for (gsize index = 0; index < G_N_ELEMENTS(lists); index++)
        *lists[index] = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_ptr_array_set_free_func(flags->units, NULL);
    if (!read_variable(flags, settings, "NVCC_PREPEND_FLAGS", error))
        return NULL;
    for (char **folder = settings->include_dirs; folder != NULL && *folder != NULL; folder++)
        add_once(flags->include_dirs, sources_path(*folder));
    for (char **define = settings->defines; define != NULL && *define != NULL; define++)
        add_once(flags->defines, *define);
    const Reading own = {flags, ".", .keep_all = true, .is_nvcc = true};
    if (!read_words(own, settings->nvcc_flags, error) ||
        (settings->database != NULL && !read_database(flags, settings->database, sources, error)) ||
        !read_variable(flags, settings, "NVCC_APPEND_FLAGS", error))
        return NULL;
    drop_overruled_undefines(flags);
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
        read_words((Reading){.flags = flags, .folder = below}, own, NULL);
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
    drop_overruled_undefines(flags);
}

bool flags_need_device_link(const Flags *flags)
{
    FOR_EACH (const char, word, flags->others)
        if (strcmp(word, "-rdc=true") == 0 || word[0] == '/' || g_str_has_prefix(word, "-l"))
            return true;
    return false;
}
