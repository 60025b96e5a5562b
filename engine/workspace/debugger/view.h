/* The debugger as the screen shows it. Immutable and reference-counted. */
#pragma once

#include "engine/model/sources.h"
#include "engine/report/text.h"

typedef enum {
    LINE_BREAKPOINT = 1,
    LINE_OTHERS = 2, /* other threads of the block stand there */
    LINE_CURRENT = 4,
} LineMark;

typedef struct {
    const char *file;
    unsigned line;
    LineMark mark;
} MarkedLine;

typedef struct {
    Sources *sources;
    bool is_running;  /* a launch is */
    Place place;      /* to bring into view; it may have no file */
    GArray *lines;    /* MarkedLine */
    GPtrArray *names; /* in scope; interned */
    Text *text;
} DebugView;

DebugView *debug_view_new(const Sources *sources);
DebugView *debug_view_ref(const DebugView *view);
void debug_view_unref(DebugView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DebugView, debug_view_unref)

/* Whether it tells of these sources. */
bool debug_view_fits(const DebugView *view, const Sources *sources);
