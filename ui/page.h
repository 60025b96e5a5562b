/* What a pane holds: lines of inked text. A page knows nothing of the terminal, so one piece of
 * code scrolls, searches and paints them all. */
#pragma once

#include "ui/ink.h"

typedef struct {
    Text *text;   /* its styles are Inks */
    GArray *ends; /* gsize: where each finished line's newline is */
    GArray *tags; /* unsigned: for each line, the race that a click selects, or 0 */
    int gutter;   /* the columns that stay put when the rest scrolls sideways */
    /* The lines to bring into view; `first` is -1 if there are none. */
    struct {
        int first, last;
    } anchor;
} Page;

typedef struct {
    const char *bytes;
    const guint8 *inks;
    gsize length;
} Line;

Page *page_new(void);
void page_free(Page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, page_free)

/* As with text_add(), any bytes may go in. */
void page_add(Page *page, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Adds one line of code, with an ink for each byte, and tabs expanded from where it starts. */
void page_add_code(Page *page, Line code);
/* Adds `line`, padded or cut to exactly `width` columns. */
void page_add_cell(Page *page, Line line, int width);
/* Adds code that goes on in further lines, from the same column, rather than pass column `width`.
 * Those that it ends get `tag`. */
void page_add_folded(Page *page, Line code, int width, unsigned tag);
/* Adds the text, with its prose wrapped for a pane so wide. */
void page_add_text(Page *page, const Text *text, int width);
/* Adds a paragraph, wrapped likewise. */
void page_say(Page *page, Ink ink, int width, const char *format, ...) G_GNUC_PRINTF(4, 5);
void page_end_line(Page *page, unsigned tag);
/* Adds the line that is being written to the anchor. */
void page_anchor(Page *page);

/* The number of finished lines. */
int page_height(Page *page);
/* Line `index`, from 0; an empty one beyond the end. */
Line page_line(Page *page, int index);
unsigned page_tag(Page *page, int index);

/* The first line of the text. */
Line line_of_text(const Text *text);
int line_width(Line line);
/* The offset of `pattern` in the line at or after `from`, or -1. A pattern in lower case matches
 * either case. */
gssize line_find(Line line, const char *pattern, gsize from);
