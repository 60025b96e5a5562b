/* Moves code up, out of a branch that a barrier is about to cut in two. */
#pragma once

#include "engine/repair/edit/rewrite.h"

/* Whether an expression has the same value just before `anchor`, a statement at or above its own,
 * given that the declarations between them that it needs move too. */
bool hoist_can_lift(const Node *expression, const Node *anchor);
/* Whether the locals that are declared from `outer` on, in the blocks around `statement`, can
 * still be used when those blocks are cut at the node `id`. */
bool hoist_can_cut(const Node *outer, const Node *statement, unsigned id);

typedef struct Hoist Hoist;

Hoist *hoist_new(Rewrite *rewrite);
void hoist_free(Hoist *hoist);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hoist, hoist_free)

/* Declares those locals before `home` instead. */
void hoist_for_cut(Hoist *hoist, const Node *outer, const Node *statement, unsigned id,
                   const Node *home);
/* Moves the declarations from `anchor` on that the expression needs to before `home`. Refuses if
 * one of them gets its value only later. */
void hoist_for_lift(Hoist *hoist, const Node *expression, const Node *anchor, const Node *home);
/* Keeps the outcome of a branch's test in a flag before `home`, unless testing again at any node
 * before `end` gives the same. Returns the flag when it makes one; the caller puts it to use. */
const char *hoist_keep_test(Hoist *hoist, const Node *branch, const Node *home, unsigned end);
/* The same, but the test sets the flag where it stands: `if ((taken = test))`. */
void hoist_keep_test_in_place(Hoist *hoist, const Node *branch, const Node *home, unsigned end);
/* Removes a statement whose work is done elsewhere. */
void hoist_remove(Hoist *hoist, const Node *statement);
bool hoist_has_removed(const Hoist *hoist, const Node *statement);
bool hoist_has_flag(const Hoist *hoist, const Node *condition);
/* Names the flag that stands for a test from now on. */
void hoist_set_flag(Hoist *hoist, const Node *condition, const char *text);
/* The text that says that a condition has this value; `operand` if it is to stand beside && or ?.
 */
char *hoist_test_text(const Hoist *hoist, const Node *condition, bool truth, bool operand);
/* The same without the flag, for a place that comes before the flag is set. */
char *hoist_retest_text(const Node *condition, bool truth, bool operand);
