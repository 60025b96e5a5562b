/* The one table of commands. The prompt, scripts, the subcommands, the screen's keys, `help`,
 * completion and the manual's list of commands all come from it. */
#pragma once

#include "engine/report/text.h"
#include "engine/workspace/workspace.h"

typedef enum {
    TAB_NONE,
    TAB_WHY,
    TAB_PREVIEW,
    TAB_COMPARE,
    TAB_STEP,
    TAB_MAP,
    TAB_LOG,
    TAB_LESSON, /* a pane of its own, above the rest */
} Tab;

/* What only the front end can do. */
typedef enum {
    ACTION_NONE,
    ACTION_QUIT,
    ACTION_EDIT,   /* run the user's editor at `place`, then the `check` command */
    ACTION_PROMPT, /* open the prompt with `line` typed in, for the user to finish */
    ACTION_ASK,    /* ask `question`; on a yes, run `line` */
} Action;

typedef struct {
    Text *text; /* the whole answer, as --batch prints it */
    /* If a tab is named, it shows the same from the snapshot, and the screen may leave out `text`
     * and show `headline` alone: one line, or NULL. */
    Tab tab;
    Text *headline;
    Action action;
    Place place;
    char *question, *line;
    const char *sequel; /* a command that the screen runs next, to show the result; or NULL */
} Reply;

void reply_free(Reply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reply, reply_free)

/* One use of a command. */
typedef struct {
    Workspace *workspace;
    const Snapshot *snapshot; /* as the command began */
    const Resolution *race;   /* the one selected then, or NULL */
    const char *line;         /* with the command's name in full */
    const char *argument;     /* the rest of the line, trimmed; "" if there is none */
    bool confirmed;           /* the name ended in "!": ask nothing */
    Job *job;
    Reply *reply; /* to fill in; it starts with empty text and no headline */
} Invocation;

typedef enum {
    COMMAND_EXAMINED = 1,         /* the sources are checked first, if they have not been */
    COMMAND_ON_RACE = 2 | 1,      /* and a race must be selected */
    COMMAND_RECORDED = 4,         /* belongs in a saved script */
    COMMAND_KEY_PROMPTS = 8,      /* its key opens the prompt with the name typed in */
    COMMAND_BY_INITIAL = 16,      /* its first letter is enough, though others start so too */
    COMMAND_KEEPS_TEXT = 1 << 10, /* if it fails, the prompt opens on the line again */
    COMMAND_DEBUGS = 1 << 11,     /* while it is offered, its key is its own and no other's */
} CommandFlags;

typedef enum {
    COMPLETE_NOTHING,
    COMPLETE_WORDS,      /* the lower-case words in the command's `arguments` */
    COMPLETE_VARIABLE,   /* then those words too */
    COMPLETE_EXPRESSION, /* the names in scope at the selected race */
    COMPLETE_FILE,
    COMPLETE_COMMAND,
} Completion;

/* How much a key deserves a place on the status line. It works regardless. */
typedef enum {
    OFFER_NONE,
    OFFER_SPARE, /* if there is room to spare */
    OFFER_USUAL,
    OFFER_NEXT, /* it is a likely next step */
} Offer;

typedef struct {
    const char *name;
    const char *arguments; /* for people: "VAR", "[FILE]"; required unless it starts with "[" */
    const char *summary;   /* one sentence, word for word as in the manual */
    bool (*run)(const Invocation *call, GError **error);
    unsigned flags; /* CommandFlags */
    Completion completion;
    /* The characters that run it on the screen, or NULL. Of several, the one pressed is also the
     * argument: "123456789". */
    const char *keys;
    Offer (*offer)(const Snapshot *snapshot); /* OFFER_NONE if NULL */
} Command;

/* The table, in the order of the help. It ends with a row that has no name. */
const Command *commands(void);
/* The command with that name or unique prefix. */
const Command *command_find(const char *word, GError **error);
/* The command that a character runs on the screen, or NULL. */
const Command *command_for_key(const Snapshot *snapshot, int key);
/* "Space", "w" or "1-9"; NULL if it has no key. */
char *command_key_name(const Command *command);

/* Runs one line; a blank one or a # comment does nothing. It blocks while the work lasts. On an
 * error the user's decisions stay as they were. */
Reply *command_run(Workspace *workspace, const char *line, Job *job, GError **error);

/* Whether the line, which has failed, is worth mending at the prompt. */
bool command_keeps_text(const char *line);

/* The words that can stand at the end of `line` (the text up to the cursor), sorted, each in full.
 * `*start` is the offset at which the word being completed begins. Fast, and safe on any thread. */
GStrv command_complete(const Snapshot *snapshot, const char *line, gsize *start);

/* For the commands' functions. */

/* Reads a number from 1 to `count`. `things` names them for the error: "race". */
bool command_number(const char *word, unsigned count, const char *things, unsigned *number,
                    GError **error);
/* Ends the answer with a line that is also its headline. */
void reply_conclude(Reply *reply, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Has the front end ask, and on a yes run the same line with a "!". Returns true. */
bool reply_ask(const Invocation *call, const char *question, ...) G_GNUC_PRINTF(2, 3);
/* The file that an argument names: the whole of it, less a pair of quotes, with ~/ for home. */
char *command_file(const char *argument);
