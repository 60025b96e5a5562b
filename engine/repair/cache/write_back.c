/* The second half of the edit. Each leader gets one call of a helper in support/, which all threads
 * make together and which is true in the one thread that then stores. Every helper holds a barrier
 * before that store, so earlier readers of the variable are safe from it. */
#include <string.h>

#include "engine/model/each.h"
#include "engine/repair/cache/acceptance.h"
#include "engine/repair/cache/shape.h"
#include "engine/repair/cache/spell.h"
#include "engine/source/program.h"

typedef struct {
    Draft *draft;
    Rewrite *rewrite;
    const char *survey;
    bool has_surveyed;
    unsigned sites;          /* elections so far; each needs shared memory of its own */
    const char *preparation; /* lines that the present election needs first, or NULL */
} Writer;

static void use(const Writer *writer, const char *support)
{
    rewrite_support(writer->rewrite, writer->draft->region.last, support);
}

static const char *offers_of(const Writer *writer, const Part *part)
{
    const Draft *draft = writer->draft;
    const char *flag = part->flag;
    for (unsigned i = part->copy->depth; flag != NULL && part_is_array(part) && i < part->depth;
         i++)
        if (path_step(part->path, i)->member == NULL)
            flag = draft_text(draft, "%s[%s]", flag, spell_counter(draft, part, i));
    return flag != NULL ? flag : "true";
}

static const char *when(const Draft *draft, const char *condition, const char *lines)
{
    return spell_statement(draft, draft_text(draft, "if (%s)", condition), lines);
}

/* Merges */

static const struct {
    const char *combination, *assignment, *atomic;
} FAMILIES[] = {
    [FAMILY_SUM] = {"a + b", "+=", "atomicAdd"},
    [FAMILY_PRODUCT] = {"a * b", "*=", NULL},
    [FAMILY_OR] = {"a | b", "|=", "atomicOr"},
    [FAMILY_AND] = {"a & b", "&=", "atomicAnd"},
    [FAMILY_XOR] = {"a ^ b", "^=", "atomicXor"},
    [FAMILY_MIN] = {"b < a ? b : a", NULL, "atomicMin"},
    [FAMILY_MAX] = {"a < b ? b : a", NULL, "atomicMax"},
};

static const char *type_of(const Writer *writer, const Part *part)
{
    const char *type = spell_type(writer->draft, part->path, part->depth);
    return type != NULL ? type : "auto";
}

static const char *combination(const Writer *writer, const Part *part, Family family)
{
    const bool is_float =
        part_type(part)->kind == TYPE_FLOAT && !writer->draft->region.frame->is_generic;
    if (is_float && FAMILIES[family].assignment == NULL)
        return family == FAMILY_MIN ? "fmin(a, b)" : "fmax(a, b)";
    return FAMILIES[family].combination;
}

static const char *combiner(const Writer *writer, const Part *part, Family family)
{
    const char *type = type_of(writer, part);
    return draft_text(writer->draft, "[](%s a, %s b) { return %s; }", type, type,
                      combination(writer, part, family));
}

static bool has_native_atomic(const Draft *draft, const Part *part)
{
    const Type *type = part_type(part);
    if (FAMILIES[part->family].atomic == NULL || type->is_volatile)
        return false;
    g_autoptr(GPtrArray) twins = program_twins(part->path->access->node);
    FOR_EACH (const Node, twin, twins)
        if (draft->region.frame->is_generic &&
            twin->type->name != part->path->access->node->type->name)
            return false;
    return g_strv_contains((const char *[]){"int", "unsigned int", "unsigned long long", NULL},
                           type->name) ||
           (type->kind == TYPE_FLOAT && part->family == FAMILY_SUM);
}

static const char *commit_across_blocks(const Writer *writer, const Part *part)
{
    const Draft *draft = writer->draft;
    const char *pointer = spell_pointer(draft, part), *cached = spell_cached(draft, part);
    const char *type = type_of(writer, part);
    if (has_native_atomic(draft, part))
        return draft_text(draft, "%s(%s, %s);", FAMILIES[part->family].atomic, pointer, cached);
    use(writer, "atomic_update");
    return draft_text(draft, "unrace::atomic_update(%s, [b = %s](%s a) -> %s { return %s; });",
                      pointer, cached, type, type, combination(writer, part, part->family));
}

