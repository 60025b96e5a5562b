/* Chooses what each thread copies. A copy is as small as it can be: the element or field that is
 * written, if each thread means the same one throughout the region. It grows to the enclosing
 * struct or array while some access in the region may overlap it without naming it. */
#include "engine/analysis/dependence.h"
#include "engine/analysis/uniform.h"
#include "engine/model/each.h"
#include "engine/repair/cache/ownership.h"
#include "engine/repair/cache/shape.h"
#include "engine/repair/cache/spell.h"
#include "engine/source/cite.h"
#include "engine/source/program.h"

/* A larger copy would spill far more than it saves. */
enum {
    LARGEST_COPY_BYTES = 4096
};

static bool is_inside(const Draft *draft, const Path *path)
{
    return region_contains(&draft->region, path->access->node);
}

static bool is_racing(const Draft *draft, const Path *path)
{
    const Race *race = draft_race(draft, path->access->variable);
    return race != NULL && g_ptr_array_find(race->accesses, path->access, NULL);
}

/* Mentions */

/* Whether every access that goes through the expression can be sent to the copy with it. */
static bool is_used_as_is(const Draft *draft, const Node *node)
{
    FOR_EACH (const Path, path, draft->paths)
        FOR_EACH_VALUE (const Mention, mention, path->mentions)
            if (mention->node == node && (mention->shifted || !is_inside(draft, path)))
                return false;
    return true;
}

const Mention *copy_mention(const Draft *draft, const Path *member, unsigned depth)
{
    const Mention *chosen = NULL;
    FOR_EACH_VALUE (const Mention, mention, member->mentions) {
        const Node *node = mention->node;
        const bool by_name = node->variable == member->access->variable;
        if (mention->depth != depth || !region_contains(&draft->region, node) ||
            !is_used_as_is(draft, node))
            continue;
        if (by_name || (node_frame(node) == draft->region.frame && shape_has_own_text(node)))
            chosen = mention;
    }
    return member->lost ? NULL : chosen;
}

bool draft_is_steady(const Draft *draft, const Node *expression, const Part *except)
{
    const Region *region = &draft->region;
    FOR_EACH_NODE (node, expression) {
        const Variable *variable = node->kind == NODE_NAME ? node->variable : NULL;
        const Node *value = variable != NULL ? variable->initialiser : NULL;
        if (value != NULL && !node_contains(expression, value) && region_contains(region, value) &&
            region_repeats(region, value) &&
            (shape_is_range_variable(variable) || !draft_is_steady(draft, value, except)))
            return false;
    }
    g_autoptr(GPtrArray) inputs = node_accesses(expression);
    FOR_EACH (const Access, input, inputs)
        FOR_EACH (const Access, access, input->variable->accesses)
            if (access->kind != ACCESS_READ && region_contains(region, access->node) &&
                !node_contains(expression, access->node) &&
                (except == NULL || input->variable != part_variable(except)))
                return false;
    return !node_has_effects(expression);
}

static unsigned steady_depth(const Draft *draft, const Path *path)
{
    for (unsigned i = 0; i < path->steps->len; i++)
        for (unsigned j = 0; j < path_step(path, i)->term_count; j++)
            if (!draft_is_steady(draft, path_step(path, i)->terms[j], NULL))
                return i;
    return path->steps->len;
}

/* Copies */

/* An access that was not seen to race is to another object, if all threads share this one. */
static bool can_stay(const Draft *draft, const Path *seed, unsigned depth, const Path *other)
{
    return !is_racing(draft, other) && !other->lost && path_is_uniform(seed, depth);
}

/* Whether the path takes the object at this depth, or a piece of it, for something else. */
static bool is_recast(const Path *path, unsigned depth)
{
    for (unsigned i = depth; i < path->steps->len; i++)
        if (path_step(path, i)->is_cast)
            return true;
    return false;
}

/* An access that a copy of the object at this depth has to take, and cannot; or NULL. */
static const Path *find_misfit(const Draft *draft, const Path *seed, unsigned depth)
{
    FOR_EACH (const Path, path, draft->paths) {
        if (path_checks_whole(draft, seed, path) && path->steps->len < depth)
            return path;
        const PathOverlap overlap = path_overlap(seed, path, depth);
        if (!is_inside(draft, path) || overlap == PATHS_APART)
            continue;
        if (overlap == PATHS_MAY_MEET
                ? !can_stay(draft, seed, depth, path)
                : copy_mention(draft, path, depth) == NULL || is_recast(path, depth))
            return path;
    }
    return NULL;
}

