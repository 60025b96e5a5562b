/* The order in which the strategies' answers are offered. Each strategy judges for itself whether
 * it is right; among those that are, the diagnosis and the measured costs decide. */
#include "engine/repair/strategy.h"

#include "engine/analysis/flow.h"
#include "engine/analysis/update/update.h"
#include "engine/diagnose/index.h"
#include "engine/model/each.h"
#include "engine/repair/barrier/coherence.h"
#include "engine/repair/barrier/sink.h"
#include "engine/repair/cache/once.h"
#include "engine/repair/edit/expand.h"
#include "engine/report/sentences/search.h"
#include "engine/source/cite.h"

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

/* A native atomic on an integer is what a cache would write back by, unless a loop repeats it;
 * where the data pick the element, a cache would have to copy the whole array. Where one thread of
 * a block or warp updates for the others, there is little left to merge. */
static bool suits_an_atomic(const RepairRequest *request)
{
    const Race *race = request->race;
    const bool is_shared = race->variable->storage == STORAGE_SHARED;
    bool is_native = is_shared || !request->choices->prefers_speed;
    FOR_EACH (const Access, access, race->accesses) {
        if (index_uses_load(access->node) || index_uses_thread(access->node) ||
            is_for_one_thread(access->node, race->kernel->body))
            return true;
        const Type *type = type_innermost(access->node->type);
        is_native &= type_is_integer(type) &&
                     (type->size == sizeof(int) || (!is_shared && type->size > sizeof(int)));
        g_autoptr(Update) update = access->kind == ACCESS_WRITE ? update_of(access) : NULL;
        is_native &= update == NULL || update->family != FAMILY_PRODUCT;
        for (const Node *above = access->node; above != NULL; above = above->parent)
            is_native &=
                !node_is_loop(above) || flow_holds_block_barrier(above) || above->kind == NODE_DO;
    }
    FOR_EACH (const Race, other, request->races)
        if (other->finding->cause == race->finding)
            return false;
    return is_native;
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

static bool all_are_unfit(const GPtrArray *candidates)
{
    FOR_EACH (const Candidate, candidate, candidates)
        if (candidate->state != CANDIDATE_UNFIT)
            return false;
    return true;
}

/* Where no order can be added as the code stands, a macro or a branch may be in the way. Failing
 * that, the refusal that says most goes first. */
static void make_room(const Race *race, unsigned strategies, GPtrArray *candidates)
{
    const unsigned ordering = strategies & (STRATEGY_BARRIER | STRATEGY_STAGE);
    const Strategy strategy = ordering == STRATEGY_STAGE ? STRATEGY_STAGE : STRATEGY_BARRIER;
    const bool is_stuck = all_are_unfit(candidates);
    if (ordering == 0 || race->finding->kind == RACE_BETWEEN_BLOCKS ||
        race->finding->kind == RACE_CLAMPED_READ)
        return;
    const RaceKind kind = race->finding->kind;
    if (is_stuck && (kind == RACE_NEIGHBOUR_UPDATE || kind == RACE_WARP_SYNCHRONOUS) &&
        candidates->len > 1 && ((Candidate *)candidates->pdata[1])->strategy == STRATEGY_STAGE)
        g_ptr_array_insert(candidates, 0, g_ptr_array_steal_index(candidates, 1));
    if (is_stuck)
        expand_propose(race, strategy, candidates);
    sink_propose(race, strategy, candidates);
}

/* What to change, where the race only follows from a mistake that no strategy is for; or NULL. */
static char *remedy_for(const Race *race)
{
    FOR_EACH_VALUE (const Collision, collision, race->collisions) {
        const Access *access = collision->first;
        const char *name = race->variable->name;
        if (race->finding->kind == RACE_SHARED_OBJECT && access->in_library &&
            !collision->needs_order)
            return g_strdup_printf(SAY_REMEDY_SHARED_OBJECT, cite_opening(access->operation), name,
                                   access->operation->name);
        if (race->finding->kind == RACE_CLAMPED_READ)
            return g_strdup_printf(SAY_REMEDY_CLAMPED_READ, name, cite(access->node));
    }
    return NULL;
}

/* Each strategy's own reason for refusing would only lead away from the mistake. */
static void name_mistake(const Race *race, GPtrArray *candidates)
{
    g_autofree char *remedy = all_are_unfit(candidates) ? remedy_for(race) : NULL;
    FOR_EACH (Candidate, candidate, candidates)
        if (remedy != NULL)
            candidate_judge(candidate, CANDIDATE_UNFIT, "%s", remedy);
}

/* A repair would hide the bug that the race is a symptom of, so it needs evidence that the code
 * cannot give: the program's own check, for which it stays as a guess, or the programmer's word. */
static void hold_back(const Symptom *symptom, GPtrArray *candidates)
{
    const Candidate *best = NULL;
    FOR_EACH (const Candidate, candidate, candidates)
        if (best == NULL && candidate->state != CANDIDATE_UNFIT && !candidate->guess)
            best = candidate;
    const Strategy strategy = (best != NULL ? best : (Candidate *)candidates->pdata[0])->strategy;
    Candidate *answer = candidate_refuse(candidates, strategy, "%s", symptom->advice);
    if (best != NULL && symptom->question != NULL) {
        g_autofree char *meaning = g_strconcat("yes: ", best->summary, NULL);
        candidate_judge(answer, CANDIDATE_ASKS, "%s If not, %c%s", symptom->question,
                        g_ascii_tolower(*symptom->advice), symptom->advice + 1);
        candidate_suggest(answer, NULL, KEEP_UNSET, meaning);
    }
    for (unsigned i = candidates->len - 1; i-- > 0;) {
        Candidate *candidate = candidates->pdata[i];
        if (candidate->state == CANDIDATE_PROPOSED && !candidate->guess)
            candidate->guess = true;
        else
            g_ptr_array_remove_index(candidates, i);
    }
    g_ptr_array_insert(candidates, 0, g_ptr_array_steal_index(candidates, candidates->len - 1));
}

static void propose_in_kernel(RepairRequest request, bool is_asked, GPtrArray *candidates)
{
    const Race *race = request.race;
    const Choice *choice = request.choice;
    const unsigned allowed = request.choices->strategies;
    const Proposer *const *order = preferred_order(&request);
    if (!is_asked && (allowed & STRATEGY_CACHE) != 0)
        once_propose(race, candidates);
    for (unsigned i = 0; i < STRATEGY_COUNT; i++) {
        const bool is_named = choice != NULL && choice->strategy == order[i]->strategy;
        request.forced = is_named && choice->forced;
        if (is_named || (allowed & order[i]->strategy) != 0)
            order[i]->propose(&request, candidates);
    }
    coherence_amend(request.races, race, candidates);
    if (race_count_needing_order(race) > 0)
        make_room(race, allowed, candidates);
}

GPtrArray *strategies_propose(const Race *race, const GPtrArray *races, const Choices *choices)
{
    GPtrArray *candidates = candidates_new();
    if (choices->strategies == 0) /* a lesson leaves the repair to the student */
        return candidates;
    const Choice *choice = choices_find(choices, race->finding);
    const bool is_asked = choice_wants_cache(choice) || (choice != NULL && choice->strategy != 0);
    const RepairRequest request = {race, races, choice, choices, false};
    if (race->kernel != NULL)
        propose_in_kernel(request, is_asked, candidates);
    if (race->finding->kind != RACE_CLAMPED_READ)
        host_propose(&request, candidates);
    const bool is_confirmed = is_asked || (choice != NULL && choice->confirmed);
    if (race->finding->symptom != NULL && !is_confirmed)
        hold_back(race->finding->symptom, candidates);
    else
        name_mistake(race, candidates);
    return candidates;
}
