/* Operations that go on after the thread has moved on, and where they are known to be over. */
#pragma once

#include "engine/source/tree.h"

/* One row of the table in async.c. A pattern is GLib's, with `|` between alternatives, and is
 * matched with a callee's name or with the text of inline assembly. */
typedef struct {
    const char *starts;
    const char *object; /* the pattern for the type of an argument that it needs; or NULL */
    AccessKind kind;    /* what it does to shared memory meanwhile, or else to global memory */
    const char *commits;
    const char *waits;  /* for all groups but the latest n, which is their first number */
    const char *drains; /* for everything, committed or not */
    /* The statements that a repair writes. `$` stands for the object, `@` for the namespace that
     * the start is written with, and `#` for the number of groups that may stay. */
    const char *commit, *wait;
    bool is_collective; /* all threads of the object must wait together */
    bool has_results;   /* in registers, which the code after its commit may use */
    bool is_global;
} AsyncKind;

/* The kind of the operation that makes the access; NULL if the thread makes it itself. */
const AsyncKind *async_kind_of(const Access *access);
/* Its argument that is the kind's object; or NULL. */
const Node *async_object(const Access *start);
/* Whether the node is one of the waits of that kind, for whatever groups. */
bool async_is_wait(const AsyncKind *kind, const Node *node);
bool async_starts(const AsyncKind *kind, const Node *node);
bool async_is_commit(const AsyncKind *kind, const Node *node);

/* What becomes of one operation, on all the paths from its start. */
typedef struct Flight Flight;

Flight *flight_new(const Access *start);
void flight_free(Flight *flight);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flight, flight_free)

/* The Nodes of the waits that can be the first to cover it. */
const GPtrArray *flight_ends(const Flight *flight);
/* Whether it can still be under way when the node runs, or for NULL when the kernel ends; with
 * `uncommitted`, in no group yet. */
bool flight_covers(const Flight *flight, const Node *node, bool uncommitted);
