/* Every byte enters a Text through add_escaped(), which is therefore the one place where source
 * code, file names and program output are made safe for a terminal. */
#include "engine/report/text.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/model/scan.h"

enum {
    TAB_STOP = 8,
    NARROWEST_CELL = 6,
    NARROWEST_PROSE = 24 /* with less room than this beside a label, prose hangs from the margin */
};

Text *text_new(void)
{
    Text *text = g_new(Text, 1);
    *text = (Text){g_string_new(NULL), g_byte_array_new(), g_array_new(FALSE, FALSE, sizeof(gsize)),
                   g_array_new(FALSE, FALSE, sizeof(TextCell))};
    return text;
}

void text_free(Text *text)
{
    g_string_free(text->string, TRUE);
    g_byte_array_unref(text->styles);
    g_array_unref(text->hangs);
    g_array_unref(text->cells);
    g_free(text);
}

/* Gives a style to the bytes that have none yet. */
static void style_rest(Text *text, Style style)
{
    const guint styled = text->styles->len;
    if (styled == text->string->len)
        return;
    g_byte_array_set_size(text->styles, text->string->len);
    memset(text->styles->data + styled, style, text->string->len - styled);
}

static bool is_invisible(gunichar character)
{
    const GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

/* Appends the character at `at`, and returns how many bytes it had. */
static gsize append_character(GString *string, const char *at, const char *end)
{
    const guchar byte = *at;
    if (g_ascii_iscntrl(byte)) {
        g_string_append_printf(string, "^%c", byte ^ 0x40);
        return 1;
    }
    const gunichar character = g_utf8_get_char_validated(at, end - at);
    if (!g_unichar_validate(character)) {
        g_string_append_printf(string, "<%02X>", byte);
        return 1;
    }
    const gsize length = g_utf8_next_char(at) - at;
    if (is_invisible(character))
        g_string_append_printf(string, "<U+%04X>", character);
    else
        g_string_append_len(string, at, length);
    return length;
}

static void add_escaped(Text *text, Style style, const char *at, const char *end, bool keep_layout)
{
    while (at < end) {
        if (keep_layout && at[0] == '\r' && at + 1 < end && at[1] == '\n')
            at++;
        if (keep_layout && (*at == '\n' || *at == '\t'))
            g_string_append_c(text->string, *at++);
        else
            at += append_character(text->string, at, end);
    }
    style_rest(text, style);
}

void text_add_bytes(Text *text, Style style, const char *bytes, gsize length)
{
    add_escaped(text, style, bytes, bytes + length, true);
}

void text_add_word(Text *text, Style style, const char *word)
{
    add_escaped(text, style, word, word + strlen(word), false);
}

G_GNUC_PRINTF(3, 0)
static void add_formatted(Text *text, Style style, const char *format, va_list arguments)
{
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    text_add_bytes(text, style, words, strlen(words));
}

void text_add(Text *text, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, style, format, arguments);
    va_end(arguments);
}

void text_say(Text *text, Style style, const char *format, ...)
{
    text_hang(text);
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, style, format, arguments);
    va_end(arguments);
    text_add(text, STYLE_PLAIN, "\n");
}

void text_pad(Text *text, unsigned column)
{
    const unsigned reached = text_column(text);
    if (reached < column)
        text_add(text, STYLE_PLAIN, "%*s", (int)(column - reached), "");
}

static Style diff_line_style(const char *line)
{
    if (g_str_has_prefix(line, "--- ") || g_str_has_prefix(line, "+++ "))
        return STYLE_STRONG;
    switch (line[0]) {
    case '+':
        return STYLE_ADDED;
    case '-':
        return STYLE_REMOVED;
    case '@':
    case '~':
        return STYLE_NOTE;
    default:
        return STYLE_PLAIN;
    }
}

void text_add_diff(Text *text, const char *diff)
{
    while (*diff != '\0') {
        const char *end = scan_line(diff);
        text_add_bytes(text, diff_line_style(diff), diff, end - diff);
        diff = end;
    }
}

static void append_range(Text *text, const Text *other, gsize start, gsize end)
{
    if (start == end)
        return;
    g_string_append_len(text->string, other->string->str + start, end - start);
    g_byte_array_append(text->styles, other->styles->data + start, end - start);
}

void text_append(Text *text, const Text *other)
{
    for (guint i = 0; i < other->hangs->len; i++) {
        const gsize offset = text->string->len + g_array_index(other->hangs, gsize, i);
        g_array_append_val(text->hangs, offset);
    }
    FOR_EACH_VALUE (const TextCell, cell, other->cells) {
        TextCell moved = *cell;
        moved.start += text->string->len;
        moved.end += text->string->len;
        g_array_append_val(text->cells, moved);
    }
    append_range(text, other, 0, other->string->len);
}

void text_drop(Text *text, gsize length)
{
    g_string_erase(text->string, 0, (gssize)length);
    g_byte_array_remove_range(text->styles, 0, length);
    g_array_set_size(text->hangs, 0);
    g_array_set_size(text->cells, 0);
}

void text_hang(Text *text)
{
    g_array_append_val(text->hangs, text->string->len);
}

