/* The user's files, cut into the items that a slice keeps or drops. */
#pragma once

#include "engine/run/build/includes.h"
#include "engine/run/launch/declaration.h"

typedef struct {
    const SourceFile *source;
    Lexed *lexed;
    GPtrArray *items; /* Item, in order; a class comes before its methods */
} OutlineFile;

/* A declaration in a namespace, a macro's call there, or a method in its class. */
typedef struct Item Item;
struct Item {
    Tokens tokens;
    const char *scope; /* interned: the named namespaces around it, as in "outer::inner"; or "" */
    const Item *owner; /* of a method: its class */
    GArray *expanded;  /* Token: with the user's macros expanded; a class's, without its methods */
    /* Declaration: what it is as it is written, and then all that it expands to. */
    GPtrArray *declarations;
    bool is_opaque; /* it was not understood, so it must stay */
};

typedef struct {
    Includes *includes;
    const Flags *flags;
    Lexed *defines; /* the flags' */
    Macros *macros;
    GPtrArray *files; /* OutlineFile */
    /* A header is named by a macro, so what it uses is not known. */
    bool has_unseen_header;
} Outline;

/* Of the sources and all that they may include. The flags must outlive it. */
Outline *outline_new(const Sources *sources, const Flags *flags);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

/* What an #include spells, with its quotes or angles; NULL for any other directive, and where a
 * macro stands. The caller frees it. */
char *outline_header_name(const OutlineFile *file, const Directive *directive);
/* The user's file that the directive includes; or NULL. */
const OutlineFile *outline_included(const Outline *outline, const OutlineFile *file,
                                    const Directive *directive);
/* Whether the interned name is a macro of the user's, or declared in a namespace. */
bool outline_declares(const Outline *outline, const char *name);
bool item_holds(const Item *item, unsigned offset);
bool item_declares(const Item *item, const char *name);
/* Puts spaces for it in a copy of its file's text, so that the rest keeps its lines and columns. */
void item_blank(const Item *item, const OutlineFile *file, GString *text);
