/* What a git change has done to one program's races. */
#pragma once

#include "engine/model/settings.h"
#include "engine/run/git.h"
#include "engine/verify/since/lineage.h"

/* Immutable and reference-counted. */
typedef struct {
    GitChange *change;
    Examination *now;
    Examination *base;    /* NULL if it has no such program, or there is an obstacle */
    const char *obstacle; /* interned: why the base could not be examined; or NULL */
    Lineage lineage;
} Since;

/* Builds and runs the base, unless `previous`, which may be NULL, has done so for the same change.
 * A base that fails is no error. */
Since *since_new(const GitChange *change, const Examination *now, const Settings *settings,
                 const Since *previous, Job *job, GError **error);
Since *since_ref(const Since *since);
void since_unref(Since *since);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Since, since_unref)

/* Of one of the present findings. */
const Standing *since_standing(const Since *since, const Finding *finding);
/* Whether it is a race of the base that counted, and that the run no longer finds. */
bool since_is_former(const Standing *standing);
/* Adds to `counts`, for each Age, the races that count. */
void since_count(const Since *since, unsigned counts[AGE_COUNT]);
/* Races if one that counts is not shown to be old; clean if a whole run finds nothing else new. */
Verdict since_verdict(const Since *since);
/* What goes wrong now, races aside, and did not in the base; or NULL. */
const char *since_new_failure(const Since *since);