int character_width(gunichar character)
{
    if (character < 0x7f)
        return 1;
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

/* The column at which valid text ends, if it starts at `column`. */
static unsigned advance(unsigned column, const char *at, const char *end)
{
    for (; at < end; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        column +=
            character == '\t' ? TAB_STOP - column % TAB_STOP : (unsigned)character_width(character);
    }
    return column;
}

unsigned text_column(const Text *text)
{
    const char *all = text->string->str, *newline = memrchr(all, '\n', text->string->len);
    return advance(0, newline != NULL ? newline + 1 : all, all + text->string->len);
}

unsigned text_width(const char *word)
{
    g_autoptr(Text) text = text_new();
    text_add_word(text, STYLE_PLAIN, word);
    return text_column(text);
}

/* Copies the prose from `at` to the end of its line, a word at a time; returns that end. */
static gsize wrap_prose(Text *wrapped, const Text *text, gsize at, unsigned width)
{
    const char *all = text->string->str;
    unsigned column = text_column(wrapped);
    const unsigned indent = column + NARROWEST_PROSE > width ? MIN(column, 2) : column;
    while (all[at] != '\n' && all[at] != '\0') {
        const gsize word = at + strspn(all + at, " "), end = word + strcspn(all + word, " \n");
        if (advance(column, all + at, all + end) > width && column > indent && word < end) {
            text_add(wrapped, STYLE_PLAIN, "\n%*s", (int)indent, "");
            column = indent;
            at = word;
        }
        append_range(wrapped, text, at, end);
        column = advance(column, all + at, all + end);
        at = end;
    }
    return at;
}

/* The last column gives way first, as it holds prose; and then whichever is the widest. */
static void fit_columns(unsigned *widths, unsigned count, unsigned width)
{
    unsigned total = (count - 1) * TEXT_COLUMN_GAP;
    for (unsigned column = 0; column < count; column++)
        total += widths[column];
    for (; total > width; total--) {
        unsigned *widest = &widths[count - 1];
        for (unsigned column = 0; widths[count - 1] <= NARROWEST_PROSE && column < count; column++)
            widest = widths[column] > *widest ? &widths[column] : widest;
        if (*widest <= NARROWEST_CELL)
            return;
        --*widest;
    }
}

/* Copies as many of the cell's words as fit, and leaves the others in it. */
static void take_words(Text *wrapped, const Text *text, TextCell *cell, unsigned width)
{
    const char *all = text->string->str, *at = all + cell->start, *end = all + cell->end;
    const char *cut = at, *space = NULL;
    for (; cut < end && advance(0, at, g_utf8_next_char(cut)) <= width; cut = g_utf8_next_char(cut))
        space = cut > at && *cut == ' ' && cut[-1] != ' ' ? cut : space;
    if (cut < end && *cut != ' ' && space != NULL)
        cut = space;
    append_range(wrapped, text, cell->start, cut - all);
    cell->start = MIN(cut - all + strspn(cut, " "), cell->end);
}

static void wrap_row(Text *wrapped, const Text *text, TextCell *row, unsigned count,
                     const unsigned *widths, unsigned width)
{
    for (bool is_left = true; is_left; text_add(wrapped, STYLE_PLAIN, "\n")) {
        is_left = false;
        for (unsigned i = 0, start = 0; i < count; start += widths[i++] + TEXT_COLUMN_GAP) {
            if (row[i].start == row[i].end)
                continue;
            text_pad(wrapped, start);
            const unsigned rest = i + 1 == count ? width - MIN(width, start) : 0;
            take_words(wrapped, text, &row[i], MAX(widths[i], rest));
            is_left |= row[i].start < row[i].end;
        }
    }
}

/* Lays out the table that starts with that cell, and returns the index of the next one's. */
static guint wrap_table(Text *wrapped, const Text *text, guint first, unsigned width)
{
    const TextCell *all = &g_array_index(text->cells, TextCell, first);
    unsigned count = 1, columns = 0;
    while (first + count < text->cells->len && !all[count].opens_table)
        count++;
    g_autofree TextCell *cells = g_memdup2(all, count * sizeof *all);
    g_autofree unsigned *widths = g_new0(unsigned, count);
    for (const TextCell *cell = cells; cell < cells + count; cell++) {
        const char *bytes = text->string->str;
        columns = MAX(columns, cell->column + 1);
        widths[cell->column] =
            MAX(widths[cell->column], advance(0, bytes + cell->start, bytes + cell->end));
    }
    fit_columns(widths, columns, width);
    for (unsigned row = 0, end = 1; row < count; row = end++) {
        while (end < count && cells[end].column > 0)
            end++;
        wrap_row(wrapped, text, cells + row, end - row, widths, width);
    }
    return first + count;
}

Text *text_wrap(const Text *text, unsigned width)
{
    Text *wrapped = text_new();
    const TextCell *cells = (const void *)text->cells->data;
    gsize done = 0;
    for (guint hang = 0, cell = 0; hang < text->hangs->len || cell < text->cells->len;) {
        const gsize prose =
            hang < text->hangs->len ? g_array_index(text->hangs, gsize, hang) : G_MAXSIZE;
        if (cell < text->cells->len && cells[cell].start <= prose) {
            append_range(wrapped, text, done, cells[cell].start);
            cell = wrap_table(wrapped, text, cell, width);
            done = cells[cell - 1].end + strlen("\n");
            continue;
        }
        hang++;
        if (prose < done)
            continue;
        append_range(wrapped, text, done, prose);
        done = wrap_prose(wrapped, text, prose, width);
    }
    append_range(wrapped, text, done, text->string->len);
    return wrapped;
}

gsize text_run_end(const Text *text, gsize offset)
{
    gsize end = offset;
    while (end < text->styles->len && text->styles->data[end] == text->styles->data[offset])
        end++;
    return end;
}