static const char *commit(const Writer *writer, const Part *part)
{
    const Draft *draft = writer->draft;
    const char *shared = spell_shared(draft, part), *cached = spell_cached(draft, part);
    const char *assignment = FAMILIES[part->family].assignment;
    if (part->copy->across_blocks)
        return commit_across_blocks(writer, part);
    if (assignment != NULL || part->needs_entry)
        return draft_text(draft, "%s %s %s;", shared, assignment ? assignment : "=", cached);
    return draft_text(draft, "%s = %s %c %s ? %s : %s;", shared, cached,
                      part->family == FAMILY_MIN ? '<' : '>', shared, cached, shared);
}

/* Whether the copy holds a change; if not, the element may not even exist. */
static const char *changed(const Writer *writer, const Part *part)
{
    const Draft *draft = writer->draft;
    if (part->neutral == NULL || part_is_always_written(draft, part))
        return offers_of(writer, part);
    const bool is_plain = part->family != FAMILY_AND && part_type(part)->kind != TYPE_HALF &&
                          !draft->region.frame->is_generic;
    return is_plain ? draft_text(draft, "%s != %s", spell_cached(draft, part), part->neutral)
                    : draft_text(draft, "%s != (%s)%s", spell_cached(draft, part),
                                 type_of(writer, part), part->neutral);
}

static const char *merge_call(const Writer *writer, const Part *part, Family family,
                              const char *takes_part)
{
    const Draft *draft = writer->draft;
    const char *cached = spell_cached(draft, part), *combine = combiner(writer, part, family);
    use(writer, part->copy->grouped ? "merge_at" : "merge");
    if (part->copy->grouped)
        return draft_text(draft, "unrace::merge_at(%s, %s, %s, %s);", spell_pointer(draft, part),
                          takes_part, cached, combine);
    return draft_text(draft, "unrace::merge(%s, %s)", cached, combine);
}

static const char *merge(const Writer *writer, const Part *part)
{
    const Draft *draft = writer->draft;
    const char *call = merge_call(writer, part, part->family, changed(writer, part));
    if (part->copy->grouped)
        return call;
    if (part->flag != NULL)
        rewrite_refuse(writer->rewrite,
                       "Line %u updates an element of %s that may not exist in every thread.",
                       part->path->access->node->span.line, part_variable(part)->name);
    if (!copy_always_exists(draft, part->copy) && part->neutral != NULL)
        call = draft_text(draft, "%s && %s", call, changed(writer, part));
    return when(draft, call, commit(writer, part));
}

/* Elections */

static const char *site(Writer *writer)
{
    return writer->sites++ == 0 ? "" : draft_text(writer->draft, "<%u>", writer->sites - 1);
}

static const char *elect(Writer *writer, const Part *part, bool largest, const char *offers,
                         const char *key)
{
    const Draft *draft = writer->draft;
    const char *helper = largest ? "largest" : "smallest";
    use(writer, part->copy->grouped ? "elect_at" : "elect");
    if (part->copy->grouped)
        return draft_text(draft, "unrace::%s_at(%s, %s, %s)", helper, spell_pointer(draft, part),
                          offers, key);
    return draft_text(draft, "unrace::%s%s(%s, %s)", helper, site(writer), offers, key);
}

/* A thread that offers nothing must not evaluate anything on its copy. */
static const char *if_offered(const Writer *writer, const Part *part, const char *test)
{
    return part->flag == NULL
               ? test
               : draft_text(writer->draft, "%s && %s", offers_of(writer, part), test);
}

