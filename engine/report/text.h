/* Styled text for people. Whatever bytes go in, it holds valid UTF-8 with no control character but
 * newline and tab, so a front end may show it as it is. The front end picks the colours. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_ERROR,
    STYLE_WARNING,
    STYLE_GOOD,
    STYLE_NOTE, /* labels, line numbers, the heads of hunks */
    STYLE_ADDED,
    STYLE_REMOVED,
} Style;

/* The bytes of one cell of a table. */
typedef struct {
    gsize start, end;
    unsigned column;
    bool opens_table;
} TextCell;

enum {
    TEXT_COLUMN_GAP = 2
};

typedef struct {
    GString *string;
    GByteArray *styles; /* the Style of each byte of `string` */
    GArray *hangs;      /* gsize: the offsets that text_hang() marked, ascending */
    GArray *cells;      /* TextCell, likewise */
} Text;

Text *text_new(void);
void text_free(Text *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Text, text_free)

/* Control characters become ^[ or <U+202E>, bytes that are not UTF-8 <E9>, and CRLF a newline. */
void text_add(Text *text, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void text_add_bytes(Text *text, Style style, const char *bytes, gsize length);
/* Adds a name or a table's cell, which must stay on its line: newlines and tabs become ^J and ^I.
 */
void text_add_word(Text *text, Style style, const char *word);
/* Adds spaces up to that column; none if the line has reached it. */
void text_pad(Text *text, unsigned column);
/* Adds a whole line of prose: text_hang(), the words and a newline. */
void text_say(Text *text, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Adds a unified diff, each line in its style. */
void text_add_diff(Text *text, const char *diff);
void text_append(Text *text, const Text *other);

/* Marks the rest of the current line as prose, which may be wrapped to hang from this column. */
void text_hang(Text *text);
/* Drops the first `length` bytes. Nothing of what is left is wrapped any more. */
void text_drop(Text *text, gsize length);
/* A copy with its prose wrapped to `width` columns, and the cells of a table that is wider each
 * within its column. Other lines, such as code, stay whole. */
Text *text_wrap(const Text *text, unsigned width);

/* Where the run of one style that holds the byte at `offset` ends. */
gsize text_run_end(const Text *text, gsize offset);
/* The columns that the last line takes so far. */
unsigned text_column(const Text *text);
/* The columns that text_add_word() would take. */
unsigned text_width(const char *word);
/* The columns that a printable character takes: 0, 1 or 2. */
int character_width(gunichar character);
