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
    GOAL_SOLVED,
} Goal;

enum {
    MOST_CHOICES = 9 /* each has a key */
};

typedef struct {
    char *title;
    char *say;                   /* what to do, and why */
    GPtrArray *choices;          /* char *: the answers to pick from */
    char *replies[MOST_CHOICES]; /* to each choice that is wrong; or NULL */
    Goal goal;
    unsigned answer;   /* the right choice, from 1 */
    Strategy strategy; /* the one that the goal speaks of; 0 for any */
    char *hint;        /* or NULL */
    char *then;        /* said once the goal is met; or NULL */
} LessonStep;

typedef struct Lesson {
    char *title;
    char *program;             /* its path, beside the lesson's file */
    char *solution;            /* likewise; or NULL */
    GPtrArray *files;          /* char *: likewise, its headers and data */
    char **flags, **arguments; /* for nvcc and for the program; or NULL */
    bool forbids_auto, forbids_repairs;
    GPtrArray *steps; /* LessonStep; at least one */
} Lesson;

/* A mistake is reported as "PATH:LINE: reason". */
Lesson *lesson_parse(const char *path, const char *text, gsize length, GError **error);
/* As lesson_parse(), and the files that it names must exist. */
Lesson *lesson_load(const char *path, GError **error);
void lesson_free(Lesson *lesson);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lesson, lesson_free)

/* The set of those that its session may use. One that shows what no edit of a kernel can repair has
 * `host` only if a step names it. */
unsigned lesson_strategies(const Lesson *lesson);