static const char *elect_first(Writer *writer, const Part *part, const char *passes)
{
    const Draft *draft = writer->draft;
    const char *offers = offers_of(writer, part);
    passes = passes != NULL ? if_offered(writer, part, passes) : NULL;
    if (part->copy->grouped)
        return passes != NULL
                   ? elect(writer, part, true, offers, draft_text(draft, "%s ? 1 : 0", passes))
                   : elect(writer, part, false, offers, "unrace::rank()");
    use(writer, "first");
    return draft_text(draft, "unrace::first%s(%s)", site(writer),
                      spell_join(draft, offers, ", ", passes));
}

static const char *elect_by_key(Writer *writer, const Part *part, bool largest, const char *offers,
                                const Node *key, const char *cast)
{
    const Draft *draft = writer->draft;
    const char *text = spell(draft, key, &SUBSTITUTE_COPY);
    if (text == NULL)
        return NULL;
    if (part->flag != NULL && !g_str_equal(text, spell_cached(draft, part)))
        text = draft_text(draft, "%s ? %s : %s", offers_of(writer, part),
                          spell_operand(draft, key, &SUBSTITUTE_COPY),
                          key->type->kind == TYPE_HALF ? draft_text(draft, "%s()", key->type->name)
                                                       : "0");
    if (cast != NULL)
        text = draft_text(draft, spell_is_name(text) ? "(%s)%s" : "(%s)(%s)", cast, text);
    return elect(writer, part, largest, offers, text);
}

static const char *elect_extreme(Writer *writer, const Part *part)
{
    const Draft *draft = writer->draft;
    const char *offers = offers_of(writer, part), *passes = acceptance_own(draft, part);
    if (passes != NULL) {
        use(writer, "passing");
        offers =
            draft_text(draft, "unrace::passing(%s, %s)", offers, if_offered(writer, part, passes));
    }
    FOR_EACH (const Clause, clause, part->clauses)
        if (clause->kind == CLAUSE_EXTREME)
            return elect_by_key(writer, part, clause->largest, offers, clause->key, clause->cast);
    return NULL;
}

static const char *search(Writer *writer, const Part *part)
{
    const Draft *draft = writer->draft;
    Acceptance test;
    if (!acceptance_of_all(draft, writer->rewrite, part, &test))
        return NULL;
    const char *name = rewrite_name(writer->rewrite, "accepts", NULL),
               *offers = offers_of(writer, part);
    writer->preparation = spell_join(draft, test.preparation, "\n",
                                     draft_text(draft, "auto %s = %s;", name, test.accepts));
    use(writer, part->copy->grouped ? "search_at" : "search");
    if (part->copy->grouped)
        return draft_text(draft, "unrace::accepted_at(%s, %s, %s, %s, %s)",
                          spell_pointer(draft, part), offers, test.offer, test.judged, name);
    return draft_text(draft, "unrace::accepted(%s, %s, %s)", offers, test.offer, name);
}

/* The test that is true in the thread that wins; NULL if it cannot be written. */
static const char *election(Writer *writer, const Part *part)
{
    const char *offers = offers_of(writer, part), *cached = spell_cached(writer->draft, part);
    const bool largest = part->family == FAMILY_MAX;
    switch (part->rule) {
    case RULE_BEST:
        return part->key != NULL ? elect_by_key(writer, part, largest, offers, part->key, NULL)
                                 : elect(writer, part, largest, offers, cached);
    case RULE_EXTREME:
        return elect_extreme(writer, part);
    case RULE_SEARCH:
        return search(writer, part);
    case RULE_FIRST_PASSING: {
        const char *passes = acceptance_own(writer->draft, part);
        return passes != NULL ? elect_first(writer, part, passes) : NULL;
    }
    default:
        if (part->keep == KEEP_MIN || part->keep == KEEP_MAX)
            return elect(writer, part, part->keep == KEEP_MAX, offers, cached);
        return part->keep == KEEP_LAST ? elect(writer, part, true, offers, "unrace::rank()")
                                       : elect_first(writer, part, NULL);
    }
}

static const char *store(const Writer *writer, const Part *part)
{
    const Draft *draft = writer->draft;
    if (!part->copy->across_blocks)
        return draft_text(draft, "%s = %s;", spell_shared(draft, part), spell_cached(draft, part));
    use(writer, "atomic_access");
    return draft_text(draft, "unrace::atomic_store(%s, %s);", spell_pointer(draft, part),
                      spell_cached(draft, part));
}

