/* The strategies. Each looks at one race and appends its Candidates, the best first: at least one,
 * if only to say why it does not fit. None runs anything. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/model/candidate.h"

typedef struct {
    const Race *race;       /* tied to the model, or between launches */
    const GPtrArray *races; /* Race: all of the same kernel that are to be repaired, `race` too */
    const Choice *choice;   /* the user's, or NULL */
    const Choices *choices;
    /* For teaching: make the edit that a beginner would, even though it is no repair, and leave
     * it in the unfit candidate's `patch`. */
    bool forced;
} RepairRequest;

void cache_propose(const RepairRequest *request, GPtrArray *candidates);
void stage_propose(const RepairRequest *request, GPtrArray *candidates);
void barrier_propose(const RepairRequest *request, GPtrArray *candidates);
void atomic_propose(const RepairRequest *request, GPtrArray *candidates);
/* It goes last, and sees the others' answers. Only it takes a race that has no kernel. */
void host_propose(const RepairRequest *request, GPtrArray *candidates);

/* Every allowed strategy's Candidates for the race, in the order that its diagnosis prefers. */
GPtrArray *strategies_propose(const Race *race, const GPtrArray *races, const Choices *choices);
