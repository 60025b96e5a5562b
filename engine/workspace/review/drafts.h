/* In a review the editor never gets the user's own files, but copies of the version in hand. */
#pragma once

#include "engine/model/sources.h"

typedef struct Drafts Drafts;

Drafts *drafts_new(void);
void drafts_free(Drafts *drafts);

/* The path of a copy of the file, interned. One that has not been dropped keeps its edits. */
const char *drafts_open(Drafts *drafts, const SourceFile *file, GError **error);
/* The sources with each copy's text in place of its file's. */
Sources *drafts_read(const Drafts *drafts, const Sources *sources, GError **error);
void drafts_drop(Drafts *drafts);
