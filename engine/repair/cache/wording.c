/* What the user is told about a draft: its summary, why it fits, what it costs, and the answers
 * that they might give when it asks. */
#include "engine/model/each.h"
#include "engine/repair/cache/shape.h"
#include "engine/repair/cache/spell.h"

static const char *const KEPT[] = {
    [KEEP_FIRST] = "the first thread's offer", [KEEP_LAST] = "the last thread's offer",
    [KEEP_MIN] = "the smallest offer",         [KEEP_MAX] = "the largest offer",
    [KEEP_SUM] = "the sum of the offers",      [KEEP_OWN] = "each thread keeps its own",
};

static const char *const REASONS[] = {
    [RULE_NONE] = "No thread needs a value that another wrote, so nothing has to go back.",
    [RULE_MERGE] = "The updates commute and nothing else reads the variable meanwhile, so each "
                   "thread can gather its own changes, and all of them are merged.",
    [RULE_BEST] = "The code's own test says which value is the best, and what is stored with it "
                  "comes from the same thread.",
    [RULE_EQUAL] =
        "Every thread that writes stores the same value, so it does not matter whose stays.",
    [RULE_EXTREME] = "The requirement compares the variable with each thread's value, so if any "
                     "offer meets it, the extreme one does.",
    [RULE_FIRST_PASSING] = "The requirement is the same test in all threads, so each can try its "
                           "own offer.",
    [RULE_SEARCH] = "The requirement differs from thread to thread, so every thread has to try an "
                    "offer before it can go back.",
    [RULE_KEEP] = "Threads overwrite each other's values, and the policy says which one stays.",
};

static const char *cost_of(const Draft *draft, const Part *part)
{
    static const char *const FORMS[] = {
        [FORM_ELECTION] = "three more barriers, or six where offers tie",
        [FORM_ATOMIC] = "one atomic for each thread",
        [FORM_SWAP] = "a compare-and-swap loop in each thread that has a change",
        [FORM_WARP] = "warp shuffles, and one atomic for each warp",
        [FORM_STAGED] = "warp shuffles, two more barriers, and one global atomic for each block",
        [FORM_SLOTS] = "warp shuffles; it asserts that the block is one row of whole warps",
        [FORM_BLOCK] = "warp shuffles and two more barriers",
    };
    if (part->rule == RULE_NONE)
        return NULL;
    const char *cost =
        part->rule == RULE_SEARCH ? "two barriers for each offer that is tried" : FORMS[part->form];
    if (part->resets)
        cost = draft_text(draft, "%s, after one more barrier%s", cost,
                          part->early_reset != NULL ? " at the kernel's start" : "");
    return part_is_array(part) || (part->copy->grouped && part->form == FORM_ELECTION)
               ? draft_text(draft, "for each element, %s", cost)
               : cost;
}

static const char *extreme_outcome(const Draft *draft, const Part *leader, bool largest,
                                   const Node *key)
{
    const char *text = key != NULL ? spell(draft, key, NULL) : NULL;
    const char *word = largest ? "largest" : "smallest";
    return text == NULL || g_str_equal(text, spell_name(draft, leader))
               ? draft_text(draft, "the %s offer", word)
               : draft_text(draft, "the offer with the %s %s", word, text);
}

const char *part_outcome(const Draft *draft, const Part *leader)
{
    FOR_EACH (const Clause, clause, leader->clauses)
        if (leader->rule == RULE_EXTREME && clause->kind == CLAUSE_EXTREME)
            return extreme_outcome(draft, leader, clause->largest, clause->key);
    switch (leader->rule) {
    case RULE_MERGE:
        return draft_text(draft, "the %s of the copies", family_name(leader->family));
    case RULE_BEST:
        return extreme_outcome(draft, leader, leader->family == FAMILY_MAX, leader->key);
    case RULE_EQUAL:
        return "the value that all writers agree on";
    case RULE_FIRST_PASSING:
        return "the first offer that meets the requirement";
    case RULE_SEARCH:
        return "the first offer that every thread accepts";
    case RULE_KEEP:
        return KEPT[leader->keep];
    default:
        return "nothing";
    }
}

static GPtrArray *names_of(const Draft *draft)
{
    GPtrArray *names = g_ptr_array_new();
    FOR_EACH (const Copy, copy, draft->copies)
        if (!g_ptr_array_find(names, copy->path->access->variable->name, NULL))
            g_ptr_array_add(names, (void *)copy->path->access->variable->name);
    return names;
}

