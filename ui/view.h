/* What the screen shows: a snapshot of the workspace, and how the user is looking at it. */
#pragma once

#include "engine/workspace/commands/command.h"
#include "ui/pane.h"

typedef enum {
    PANE_RACES,
    PANE_VARIABLES,
    PANE_SOURCE,
    PANE_WHY, /* the tabs, in their order */
    PANE_PREVIEW,
    PANE_COMPARE,
    PANE_STEP,
    PANE_MAP,
    PANE_LOG,
    PANE_LESSON,
    PANE_HELP, /* the overlays */
    PANE_ANSWER,
    PANE_COUNT,
    PANE_NONE = PANE_COUNT,
    FIRST_TAB = PANE_WHY,
    LAST_TAB = PANE_LOG,
} PaneId;

typedef struct {
    Snapshot *snapshot;
    GArray *changes; /* DiffRow: what the snapshot's plan changes; NULL if nothing */

    Pane panes[PANE_COUNT];
    PaneId focus, tab;
    PaneId overlay; /* the pane that covers all others, or PANE_NONE */
    bool zoomed;    /* the focused pane has the whole screen */
    bool side_by_side;
    bool unfolded; /* the preview shows the helper code too */
    unsigned site; /* the selected race's access that the source follows, from 1; 0 for all */
    char *search;  /* or NULL */

    Text *log;
    Text *message;  /* above the prompt, until the next key; or NULL */
    char *progress; /* of the running command, or NULL */
    char *question; /* that awaits a yes or no, or NULL */
    Text *answer;   /* what PANE_ANSWER shows, or NULL */
    Text *failure;  /* why the sources could not be checked, or NULL */
    const char *changed_file;
    bool knows_offers; /* the user has been told what an offer is */

    unsigned afresh; /* a bit for each pane that should forget how it was scrolled */
} View;

/* Takes the snapshot over, as does view_set_snapshot(). */
View *view_new(Snapshot *snapshot);
void view_free(View *view);

void view_set_snapshot(View *view, Snapshot *snapshot);
/* Has the pane's page made again, and scrolled as if it were new. */
void view_renew(View *view, PaneId pane);

void view_unfold(View *view, bool unfolded);
void view_show_tab(View *view, PaneId tab);
/* Shows text above the prompt, or as an overlay if it is long. Takes it over; NULL clears it. */
void view_tell(View *view, Text *text);
void view_say(View *view, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Adds "Press KEY to ...", with the key that the command table gives the command. */
void invite(Text *text, const char *command, const char *purpose);
/* Says in the Why tab why nothing is checked, and which command's key helps. Takes `text` over. */
void view_set_failure(View *view, Text *text, const char *command, const char *purpose);
/* Adds whole lines to the Log tab, which forgets its oldest ones. */
void view_log(View *view, const Text *text);

/* The debugger, if the Step tab is showing that and no replay; else NULL. */
const DebugView *view_debugger(const View *view);
/* The question to show, or NULL. It waits while the user types, so that no letter answers it. */
const char *view_question(const View *view);
/* The pane that scrolls and is searched: the overlay, or else the focused one. */
PaneId view_active_pane(const View *view);
bool pane_is_list(PaneId pane);
