/* The source pane. It shows the file of the selected race, or during a replay the version that the
 * threads are running. Each line is
 *
 *     MARKS NUMBER BAR CODE
 *
 * where the marks are R, W and A for the selected race's accesses (lower case for another race's)
 * or the threads' cursors, and the bar brackets the cached region and crosses at each barrier.
 * A line that has such marks is folded rather than cut off. In a review a + follows the number
 * of a line that the change has added, and the lines that it has removed stand between, with a -.
 */
#include "ui/panes.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/report/explain.h"
#include "engine/report/sentences/review.h"
#include "engine/workspace/replay/replay.h"
#include "engine/workspace/replay/watch.h"
#include "ui/listing.h"

enum {
    TITLE_SPARE = sizeof " , repaired ",
    MOST_REMOVED = 3, /* lines that are shown in one place */
};

/* What stands beside one line. */
typedef struct {
    guint8 accesses; /* a bit for each AccessKind */
    guint8 cursors;  /* a bit for each followed thread */
    guint8 marks;    /* the debugger's LineMarks */
    unsigned race;
    bool in_region;
    bool is_added;
    unsigned first_removed, removed; /* the lines of the base that stood just above it */
} Margin;

/* The moment that the Step tab is at, if that tab is showing. */
static const Moment *shown_moment(const View *view)
{
    return view->tab == PANE_STEP && !view_debugger(view) ? watch_moment(view->snapshot) : NULL;
}

/* The access that the pane follows; the empty span if there is no race. */
static Span followed_span(const View *view)
{
    const Resolution *race = snapshot_selected(view->snapshot);
    if (!race || race->finding->sites->len == 0)
        return (Span){0};
    return g_array_index(race->finding->sites, Site, MAX(view->site, 1) - 1).span;
}

static const SourceFile *shown_file(const View *view)
{
    const Snapshot *snapshot = view->snapshot;
    const Sources *sources = snapshot->plan ? snapshot->plan->before->sources : snapshot->sources;
    const char *path = followed_span(view).file;
    const Moment *moment = shown_moment(view);
    if (moment) {
        sources = snapshot->recording->takes[moment->take].sources;
        const char *actor_file = moment->threads[moment->actors == 2].place.file;
        path = actor_file ? actor_file : path;
    }
    if (view_debugger(view) && view_debugger(view)->place.file) {
        sources = view_debugger(view)->sources;
        path = view_debugger(view)->place.file;
    }
    const SourceFile *file = path ? sources_find(sources, path) : NULL;
    return file ? file : sources_file(sources, 0);
}

char *source_title(const View *view)
{
    const Moment *moment = shown_moment(view);
    const char *path = explain_path(shown_file(view)->path), *slash = strrchr(path, '/');
    const bool is_long = (int)text_width(path) + TITLE_SPARE > view->panes[PANE_SOURCE].area.width;
    return g_strconcat(is_long && slash ? slash + 1 : path,
                       moment && moment->take == 1 ? ", repaired" : "", NULL);
}

static void mark_race(Listing *listing, Margin *margins, const Finding *finding, bool selected)
{
    FOR_EACH_VALUE (const Site, site, finding->sites) {
        const Span span = site->span;
        if (span.file != listing->file->path || span.line > listing_line_count(listing))
            continue;
        Margin *margin = &margins[span.line];
        if (margin->race != finding->number)
            margin->accesses = 0;
        margin->race = finding->number;
        margin->accesses |= 1 << site->kind;
        for (unsigned at = span.start; selected && at < MIN(span.end, listing->file->length); at++)
            if (listing->inks[at] != INK_RACING_WRITE)
                listing->inks[at] = site->kind == ACCESS_READ ? INK_RACING_READ : INK_RACING_WRITE;
    }
}

static void mark_region(const Listing *listing, Margin *margins, Span region)
{
    if (region.file != listing->file->path)
        return;
    for (unsigned line = region.line; line <= listing_line_count(listing); line++)
        margins[line].in_region =
            listing_line(listing, line).bytes < listing->file->text + region.end;
}

static void mark_races(Listing *listing, Margin *margins, const Snapshot *snapshot)
{
    for (unsigned number = snapshot_race_count(snapshot); number > 0; number--)
        mark_race(listing, margins, snapshot_race(snapshot, number)->finding, false);
    const Resolution *race = snapshot_selected(snapshot);
    if (!race)
        return;
    mark_race(listing, margins, race->finding, true);
    if (race->state != RESOLUTION_OPEN && race->chosen)
        mark_region(listing, margins, race->chosen->region);
}

static void mark_cursors(const Listing *listing, Margin *margins, const Moment *moment)
{
    for (int side = 0; side < 2; side++) {
        const Place place = moment->threads[side].place;
        if (place.file == listing->file->path && place.line <= listing_line_count(listing))
            margins[place.line].cursors |= 1 << side;
    }
}

static void mark_debugger(const Listing *listing, Margin *margins, const DebugView *debugger)
{
    FOR_EACH_VALUE (const MarkedLine, marked, debugger->lines)
        if (marked->file == listing->file->path && marked->line <= listing_line_count(listing))
            margins[marked->line].marks |= marked->mark;
}

static void mark_change(const Listing *listing, Margin *margins, const Delta *delta)
{
    FOR_EACH_VALUE (const DiffRow, row, delta->rows) {
        if (row->file != listing->file->path || row->after > listing_line_count(listing) + 1)
            continue;
        Margin *margin = &margins[row->after];
        margin->is_added |= row->kind == DIFF_ADDED;
        if (row->kind == DIFF_REMOVED && margin->removed++ == 0)
            margin->first_removed = row->before;
    }
}

