/* Joins the small changes of text that a rewrite is made of into the edits of a patch. */
#pragma once

#include "engine/model/patch.h"

/* The order of splices at one offset. */
typedef enum {
    PHASE_CLOSING, /* what follows a statement: the innermost statement's first */
    PHASE_OPENING, /* what leads a statement: the outermost statement's first */
    PHASE_TEXT,    /* the statement or expression itself */
} Phase;

typedef struct {
    const char *file;
    unsigned start, end;
    char *text;
    Phase phase;
    unsigned size; /* of the statement that it belongs to, in bytes */
    int order;     /* among that statement's splices */
    int nesting;   /* 1 opens a bracket and -1 closes it; all between them is one edit */
    bool indents;  /* the lines in that bracket go one level deeper */
} Splice;

/* An empty array that frees its splices' text. */
GArray *splices_new(void);
/* Sorts the splices and adds them to the patch. False if two overlap. */
bool splices_join(GArray *splices, const Sources *sources, Patch *patch);
