/* What each of the debugger's commands starts and ends with. */
#pragma once

#include "engine/workspace/commands/verbs.h"
#include "engine/workspace/debugger/show.h"

/* The debugger, with the sites of the snapshot's sources. */
Debugger *context_open(const Invocation *call, GError **error);
/* Likewise, and fails unless a launch is being run. */
Debugger *context_running(const Invocation *call, GError **error);
/* Likewise, and fails unless the chosen thread is somewhere. */
Debugger *context_stopped(const Invocation *call, GError **error);
/* The probe and the value, in the chosen frame, of the argument: "[/x] EXPR". */
const Probe *context_evaluate(const Invocation *call, Debugger *debugger, Reading *reading,
                              bool *is_hex, GError **error);
/* Finds a breakpoint's site from its place, and the probe of its condition. */
bool context_place_breakpoint(Debugger *debugger, Point *point, Job *job, GError **error);
/* Reads N or (x,y,z). `what` is "thread" or "block". */
bool context_read_index(const char *text, Index3 size, const char *what, Index3 *index,
                        GError **error);

/* Lets the screen see the debugger as it now is. */
void context_publish(const Invocation *call, Debugger *debugger);
/* Answers with its news, the chosen thread's line and the displays, and publishes it. */
void context_report(const Invocation *call, Debugger *debugger);
/* Empties its news and its answers, and returns the news. */
Text *context_begin_news(Debugger *debugger);