static void add_removed(Page *page, const Listing *earlier, Margin margin)
{
    const unsigned shown = margin.removed <= MOST_REMOVED ? margin.removed : MOST_REMOVED - 1;
    for (unsigned i = 0; i < shown; i++) {
        const Line code = listing_line(earlier, margin.first_removed + i);
        page_add(page, INK_REMOVED, "%*s  ", page->gutter - 2, "-");
        page_add_code(page, code);
        page_end_line(page, 0);
    }
    if (shown < margin.removed)
        page_add(page, INK_REMOVED, "%*s  " SAY_SINCE_MORE_LINES "\n", page->gutter - 2, "-",
                 margin.removed - shown);
}

static void add_marks(Page *page, Margin margin, bool selected)
{
    static const char *const cursors[] = {NULL, "A ▶", " B▶", "AB▶"};
    static const char *const accesses[] = {"", "R", "W", "RW", "A", "RA", "WA", "RWA"};
    if (margin.marks) {
        page_add(page, INK_ERROR, "%s ", margin.marks & LINE_BREAKPOINT ? "●" : " ");
        page_add(page, margin.marks & LINE_CURRENT ? INK_SELECTED : INK_FAINT, "%s",
                 margin.marks & LINE_CURRENT  ? "▶"
                 : margin.marks & LINE_OTHERS ? "▷"
                                              : " ");
        return;
    }
    if (margin.cursors) {
        page_add(page, INK_SELECTED, "%s", cursors[margin.cursors]);
        return;
    }
    g_autofree char *quiet = g_ascii_strdown(accesses[margin.accesses], -1);
    page_add(page, selected ? INK_ERROR : INK_FAINT, "%-3s",
             selected ? accesses[margin.accesses] : quiet);
}

static const char *bar(const Margin *margin, Line code)
{
    if (memchr(code.inks, INK_BARRIER, code.length))
        return "═";
    if (!margin->in_region)
        return " ";
    if (margin[-1].in_region)
        return margin[1].in_region ? "│" : "╰";
    return margin[1].in_region ? "╭" : "[";
}

static bool is_anchor(const View *view, Margin margin, unsigned line)
{
    const Moment *moment = shown_moment(view);
    if (view_debugger(view) && view_debugger(view)->place.file)
        return line == view_debugger(view)->place.line;
    if (moment)
        return margin.cursors & (moment->actors ? moment->actors : 3);
    if (view->site != 0)
        return line == followed_span(view).line;
    return margin.race != 0 && margin.race == view->snapshot->selected;
}

/* With no race to show, the first kernel is the place to start. */
static void anchor_first_kernel(Page *page, Size size)
{
    for (int line = 0; page->anchor.first < 0 && line < page_height(page); line++)
        if (line_find(page_line(page, line), "__global__", 0) >= 0) {
            page->anchor.first = line;
            page->anchor.last = line + size.height - 1;
        }
}

void fill_source(Page *page, const View *view, Size size)
{
    g_autoptr(Listing) listing = listing_new(shown_file(view));
    const unsigned count = listing_line_count(listing);
    g_autofree Margin *margins = g_new0(Margin, count + 2);
    const Moment *moment = shown_moment(view);
    if (!moment || moment->take == 0)
        mark_races(listing, margins, view->snapshot);
    if (moment)
        mark_cursors(listing, margins, moment);
    if (view_debugger(view))
        mark_debugger(listing, margins, view_debugger(view));
    const bool is_examined = source_file_is_as_in(listing->file, view->snapshot->sources);
    const Delta *delta = is_examined ? view->snapshot->review.delta : NULL;
    const SourceFile *base = delta ? sources_find(delta->earlier, listing->file->path) : NULL;
    g_autoptr(Listing) earlier = base ? listing_new(base) : NULL;
    if (earlier) {
        memset(earlier->inks, INK_REMOVED, base->length);
        mark_change(listing, margins, delta);
    }
    const int digits = listing_number_width(listing);
    page->gutter = digits + 6;
    const Resolution *race = snapshot_selected(view->snapshot);
    const unsigned main_line = race ? explain_location(race->finding).line : 0;
    int main_first = -1, main_last = -1;
    for (unsigned line = 1; line <= count; line++) {
        const Line code = listing_line(listing, line);
        const bool anchor = is_anchor(view, margins[line], line);
        add_removed(page, earlier, margins[line]);
        const int row = page_height(page);
        if (anchor)
            page_anchor(page);
        add_marks(page, margins[line], margins[line].race == view->snapshot->selected);
        page_add(page, anchor ? INK_STRONG : INK_FAINT, "%*u", digits, line);
        page_add(page, INK_ADDED, margins[line].is_added ? "+" : " ");
        page_add(page, INK_BARRIER, "%s ", bar(&margins[line], code));
        if (margins[line].race != 0 || margins[line].cursors || margins[line].marks)
            page_add_folded(page, code, size.width, margins[line].race);
        else
            page_add_code(page, code);
        if (anchor)
            page_anchor(page);
        if (anchor && (main_first < 0 || line == main_line)) {
            main_first = row;
            main_last = page_height(page);
        }
        page_end_line(page, margins[line].race);
    }
    add_removed(page, earlier, margins[count + 1]);
    if (page->anchor.last - page->anchor.first >= size.height) { /* they do not all fit */
        page->anchor.first = main_first;
        page->anchor.last = main_last;
    }
    anchor_first_kernel(page, size);
}
