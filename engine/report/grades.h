/* A class's grades, for people and for other programs. */
#pragma once

#include "engine/report/text.h"
#include "engine/verify/grade/grade.h"

typedef struct {
    const char *file; /* as the user named it */
    Mark mark;
    char *reason;
    Text *feedback;
} Graded;

/* A page for the student. It shows nothing of the solution's kernels. */
void explain_grade(Text *text, const char *file, const Grade *grade);

/* Each takes an array of Graded. */
void explain_grades(Text *text, const GArray *grades);
char *grades_csv(const GArray *grades);
char *grades_json(const GArray *grades);
