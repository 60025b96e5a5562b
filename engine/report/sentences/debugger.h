/* What the debugger says. A thread is named as "thread 3 of block (1,0)", and a place as
 * "scan at scan.cu:12". */
#pragma once

/* Stops */

/* The launch's number, its kernel, its grid and its block. */
#define SAY_DEBUG_LAUNCH "Launch %u: %s<<<%s, %s>>>"
#define SAY_DEBUG_THREAD "thread %s of block %s"
#define SAY_DEBUG_PLACE "%s at %s:%u"
/* After a thread: how many, and an "s". */
#define SAY_DEBUG_COMPANY " (with %u other%s)"
/* The thread, and its place. */
#define SAY_DEBUG_AT "%s, in %s"
#define SAY_DEBUG_HAS_ENDED "%s has ended"
#define SAY_DEBUG_BREAKPOINT "Breakpoint %u, "
#define SAY_DEBUG_BAD_CONDITION                                                                    \
    "The condition of breakpoint %u has no value here; `print %s` says why."
/* Its number and expression, the two values, the thread with its company, and its line. */
#define SAY_DEBUG_WATCHPOINT "Watchpoint %u: %s was %s and is now %s, by %s on %s."
#define SAY_DEBUG_WATCH_ENDS "Watchpoint %u is deleted, since `%s` no longer exists."
#define SAY_DEBUG_ASSERT "Assertion `%s` failed."
#define SAY_DEBUG_FAULT "Fault: %s."
#define SAY_DEBUG_DEADLOCK "Deadlock: no thread can get any further."
#define SAY_DEBUG_INTERRUPTED "Interrupted."
#define SAY_DEBUG_OUT_OF_TIME "Stopped at the time limit."
#define SAY_DEBUG_OTHERS_MOVED "It had to wait, so other threads have moved too."
/* The value, and the element. */
#define SAY_DEBUG_READ "It read %s from %s."
#define SAY_DEBUG_WROTE "It wrote %s to %s."
#define SAY_DEBUG_UPDATED "Its atomic left %s in %s."
#define SAY_DEBUG_START "This is the start of the launch."
#define SAY_DEBUG_NO_EARLIER_LINE "the thread has not left any line yet"
#define SAY_DEBUG_LAUNCH_ENDED "Launch %u has ended; `continue` goes on with the program."
#define SAY_DEBUG_PROGRAM_ENDED "The program ended with status %d."
#define SAY_DEBUG_OWN_ORDER                                                                        \
    "The host and later launches get the results of the usual thread order, not of your moves."
#define SAY_DEBUG_KILLED "The program is no longer being run."

/* A thread's state */

#define SAY_DEBUG_BLOCK "Block %s of %s:"
/* An "s", and their ranges. */
#define SAY_DEBUG_THREADS "thread%s %s"
/* "line 12", and the function. */
#define SAY_DEBUG_LINE_IN "%s in %s"
#define SAY_DEBUG_MID_LINE "mid-line"
#define SAY_DEBUG_AT_BARRIER "waiting at a barrier"
#define SAY_DEBUG_AT_COLLECTIVE "waiting for its warp"
#define SAY_DEBUG_ENDED "ended"

/* Breakpoints, watchpoints and displays */

#define SAY_DEBUG_BREAK_SET "Breakpoint %u in %s at %s:%u%s%s"
#define SAY_DEBUG_WATCH_MEMORY "Watchpoint %u: %s, whichever thread writes it"
#define SAY_DEBUG_WATCH_VALUE "Watchpoint %u: %s, as %s sees it"
#define SAY_DEBUG_DISPLAY_SET "Display %u: %s"
#define SAY_DEBUG_DELETED "Deleted %u."
#define SAY_DEBUG_DELETED_ALL "Deleted all breakpoints, watchpoints and displays."
#define SAY_DEBUG_NO_POINTS "There is no breakpoint, watchpoint or display."
#define SAY_DEBUG_NO_SUCH_POINT "nothing has the number %s; `info breakpoints` lists what there is"
#define SAY_DEBUG_POINT_LOST "Number %u is deleted, since the program has changed."
#define SAY_DEBUG_NO_SUCH_FILE "the program has no file %s"
#define SAY_DEBUG_NO_SUCH_FUNCTION "no kernel is or calls a function `%s`"
#define SAY_DEBUG_NO_STATEMENT "%s:%u is in no kernel, and in no function that one calls"
#define SAY_DEBUG_BREAK_USAGE "usage: break [FILE:]LINE|FUNCTION [if EXPR]"

/* Values */

#define SAY_DEBUG_UNSET "<unset>"
#define SAY_DEBUG_BAD_ACCESS "<bad access>"
#define SAY_DEBUG_ABSENT "<unavailable>"
#define SAY_DEBUG_REPEATS " <%u times>"
#define SAY_DEBUG_NO_LOCALS "No locals."
#define SAY_DEBUG_HAS_EFFECTS "`%s` would change memory, or involve other threads"
#define SAY_DEBUG_ENDLESS "working out `%s` takes too long"
#define SAY_DEBUG_ASSIGNS "`%s` has a side effect"
#define SAY_DEBUG_NO_EXPRESSION "`%s` is not one expression"
/* The expression, and the compiler's words. */
#define SAY_DEBUG_DOES_NOT_COMPILE "`%s` does not compile here: %s"
#define SAY_DEBUG_NO_SCOPE "the thread is in code that has no statements to stop at"
#define SAY_DEBUG_TOO_LARGE "the program has too many statements to be debugged"
#define SAY_DEBUG_FORMATS "the only format is /x"
/* The expression, and the block. */
#define SAY_DEBUG_TABLE "%s in each thread of block %s:"
#define SAY_DEBUG_TABLE_SAME "%s = %s in all %u threads of block %s"
/* A value and a thread, twice, and then their sum. */
#define SAY_DEBUG_TABLE_RANGE "min %s (thread %s), max %s (thread %s), sum %.10g"
#define SAY_DEBUG_TABLE_TRUE "true in %u of %u"
#define SAY_DEBUG_TABLE_GAPS                                                                       \
    "A - is a thread that has ended, or is where the expression means nothing."
#define SAY_DEBUG_TABLE_LIKEWISE "likewise"

/* Refusals */

#define SAY_DEBUG_NOT_RUNNING                                                                      \
    "no launch is being run: `break LINE` and `run`, or `run 1` to stop at the start"
#define SAY_DEBUG_THREAD_OVER "%s has ended; `info threads` shows the others"
#define SAY_DEBUG_LAUNCH_OVER "the launch has ended; `reverse-continue` goes back into it"
#define SAY_DEBUG_BLOCK_OVER                                                                       \
    "block %s has ended; `run %u` starts the launch again, and `block` then runs it first"
/* "thread" or "block", what was typed, and the size. */
#define SAY_DEBUG_NO_SUCH_INDEX "there is no %s %s among %s; write N or (x,y,z)"
#define SAY_DEBUG_NO_SUCH_FRAME "there is no such frame; `backtrace` lists them"
#define SAY_DEBUG_OUTERMOST "the thread is in its kernel, and in no function to finish"
#define SAY_DEBUG_COUNT "`%s` is neither a number of steps nor `all`"
#define SAY_DEBUG_NO_SUCH_LAUNCH "the program makes no launch %s"
#define SAY_DEBUG_HOST_RUNS "the program was still in its host code; --time-limit gives it longer"
#define SAY_DEBUG_LOST "the simulator ended unexpectedly"
