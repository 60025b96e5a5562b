/* From findings and the user's choices to a repaired program. */
#pragma once

#include "engine/model/candidate.h"
#include "engine/verify/examine/examine.h"

typedef enum {
    RESOLUTION_OPEN,     /* not to be repaired: not chosen, allowed, or a note */
    RESOLUTION_ASKS,     /* it needs an answer; `chosen` has the suggestions */
    RESOLUTION_REFUSED,  /* nothing fits, or the run vetoed all that did */
    RESOLUTION_PROPOSED, /* its edits are in the plan, and have not been run */
    RESOLUTION_FAILING,  /* its edits are in the plan because they were forced, and are no repair */
    RESOLUTION_VERIFIED,
} ResolutionState;

/* What becomes of one finding. */
typedef struct {
    const Finding *finding;
    ResolutionState state;
    GPtrArray *candidates;   /* Candidate: every strategy's answer, the best first */
    const Candidate *chosen; /* the one applied or asking; for an open race the best; or NULL */
    char *account;           /* what was done, what is asked, or why it is refused; never NULL */
    const char *basis;       /* of a verified repair, the evidence that it is right; or NULL */
    char *offers;            /* after a run: which offer won, or which failed; or NULL */
    /* Of a question, after a run: rows of cells (GStrv) with a column for each reading's results,
     * the headings first; or NULL. */
    GPtrArray *readings;
} Resolution;

/* Immutable and reference-counted; it keeps its examination alive. */
typedef struct {
    Examination *before;
    Sources *repaired;      /* the same text as before->sources if nothing was repaired */
    GPtrArray *resolutions; /* Resolution: one for each of before->findings, in order */
    Examination *after;     /* of `repaired`; NULL in a preview */
    /* char *: what else the runs showed: further races, one that they lack, another output. */
    GPtrArray *notes;
} Plan;

/* The best candidates, applied without running anything. Fast enough for every key press. */
Plan *plan_preview(Examiner *examiner, const Examination *before, const Choices *choices,
                   GError **error);
/* Tries the candidates, root causes first, and keeps those that verify. */
Plan *plan_search(Examiner *examiner, const Examination *before, const Choices *choices, Job *job,
                  GError **error);

/* Type-checks a requirement where it would be inserted. The error holds clang's message, the
 * expression and a caret; or says why the write-back could not use it. */
bool plan_check_requirement(Examiner *examiner, const Examination *before, const Finding *finding,
                            const char *requirement, GError **error);
/* The names that a requirement for this finding can use: interned, sorted. */
GPtrArray *plan_names_in_scope(const Examination *before, const Finding *finding);

/* Whether it has a patch to run, whatever came of that. Choice.candidate counts these. */
bool candidate_can_be_tried(const Candidate *candidate);

/* The suggested requirements for a race, which `accept N` numbers from 1: Suggestion; or NULL. */
const GArray *resolution_suggestions(const Resolution *resolution);
/* Whether the plan changes the sources for this race. */
bool resolution_has_edits(const Resolution *resolution);
/* Whether the user should see the candidate: a guess is only for the program's own check to judge.
 */
bool resolution_shows(const Resolution *resolution, const Candidate *candidate);
/* How many of its candidates have a repair to try. */
unsigned resolution_fitting_count(const Resolution *resolution);
bool plan_has_forced_failure(const Plan *plan);
/* Whether every race is repaired and verified, and the result is clean. */
bool plan_succeeded(const Plan *plan);

/* Of the repaired version if one has been run, else of the original. */
static inline const Examination *plan_result(const Plan *plan)
{
    return plan->after != NULL ? plan->after : plan->before;
}

Plan *plan_ref(const Plan *plan);
void plan_unref(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_unref)
