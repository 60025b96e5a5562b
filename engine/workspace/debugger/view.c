#include "engine/workspace/debugger/view.h"

DebugView *debug_view_new(const Sources *sources)
{
    DebugView *view = g_atomic_rc_box_new0(DebugView);
    view->sources = sources_ref(sources);
    view->lines = g_array_new(FALSE, FALSE, sizeof(MarkedLine));
    view->names = g_ptr_array_new();
    view->text = text_new();
    return view;
}

DebugView *debug_view_ref(const DebugView *view)
{
    return g_atomic_rc_box_acquire((DebugView *)view);
}

static void debug_view_clear(DebugView *view)
{
    sources_unref(view->sources);
    g_array_unref(view->lines);
    g_ptr_array_unref(view->names);
    text_free(view->text);
}

void debug_view_unref(DebugView *view)
{
    g_atomic_rc_box_release_full(view, (GDestroyNotify)debug_view_clear);
}

/* The first check adds the headers to a snapshot's sources, so they need not be equal. */
bool debug_view_fits(const DebugView *view, const Sources *sources)
{
    g_autoptr(GPtrArray) changed = sources_changed(view->sources, sources);
    return changed->len == 0;
}
