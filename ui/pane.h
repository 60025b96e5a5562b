/* A window onto a page: where it is, and how far it is scrolled. */
#pragma once

#include "ui/paint.h"

typedef struct {
    Rect area;  /* inside the border; empty while the pane is hidden */
    Page *page; /* NULL until it is first shown */
    bool stale; /* the page must be made again before it is shown */
    int top, left;
    int match; /* the line that the last search found, or -1 */
} Pane;

/* Takes the page over. Scrolls to its anchor if that has moved, or if `afresh`. */
void pane_set_page(Pane *pane, Page *page, bool afresh);
void pane_scroll(Pane *pane, int lines, int columns);
bool pane_is_at_end(const Pane *pane);
/* Scrolls to the next line with a match, going in `direction` (1 or -1) and wrapping around. */
bool pane_search(Pane *pane, const char *pattern, int direction);
/* The tag of the line on that row of the screen. */
unsigned pane_tag_at(const Pane *pane, int y);
/* Paints the page, and a scroll bar on the right border if not all of it fits. */
void pane_paint(const Pane *pane, const char *search);