static bool can_be_local(const Path *seed, unsigned depth)
{
    const Type *type = path_type(seed, depth);
    const bool is_sequence = depth < seed->steps->len && path_step(seed, depth)->member == NULL;
    return (!is_sequence || (type->kind == TYPE_ARRAY && type->length > 0)) &&
           type->size <= LARGEST_COPY_BYTES;
}

static bool loads(const Path *path, unsigned depth)
{
    for (unsigned i = 0; i < depth; i++)
        for (unsigned j = 0; j < path_step(path, i)->term_count; j++) {
            g_autoptr(GPtrArray) inputs = node_accesses(path_step(path, i)->terms[j]);
            FOR_EACH (const Access, input, inputs)
                if (variable_is_memory(input->variable) &&
                    !uniform_address(input->node, SCOPE_BLOCK))
                    return true;
        }
    return false;
}

/* An index that loads may be valid only under the access's own guard, so it is not repeated. */
static const char *lvalue_of(const Draft *draft, const Copy *copy)
{
    const Mention *mention = copy_mention(draft, copy->path, copy->depth);
    const Node *node = mention->node;
    if (node->variable == copy->path->access->variable) {
        g_autofree char *qualified = node->exact ? node_text(node) : g_strdup(node->variable->name);
        return spell_in_scope(draft, node->variable) ? draft_text(draft, "%s", qualified) : NULL;
    }
    if (loads(copy->path, copy->depth) &&
        !shape_always_runs(node, region_statement(&draft->region, node)))
        return NULL;
    const char *text = (mention->is_pointer ? spell_operand : spell)(draft, node, NULL);
    return text != NULL && mention->is_pointer ? draft_text(draft, "*%s", text) : text;
}

static bool is_across_blocks(const Draft *draft, const Copy *copy)
{
    const Variable *variable = copy->path->access->variable;
    const Race *race = draft_race(draft, variable);
    if (variable->storage == STORAGE_SHARED)
        return false;
    if (race != NULL && (race->finding->reach & REACH_GRID) != 0)
        return true;
    FOR_EACH (const Path, first, copy->members)
        FOR_EACH (const Path, second, copy->members)
            if (first->access->kind != ACCESS_READ &&
                !dependence_stays_in_block(first->access, second->access))
                return true;
    return false;
}

static void add_copy(Draft *draft, const Path *seed, unsigned depth)
{
    Copy *copy = g_new0(Copy, 1);
    *copy = (Copy){seed, depth, g_ptr_array_new(), g_ptr_array_new(), .lvalue = NULL};
    FOR_EACH (const Path, path, draft->paths) {
        if (!is_inside(draft, path) || path_overlap(seed, path, depth) != PATHS_SAME)
            continue;
        g_ptr_array_add(copy->members, (void *)path);
        for (unsigned i = depth; i < path->steps->len; i++)
            copy->indexed |= path_step(path, i)->term_count > 0;
    }
    for (unsigned i = draft->copies->len; i-- > 0;) {
        const Copy *earlier = draft->copies->pdata[i];
        if (g_ptr_array_find(copy->members, earlier->path, NULL))
            g_ptr_array_remove_index(draft->copies, i);
    }
    copy->lvalue = lvalue_of(draft, copy);
    copy->grouped = copy->lvalue == NULL || !path_is_uniform(seed, depth);
    copy->across_blocks = is_across_blocks(draft, copy);
    g_ptr_array_add(draft->copies, copy);
}

static bool is_copied(const Draft *draft, const Path *path)
{
    FOR_EACH (const Copy, copy, draft->copies)
        if (g_ptr_array_find(copy->members, path, NULL))
            return true;
    return false;
}

static bool refuse_disguise(Draft *draft, const Path *path)
{
    return draft_refuse(draft,
                        "%s reaches %s through a pointer, union or macro that cannot be turned to "
                        "a copy. Name the variable there directly.",
                        cite_opening(path->access->node), path->access->variable->name);
}

