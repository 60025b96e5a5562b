/* All words for people leave as a Text, which holds no control characters; the only escape
 * sequences that reach a terminal are the colours and the progress line made here. */
#include "src/console.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "engine/model/error.h"
#include "engine/report/changes.h"
#include "engine/report/sentences/command_line.h"
#include "engine/report/summary.h"

enum {
    USUAL_WIDTH = 80,
    WIDEST_PROSE = 110
};

static bool is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static unsigned terminal_width(FILE *stream)
{
    struct winsize size = {0};
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                            : USUAL_WIDTH;
}

static bool uses_colour(const Console *console, FILE *stream)
{
    const char *refusal = g_getenv("NO_COLOR");
    if (console->colour != COLOUR_AUTO)
        return console->colour == COLOUR_ALWAYS;
    return is_terminal(stream) && (refusal == NULL || refusal[0] == '\0');
}

static void put_text(FILE *stream, const Text *text, bool colour)
{
    static const char *const codes[] = {
        [STYLE_STRONG] = "1",     [STYLE_FAINT] = "2",    [STYLE_ERROR] = "1;31",
        [STYLE_WARNING] = "1;35", [STYLE_GOOD] = "1;32",  [STYLE_NOTE] = "36",
        [STYLE_ADDED] = "32",     [STYLE_REMOVED] = "31",
    };
    for (gsize at = 0, end; at < text->string->len; at = end) {
        const char *code = colour ? codes[text->styles->data[at]] : NULL;
        end = text_run_end(text, at);
        if (code != NULL)
            fprintf(stream, "\033[%sm", code);
        fwrite(text->string->str + at, 1, end - at, stream);
        if (code != NULL)
            fputs("\033[m", stream);
    }
}

/* Takes the streams for one message, and clears the progress line out of its way. */
static void begin(Console *console)
{
    g_mutex_lock(&console->lock);
    if (console->progress_shown)
        fputs("\r\033[K", stderr);
    console->progress_shown = false;
}

static void end(Console *console, FILE *stream)
{
    fflush(stream); /* main() looks at the stream's error flag */
    g_mutex_unlock(&console->lock);
}

void console_print(Console *console, FILE *stream, const Text *text)
{
    g_autoptr(Text) wrapped =
        is_terminal(stream) ? text_wrap(text, MIN(terminal_width(stream), WIDEST_PROSE)) : NULL;
    begin(console);
    put_text(stream, wrapped != NULL ? wrapped : text, uses_colour(console, stream));
    end(console, stream);
}

void console_say(Console *console, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(Text) text = text_new();
    text_say(text, style, "%s", words);
    console_print(console, stderr, text);
}

void console_write(Console *console, const char *bytes)
{
    begin(console);
    fputs(bytes, stdout);
    end(console, stdout);
}

void console_diff(Console *console, const char *diff)
{
    if (!isatty(STDOUT_FILENO) && console->colour != COLOUR_ALWAYS) {
        console_write(console, diff);
        return;
    }
    g_autoptr(Text) text = text_new();
    g_autofree char *folded = isatty(STDOUT_FILENO) ? changes_fold(diff) : g_strdup(diff);
    text_add_diff(text, folded);
    if (strcmp(folded, diff) != 0)
        text_say(text, STYLE_FAINT, SAY_CLI_DIFF_IS_FOLDED);
    console_print(console, stdout, text);
}

void console_error(Console *console, const GError *error)
{
    if (g_error_matches(error, UNRACE_ERROR, UNRACE_ERROR_CANCELLED))
        return;
    g_autoptr(Text) text = text_new();
    text_add(text, STYLE_STRONG, "unrace: ");
    explain_error(text, error->message);
    console_print(console, stderr, text);
}

void console_progress(Console *console, const char *words)
{
    if (console->quiet || !is_terminal(stderr))
        return;
    begin(console);
    if (words != NULL) {
        g_autoptr(Text) text = text_new();
        if (console->total > 1)
            text_add(text, STYLE_PLAIN, "[%u/%u] ", console->finished, console->total);
        text_add_word(text, STYLE_FAINT, words);
        fputs("\033[?7l", stderr); /* a line that wrapped could not be cleared */
        put_text(stderr, text, uses_colour(console, stderr));
        fputs("\033[?7h", stderr);
        console->progress_shown = true;
    }
    end(console, stderr);
}

void console_count(Console *console, const char *name)
{
    begin(console);
    console->finished++;
    g_autoptr(Text) text = text_new();
    text_add(text, STYLE_PLAIN, "[%u/%u] checked ", console->finished, console->total);
    text_add_word(text, STYLE_PLAIN, name);
    if (console->total > 1 && !is_terminal(stderr))
        fprintf(stderr, "%s\n", text->string->str);
    end(console, stderr);
}

void console_listen(JobEvent event, const char *words, void *data)
{
    Console *console = data;
    if (event == JOB_PROGRESS) {
        console_progress(console, words);
    } else if (event == JOB_FOUND) {
        if (console->total <= 1)
            console_say(console, STYLE_WARNING, "%s", words);
    } else if (console->verbose) {
        g_autoptr(Text) text = text_new();
        text_add(text, STYLE_FAINT, "%s%s", words, g_str_has_suffix(words, "\n") ? "" : "\n");
        console_print(console, stderr, text);
    }
}
