/* The user's expressions, and the version of the program that has them and the sites as marks. */
#pragma once

#include "engine/workspace/debugger/sites.h"

/* An expression as it is meant at one site. */
typedef struct {
    unsigned mark;
    const DebugSite *site;
    char *text;    /* "FIRST@COUNT" is so many values from FIRST on, as in gdb */
    bool is_local; /* it only names one, and has the mark of that */
} Probe;

void probe_free(Probe *probe);
/* Fails unless the text is one expression with no assignment. */
bool probe_check_text(const char *text, GError **error);
/* Whether its names mean the same at that site, which may be NULL. */
bool probe_fits(const Probe *probe, const DebugSite *site);
/* The version to debug. `probes` are those beyond the locals', and may be NULL. */
Sources *probes_insert(const Sites *sites, const GPtrArray *probes, GError **error);
