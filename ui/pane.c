/* Scrolling, searching and painting, the same for every pane. */
#include "ui/pane.h"

enum {
    FARTHEST_COLUMN = 4096
};

static int last_top(const Pane *pane)
{
    return MAX(page_height(pane->page) - pane->area.height, 0);
}

void pane_scroll(Pane *pane, int lines, int columns)
{
    if (!pane->page)
        return;
    pane->top = CLAMP(pane->top + lines, 0, last_top(pane));
    pane->left = CLAMP(pane->left + columns, 0, FARTHEST_COLUMN);
}

bool pane_is_at_end(const Pane *pane)
{
    return !pane->page || pane->top >= last_top(pane);
}

/* Centres the lines, unless they are in view already. */
static void reveal(Pane *pane, int first, int last)
{
    if (first < pane->top || last >= pane->top + pane->area.height)
        pane->top = first - MAX(pane->area.height - (last - first + 1), 0) / 2;
}

void pane_set_page(Pane *pane, Page *page, bool afresh)
{
    const bool moved = !pane->page || pane->page->anchor.first != page->anchor.first ||
                       pane->page->anchor.last != page->anchor.last;
    page_free(pane->page);
    pane->page = page;
    pane->stale = false;
    pane->match = -1;
    if (afresh && page->anchor.first < 0)
        pane->top = pane->left = 0;
    if ((afresh || moved) && page->anchor.first >= 0)
        reveal(pane, page->anchor.first, page->anchor.last);
    pane_scroll(pane, 0, 0);
}

bool pane_search(Pane *pane, const char *pattern, int direction)
{
    const int height = pane->page ? page_height(pane->page) : 0;
    const bool in_view = pane->match >= pane->top && pane->match < pane->top + pane->area.height;
    const int from = in_view ? pane->match : pane->top - (direction > 0);
    for (int step = 1; step <= height; step++) {
        const int index = (from + direction * step + height) % height;
        if (line_find(page_line(pane->page, index), pattern, 0) >= 0) {
            pane->match = index;
            reveal(pane, index, index);
            pane_scroll(pane, 0, 0);
            return true;
        }
    }
    return false;
}

unsigned pane_tag_at(const Pane *pane, int y)
{
    return page_tag(pane->page, pane->top + y - pane->area.y);
}

static void paint_scroll_bar(const Pane *pane)
{
    const Rect area = pane->area;
    const int length = MAX(area.height * area.height / page_height(pane->page), 1);
    const int last = last_top(pane);
    const int start = last > 0 ? pane->top * (area.height - length) / last : 0;
    for (int row = start; row < start + length; row++)
        paint_words(area.x + area.width, area.y + row, INK_NOTE, "┃");
}

void pane_paint(const Pane *pane, const char *search)
{
    const Rect area = pane->area;
    const Clip clip = {pane->page->gutter, pane->left, search};
    for (int row = 0; row < area.height; row++)
        paint_line((Rect){area.x + 1, area.y + row, area.width - 1, 1},
                   page_line(pane->page, pane->top + row), clip);
    if (last_top(pane) > 0)
        paint_scroll_bar(pane);
}
