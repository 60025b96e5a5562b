/* Readline is used as a line editor alone: it is fed one byte at a time, its own output goes
 * nowhere, and its buffer is painted like any other line. Completion is ours, so that it comes from
 * the command table and its lists never write past curses. */
#include "ui/prompt.h"

#include <stdio.h>
#include <string.h>

#include <readline/history.h>
#include <readline/readline.h>

#include "engine/workspace/commands/command.h"
#include "ui/terminal.h"

enum {
    HISTORY_LINES = 1000
};

/* Readline's callbacks take no argument of ours. */
static struct {
    PromptKind kind;
    const char *input; /* the bytes that readline has yet to read */
    char *finished;
} prompt;

/* What curses' keys are in readline's own language. */
static const struct {
    int key;
    const char *bytes;
} translations[] = {
    {KEY_LEFT, "\002"},       {KEY_RIGHT, "\006"},      {KEY_UP, "\020"},
    {KEY_DOWN, "\016"},       {KEY_HOME, "\001"},       {KEY_END, "\005"},
    {KEY_BACKSPACE, "\177"},  {KEY_DC, "\004"},         {KEY_ALT + 'b', "\033b"},
    {KEY_ALT + 'f', "\033f"}, {KEY_ALT + 'd', "\033d"}, {KEY_ALT + 0x7f, "\033\177"},
};

static int input_waits(void)
{
    return prompt.input && *prompt.input;
}

static int next_byte(G_GNUC_UNUSED FILE *stream)
{
    return input_waits() ? (unsigned char)*prompt.input++ : KEY_CONTROL('g');
}

static void do_not_display(void)
{
}

static char *history_path(void)
{
    return g_build_filename(g_get_user_state_dir(), "unrace", "history", NULL);
}

/* The history is a convenience: if it cannot be saved, the prompt works all the same. */
static void remember(const char *line)
{
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (!*line || (last && g_str_equal(last->line, line)))
        return;
    add_history(line);
    g_autofree char *path = history_path();
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    if (append_history(1, path) != 0)
        write_history(path);
}

static void on_line(char *line)
{
    prompt.finished = g_strdup(line ? line : "");
    free(line);
    if (prompt.kind == PROMPT_COMMAND)
        remember(prompt.finished);
    rl_callback_handler_remove();
    prompt.kind = PROMPT_CLOSED;
}

void prompt_start(void)
{
    rl_readline_name = "unrace";
    rl_catch_signals = rl_catch_sigwinch = rl_change_environment = 0;
    rl_inhibit_completion = 1;
    rl_prep_term_function = NULL;
    rl_deprep_term_function = NULL;
    rl_getc_function = next_byte;
    rl_input_available_hook = input_waits;
    rl_redisplay_function = do_not_display;
    rl_outstream = fopen("/dev/null", "we");
    rl_initialize();
    rl_variable_bind("editing-mode", "emacs");
    rl_variable_bind("convert-meta", "off");
    rl_variable_bind("bell-style", "none");

    g_autofree char *path = history_path();
    history_truncate_file(path, HISTORY_LINES);
    read_history(path);
}

void prompt_stop(void)
{
    prompt_close();
    g_clear_pointer(&rl_outstream, fclose);
}

void prompt_open(PromptKind kind, const char *typed)
{
    prompt_close();
    prompt.kind = kind;
    using_history();
    rl_callback_handler_install(kind == PROMPT_SEARCH ? "/" : "(unrace) ", on_line);
    prompt_insert(typed);
}

void prompt_close(void)
{
    if (prompt.kind == PROMPT_CLOSED)
        return;
    rl_free_line_state();
    rl_callback_sigcleanup();
    rl_callback_handler_remove();
    prompt.kind = PROMPT_CLOSED;
}

PromptKind prompt_kind(void)
{
    return prompt.kind;
}

static const char *translate(int key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(translations); i++)
        if (translations[i].key == key)
            return translations[i].bytes;
    return NULL;
}

bool prompt_takes(int key)
{
    return prompt.kind != PROMPT_CLOSED && translate(key);
}

char *prompt_key(int key)
{
    const char byte[] = {key <= 0xff ? key : 0, 0};
    prompt.input = translate(key) ? translate(key) : byte;
    while (input_waits() && prompt.kind != PROMPT_CLOSED)
        rl_callback_read_char();
    prompt.input = NULL;
    return g_steal_pointer(&prompt.finished);
}

void prompt_insert(const char *text)
{
    g_autofree char *one_line = g_strdelimit(g_strdup(text), "\r\n\t", ' ');
    rl_insert_text(one_line);
}

static gsize common_length(char *const *words)
{
    gsize length = strlen(words[0]);
    for (char *const *word = words + 1; *word; word++)
        while (strncmp(words[0], *word, length) != 0)
            length--;
    return length;
}

GStrv prompt_complete(const Snapshot *snapshot)
{
    g_autofree char *line = g_strndup(rl_line_buffer, rl_point);
    gsize start = 0;
    GStrv words = command_complete(snapshot, line, &start);
    if (!words || !words[0])
        return words;
    g_autofree char *certain = g_strndup(words[0], common_length(words));
    rl_delete_text(start, rl_point);
    rl_point = start;
    rl_insert_text(certain);
    if (!words[1] && !g_str_has_suffix(certain, "/"))
        rl_insert_text(" ");
    return words;
}

int prompt_paint(Rect row)
{
    g_autoptr(Text) text = text_new();
    text_add(text, (Style)INK_KEY, "%s", rl_display_prompt);
    int gutter = text_column(text);
    text_add_bytes(text, STYLE_PLAIN, rl_line_buffer, rl_point);
    int cursor = text_column(text);
    text_add_bytes(text, STYLE_PLAIN, rl_line_buffer + rl_point, rl_end - rl_point);
    int left = MAX(cursor - (row.width - 2), 0);
    paint_line(row, line_of_text(text), (Clip){.gutter = gutter, .left = left});
    return row.x + cursor - left;
}
