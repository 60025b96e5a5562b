/* What is said of a fence, a barrier at a signal, or a wait that the code lacks. */
#pragma once

/* One item of a list: the length and text of a statement, and a line. */
#define SAY_OMISSION_BEFORE "%.*s before %s"
#define SAY_OMISSION_AFTER "%.*s after %s"
#define SAY_OMISSION_INSTEAD "%.*s in place of %s"

/* Findings. Each takes the flag or the line of the operation, and such a list. VAR is the variable.
 */
#define SAY_WHY_MISSING_FENCE                                                                      \
    "The code hands VAR from one thread to another through %s. But an atomic or a volatile "       \
    "access orders nothing else: the giver needs a fence before its signal, and the taker one "    \
    "after it has seen the signal, both wide enough to hold the two threads. Missing: %s."
#define SAY_WHY_EARLY_SIGNAL                                                                       \
    "The code hands VAR over through %s, and one thread does that for others. But nothing keeps "  \
    "it in step with them, so the signal says nothing of their uses of VAR. Missing: %s."
#define SAY_WHY_MISSING_WAIT                                                                       \
    "The operation on %s goes on using VAR after its thread has moved on. No barrier waits for "   \
    "it: that thread must, before anyone relies on it being over. Missing: %s."
/* The line of the access, the lock, and the line of the unlock. */
#define SAY_WHY_UNLOCKED " The access on %s stands outside the lock %s, which is given back on %s."

/* The repair. */
#define SAY_OMISSION_ADD "add %s"
#define SAY_SIGNAL_REASON                                                                          \
    "The code has the signal and the wait for it. This only makes them order the data too."
#define SAY_SIGNAL_COST "a thread waits for its earlier accesses, at each signal"
#define SAY_WAIT_REASON                                                                            \
    "The operation may be over by then anyway, so waiting for it only rules out that it is not."
#define SAY_WAIT_COST "what it waits for cannot stay in flight past that line"
/* The line. */
#define SAY_OMISSION_DIVERGES                                                                      \
    "The threads must wait together at %s, but they do not all get there equally often. Let them " \
    "all run that code, and test inside it which have work."
/* That line, and the operation's. */
#define SAY_OMISSION_OUT_OF_SCOPE                                                                  \
    "The wait belongs at %s, where the object that %s uses has no name. Pass it there, and add "   \
    "the wait by hand."
