/* The keys of a review's walk. They exist only there, and come before all others. */
#pragma once

#include "ui/view.h"

typedef struct {
    char key;
    const char *label;
    const char *line;                          /* what it runs */
    bool prompts;                              /* the line is left at the prompt, to be finished */
    const char *summary;                       /* word for word as in the manual */
    bool (*is_next)(const Snapshot *snapshot); /* whether it belongs on the status line now */
} ReviewKey;

/* The table, which ends with a row that has no key. It has no other outside a review. */
const ReviewKey *review_keys(const View *view);
/* NULL if it is none of them now. */
const ReviewKey *review_key_find(const View *view, int key);
