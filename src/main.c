/* Reads the command line, finds the subcommand in its table and runs it. Errors travel up to here,
 * to be reported once. */
#include <locale.h>
#include <string.h>

#include "engine/model/error.h"
#include "engine/report/sentences/command_line.h"
#include "src/input.h"
#include "src/interrupt.h"
#include "src/subcommand.h"

typedef struct {
    const char *name; /* NULL for the last row, which needs none */
    const char *operands;
    const char *summary;
    unsigned least, most; /* operands */
    unsigned groups;      /* OptionGroup */
    int (*run)(const Start *start, GError **error);
} Subcommand;

enum {
    ANY_NUMBER = G_MAXINT,
    RUNS = OPTIONS_GENERAL | OPTIONS_PROGRAM,
    FINDS = RUNS | OPTIONS_DETECT | OPTIONS_LOG,
    REPAIRS = FINDS | OPTIONS_CHOOSE | OPTIONS_VERIFY,
};

static const Subcommand subcommands[] = {
    {"check", "FILE.cu...", "List the races.", 1, ANY_NUMBER, FINDS | OPTIONS_CHECK,
     subcommand_check},
    {"fix", "FILE.cu...", "Repair and verify them, and print the diff.", 1, ANY_NUMBER,
     REPAIRS | OPTIONS_FIX, subcommand_fix},
    {"review", "[BASE] [FILE.cu...]", "Walk through the races of a git change.", 0, ANY_NUMBER,
     (REPAIRS & ~OPTIONS_LOG) | OPTIONS_SCRIPT, subcommand_review},
    {"compare", "OLD.cu NEW.cu", "Show the before/after table for two versions.", 2, 2,
     RUNS | OPTIONS_DETECT | OPTIONS_VERIFY, subcommand_compare},
    {"run", "FILE.cu...", "Just run the program, with or without a GPU.", 1, ANY_NUMBER,
     RUNS | OPTIONS_RUN, subcommand_run},
    {"learn", "[N|FILE.lesson]", "List the lessons, or open one.", 0, 1,
     RUNS | OPTIONS_SCRIPT | OPTIONS_LEARN, subcommand_learn},
    {"grade", "SOLUTION.cu FILE.cu...", "Grade a class's kernels against a solution.", 2,
     ANY_NUMBER, RUNS | OPTIONS_GRADE, subcommand_grade},
    {"doctor", "", "Say which tools work, and how to get the rest.", 0, 0, OPTIONS_GENERAL,
     subcommand_doctor},
    {NULL, "FILE.cu...", "Open the screen, to explore and repair the races.", 1, ANY_NUMBER,
     REPAIRS | OPTIONS_SCRIPT, subcommand_open},
};

static const Subcommand *find_subcommand(const char *word)
{
    const Subcommand *subcommand = subcommands;
    while (subcommand->name != NULL && g_strcmp0(subcommand->name, word) != 0)
        subcommand++;
    return subcommand;
}

static char *full_name(const Subcommand *subcommand)
{
    return g_strjoin(" ", "unrace", subcommand->name, NULL);
}

static void add_usage(Text *text, const Subcommand *subcommand)
{
    enum {
        SUMMARY_COLUMN = 39
    };
    g_autofree char *name = full_name(subcommand);
    text_add(text, STYLE_STRONG, "  %s", name);
    text_add(text, STYLE_PLAIN, " %s", subcommand->operands);
    text_pad(text, SUMMARY_COLUMN);
    text_say(text, STYLE_PLAIN, "%s", subcommand->summary);
}

static void print_help(Console *console, FILE *stream, const Subcommand *subcommand, bool options)
{
    g_autoptr(Text) text = text_new();
    if (subcommand->name == NULL)
        text_add(text, STYLE_PLAIN, SAY_CLI_INTRODUCTION);
    text_add(text, STYLE_STRONG, "Usage:\n");
    add_usage(text, subcommand);
    for (const Subcommand *other = subcommands; !subcommand->name && other->name != NULL; other++)
        add_usage(text, other);
    if (options)
        options_describe(text, subcommand->groups);
    text_add(text, STYLE_PLAIN, "\n");
    if (options && (subcommand->groups & OPTIONS_PROGRAM))
        text_say(text, STYLE_PLAIN, SAY_CLI_ARGUMENTS_FOLLOW);
    text_say(text, STYLE_PLAIN, SAY_CLI_MANUAL, subcommand->name == NULL ? SAY_CLI_MORE_HELP : "");
    console_print(console, stream, text);
}