/* The stores of the leader's followers, after `lines`. */
static const char *with_followers(const Writer *writer, const Part *leader, const char *lines)
{
    FOR_EACH (const Part, part, writer->draft->parts)
        if (part->leader == leader && part != leader)
            lines = spell_join(writer->draft, lines, "\n", store(writer, part));
    return lines;
}

/* The best value is stored first; the threads that hold it then compete on the companion. */
static const char *break_ties(Writer *writer, const Part *part, const char *wins)
{
    const Draft *draft = writer->draft;
    const char *holds =
        draft_text(draft, "%s == %s", spell_cached(draft, part), spell_shared(draft, part));
    const char *second = elect(writer, part, part->tie_is_largest, if_offered(writer, part, holds),
                               spell_cached(draft, part->tie));
    return draft_text(draft, "%s\n__syncthreads();\n%s", when(draft, wins, store(writer, part)),
                      when(draft, second, with_followers(writer, part, NULL)));
}

static const char *sum_offers(Writer *writer, const Part *part)
{
    const Draft *draft = writer->draft;
    const char *offers = offers_of(writer, part);
    const char *call = merge_call(writer, part, FAMILY_SUM, offers);
    if (part->copy->grouped)
        return draft_text(draft, "%s\n%s",
                          when(draft, elect_first(writer, part, NULL),
                               draft_text(draft, "%s = 0;", spell_shared(draft, part))),
                          call);
    if (part->flag != NULL)
        call = draft_text(draft, "__syncthreads_or(%s) && %s", offers, call);
    return when(draft, call, store(writer, part));
}

/* Passes the election's result through the helper that reports on it. */
static const char *surveyed(Writer *writer, const Part *part, const char *wins)
{
    const Draft *draft = writer->draft;
    const bool grouped = part->copy->grouped;
    const Type *type = part_type(part);
    Acceptance test;
    if (!acceptance_of_all(draft, writer->rewrite, part, &test))
        return wins;
    writer->has_surveyed = true;
    writer->preparation = spell_join(draft, writer->preparation, "\n", test.preparation);
    use(writer, "survey");
    return draft_text(draft, "unrace::survey(\"%s\", %s, %s, %s, %s, %s, %s, %s)", writer->survey,
                      wins, grouped ? spell_pointer(draft, part) : "nullptr",
                      offers_of(writer, part), test.offer,
                      type_is_integer(type) || type->kind == TYPE_FLOAT
                          ? draft_text(draft, "(double)%s", spell_cached(draft, part))
                          : "NAN",
                      grouped ? test.judged : "nullptr", test.accepts);
}

static const char *choose(Writer *writer, const Part *part)
{
    const Draft *draft = writer->draft;
    writer->preparation = NULL;
    const char *wins = election(writer, part);
    if (wins == NULL) {
        rewrite_refuse(writer->rewrite,
                       "What decides between the offers for %s cannot be evaluated after line %u, "
                       "where the write-back stands. Compute its operands in the same block.",
                       spell_name(draft, part), draft->region.last->span.line);
        return "";
    }
    if (part->tie != NULL)
        return break_ties(writer, part, wins);
    if (writer->survey != NULL)
        wins = surveyed(writer, part, wins);
    return spell_join(draft, writer->preparation, "\n",
                      when(draft, wins, with_followers(writer, part, store(writer, part))));
}

static const char *write_part(Writer *writer, const Part *part)
{
    const Draft *draft = writer->draft;
    const char *lines = part->rule == RULE_MERGE ? merge(writer, part)
                        : part->keep == KEEP_SUM ? sum_offers(writer, part)
                                                 : choose(writer, part);
    return part_is_array(part)
               ? spell_for_each(draft, part, draft_text(draft, "%s\n__syncthreads();", lines))
               : lines;
}

/* Getting every thread there */

