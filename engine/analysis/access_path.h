/* Access paths: which part of its variable an access names, through any pointers, references and
 * calls. A path has the steps from the variable down to that part, and the expressions that name an
 * object on the way. Thread-safe. */
#pragma once

#include "engine/source/tree.h"

/* A member, or an index that is the sum of `constant` and the `addends`. */
typedef struct {
    const char *member; /* NULL for an index. A pointer cast is a member named after the type */
    bool is_cast;       /* other members may overlap it; so too in a union */
    GPtrArray *addends; /* Node: all but those that are just one number in every build */
    gint64 constant;
    const struct Term *index; /* their sum, for this folder alone; NULL if it is unknown */
    unsigned length;          /* of the array that is indexed; 0 if unknown */
    const Type *type;         /* of what the step leads to */
} Selector;

/* An expression for the object that the first `depth` steps lead to. */
typedef struct {
    const Node *node;
    unsigned depth;
    bool is_pointer; /* it points to the object */
    bool shifted;    /* an offset is added to it later, so it names a neighbour */
} Mention;

typedef struct {
    const Access *access;
    GArray *steps;    /* Selector */
    GArray *mentions; /* Mention, from the variable's name to the access */
    bool lost;        /* the steps could not be followed */
} Path;

typedef enum {
    PATHS_APART,
    PATHS_SAME,
    PATHS_MAY_MEET,
} PathOverlap;

Path *path_of(const Access *access);
void path_free(Path *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Path, path_free)

static inline Selector *path_step(const Path *path, unsigned index)
{
    return &g_array_index(path->steps, Selector, index);
}

/* The type of the object after `depth` steps. */
const Type *path_type(const Path *path, unsigned depth);

/* The last mention of the object at that depth that is written in the function `frame`; or NULL. */
const Mention *path_mention(const Path *path, unsigned depth, const Node *frame);
/* Whether one of the steps from `from` up to `to` has an index that is not a constant. */
bool path_is_indexed(const Path *path, unsigned from, unsigned to);

/* Whether threads that agree on the step's index agree on the expression. */
bool step_fixes(const Selector *step, const Node *expression);
PathOverlap step_overlap(const Selector *a, const Selector *b);
/* Compares, for one thread, the first `depth` steps as far as both paths go. */
PathOverlap path_overlap(const Path *a, const Path *b, unsigned depth);
bool step_is_uniform(const Selector *step);
/* Whether the first `depth` steps lead to one object in all threads of a block. */
bool path_is_uniform(const Path *path, unsigned depth);
