/* The copies are combined within the block, and one thread then combines the result with the
 * variable: atomically, if other blocks do so too. */
#include "engine/model/each.h"
#include "engine/repair/cache/spell.h"
#include "engine/repair/cache/writer.h"
#include "engine/source/cite.h"
#include "engine/source/program.h"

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

/* A NaN loses to every number, also in a template, where the type may or may not have one. */
static const char *combination(const Writer *writer, const Part *part, Family family)
{
    const char *plain = FAMILIES[family].combination;
    const TypeKind kind = part_type(part)->kind;
    if (!family_is_extreme(family))
        return plain;
    if (part->cast != NULL)
        return draft_text(writer->draft, "(%s)b %c (%s)a ? b : a", part->cast,
                          family == FAMILY_MIN ? '<' : '>', part->cast);
    if (writer->draft->region.frame->is_generic || kind == TYPE_HALF)
        return draft_text(writer->draft, "a != a || %s", plain);
    return kind != TYPE_FLOAT ? plain : family == FAMILY_MIN ? "fmin(a, b)" : "fmax(a, b)";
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
    if (FAMILIES[part->family].atomic == NULL || type->is_volatile || part->cast != NULL)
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
    writer_use(writer, "atomic_update");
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
    if (part_type(part)->kind == TYPE_FLOAT)
        return draft_text(draft, "%s = %s(%s, %s);", shared,
                          part->family == FAMILY_MIN ? "fmin" : "fmax", shared, cached);
    return draft_text(draft, "%s = %s %c %s ? %s : %s;", shared, cached,
                      part->family == FAMILY_MIN ? '<' : '>', shared, cached, shared);
}

/* Whether the copy holds a change; if not, the element may not even exist. */
static const char *changed(const Writer *writer, const Part *part)
{
    const Draft *draft = writer->draft;
    if (part->neutral == NULL || part_is_always_written(draft, part))
        return spell_offers(writer->draft, part);
    const bool is_plain = part->family != FAMILY_AND && part_type(part)->kind != TYPE_HALF &&
                          !draft->region.frame->is_generic;
    return is_plain ? draft_text(draft, "%s != %s", spell_cached(draft, part), part->neutral)
                    : draft_text(draft, "%s != (%s)%s", spell_cached(draft, part),
                                 type_of(writer, part), part->neutral);
}

const char *writer_merge_call(const Writer *writer, const Part *part, Family family,
                              const char *takes_part)
{
    const Draft *draft = writer->draft;
    const char *cached = spell_cached(draft, part), *combine = combiner(writer, part, family);
    writer_use(writer, part->copy->grouped ? "merge_at" : "merge");
    if (part->copy->grouped)
        return draft_text(draft, "unrace::merge_at(%s, %s, %s, %s);", spell_pointer(draft, part),
                          takes_part, cached, combine);
    return draft_text(draft, "unrace::merge(%s, %s)", cached, combine);
}

const char *writer_merge(const Writer *writer, const Part *part)
{
    const Draft *draft = writer->draft;
    const char *call = writer_merge_call(writer, part, part->family, changed(writer, part));
    if (part->copy->grouped)
        return call;
    if (part->flag != NULL)
        rewrite_refuse(writer->rewrite,
                       "%s updates an element of %s that may not exist in every thread.",
                       cite_opening(part->path->access->node), part_variable(part)->name);
    if (!copy_always_exists(draft, part->copy) && part->neutral != NULL)
        call = draft_text(draft, "%s && %s", call, changed(writer, part));
    return spell_if(draft, call, commit(writer, part));
}
