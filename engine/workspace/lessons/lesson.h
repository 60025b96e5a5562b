/* A lesson: a program, and steps that a student takes on it. The file's format is in the manual. */
#pragma once

#include "engine/model/choices.h"

/* What a step waits for. */
typedef enum {
    GOAL_NONE,
    GOAL_ANSWER,
    GOAL_WATCHED,
    GOAL_WATCHED_REPAIR,
    GOAL_MAPPED,
    GOAL_PROPOSED,
    GOAL_FAILING,
    GOAL_REFUSED,
    GOAL_VERIFIED,
    GOAL_COMPARED,
    GOAL_WRITTEN,
    GOAL_CLEAN,
} Goal;

typedef struct {
    char *title;
    char *say;          /* what to do, and why */
    GPtrArray *choices; /* char *: the answers to pick from */
    Goal goal;
    unsigned answer;   /* the right choice, from 1 */
    Strategy strategy; /* the one that the goal speaks of; 0 for any */
    char *hint;        /* or NULL */
    char *then;        /* said once the goal is met; or NULL */
} LessonStep;

typedef struct Lesson {
    char *title;
    char *program;    /* its path, beside the lesson's file */
    GPtrArray *steps; /* LessonStep; at least one */
} Lesson;

/* A mistake is reported as "PATH:LINE: reason". */
Lesson *lesson_parse(const char *path, const char *text, gsize length, GError **error);
/* As lesson_parse(), and the program must exist. */
Lesson *lesson_load(const char *path, GError **error);
void lesson_free(Lesson *lesson);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lesson, lesson_free)
