/* A student's way through a lesson. It is no part of the history: `undo` leaves it where it is. */
#pragma once

#include "engine/report/text.h"
#include "engine/workspace/lessons/coursework.h"

typedef struct {
    const Lesson *lesson; /* NULL outside a lesson; it outlives the workspace, as does the next */
    Coursework *coursework;
    Progress progress;
    const char *objection; /* interned: what is wrong with the student's own repair; or NULL */
} Lab;

const LessonStep *lab_step(const Lab *lab);
bool lab_is_at_last_step(const Lab *lab);
/* Whether its goal is met in an editor. */
bool step_is_edit(const LessonStep *step);

/* Whether the step waits for one of its choices to be picked. */
bool lab_asks(const Lab *lab);
/* Whether it waits for the student to edit the program. */
bool lab_awaits_edit(const Lab *lab);
/* Whether the step is done, and another follows. */
bool lab_can_go_on(const Lab *lab);
/* Whether the lesson, if there is one, leaves the command of this name to the student. */
bool lab_allows(const Lab *lab, const char *command);

/* "A lost update, 2 of 5: Watch it". The caller frees it. */
char *lab_title(const Lab *lab);
/* What to do now, or what has just been learnt. */
void explain_lab(Text *text, const Lab *lab);
