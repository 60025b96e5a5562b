/* Where the panes go, for the terminal's present size. */
#pragma once

#include "ui/view.h"

enum {
    LEAST_COLUMNS = 80,
    LEAST_LINES = 24,
};

bool layout_fits(void);
/* Gives each pane its area, and each one that is showing a fresh page. */
void layout_arrange(View *view);
/* What stands between the panes and the prompt: the question, or else the message. */
Page *layout_notice(const View *view);

/* A tab's name, or another pane's title. */
const char *layout_name(PaneId pane);
/* Where a tab's name stands; empty while the tabs are hidden. */
Rect layout_tab_label(const View *view, PaneId tab);
/* These return PANE_NONE if there is none there. */
PaneId layout_pane_at(const View *view, int x, int y);
PaneId layout_tab_at(const View *view, int x, int y);
