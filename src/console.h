/* The standard streams, for everything but the screen. Thread-safe. */
#pragma once

#include <stdio.h>

#include "engine/report/text.h"
#include "engine/run/job.h"
#include "src/options.h"

typedef struct {
    ColourUse colour;
    bool verbose;
    bool quiet; /* show no progress */
    GMutex lock;
    unsigned finished, total; /* programs, when there are several */
    bool progress_shown;
} Console;

/* On a terminal, prose is wrapped and styles become colours. `stream` is stdout or stderr. */
void console_print(Console *console, FILE *stream, const Text *text);
/* Prints one line of prose on stderr. */
void console_say(Console *console, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Prints bytes for another program on stdout, as they are. */
void console_write(Console *console, const char *bytes);
/* Prints a diff on stdout: its own bytes, unless a person is looking. */
void console_diff(Console *console, const char *diff);
/* Reports an error on stderr; a cancellation needs no words. */
void console_error(Console *console, const GError *error);

/* Shows a few words on the last line of a terminal, until the next output; NULL removes them. */
void console_progress(Console *console, const char *words);
/* Counts one more of `total` programs as finished; where no line can be redrawn, says so. */
void console_count(Console *console, const char *name);
/* A JobListener whose data is the Console. */
void console_listen(JobEvent event, const char *words, void *data);
