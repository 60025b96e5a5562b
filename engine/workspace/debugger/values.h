/* Values that the simulator has read, as gdb would print them. */
#pragma once

#include "engine/report/text.h"
#include "engine/sim/debug/protocol.h"
#include "engine/workspace/debugger/sites.h"

/* A RECORD_VALUE, which it borrows from. */
typedef struct {
    unsigned probe;
    ValueState state;
    const char *type; /* interned: "float [16][17]" */
    unsigned key;
    guint64 address, size, count;
    gsize length;
    const guint8 *bytes, *unknown;
} Reading;

enum {
    VALUE_WIDTH = 1000, /* bytes of text, roughly, for a value by itself */
    SHORT_VALUE_WIDTH = 24,
};

Reading reading_of(GVariant *value);
/* Of the probe, among an array of them. */
Reading reading_among(GVariant *values, unsigned probe);
char *reading_text(const Program *program, const Reading *reading, unsigned width, bool is_hex);
/* False unless it is one known number or truth value. */
bool reading_number(const Reading *reading, double *number);
/* "i=3  sum=1.5": the site's private locals that are no pointers, the latest first. */
char *readings_brief(const Program *program, const DebugSite *site, GVariant *values);
