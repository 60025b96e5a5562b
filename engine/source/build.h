/* Turns one kernel's cursors into its tree: statements.c, expressions.c, calls.c and variables.c
 * make the nodes, extents.c settles their text, and accesses.c finds what they touch. Private to
 * this folder. */
#pragma once

#include "engine/source/linker.h"

/* Every Node is the head of one of these. */
typedef struct {
    Node node;
    bool is_implicit;      /* the compiler supplied it, so its span is only its parent's */
    bool in_argument;      /* its text lies within one argument of a macro */
    bool is_construction;  /* a call of a constructor */
    bool keeps_object;     /* a call of a const method */
    CXCursor cursor;       /* of a lambda, while the tree is being built */
    const Type *passed_as; /* the parameter or field that a library call or a list gives it to */
    const char *field;     /* that field's name */
} Sketch;

static inline Sketch *sketch_of(const Node *node)
{
    return (Sketch *)node;
}

/* One copy of one function. */
typedef struct Frame Frame;
struct Frame {
    CXCursor function;
    const Frame *caller;
    const Frame *enclosing; /* of a lambda: where it was written */
    GHashTable *locals;     /* declaration -> Variable */
    Variable *self;         /* *this, as a reference; or NULL */
    bool is_generic;
    const char *unsound;
};

typedef struct {
    Linker *linker;
    const Unit *unit; /* of the function being copied */
    Kernel *kernel;
    Frame *frame;
    GPtrArray *frames;   /* Frame: all so far, since a lambda may outlive its own */
    GHashTable *statics; /* declaration -> Variable: those that all frames share */
    GHashTable *lambdas; /* closure class -> the Frame it was written in */
    unsigned node_count;
} Builder;

/* kernels.c */
Kernel *kernel_build(Linker *linker, Definition definition);
Node *build_node(Builder *builder, NodeKind kind, CXCursor cursor);
/* A node for something that has no text of its own, placed at `at`. */
Node *build_implicit(Builder *builder, NodeKind kind, const Node *at, const Type *type);
/* Returns `child`. */
Node *build_adopt(Node *parent, Node *child);

/* statements.c */
Node *build_statement(Builder *builder, CXCursor cursor);

/* expressions.c */
Node *build_expression(Builder *builder, CXCursor cursor);
/* What is inside parentheses and implicit conversions. */
CXCursor cursor_bare(CXCursor cursor);
/* Makes the node the operator that is spelled so, given its children. False if there is none. */
bool build_operator(Node *node, const char *spelling, bool postfix);
Node *build_dereference(Builder *builder, Node *pointer);

/* calls.c */
Node *build_call(Builder *builder, CXCursor cursor);
Node *build_lambda(Builder *builder, CXCursor cursor);
/* A copy of the function's body. Its parameters go to `parameters`, bound to the children of
 * `call` unless that is NULL. */
Node *build_function(Builder *builder, CXCursor definition, Node *call, GPtrArray *parameters);

/* variables.c */
Variable *kernel_add_variable(Kernel *kernel, const char *name, Storage storage, const Type *type);
/* The variable that a declaration stands for here, made if it is new. */
Variable *build_variable(Builder *builder, CXCursor cursor);
void build_bind(Builder *builder, Variable *variable, const Node *initialiser);

/* knobs.c: the `knob` of a constant that was made from the cursor. */
const char *knob_of(const Builder *builder, const Node *constant, CXCursor cursor);

/* Whether `at` lies in a directive of the file that stands under a condition. */
bool knob_is_conditional(const char *file, const char *at);

/* macros.c: sets `macro` in the nodes, once the accesses are known. */
void kernel_find_macros(Kernel *kernel, const Unit *unit);

/* library.c */
CallKind library_classify(const Node *call, CXCursor callee);
/* Whether a call of the host's may launch kernels, or take a path that no tree shows. */
bool library_may_launch(const Node *call, CXCursor callee);
/* Whether the function only loads through its one argument: __ldg and its kin. */
bool library_is_load(const char *name);

/* extents.c */
void kernel_settle_extents(Kernel *kernel);

/* accesses.c */
void kernel_find_accesses(Kernel *kernel);

/* values.c: sets each Variable's `outdated_at`, once the accesses are known. */
void kernel_date_locals(Kernel *kernel);
