/* How a repair changes the files, line by line: what the preview lays out, and what lets a replay
 * find the same stretch of code in both versions. */
#pragma once

#include "engine/model/sources.h"

#define CHANGES_FOLD_WORDS "%u added lines of helper code, in namespace unrace"

typedef enum {
    DIFF_HUNK, /* a hunk starts here; the row has no text */
    DIFF_CONTEXT,
    DIFF_REMOVED,
    DIFF_ADDED,
    DIFF_FOLD, /* stands for the added lines of helper code */
} DiffKind;

typedef struct {
    DiffKind kind;
    const char *file;
    /* The row's line in each version; in a version that lacks it, the line that comes next. */
    unsigned before, after;
    unsigned folded; /* the lines that a DIFF_FOLD stands for */
} DiffRow;

static inline bool changes_row_differs(const DiffRow *row)
{
    return row->kind == DIFF_REMOVED || row->kind == DIFF_ADDED;
}

/* The diff, with one line that starts with "~" for each run of the helper code that repairs bring
 * with them. It is for people: no tool applies it. */
char *changes_fold(const char *diff);
/* The DiffRows of a unified diff of the files that both versions hold. */
GArray *changes_between(const Sources *before, const Sources *after, bool folded, GError **error);
/* Whether that line of the later version is new. */
bool changes_add_line(const GArray *changes, Place place);
