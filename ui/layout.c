/* From the top: the title line, the lesson if there is one, the lists beside the source or on a
 * narrow screen above it, the tabs, the notice, the prompt and the status line. Neighbours share a
 * border. A notice of several lines takes its room from the tab alone, so nothing above it jumps.
 */
#include "ui/layout.h"

#include <string.h>

#include "engine/workspace/replay/watch.h"
#include "ui/panes.h"
#include "ui/prompt.h"

enum {
    BESIDE_COLUMNS = 110, /* from which on the source has room beside the lists */
    MAP_ROWS = 14,        /* in fewer, a map shows no pattern */
    WIDE_LISTS = 58,
    LEAST_PANE = 3,
};

static const struct {
    const char *name;
    Filler *fill;
} kinds[PANE_COUNT] = {
    [PANE_RACES] = {"Races", fill_races},
    [PANE_VARIABLES] = {"Variables", fill_variables},
    [PANE_SOURCE] = {"Source", fill_source},
    [PANE_WHY] = {"Why", fill_why},
    [PANE_PREVIEW] = {"Preview", fill_preview},
    [PANE_COMPARE] = {"Compare", fill_compare},
    [PANE_STEP] = {"Step", fill_step},
    [PANE_MAP] = {"Map", fill_map},
    [PANE_LOG] = {"Log", fill_log},
    [PANE_LESSON] = {"Lesson", fill_lesson},
    [PANE_HELP] = {"Help", fill_help},
    [PANE_ANSWER] = {"Answer", fill_answer},
};

const char *layout_name(PaneId pane)
{
    return kinds[pane].name;
}

bool layout_fits(void)
{
    return COLS >= LEAST_COLUMNS && LINES >= LEAST_LINES;
}

Page *layout_notice(const View *view)
{
    Page *page = page_new();
    if (view_question(view))
        page_say(page, INK_WARNING, COLS - 2, "%s (y or n)", view->question);
    else if (view->message)
        page_add_text(page, view->message, COLS - 2);
    return page;
}

/* The rows that the notice takes beyond the one that is always kept free. */
static int extra_notice_rows(const View *view)
{
    g_autoptr(Page) notice = layout_notice(view);
    const bool row_is_taken = prompt_kind() != PROMPT_CLOSED || view->progress;
    return CLAMP(page_height(notice) + row_is_taken - 1, 0, LEAST_LINES / 4);
}

static Page *make_page(const View *view, PaneId id, Rect area)
{
    Page *page = page_new();
    kinds[id].fill(page, view, (Size){area.width - 2, area.height});
    return page;
}

static void place(View *view, PaneId id, Rect area)
{
    Pane *pane = &view->panes[id];
    const bool resized = pane->area.width != area.width || pane->area.height != area.height;
    const bool afresh = view->afresh & 1u << id;
    if (pane->stale || resized || !pane->page) {
        Page *page = make_page(view, id, area);
        pane->area = area;
        pane_set_page(pane, page, afresh || (resized && id <= PANE_SOURCE));
    }
    pane->area = area;
    view->afresh &= ~(1u << id);
}

/* Takes `height` rows and a border from the top of `rest`. */
static Rect take_rows(Rect *rest, int height)
{
    const Rect taken = {rest->x, rest->y, rest->width, height};
    rest->y += height + 1;
    rest->height -= height + 1;
    return taken;
}

static void divide_upper(const View *view, Rect upper, Rect *areas)
{
    const int width = COLS >= 160 ? WIDE_LISTS : COLS / 3;
    Rect lists = {upper.x, upper.y, width, upper.height};
    const int rows = races_height(view->snapshot);
    const bool has_headings = rows > (int)snapshot_race_count(view->snapshot);
    const int most = (upper.height - 1) / 2 + has_headings;
    areas[PANE_RACES] = take_rows(&lists, CLAMP(MAX(rows, upper.height / 4), 1, most));
    areas[PANE_VARIABLES] = lists;
    areas[PANE_SOURCE] =
        (Rect){upper.x + width + 1, upper.y, upper.width - width - 1, upper.height};
}

/* The lists side by side, and under them the source, if it is wanted. */
static void stack_upper(const View *view, Rect *rest, bool with_source, Rect *areas)
{
    const int least = view->snapshot->lab.lesson ? 1 : 2;
    const int rows = races_height(view->snapshot);
    const bool has_headings = rows > (int)snapshot_race_count(view->snapshot);
    const int most = MAX(rest->height / 6, least) + has_headings;
    const Rect lists = take_rows(rest, CLAMP(rows, least, most));
    const int width = lists.width / 2;
    areas[PANE_RACES] = (Rect){lists.x, lists.y, width, lists.height};
    areas[PANE_VARIABLES] =
        (Rect){lists.x + width + 1, lists.y, lists.width - width - 1, lists.height};
    if (with_source)
        areas[PANE_SOURCE] = take_rows(rest, MAX((rest->height - 1) * 2 / 5, LEAST_PANE));
}

static void divide(const View *view, Rect *areas)
{
    Rect rest = {1, 2, COLS - 2, LINES - 5};
    PaneId last = view->overlay;
    if (last == PANE_NONE && view->snapshot->lab.lesson) {
        g_autoptr(Page) lesson = make_page(view, PANE_LESSON, rest);
        areas[PANE_LESSON] = take_rows(&rest, MIN(page_height(lesson), LINES / 3));
    }
    if (last == PANE_NONE && view->zoomed)
        last = view->focus;
    if (last == PANE_NONE) {
        const int upper = MAX((rest.height - 1) * 4 / 9, LEAST_PANE);
        const bool crowds_map = view->tab == PANE_MAP && watch_recording(view->snapshot) &&
                                rest.height - upper - 1 < MAP_ROWS;
        if (COLS < BESIDE_COLUMNS && view_debugger(view) && snapshot_is_debugging(view->snapshot))
            areas[PANE_SOURCE] = take_rows(&rest, MAX(rest.height / 2, LEAST_PANE));
        else if (COLS < BESIDE_COLUMNS || crowds_map)
            stack_upper(view, &rest, !crowds_map, areas);
        else
            divide_upper(view, take_rows(&rest, upper), areas);
        last = view->tab;
    }
    rest.height = MAX(rest.height - extra_notice_rows(view), 1);
    areas[last] = rest;
}

void layout_arrange(View *view)
{
    Rect areas[PANE_COUNT] = {0};
    if (layout_fits())
        divide(view, areas);
    for (PaneId id = 0; id < PANE_COUNT; id++)
        if (areas[id].width > 0)
            place(view, id, areas[id]);
        else
            view->panes[id].area.width = 0;
}

Rect layout_tab_label(const View *view, PaneId tab)
{
    const Rect area = view->panes[view->tab].area;
    if (area.width == 0)
        return (Rect){0};
    int x = area.x;
    for (PaneId before = FIRST_TAB; before < tab; before++)
        x += strlen(kinds[before].name) + 3;
    return (Rect){x, area.y - 1, strlen(kinds[tab].name) + 2, 1};
}

PaneId layout_pane_at(const View *view, int x, int y)
{
    for (PaneId id = 0; id < PANE_COUNT; id++)
        if (rect_contains(view->panes[id].area, x, y))
            return id;
    return PANE_NONE;
}

PaneId layout_tab_at(const View *view, int x, int y)
{
    for (PaneId tab = FIRST_TAB; tab <= LAST_TAB; tab++)
        if (rect_contains(layout_tab_label(view, tab), x, y))
            return tab;
    return PANE_NONE;
}
