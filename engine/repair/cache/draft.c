/* Runs the stages of a draft, and holds the first: which variables are cached together, and whether
 * the race is of a kind that a cache may repair. */
#include "engine/repair/cache/draft.h"

#include "engine/analysis/flow.h"
#include "engine/model/each.h"
#include "engine/repair/cache/shape.h"
#include "engine/source/cite.h"

const char *draft_text(const Draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(draft->strings, text);
}

bool draft_refuse(Draft *draft, const char *reason, ...)
{
    va_list arguments;
    va_start(arguments, reason);
    g_autofree char *text = g_strdup_vprintf(reason, arguments);
    va_end(arguments);
    if (draft->refusal == NULL)
        draft->refusal = g_string_chunk_insert(draft->strings, text);
    return false;
}

const Race *draft_race(const Draft *draft, const Variable *variable)
{
    FOR_EACH (const Race, race, draft->request->races)
        if (race->variable == variable)
            return race;
    return NULL;
}

Race *draft_race_like(const Race *race)
{
    Race *like = race_new();
    like->kernel = race->kernel;
    like->variable = race->variable;
    like->finding->kernel = race->finding->kernel;
    like->finding->variable = race->finding->variable;
    like->finding->kind = race->finding->kind;
    like->finding->cause = race->finding->cause;
    like->finding->reach = race->finding->reach;
    like->finding->same_value = race->finding->same_value;
    return like;
}

const Choice *draft_choice(const Draft *draft, const Variable *variable)
{
    const RepairRequest *request = draft->request;
    const Race *race = draft_race(draft, variable);
    if (variable == request->race->variable)
        return request->choice;
    return race != NULL && request->choices != NULL ? choices_find(request->choices, race->finding)
                                                    : NULL;
}

/* The variables that are written together */

static void add_variable(Draft *draft, const Variable *variable)
{
    if (!g_ptr_array_find(draft->variables, variable, NULL))
        g_ptr_array_add(draft->variables, (void *)variable);
}

static const Access *racing_store(const Draft *draft, const Node *statement)
{
    FOR_EACH (const Race, race, draft->request->races)
        FOR_EACH (const Access, access, race->accesses)
            if (access->operation == statement && shape_is_store(access))
                return access;
    return NULL;
}

static void add_neighbours(Draft *draft, const Node *store, int direction)
{
    const Access *neighbour;
    while ((store = shape_sibling(store, direction)) != NULL &&
           (neighbour = racing_store(draft, store)) != NULL)
        add_variable(draft, neighbour->variable);
}

static void add_partners(Draft *draft, const Access *write)
{
    g_autoptr(Update) update = update_of(write);
    if (shape_is_store(write) && (update == NULL || update->guard != NULL)) {
        add_neighbours(draft, write->operation, -1);
        add_neighbours(draft, write->operation, 1);
    }
    if (update == NULL || (update->family != FAMILY_MIN && update->family != FAMILY_MAX))
        return;
    FOR_EACH (const Access, companion, update->companions)
        add_variable(draft, companion->variable);
}

static void copy_free(Copy *copy)
{
    g_ptr_array_unref(copy->members);
    g_ptr_array_unref(copy->parts);
    g_free(copy);
}

static void part_free(Part *part)
{
    g_ptr_array_unref(part->writes);
    g_ptr_array_unref(part->reads);
    g_ptr_array_unref(part->clauses);
    g_free(part);
}

static bool is_merged_beside(const Draft *draft, const Race *race, const Region *region)
{
    const Choice *choice = draft_choice(draft, race->variable);
    if (race->finding->kind != RACE_LOST_UPDATE || race->finding->cause != NULL ||
        (choice != NULL && (choice->strategy != 0 || choice->keep != KEEP_UNSET)))
        return false;
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, (void *)race->variable);
    FOR_EACH (const Access, access, race->accesses) {
        const Region own = region_around(access, alone, draft->reading.within_calls);
        if (own.first->parent != region->first->parent || own.closing != region->closing)
            return false;
    }
    return true;
}

/* Statements after the last use need not be in the region, unless a requirement may need them. */
static void trim_region(Draft *draft)
{
    Region *region = &draft->region;
    const Node *last_use = region->first;
    if (draft->reading.keep == KEEP_OWN)
        region_pass_barriers(region, draft->variables);
    else if (draft->reading.keep != KEEP_UNSET)
        region_end_with_writes(region, draft->variables);
    g_assert(region->first != NULL && last_use != NULL);
    FOR_EACH (const Path, path, draft->paths) {
        const Node *node = path->access->node;
        if (region_contains(region, node))
            last_use = region_statement(region, node);
        else if (node->id > region->first->id && node_assertion(node) != NULL)
            return;
    }
    for (unsigned id = node_end_id(last_use); id < node_end_id(region->last); id++) {
        const Node *node = last_use->kernel->nodes->pdata[id];
        if (shape_is_jump(node) && !region_contains(region, flow_jump_scope(node)))
            region->last = last_use;
    }
}

