/* Where the debugger can stop in a program, and what is in scope there. */
#pragma once

#include "engine/source/program.h"

/* A variable of one function. */
typedef struct {
    const char *name;
    bool is_private; /* each thread has its own */
    unsigned probe;  /* its mark */
} Local;

typedef enum {
    SITE_IN_BLOCK,
    SITE_NEEDS_BRACES,  /* the whole body of a branch or a loop */
    SITE_IN_EXPRESSION, /* before a loop's step or condition */
} SiteForm;

typedef struct {
    unsigned mark;
    SiteForm form;
    Span span;          /* of what it stands before; its line is that of the text as it is */
    Span function;      /* the body around it, with the line on which its declaration starts */
    unsigned last_line; /* of that */
    const char *function_name;
    GPtrArray *locals;  /* Local: those in scope, the innermost last */
    GPtrArray *fresh;   /* those whose probes stand here */
    GPtrArray *kernels; /* the names of those that may come here */
    bool ends_lap;      /* it is the step of a loop of several lines */
} DebugSite;

typedef struct {
    Sources *sources; /* the user's files */
    Program *program;
    GPtrArray *all;     /* DebugSite, by file and position; a mark's number counts from 1 in it */
    GHashTable *locals; /* owns them */
    unsigned probes;    /* so far */
} Sites;

Sites *sites_new(const Program *program, const Sources *sources);
void sites_free(Sites *sites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sites, sites_free)

/* The mark for another probe. */
unsigned sites_new_probe(Sites *sites);
/* The site of that mark, or if it is 0 the one that a thread at that place has passed last; or
 * NULL. */
const DebugSite *sites_at(const Sites *sites, Place place, unsigned mark);
/* What the name means there, or NULL. */
const Local *site_local(const DebugSite *site, const char *name);