static bool is_named_later(const Draft *draft, const Node *declaration)
{
    const Node *last = draft->region.last;
    FOR_EACH_NODE (node, last->parent)
        if (node->kind == NODE_NAME && node->id >= node_end_id(last) &&
            node->variable->declaration != NULL &&
            node->variable->declaration->parent == declaration)
            return true;
    return false;
}

/* A goto may not pass a declaration, so those that it would pass get a block of their own. */
static void enclose_declarations(const Writer *writer)
{
    const Draft *draft = writer->draft;
    const Node *last = draft->region.last, *first = NULL;
    for (const Node *statement = region_statement(&draft->region, draft->returns->pdata[0]);
         statement != NULL && statement->id <= last->id; statement = shape_sibling(statement, 1)) {
        if (statement->kind != NODE_DECLARATION)
            continue;
        first = first != NULL ? first : statement;
        if (is_named_later(draft, statement))
            rewrite_refuse(
                writer->rewrite,
                "A thread that returns on line %u must still take part in the write-back, "
                "and cannot jump there past the declaration on line %u. Move that "
                "declaration above the return.",
                ((const Node *)draft->returns->pdata[0])->span.line, statement->span.line);
    }
    if (first != NULL)
        rewrite_wrap(writer->rewrite, first, last, "{", "}");
}

/* Sends the threads that return after a write to the write-back. Returns its label. */
static const char *divert_returns(const Writer *writer)
{
    Draft *draft = writer->draft;
    const Region *region = &draft->region;
    const char *label = rewrite_name(writer->rewrite, "write_back", NULL);
    const char *jump = draft_text(draft, "goto %s;", label);
    if (region->last->parent != region->frame || shape_sibling(region->last, 1) != NULL) {
        draft->returned = rewrite_name(writer->rewrite, "returned", NULL);
        rewrite_before(writer->rewrite, region->first,
                       draft_text(draft, "bool %s = false;", draft->returned));
        jump = draft_text(draft, "%s = true;\n%s", draft->returned, jump);
    }
    FOR_EACH (const Node, statement, draft->returns)
        rewrite_statement(writer->rewrite, statement, jump);
    enclose_declarations(writer);
    return draft_text(draft, "%s:;", label);
}

static void dismiss_idle_threads(const Writer *writer)
{
    const Draft *draft = writer->draft;
    FOR_EACH (const Node, guard, draft->guards) {
        g_autofree char *condition = node_text(guard->condition);
        rewrite_before(
            writer->rewrite, guard,
            draft_text(
                draft,
                "if (!(%s))\n\treturn; // so that the write-back does not wait for this thread",
                condition));
    }
}

static bool needs_closing_barrier(const Draft *draft)
{
    bool only_merges = true;
    FOR_EACH (const Part, part, draft->parts)
        only_merges &= part->rule == RULE_MERGE || part->rule == RULE_NONE;
    if (draft->region.ends_kernel)
        return !only_merges;
    return draft->returned != NULL || !region_is_closed(&draft->region);
}

bool draft_write_back(Draft *draft, Rewrite *rewrite, const char *survey)
{
    Writer writer = {draft, rewrite, survey, .sites = 0};
    if (!draft_writes_back(draft))
        return false;
    dismiss_idle_threads(&writer);
    const char *lines = draft->returns->len > 0 ? divert_returns(&writer) : NULL, *said = NULL;
    lines = spell_join(draft, lines, "\n", draft->needs_fence ? "__syncthreads();" : NULL);
    FOR_EACH (const Part, part, draft->parts) {
        if (part->leader != part || part->rule == RULE_NONE)
            continue;
        const char *comment = draft_text(draft, "// Write back %s.", part_outcome(draft, part));
        if (g_strcmp0(comment, said) != 0)
            lines = spell_join(draft, lines, "\n", comment);
        said = comment;
        lines = spell_join(draft, lines, "\n", write_part(&writer, part));
    }
    if (needs_closing_barrier(draft))
        lines = draft_text(draft, "%s\n__syncthreads();", lines);
    if (draft->returned != NULL)
        lines = spell_join(draft, lines, "\n", when(draft, draft->returned, "return;"));
    rewrite_after(rewrite, draft->region.last, lines);
    return writer.has_surveyed;
}
