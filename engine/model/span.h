/* Positions in source files. Every path in the engine is absolute, canonical and interned
 * (g_intern_string), so two paths are the same file exactly when the pointers are equal. */
#pragma once

#include <stdbool.h>

/* A range of bytes, as the parser sees it. `file` is NULL in the empty span. */
typedef struct {
    const char *file;
    unsigned start, end; /* byte offsets; `end` is one past the last byte */
    /* Of `start`, from 1; the column counts bytes. The parser gives the line that the user knows,
     * before any patch moved it. */
    unsigned line, column;
} Span;

/* A position as a running program reports it. All strings are interned. */
typedef struct {
    const char *file;      /* NULL if unknown; a saved log may give any path or a base name */
    const char *function;  /* demangled, without parameters or template arguments; or NULL */
    unsigned line, column; /* 0 if unknown */
    unsigned end_column;   /* the code stands before this one; 0 if it may be anywhere further on */
} Place;

static inline bool span_equal(Span a, Span b)
{
    return a.file == b.file && a.start == b.start && a.end == b.end;
}

static inline bool span_contains(Span outer, Span inner)
{
    return outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end;
}
