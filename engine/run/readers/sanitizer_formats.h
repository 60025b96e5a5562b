/* What the readers of the sanitizer's two formats share. */
#pragma once

#include "engine/model/outcome.h"

/* One side of a hazard as a report gives it. */
typedef struct {
    AccessKind kind;
    Place place;
    bool has_thread;
    Index3 thread;
} ReportedAccess;

typedef struct {
    Outcome *outcome;
    Detector detector;
    GHashTable *pairs; /* the outcome's hazards, by their two accesses */
    /* The record being read. */
    ReportedAccess first;
    Index3 block;
    bool in_warp;
} Report;

/* Counts the collision of the record's first access with `second`. Returns the hazard if it is the
 * first of its kind, else NULL. */
Hazard *report_add(Report *report, const ReportedAccess *second, guint64 count);
/* Interns a path, with Windows' separators turned into ours. */
const char *report_path(const char *start, gsize length);

/* Each returns whether it recognised its format, and sets the outcome's `complete` if it is. */
bool sanitizer_read_text(Report *report, const char *text, gsize length);
bool sanitizer_read_xml(Report *report, const char *text, gsize length);
