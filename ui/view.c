/* Pages are made lazily: a change only marks them stale, and drawing makes again those that are on
 * the screen. */
#include "ui/view.h"

#include <string.h>

#include "engine/report/changes.h"
#include "engine/workspace/replay/watch.h"
#include "ui/prompt.h"

enum {
    MESSAGE_LINES = 5,
    LOG_BYTES = 1 << 20,
};

View *view_new(Snapshot *snapshot)
{
    View *view = g_new0(View, 1);
    view->snapshot = snapshot;
    view->focus = PANE_RACES;
    view->tab = PANE_WHY;
    view->overlay = PANE_NONE;
    view->log = text_new();
    return view;
}

void view_free(View *view)
{
    for (PaneId pane = 0; pane < PANE_COUNT; pane++)
        page_free(view->panes[pane].page);
    snapshot_unref(view->snapshot);
    g_clear_pointer(&view->changes, g_array_unref);
    g_clear_pointer(&view->message, text_free);
    g_clear_pointer(&view->answer, text_free);
    g_clear_pointer(&view->failure, text_free);
    text_free(view->log);
    g_free(view->search);
    g_free(view->progress);
    g_free(view->question);
    g_free(view);
}

void view_renew(View *view, PaneId pane)
{
    view->panes[pane].stale = true;
    view->afresh |= 1u << pane;
}

/* Has every page made again. */
static void view_invalidate(View *view)
{
    for (PaneId pane = 0; pane < PANE_COUNT; pane++)
        view->panes[pane].stale = true;
}

static void find_changes(View *view)
{
    g_clear_pointer(&view->changes, g_array_unref);
    if (!snapshot_has_repairs(view->snapshot))
        return;
    const Plan *plan = view->snapshot->plan;
    g_autoptr(GError) error = NULL;
    view->changes = changes_between(view->snapshot->examination->sources, plan->repaired,
                                    !view->unfolded, &error);
    if (error)
        view_say(view, STYLE_ERROR, "%s", error->message);
}

void view_set_snapshot(View *view, Snapshot *snapshot)
{
    g_autoptr(Snapshot) previous = view->snapshot;
    view->snapshot = snapshot;
    if (snapshot == previous)
        return;
    view_invalidate(view);
    if (snapshot->examination)
        g_clear_pointer(&view->failure, text_free);
    if (snapshot->debugging != previous->debugging)
        view_renew(view, PANE_STEP);
    if (snapshot->plan != previous->plan) {
        find_changes(view);
        view_renew(view, PANE_WHY);
        view_renew(view, PANE_PREVIEW);
    }
    if (snapshot->selected != previous->selected ||
        snapshot->examination != previous->examination) {
        view->site = 0;
        for (PaneId pane = 0; pane < PANE_LOG; pane++)
            view_renew(view, pane);
    }
}

void view_unfold(View *view, bool unfolded)
{
    view->unfolded = unfolded;
    find_changes(view);
    view_renew(view, PANE_PREVIEW);
}

void view_show_tab(View *view, PaneId tab)
{
    if (view->focus == view->tab || view->zoomed)
        view->focus = tab;
    view->tab = tab;
    view->overlay = PANE_NONE;
    view->panes[PANE_SOURCE].stale = true; /* the Step tab has a source of its own */
}

void view_tell(View *view, Text *text)
{
    g_clear_pointer(&view->message, text_free);
    if (!text)
        return;
    g_autoptr(Page) page = page_new();
    page_add_text(page, text, COLS - 2);
    if (page_height(page) <= MESSAGE_LINES) {
        view->message = text;
        return;
    }
    g_clear_pointer(&view->answer, text_free);
    view->answer = text;
    view->overlay = PANE_ANSWER;
    view_renew(view, PANE_ANSWER);
}

void view_say(View *view, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Text *text = text_new();
    text_say(text, style, "%s", words);
    view_tell(view, text);
}

void invite(Text *text, const char *command, const char *purpose)
{
    g_autofree char *key = command_key_name(command_find(command, NULL));
    text_hang(text);
    text_add(text, STYLE_PLAIN, "Press ");
    text_add(text, (Style)INK_KEY, "%s", key);
    text_add(text, STYLE_PLAIN, " to %s.\n", purpose);
}

void view_set_failure(View *view, Text *text, const char *command, const char *purpose)
{
    invite(text, command, purpose);
    g_clear_pointer(&view->failure, text_free);
    view->failure = text;
    view_renew(view, PANE_WHY);
    view_show_tab(view, PANE_WHY);
}

void view_log(View *view, const Text *text)
{
    Text *log = view->log;
    if (text->string->len == 0)
        return;
    text_append(log, text);
    if (log->string->str[log->string->len - 1] != '\n')
        text_add(log, STYLE_PLAIN, "\n");
    view->panes[PANE_LOG].stale = true;
    if (log->string->len <= LOG_BYTES)
        return;
    const char *cut = strchr(log->string->str + log->string->len - LOG_BYTES / 2, '\n');
    text_drop(log, cut + 1 - log->string->str);
}

const DebugView *view_debugger(const View *view)
{
    const Snapshot *snapshot = view->snapshot;
    return view->tab == PANE_STEP && (snapshot_is_debugging(snapshot) || !watch_moment(snapshot))
               ? snapshot->debugging
               : NULL;
}

const char *view_question(const View *view)
{
    return prompt_kind() == PROMPT_CLOSED ? view->question : NULL;
}

PaneId view_active_pane(const View *view)
{
    return view->overlay != PANE_NONE ? view->overlay : view->focus;
}

bool pane_is_list(PaneId pane)
{
    return pane == PANE_RACES || pane == PANE_VARIABLES;
}
