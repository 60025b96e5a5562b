/* Source lines with labelled spans under them, as a compiler shows them:
 *
 *     11 |     peak = mine;
 *        |     ^^^^ written here
 */
#pragma once

#include "engine/model/sources.h"
#include "engine/report/text.h"

typedef struct {
    Span span;
    Style style; /* an error is underlined with ^, anything else with - */
    char *words;
} Label;

/* An empty array of Label that frees their words. */
GArray *labels_new(void);
void labels_add(GArray *labels, Span span, Style style, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The width of the margin that excerpt_add() leaves for line numbers, up to the bar. */
unsigned excerpt_margin(const GArray *labels);
/* Shows the labels' lines in source order, those of the file `home` first. Each file's lines come
 * under its name, unless it is `home` and the reader has been told that. Sorts `labels`. */
void excerpt_add(Text *text, const Sources *sources, const char *home, bool is_home_named,
                 GArray *labels);
/* Adds one whole line, with its tabs expanded, and a newline. */
void excerpt_line(Text *text, const SourceFile *file, unsigned line);
