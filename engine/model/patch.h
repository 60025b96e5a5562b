/* Text edits against one version of the sources. Every byte outside an edit stays as it is. */
#pragma once

#include "engine/model/sources.h"

typedef struct {
    const char *file;
    unsigned start, end; /* the bytes replaced; equal for an insertion */
    char *text;
} Edit;

typedef struct {
    GArray *edits; /* Edit. Insertions at one offset apply in the order they were added */
} Patch;

Patch *patch_new(void);
void patch_free(Patch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patch, patch_free)

/* Adds an edit, unless the patch already has the very same one. */
void patch_replace(Patch *patch, Span span, const char *text);
void patch_insert(Patch *patch, const char *file, unsigned offset, const char *text);

/* Whether the two have the same edits, in the same order. */
bool patch_equal(const Patch *a, const Patch *b);

/* Adds the edits of `other`, those in common once. If any two overlap, changes nothing and
 * returns false. */
bool patch_merge(Patch *patch, const Patch *other);
/* NULL if two of the edits overlap. */
Sources *patch_apply(const Patch *patch, const Sources *sources);
/* The line on which the code that starts `line` of `before` stands after the patch. */
unsigned patch_map_line(const Patch *patch, const SourceFile *before, unsigned line);
/* Where the byte at `offset` after the patch stood before it; for new text, where that went in. */
unsigned patch_unmap_offset(const Patch *patch, const SourceFile *before, unsigned offset);