/* `misfit` is what kept a smaller copy, of the object at `depth`, from serving; or NULL. */
static bool refuse_whole(Draft *draft, const Path *seed, unsigned depth, const Path *misfit)
{
    const Node *node = seed->access->node;
    const char *name = seed->access->variable->name;
    if (misfit == NULL)
        return draft_refuse(draft,
                            "%s picks its element of %s at run time, and the whole array is too "
                            "large for each thread to copy.",
                            cite_opening(node), name);
    if (path_overlap(seed, misfit, depth) != PATHS_MAY_MEET &&
        !path_checks_whole(draft, seed, misfit))
        return refuse_disguise(draft, misfit);
    g_autofree char *mine = node_text(node), *theirs = node_text(misfit->access->node);
    return draft_refuse(draft,
                        "`%s` on %s and `%s` on %s can be the same part of %s, and the whole array "
                        "is too large for each thread to copy. If they are meant to be apart, one "
                        "of the two is a stray, or has the wrong index.",
                        mine, cite(node), theirs, cite(misfit->access->node), name);
}

static bool copy_around(Draft *draft, const Path *seed)
{
    const Path *misfit = NULL;
    for (unsigned depth = steady_depth(draft, seed) + 1; !seed->lost && depth-- > 0;) {
        if (!can_be_local(seed, depth))
            return refuse_whole(draft, seed, depth + 1, misfit);
        misfit = find_misfit(draft, seed, depth);
        if (misfit == NULL) {
            add_copy(draft, seed, depth);
            return true;
        }
    }
    return refuse_disguise(draft, misfit != NULL ? misfit : seed);
}

static bool check_member(Draft *draft, const Path *member)
{
    const Access *access = member->access;
    if (access->kind == ACCESS_ATOMIC || (access->in_library && access->kind != ACCESS_READ))
        return draft_refuse(draft, "%s hands %s to %s(), which must work on the real one.",
                            cite_opening(access->node), access->variable->name,
                            access->operation->name);
    for (unsigned i = 0; i < member->steps->len; i++)
        if (path_step(member, i)->type == NULL)
            return draft_refuse(draft, "The type of %s is unknown.", access->variable->name);
    return true;
}

/* An edit in a function changes all its calls, which must then be on the same kind of object. */
static bool check_twins(Draft *draft, const Copy *copy)
{
    const Access *access = copy->path->access;
    const Node *mention = copy_mention(draft, copy->path, copy->depth)->node;
    if (mention->variable == access->variable || node_frame(access->node) != draft->region.frame)
        return true;
    g_autoptr(GPtrArray) twins = program_twins(access->node);
    FOR_EACH (const Node, twin, twins) {
        g_autoptr(GPtrArray) accesses = node_accesses(twin);
        FOR_EACH (const Access, other, accesses)
            if (other->node == twin && (other->variable->storage != access->variable->storage ||
                                        (!copy->grouped && !uniform_address(twin, SCOPE_BLOCK) &&
                                         uniform_address(access->node, SCOPE_BLOCK))))
                return draft_refuse(draft,
                                    "%s is also run on %s, which must not be cached. Give "
                                    "that call its own copy of the function.",
                                    cite_opening(twin), other->variable->name);
    }
    return true;
}

static bool is_seed(const Draft *draft, const Path *path)
{
    if (path->access->kind != ACCESS_WRITE || !is_inside(draft, path))
        return false;
    if (is_racing(draft, path))
        return true;
    FOR_EACH (const Path, other, draft->paths) {
        g_autoptr(Update) update =
            is_inside(draft, other) && is_racing(draft, other) ? update_of(other->access) : NULL;
        if (update != NULL && g_ptr_array_find(update->companions, path->access, NULL))
            return true;
    }
    return false;
}

bool draft_find_copies(Draft *draft)
{
    FOR_EACH (const Variable, variable, draft->variables)
        if (variable->escapes)
            return draft_refuse(draft,
                                "The address of %s goes where its uses cannot be followed, so they "
                                "cannot all be turned to a copy.",
                                variable->name);
    FOR_EACH (const Path, path, draft->paths)
        if (is_seed(draft, path) && !is_copied(draft, path) && !copy_around(draft, path))
            return false;
    FOR_EACH (Copy, copy, draft->copies) {
        FOR_EACH (const Path, member, copy->members)
            if (!check_member(draft, member))
                return false;
        if (!check_twins(draft, copy))
            return false;
        draft_find_parts(draft, copy);
    }
    return true;
}

bool copy_always_exists(const Draft *draft, const Copy *copy)
{
    bool is_picked = copy->path->access->variable->storage == STORAGE_BUFFER;
    for (unsigned i = 0; i < copy->depth; i++)
        is_picked |= path_step(copy->path, i)->term_count > 0;
    FOR_EACH (const Path, member, copy->members) {
        const Node *node = member->access->node;
        is_picked &= !shape_always_runs(node, region_statement(&draft->region, node));
    }
    return !is_picked;
}
