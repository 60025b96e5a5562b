/* The functions behind the rows of the command table, and what they share. */
#pragma once

#include "engine/model/error.h"
#include "engine/workspace/commands/invocation.h"

/* Says what became of each race that was to be repaired, and sums that up. */
void reply_plan(Reply *reply, const Snapshot *snapshot);

/* inspect.c: commands that change nothing the user has decided. */
bool run_info(const Invocation *call, GError **error);
bool run_race(const Invocation *call, GError **error);
bool run_list(const Invocation *call, GError **error);
bool run_explain(const Invocation *call, GError **error);
bool run_diff(const Invocation *call, GError **error);
bool run_verify(const Invocation *call, GError **error);
bool run_compare(const Invocation *call, GError **error);
bool run_help(const Invocation *call, GError **error);

/* decide.c: commands that change the choices, each as one step. */
bool run_cache(const Invocation *call, GError **error);
bool run_uncache(const Invocation *call, GError **error);
bool run_pick(const Invocation *call, GError **error);
bool run_assert(const Invocation *call, GError **error);
bool run_accept(const Invocation *call, GError **error);
bool run_amend(const Invocation *call, GError **error);
bool run_forget(const Invocation *call, GError **error);
bool run_keep(const Invocation *call, GError **error);
bool run_confirm(const Invocation *call, GError **error);
bool run_strategy(const Invocation *call, GError **error);
bool run_force(const Invocation *call, GError **error);
bool run_try(const Invocation *call, GError **error);
bool run_auto(const Invocation *call, GError **error);

/* session.c: commands on the files and the history. */
bool run_check(const Invocation *call, GError **error);
bool run_launch(const Invocation *call, GError **error);
bool run_set(const Invocation *call, GError **error);
bool run_edit(const Invocation *call, GError **error);
bool run_write(const Invocation *call, GError **error);
bool run_undo(const Invocation *call, GError **error);
bool run_redo(const Invocation *call, GError **error);
bool run_script(const Invocation *call, GError **error);
bool run_quit(const Invocation *call, GError **error);

typedef bool Verb(const Invocation *call, GError **error);

/* debugger/points.c */
Verb debug_break, debug_watch, debug_display, debug_delete, debug_info_points;
/* debugger/moves.c */
Verb debug_run, debug_continue, debug_next, debug_step, debug_stepi, debug_finish, debug_block,
    debug_reverse_next, debug_reverse_step, debug_reverse_continue, debug_kill;
/* debugger/looks.c */
Verb debug_thread, debug_backtrace, debug_frame, debug_up, debug_down, debug_print, debug_table,
    debug_info_locals, debug_info_threads, debug_list;

/* The command that gdb knows by these letters, as "bt"; else the word itself. */
const char *debug_unabbreviate(const char *word);
/* What the debugger does in place of another command with this argument, or NULL. It needs no
 * examination. */
Verb *debug_instead(const char *command, const Snapshot *snapshot, const char *argument);

/* watch.c: commands that show a recording of the race. */
bool run_step(const Invocation *call, GError **error);
bool run_back(const Invocation *call, GError **error);
bool run_map(const Invocation *call, GError **error);

/* lessons.c: commands in a lesson. */
bool run_lesson(const Invocation *call, GError **error);
bool run_answer(const Invocation *call, GError **error);
bool run_hint(const Invocation *call, GError **error);
/* After any command: if that has met the goal of a lesson's step, adds so to its reply. */
void lab_check(const Invocation *call);
