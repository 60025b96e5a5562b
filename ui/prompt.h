/* The line at the bottom of the screen, edited by readline. There is one, as there is one readline.
 */
#pragma once

#include "engine/workspace/snapshot.h"
#include "ui/paint.h"

typedef enum {
    PROMPT_CLOSED,
    PROMPT_COMMAND,
    PROMPT_SEARCH,
} PromptKind;

/* Sets readline up, and reads the history of earlier runs. */
void prompt_start(void);
void prompt_stop(void);

/* Opens the prompt with `typed` already in it. */
void prompt_open(PromptKind kind, const char *typed);
void prompt_close(void);
PromptKind prompt_kind(void);

/* Hands readline a key. If that finishes the line, closes the prompt and returns the line. */
char *prompt_key(int key);
/* Whether the prompt is open, and has a use for this key that is not a byte. */
bool prompt_takes(int key);
/* Inserts text as one line, whatever keys it spells. */
void prompt_insert(const char *text);
/* Completes the word before the cursor as far as is certain. Returns the words that it could be. */
GStrv prompt_complete(const Snapshot *snapshot);

/* Paints it on the row, and returns the cursor's column. */
int prompt_paint(Rect row);
