/* The debugger's state in words. */
#pragma once

#include "engine/workspace/debugger/debugger.h"
#include "engine/workspace/debugger/view.h"

/* These strings are interned. */
/* "5" or "(5,1)", as far as the size has dimensions. */
const char *show_index(Index3 index, Index3 size);
/* "256" or "(16,16)". */
const char *show_size(Index3 size);
/* "thread 5 of block (1,0)". */
const char *show_thread(const Debugger *debugger, ThreadId thread);
/* "scan at scan.cu:12". */
const char *show_place(Place place);

/* A line that says where the chosen thread is, after `opening`. */
void show_position(Text *text, const Debugger *debugger, const char *opening, unsigned company);
/* Its line of the source, if it has one. */
void show_source_line(Text *text, const Debugger *debugger);
/* "EXPR = VALUE", for each display that means something in the chosen frame. */
void show_displays(Text *text, const Debugger *debugger);
/* Where the threads of the chosen block are. */
bool show_threads(Text *text, Debugger *debugger, Job *job, GError **error);
/* The probe's value in each of them. */
bool show_table(Text *text, Debugger *debugger, const Probe *probe, bool is_hex, Job *job,
                GError **error);

DebugView *show_view(Debugger *debugger, Job *job);
