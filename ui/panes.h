/* What each pane shows. A filler turns the view into a page for an area of the given size; it
 * changes nothing, and loads nothing. */
#pragma once

#include "ui/view.h"

typedef struct {
    int width, height;
} Size;

typedef void Filler(Page *page, const View *view, Size size);

/* lists.c */
Filler fill_races, fill_variables;
/* source.c */
Filler fill_source;
/* preview.c */
Filler fill_preview;
/* tabs.c */
Filler fill_why, fill_compare, fill_step, fill_map, fill_log, fill_lesson, fill_answer;
/* help.c */
Filler fill_help;

/* The lines that the list of races has. */
int races_height(const Snapshot *snapshot);
/* The name of the file in the source pane. The caller frees it. */
char *source_title(const View *view);
