/* How far the detectors watched the program, and the sentences that say so. Private to the
 * examination's files. */
#pragma once

#include "engine/model/settings.h"
#include "engine/verify/examine/examination.h"

typedef enum {
    WATCHER_SIMULATOR,
    WATCHER_SANITIZER, /* also a saved log */
    WATCHER_FILTER,
    WATCHER_NATIVE, /* the program by itself, on the GPU */
    WATCHER_NONE,   /* a command of the user's */
    WATCHER_COUNT
} Watcher;

/* Over the runs of one watcher. */
typedef struct {
    unsigned runs;
    bool complete;      /* all of them are */
    const Fault *limit; /* why it gave up, if that is all that cut a run short */
    bool excused;       /* it gave up, and the other did not: the program is not at fault */
} Watch;

typedef struct {
    const Examination *examination;
    const Settings *settings;
    Watch watches[WATCHER_COUNT];
    const Outcome *telling; /* the simulator's first run that is unsettled, or its first; or NULL */
    bool is_unsettled;      /* see settle.h */
    const Outcome *filtered; /* the filter's run; or NULL */
    bool rests_on_filter;    /* it has come to an end, and the simulator has not settled all */
    bool is_over_budget;     /* racecheck was stopped, and those runs are not in `watches` */
} Coverage;

Coverage coverage_measure(const Examination *examination, const Settings *settings);
/* Who made the examination's outcome of that index. */
Watcher coverage_watcher(const Coverage *coverage, unsigned index);
/* Whether the fault is a detector's limit, and not the program's doing. */
bool coverage_is_limit(const Fault *fault);
/* Whether --kernel lets it be checked. NULL may be any kernel. */
bool coverage_is_chosen(const Coverage *coverage, const char *kernel);

/* Why less was checked than the user asked for, and what gets further; or NULL. It reads the
 * examination's faults and failure. The caller frees it, as the next two. */
char *coverage_gap(const Coverage *coverage);
char *coverage_describe(const Coverage *coverage);
/* The options by which the user narrowed the check. */
char **coverage_narrowing(const Coverage *coverage);