static bool check_operands(const Subcommand *subcommand, const Start *start, GError **error)
{
    g_autofree char *name = full_name(subcommand);
    const char *first = start->files[0], *argument = start->options->settings.arguments[0];
    const unsigned count = g_strv_length((char **)start->files);
    const unsigned least =
        start->options->since != NULL && subcommand->name ? 0 : subcommand->least;
    if (count == 0 && argument != NULL && least > 0)
        unrace_fail(error, SAY_CLI_FILE_FIRST, argument[0] == '-' ? SAY_CLI_DASHED_FILE : "");
    else if (count < least || count > subcommand->most)
        unrace_fail(error, SAY_CLI_USAGE, name, subcommand->operands);
    else if (subcommand->name == NULL && first != NULL && strpbrk(first, "./") == NULL &&
             !g_file_test(first, G_FILE_TEST_EXISTS))
        unrace_fail(error, SAY_CLI_NO_SUCH_SUBCOMMAND, first);
    else
        return options_restrict(start->options, subcommand->groups, name, error);
    return false;
}

/* A link's neighbours are what its #includes mean to nvcc, but the engine knows only its target. */
static void search_beside_links(Settings *settings, const char *const *files)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    for (; *files != NULL; files++) {
        g_autofree char *folder = g_path_get_dirname(*files);
        if (g_file_test(*files, G_FILE_TEST_IS_SYMLINK))
            g_strv_builder_add(folders, folder);
    }
    if (settings->include_dirs != NULL)
        g_strv_builder_addv(folders, (const char **)settings->include_dirs);
    g_strfreev(settings->include_dirs);
    settings->include_dirs = g_strv_builder_end(folders);
}

static int dispatch(Options *options, Console *console, GError **error)
{
    const bool says_help = g_strcmp0(options->operands[0], "help") == 0;
    const char *const *operands = (const char *const *)options->operands + says_help;
    const Subcommand *subcommand = find_subcommand(operands[0]);
    /* Only repairs make later versions, and only SARIF has `check` try them. */
    options->settings.parses_once =
        subcommand->run == subcommand_compare ||
        (subcommand->run == subcommand_check && options->format != FORMAT_SARIF);
    if (options->version) {
        console_write(console, "unrace " UNRACE_VERSION "\n");
        return STATUS_SUCCESS;
    }
    if (options->help || says_help) {
        print_help(console, stdout, subcommand, true);
        return STATUS_SUCCESS;
    }
    if (operands[0] == NULL && options->settings.arguments[0] == NULL) {
        print_help(console, stderr, subcommand, false);
        return STATUS_TROUBLE;
    }
    g_autoptr(Job) job = job_new(console_listen, console);
    const Start start = {options, operands + (subcommand->name != NULL), console, job, NULL};
    if (!check_operands(subcommand, &start, error) || !input_share(&options->settings, error))
        return STATUS_TROUBLE;
    search_beside_links(&options->settings, start.files);
    interrupt_cancel(job);
    const int status = subcommand->run(&start, error);
    interrupt_cancel(NULL);
    return status;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, ""); /* numbers stay as C writes them */
    Console console = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(Options) options = options_parse(argc, argv, &error);
    int status = STATUS_TROUBLE;
    if (options != NULL) {
        console.colour = options->colour;
        console.verbose = options->verbose;
        status = dispatch(options, &console, &error);
    }
    console_progress(&console, NULL);
    interrupt_raise();
    if (error == NULL && ferror(stdout))
        unrace_fail(&error, SAY_CLI_OUTPUT_FAILED);
    if (error != NULL)
        console_error(&console, error);
    return error != NULL ? STATUS_TROUBLE : status;
}
