/* Completion at the prompt. The command's row says what kind of word follows its name; each kind
 * gathers every word that could stand there, and those that continue the typed one are kept. */
#include <string.h>

#include "engine/model/each.h"
#include "engine/model/scan.h"
#include "engine/workspace/commands/command.h"

static void add_commands(GPtrArray *words)
{
    for (const Command *command = commands(); command->name != NULL; command++)
        g_ptr_array_add(words, g_strdup(command->name));
}

static void add_keywords(GPtrArray *words, const Command *command)
{
    g_auto(GStrv) parts = g_strsplit_set(command->arguments, "[]| ", -1);
    for (char **part = parts; *part != NULL; part++)
        if (g_ascii_islower(**part))
            g_ptr_array_add(words, g_strdup(*part));
}

/* A name that several kernels share is offered with each kernel's, as is any once a kernel's name
 * has been begun. */
static void add_variables(GPtrArray *words, const Snapshot *snapshot, const char *typed)
{
    g_autoptr(GHashTable) kernels = g_hash_table_new(NULL, NULL); /* by name; NULL if several */
    for (unsigned number = 1; number <= snapshot_race_count(snapshot); number++) {
        const Finding *finding = snapshot_race(snapshot, number)->finding;
        const bool is_alone = !g_hash_table_contains(kernels, finding->variable) ||
                              g_hash_table_lookup(kernels, finding->variable) == finding->kernel;
        g_hash_table_insert(kernels, (char *)finding->variable,
                            is_alone ? (char *)finding->kernel : NULL);
    }
    for (unsigned number = 1; number <= snapshot_race_count(snapshot); number++) {
        const Finding *finding = snapshot_race(snapshot, number)->finding;
        const bool plain = g_str_has_prefix(finding->variable, typed) &&
                           g_hash_table_lookup(kernels, finding->variable) == finding->kernel;
        g_ptr_array_add(words, plain ? g_strdup(finding->variable)
                                     : g_strconcat(finding->kernel, "::", finding->variable, NULL));
    }
}

static void add_names_in_scope(GPtrArray *words, const Snapshot *snapshot)
{
    if (snapshot_is_debugging(snapshot))
        FOR_EACH (const char, name, snapshot->debugging->names)
            g_ptr_array_add(words, g_strdup(name));
    const Resolution *race = snapshot_selected(snapshot);
    if (race == NULL)
        return;
    g_autoptr(GPtrArray) names = plan_names_in_scope(snapshot->examination, race->finding);
    FOR_EACH (const char, name, names)
        g_ptr_array_add(words, g_strdup(name));
}

static void add_files(GPtrArray *words, const char *typed)
{
    const char *slash = strrchr(typed, '/'), *base = slash != NULL ? slash + 1 : typed;
    g_autofree char *folder = g_strndup(typed, base - typed);
    g_autoptr(GDir) listing = g_dir_open(slash != NULL ? folder : ".", 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        if (!g_str_has_prefix(name, base) || (name[0] == '.' && base[0] != '.'))
            continue;
        g_autofree char *path = g_strconcat(folder, name, NULL);
        g_ptr_array_add(words,
                        g_strconcat(path, g_file_test(path, G_FILE_TEST_IS_DIR) ? "/" : "", NULL));
    }
}

static bool continues_word(Completion completion, char byte)
{
    if (completion == COMPLETE_EXPRESSION)
        return scan_is_word_byte(byte);
    return completion == COMPLETE_FILE || !g_ascii_isspace(byte);
}

/* Adds the words that can end `argument`, and returns where the last of them begins. */
static const char *add_arguments(GPtrArray *words, const Snapshot *snapshot, const Command *command,
                                 const char *argument)
{
    const char *typed = argument + strlen(argument);
    while (typed > argument && continues_word(command->completion, typed[-1]))
        typed--;
    const bool first = typed == argument;
    if (command->completion == COMPLETE_EXPRESSION)
        add_names_in_scope(words, snapshot);
    else if (command->completion == COMPLETE_FILE)
        add_files(words, typed);
    else if (command->completion == COMPLETE_COMMAND && first)
        add_commands(words);
    else if (command->completion == COMPLETE_VARIABLE && first)
        add_variables(words, snapshot, typed);
    else if (command->completion == (first ? COMPLETE_WORDS : COMPLETE_VARIABLE))
        add_keywords(words, command);
    return typed;
}

static int compare_words(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static GStrv words_starting(GPtrArray *words, const char *typed)
{
    g_ptr_array_sort(words, compare_words);
    g_autoptr(GStrvBuilder) matches = g_strv_builder_new();
    const char *previous = NULL;
    FOR_EACH (const char, word, words) {
        if (g_str_has_prefix(word, typed) && g_strcmp0(word, previous) != 0)
            g_strv_builder_add(matches, word);
        previous = word;
    }
    return g_strv_builder_end(matches);
}

GStrv command_complete(const Snapshot *snapshot, const char *line, gsize *start)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    const char *typed = line + strspn(line, " \t"), *rest = typed + strcspn(typed, " \t(!");
    if (*rest == '\0') {
        add_commands(words);
    } else {
        g_autofree char *name = g_strndup(typed, rest - typed);
        const Command *command = command_find(name, NULL);
        rest += *rest == '!';
        typed = rest + strspn(rest, " \t");
        if (command != NULL)
            typed = add_arguments(words, snapshot, command, typed);
    }
    *start = typed - line;
    return words_starting(words, typed);
}