Draft *draft_begin(const RepairRequest *request, Reading reading, const Access *seed)
{
    const bool within_calls = reading.within_calls;
    Draft *draft = g_new(Draft, 1);
    *draft = (Draft){
        .request = request,
        .reading = reading,
        .seed = seed,
        .loops = g_ptr_array_new(),
        .variables = g_ptr_array_new(),
        .returns = g_ptr_array_new(),
        .guards = g_ptr_array_new(),
        .paths = g_ptr_array_new_with_free_func((GDestroyNotify)path_free),
        .copies = g_ptr_array_new_with_free_func((GDestroyNotify)copy_free),
        .parts = g_ptr_array_new_with_free_func((GDestroyNotify)part_free),
        .clauses = g_ptr_array_new_with_free_func((GDestroyNotify)clause_free),
        .strings = g_string_chunk_new(1024),
    };
    add_variable(draft, seed->variable);
    const Region alone = region_around(seed, draft->variables, within_calls);
    FOR_EACH (const Access, access, seed->variable->accesses)
        if (access->kind == ACCESS_WRITE && region_contains(&alone, access->node))
            add_partners(draft, access);
    FOR_EACH (const Race, race, request->races)
        if (reading.gathers && is_merged_beside(draft, race, &alone))
            add_variable(draft, race->variable);
    draft->region = region_around(seed, draft->variables, within_calls);
    FOR_EACH (const Access, access, seed->node->kernel->accesses)
        if (g_ptr_array_find(draft->variables, access->variable, NULL))
            g_ptr_array_add(draft->paths, path_of(access));
    trim_region(draft);
    return draft;
}

void draft_free(Draft *draft)
{
    GPtrArray *arrays[] = {draft->variables, draft->returns, draft->guards,  draft->paths,
                           draft->copies,    draft->parts,   draft->clauses, draft->loops};
    for (unsigned i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_ptr_array_unref(arrays[i]);
    g_string_chunk_free(draft->strings);
    g_free(draft);
}

/* The collisions */

static bool check_collision(Draft *draft, const Collision *collision)
{
    const Node *first = collision->first->node, *second = collision->second->node;
    const unsigned inside =
        region_contains(&draft->region, first) + region_contains(&draft->region, second);
    if (inside != 2 || region_can_separate(collision) || draft->reading.by_hand)
        return true;
    const char *name = collision->first->variable->name;
    if (collision->second->kind != ACCESS_READ)
        return draft_refuse(draft,
                            "The threads' uses of %s on %s are meant to come in some order, and a "
                            "private copy would hide that.",
                            name, cite_both(first, second));
    return draft_refuse(draft,
                        "%s is meant to see what another thread does to %s on %s, and a private "
                        "copy would hide that.",
                        cite_opening(second), name, cite(first));
}

/* Checks that no thread was meant to see another's value within the region. */
static bool check_collisions(Draft *draft, const Race *race)
{
    FOR_EACH_VALUE (const Collision, collision, race->collisions)
        if (!check_collision(draft, collision))
            return false;
    return true;
}

/* Stores that no other thread competes with lack only order. */
static bool check_rivals(Draft *draft)
{
    FOR_EACH_VALUE (const Collision, collision, draft->request->race->collisions)
        if (draft->reading.by_hand ||
            (!collision->needs_order && (region_contains(&draft->region, collision->first->node) ||
                                         region_contains(&draft->region, collision->second->node))))
            return true;
    return draft_refuse(draft,
                        "Threads are meant to see each other's values in %s, and a private copy "
                        "would hide them. What is missing is order.",
                        draft_race_name(draft));
}

static bool check_companions(Draft *draft)
{
    FOR_EACH (const Copy, copy, draft->copies) {
        const Race *race = draft_race(draft, copy->path->access->variable);
        if (race != NULL && !check_collisions(draft, race))
            return false;
    }
    return draft->copies->len > 0 ||
           draft_refuse(draft, "No plain store to %s takes part in the race.",
                        draft_race_name(draft));
}

/* A copy that never goes back has to take every later read. */
static bool check_kept_to_the_end(Draft *draft)
{
    const Node *last = draft->region.last;
    FOR_EACH (const Path, path, draft->paths) {
        const Node *node = path->access->node;
        if (path->access->kind != ACCESS_WRITE && !region_contains(&draft->region, node) &&
            flow_reaches(last->kernel, last, node, NULL, NULL))
            return draft_refuse(draft, "%s reads %s where a thread's own copy cannot reach.",
                                cite_opening(node), draft_race_name(draft));
    }
    return true;
}

/* The stages */

bool draft_has_rule(const Draft *draft, Rule rule)
{
    FOR_EACH (const Part, part, draft->parts)
        if (part->rule == rule)
            return true;
    return false;
}

bool draft_writes_back(const Draft *draft)
{
    FOR_EACH (const Part, part, draft->parts)
        if (part->leader->rule != RULE_NONE)
            return true;
    return false;
}

Draft *draft_new(const RepairRequest *request, Reading reading, const Access *seed)
{
    Draft *draft = draft_begin(request, reading, seed);
    const bool keeps_own = reading.keep == KEEP_OWN;
    if (check_collisions(draft, request->race) && check_rivals(draft) &&
        (keeps_own ? check_kept_to_the_end(draft) : draft_check_no_barrier_inside(draft)) &&
        draft_find_copies(draft) && draft_classify(draft) && draft_find_clauses(draft) &&
        draft_decide(draft) && check_companions(draft) && draft_choose_forms(draft) &&
        draft_writes_back(draft))
        draft_find_place(draft);
    return draft;
}
