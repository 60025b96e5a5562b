/* What the files of the symbolic execution share: symbolic.c runs statements, values.c
 * expressions, calls.c calls, and loops.c loops. Private to those. */
#pragma once

#include "engine/analysis/symbolic/symbolic.h"

/* The thread at one point of the code. */
typedef struct {
    const Term *guard;    /* under which it gets there; the number 0 if it never does */
    const Term *locals[]; /* by Variable.id; NULL if not set. A reference holds an address */
} State;

typedef struct {
    Execution *execution;
    Terms *terms;
    State *state;
    const Term *round;
    const Term *bounds;  /* as in Footprint, for the lvalue being evaluated */
    GHashTable *pending; /* the Node that a jump leads to -> the State that arrives there */
    unsigned probing;    /* a loop is being tried for its recurrences, so nothing is recorded */
} Interpreter;

/* symbolic.c */
State *state_copy(const Interpreter *interpreter);
/* Makes `state` the current one, and returns the one that was. */
State *state_swap(Interpreter *interpreter, State *state);
/* The current state becomes "this or `other`", which is freed. `other` may be NULL. */
void state_join(Interpreter *interpreter, State *other);
/* Goes on where the test holds, and returns the state in which it does not. */
State *state_branch(Interpreter *interpreter, const Term *test);
/* The state that the jumps to the node arrive in; or NULL. */
State *state_arrivals(Interpreter *interpreter, const Node *target);
/* Where a function's result is kept among the locals. */
const Term **state_result(const Interpreter *interpreter);
void interpret_statement(Interpreter *interpreter, const Node *statement);
/* What a variable or a parameter gets from its initialiser. */
const Term *interpret_binding(Interpreter *interpreter, const Type *type, const Node *initialiser);

/* values.c */
const Term *interpret_value(Interpreter *interpreter, const Node *expression);
const Term *interpret_address(Interpreter *interpreter, const Node *lvalue);
/* A value that may differ in every thread and round. `origin` may be NULL. */
const Term *interpret_unknown(const Interpreter *interpreter, const Term *origin);
const Term *interpret_conversion(Terms *terms, const Term *value, const Type *from, const Type *to);
/* Records those of the Accesses at the node that `operation` makes, of that kind. */
void interpret_access(Interpreter *interpreter, const Node *node, const Node *operation,
                      AccessKind kind, Footprint footprint);

/* calls.c: also assembly, lists, and whatever else has only children to go by. */
const Term *interpret_call(Interpreter *interpreter, const Node *call);
const Term *interpret_builtin(const Interpreter *interpreter, Builtin builtin, unsigned axis);

/* loops.c */
void interpret_loop(Interpreter *interpreter, const Node *loop);
