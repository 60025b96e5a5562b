/* The order in which the strategies' answers are offered. Each strategy judges for itself whether
 * it is right; among those that are, the diagnosis and the measured costs decide. */
#include "engine/repair/strategy.h"

#include "engine/diagnose/index.h"
#include "engine/model/each.h"
#include "engine/repair/expand.h"

typedef struct {
    Strategy strategy;
    void (*propose)(const RepairRequest *request, GPtrArray *candidates);
} Proposer;

enum {
    STRATEGY_COUNT = 4
};

static const Proposer cache = {STRATEGY_CACHE, cache_propose};
static const Proposer stage = {STRATEGY_STAGE, stage_propose};
static const Proposer barrier = {STRATEGY_BARRIER, barrier_propose};
static const Proposer atomic = {STRATEGY_ATOMIC, atomic_propose};

static const Proposer *const cache_first[STRATEGY_COUNT] = {&cache, &atomic, &barrier, &stage};
static const Proposer *const atomic_first[STRATEGY_COUNT] = {&atomic, &cache, &barrier, &stage};
static const Proposer *const barrier_first[STRATEGY_COUNT] = {&barrier, &stage, &atomic, &cache};

/* A native atomic on a shared integer is as fast as a merge, in a smaller edit; and where the data
 * pick the element, a cache would have to copy the whole array. Where one thread of a block or
 * warp updates for the others, there is little left to merge. */
static bool suits_an_atomic(const RepairRequest *request)
{
    const Race *race = request->race;
    bool is_shared_integer = race->variable->storage == STORAGE_SHARED;
    FOR_EACH (const Access, access, race->accesses) {
        if (index_uses_load(access->node) || index_uses_thread(access->node) ||
            is_for_one_thread(access->node, race->kernel->body))
            return true;
        const Type *type = type_innermost(access->node->type);
        is_shared_integer &= type_is_integer(type) && type->size == sizeof(int);
    }
    FOR_EACH (const Race, other, request->races)
        if (other->finding->cause == race->finding)
            return false;
    return is_shared_integer;
}

static const Proposer *const *preferred_order(const RepairRequest *request)
{
    if (choice_wants_cache(request->choice))
        return cache_first;
    switch (request->race->finding->kind) {
    case RACE_PRIVATE_SCRATCH:
        return cache_first;
    case RACE_COMPETING_WRITES: /* equal stores need no election */
        return request->race->finding->same_value ? atomic_first : cache_first;
    case RACE_LOST_UPDATE:
        return suits_an_atomic(request) ? atomic_first : cache_first;
    case RACE_COUNTER:
        return atomic_first;
    default: /* a barrier alone is refused where staging is certainly needed */
        return barrier_first;
    }
}

/* A cache silences any race, so it is never offered unasked where only order is missing. */
static void withdraw_caches(const Race *race, GPtrArray *candidates)
{
    FOR_EACH (Candidate, candidate, candidates)
        if (candidate->strategy == STRATEGY_CACHE && candidate->state != CANDIDATE_UNFIT) {
            g_clear_pointer(&candidate->patch, patch_free);
            candidate_judge(candidate, CANDIDATE_UNFIT,
                            "Threads are meant to see each other's values of %s, which copies "
                            "would hide from them.",
                            race->variable->name);
        }
}

static bool all_are_unfit(const GPtrArray *candidates)
{
    FOR_EACH (const Candidate, candidate, candidates)
        if (candidate->state != CANDIDATE_UNFIT)
            return false;
    return true;
}

GPtrArray *strategies_propose(const Race *race, const GPtrArray *races, const Choices *choices)
{
    GPtrArray *candidates = candidates_new();
    const Choice *choice = choices_find(choices, race->finding);
    RepairRequest request = {race, races, choice, choices, false};
    const Proposer *const *order = preferred_order(&request);
    for (unsigned i = 0; i < STRATEGY_COUNT; i++) {
        const bool is_named = choice != NULL && choice->strategy == order[i]->strategy;
        request.forced = is_named && choice->forced;
        if (is_named || (choices->strategies & order[i]->strategy) != 0)
            order[i]->propose(&request, candidates);
    }
    const bool is_asked =
        choice_wants_cache(choice) || (choice != NULL && choice->strategy == STRATEGY_CACHE);
    if (!is_asked && race_count_needing_order(race) == race->collisions->len)
        withdraw_caches(race, candidates);
    const unsigned ordering = choices->strategies & (STRATEGY_BARRIER | STRATEGY_STAGE);
    if (ordering != 0 && race_count_needing_order(race) > 0 &&
        race->finding->kind != RACE_BETWEEN_BLOCKS && all_are_unfit(candidates))
        expand_propose(race, ordering == STRATEGY_STAGE ? STRATEGY_STAGE : STRATEGY_BARRIER,
                       candidates);
    return candidates;
}
