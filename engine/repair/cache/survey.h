/* Reads what a Candidate's `survey` variant printed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool ran;      /* some thread made an offer */
    bool rejected; /* some thread rejected some offer, so the asserts are no mere sanity checks */
    bool unmet;    /* in some block no offer passed */
    /* Names the block and some offers if `unmet`, else the winner; NULL unless `ran`. After a merge
     * that failed its assert, it says how to keep one thread's value instead, if one passes. */
    char *sentence;
} Survey;

/* What a survey's notes start with. `alone`: it tries one thread's value in place of a merge. */
char *survey_name(const char *kernel, const char *variable, bool alone);

/* `notes` are an Outcome's; those about other variables are ignored. */
Survey *survey_read(const GPtrArray *notes, const char *kernel, const char *variable);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)
