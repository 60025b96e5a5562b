/* One translation unit as libclang holds it, and the translation of its positions and types into
 * plain ones. Private to this folder. */
#pragma once

#include <clang-c/Index.h>

#include "engine/source/program.h"

/* clang rejects a __shared__ object that has a constructor, which nvcc only warns of. So clang is
 * shown this word of the same length instead, and it leaves an annotation of that name. */
#define SHARED_OBJECT "__SHARED__"

typedef struct {
    CXTranslationUnit clang;
    Program *program;  /* its `sources` already hold the unit's headers */
    GHashTable *paths; /* CXFile -> the engine's path, for the user's files */
} Unit;

/* Interns the string and disposes of it. */
const char *unit_intern(CXString string);
const char *cursor_name(CXCursor cursor);
bool cursor_is_null(CXCursor cursor);
bool cursor_has_child(CXCursor cursor, enum CXCursorKind kind);
/* CXCursor: all of them, or only statements, expressions and variables. */
GArray *cursor_children(CXCursor cursor);
GArray *cursor_operands(CXCursor cursor);
/* A table whose keys are copies of cursors; insert with cursor_key(). */
GHashTable *cursor_table_new(void);
CXCursor *cursor_key(CXCursor cursor);

/* Whether it is written in one of the user's files. */
bool unit_owns(const Unit *unit, CXCursor cursor);
/* The empty span at a location; inside a macro, at the outermost call. */
Span unit_position(const Unit *unit, CXSourceLocation location);
/* The cursor's text. Unless it lies within one argument of a macro, which `in_argument` tells, it
 * grows to the whole of each macro call that it touches. `in_argument` may be NULL. */
Span unit_span(const Unit *unit, CXCursor cursor, bool *in_argument);
/* The text from the cursor's first token on, inside a macro's definition if it is there. */
const char *unit_spelling(const Unit *unit, CXCursor cursor);
/* The empty span at the cursor's name, if that is in the definition of a macro of the
 * user's. Else its file is NULL. */
Span unit_macro_position(const Unit *unit, CXCursor cursor);
/* The file's text from the start of the span on; "" for the empty span. */
const char *unit_text(const Unit *unit, Span span);

const Type *unit_type(const Unit *unit, CXType written);
/* The same type as a reference, or as none. */
const Type *unit_type_referring(const Unit *unit, const Type *type, bool is_reference);

/* The pointer that a parameter of array type really is. */
const Type *unit_type_decayed(const Unit *unit, const Type *array);
