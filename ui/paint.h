/* Puts lines and frames on the terminal. Where it cannot show UTF-8, they come out in ASCII. */
#pragma once

#include "ui/page.h"

typedef struct {
    int x, y, width, height;
} Rect;

/* The part of a line to show: its first `gutter` columns, and the rest less `left` columns. */
typedef struct {
    int gutter, left;
    const char *search; /* its matches stand out; or NULL */
} Clip;

bool rect_contains(Rect rect, int x, int y);

/* Paints on the first row of `area`. A line that is too long ends in an ellipsis. */
void paint_line(Rect area, Line line, Clip clip);
/* Paints any bytes at (x, y), up to the screen's edge. Returns the column after them. */
int paint_words(int x, int y, Ink ink, const char *format, ...) G_GNUC_PRINTF(4, 5);
/* Draws a border just outside each rectangle, joined where they meet. */
void paint_frames(const Rect *rects, int count);