static const char *list(const Draft *draft, const GPtrArray *words)
{
    const char *text = NULL;
    for (unsigned i = 0; i < words->len; i++)
        text = spell_join(draft, text, i + 1 < words->len ? ", " : " and ", words->pdata[i]);
    return text;
}

const char *draft_names(const Draft *draft)
{
    g_autoptr(GPtrArray) names = names_of(draft);
    return list(draft, names);
}

/* The leader that says most about the race's variable. */
static const Part *main_part(const Draft *draft)
{
    const Part *found = NULL;
    FOR_EACH (const Part, part, draft->parts)
        if (part_variable(part) == draft->request->race->variable &&
            (found == NULL ||
             (found->rule != RULE_UNDECIDED &&
              (part->leader->rule > found->rule || part->leader->rule == RULE_UNDECIDED))))
            found = part->leader;
    return found != NULL ? found : draft->parts->pdata[0];
}

Candidate *draft_describe(const Draft *draft, GPtrArray *candidates)
{
    const Part *part = main_part(draft);
    g_autoptr(GPtrArray) outcomes = g_ptr_array_new();
    FOR_EACH (const Part, each, draft->parts)
        if (each->leader == each && each->rule != RULE_NONE &&
            !g_ptr_array_find_with_equal_func(outcomes, part_outcome(draft, each), g_str_equal,
                                              NULL))
            g_ptr_array_add(outcomes, (void *)part_outcome(draft, each));
    const bool drops = draft->reading.by_hand && outcomes->len > 0;
    Candidate *candidate = candidate_propose(
        candidates, STRATEGY_CACHE, "cache %s; %s %s back%s%s", draft_names(draft),
        outcomes->len > 0 ? list(draft, outcomes) : "nothing", outcomes->len > 1 ? "go" : "goes",
        drops ? ", and the other threads' changes are dropped" : "",
        draft->reading.is_fast ? ", by faster code" : "");
    candidate->reason = g_strdup(REASONS[part->rule]);
    candidate->cost = g_strdup(cost_of(draft, part));
    candidate->region = region_span(&draft->region);
    g_autoptr(GPtrArray) names = names_of(draft);
    g_ptr_array_remove(names, (void *)draft->request->race->variable->name);
    g_ptr_array_extend(candidate->companions, names, NULL, NULL);
    return candidate;
}

/* The value that every thread offers, as an assert could name it; or NULL. */
static const char *offered_value(const Draft *draft, const Part *part)
{
    const Path *write = part->writes->pdata[0];
    const Node *value = node_child(write->access->operation, 1);
    if (part->writes->len > 1 || !shape_is_store(write->access) || part->copy->lvalue == NULL ||
        !part_is_always_written(draft, part) || node_has_effects(value) ||
        value->type->name != part_type(part)->name)
        return NULL;
    return spell_operand(draft, value, NULL);
}

void draft_suggest(const Draft *draft, Candidate *candidate)
{
    const Part *part = main_part(draft);
    const Type *type = part_type(part);
    const bool is_number = shape_is_number(type);
    /* A thread that reads its value back before any barrier most likely takes it for its own. */
    const bool seems_own = draft->reading.keep == KEEP_OWN || part->reads->len > 0;
    if (seems_own)
        candidate_suggest(candidate, NULL, KEEP_OWN, KEPT[KEEP_OWN]);
    if (draft->reading.keep == KEEP_OWN)
        return;
    const char *value = is_number ? offered_value(draft, part) : NULL;
    if (value != NULL) {
        const char *shared = spell_shared(draft, part);
        candidate_suggest(candidate, draft_text(draft, "%s >= %s", shared, value), KEEP_UNSET,
                          "the largest");
        candidate_suggest(candidate, draft_text(draft, "%s <= %s", shared, value), KEEP_UNSET,
                          "the smallest");
    } else if (is_number) {
        candidate_suggest(candidate, NULL, KEEP_MAX, "the largest");
        candidate_suggest(candidate, NULL, KEEP_MIN, "the smallest");
    }
    candidate_suggest(candidate, NULL, KEEP_FIRST, "the first thread's");
    candidate_suggest(candidate, NULL, KEEP_LAST, "the last thread's");
    if (is_number)
        candidate_suggest(candidate, NULL, KEEP_SUM, "the sum");
    if (!seems_own)
        candidate_suggest(candidate, NULL, KEEP_OWN, KEPT[KEEP_OWN]);
}
