/* What the pointers and references in a kernel's variables may point into. It ignores the order of
 * statements and the elements of arrays, and tells the fields of a struct apart by their names.
 * Private to this folder. */
#pragma once

#include "engine/source/tree.h"

/* As part of a value: "the pointer in `field` points into `variable`". As a place: "`field` of
 * `variable`". A NULL field is any of them, or the whole. */
typedef struct {
    Variable *variable;
    const char *field;
    /* In a value: its pointers come from the host, by way of `variable`. Each leads to a buffer of
     * its own, which is made when that pointer is first loaded. */
    bool is_foreign;
} Link;

typedef GArray Links; /* Link, each once */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Links, g_array_unref)

Links *links_new(void);
/* Returns whether that added anything. */
bool links_add(Links *links, Link link);
/* Adds `more`, and frees it. With a `field`, what is added is put in that field. */
void links_take(Links *links, Links *more, const char *field);

typedef struct Aliases Aliases;

Aliases *aliases_new(Kernel *kernel);
void aliases_free(Aliases *aliases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Aliases, aliases_free)

/* What a value of that type may hold when it is loaded from one of the places. */
Links *aliases_load(Aliases *aliases, const Links *places, const Type *type);
/* What the pointer or the reference that is kept in one of the places may lead to. */
Links *aliases_load_address(Aliases *aliases, const Links *places, const Type *type);
void aliases_store(Aliases *aliases, const Links *places, const Links *value);
/* The buffer behind a pointer that a call returns from nowhere, as malloc does. */
Variable *aliases_buffer_of_call(Aliases *aliases, const Node *call);
/* Whether a store has added anything since the last time this was asked. */
bool aliases_changed(Aliases *aliases);
