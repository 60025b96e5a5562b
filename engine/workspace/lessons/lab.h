/* A student's way through a lesson. It is no part of the history: `undo` leaves it where it is. */
#pragma once

#include "engine/report/text.h"
#include "engine/workspace/lessons/lesson.h"

typedef struct {
    const Lesson *lesson; /* NULL outside a lesson; it outlives the workspace */
    unsigned step;        /* from 0 */
    bool met;             /* the step's goal has been */
} Lab;

/* Whether the step waits for one of its choices to be picked. */
bool lab_asks(const Lab *lab);
/* Whether the step is done, and another follows. */
bool lab_can_go_on(const Lab *lab);

/* "A lost update, 2 of 5: Watch it". The caller frees it. */
char *lab_title(const Lab *lab);
/* What to do now, or what has just been learnt. */
void explain_lab(Text *text, const Lab *lab);
