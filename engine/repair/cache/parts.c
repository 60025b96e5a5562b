/* Divides a copy into the parts that go back each by one rule, and answers questions about them. */
#include "engine/analysis/flow.h"
#include "engine/model/each.h"
#include "engine/repair/cache/draft.h"
#include "engine/repair/cache/shape.h"

bool path_checks_whole(const Draft *draft, const Path *seed, const Path *path)
{
    g_autoptr(Update) update = update_of(seed->access);
    return update == NULL && !path->lost && path->access->node->id > draft->region.last->id &&
           node_assertion(path->access->node) != NULL && path->steps->len < seed->steps->len &&
           path_overlap(seed, path, path->steps->len) == PATHS_SAME;
}

/* Whether the path goes through the part, or the part through it. Elements count as one. */
static bool meets(const Part *part, const Path *path)
{
    for (unsigned i = part->copy->depth; i < MIN(part->depth, path->steps->len); i++) {
        const Selector *own = path_step(part->path, i), *other = path_step(path, i);
        if (own->member != other->member ||
            (!part->copy->indexed && own->constant != other->constant))
            return false;
    }
    return true;
}

static void add_part(Draft *draft, Copy *copy, const Path *path)
{
    FOR_EACH (const Part, part, copy->parts)
        if (meets(part, path))
            return;
    Part *part = g_new0(Part, 1);
    *part = (Part){copy,
                   path,
                   path->steps->len,
                   g_ptr_array_new(),
                   g_ptr_array_new(),
                   .leader = part,
                   .clauses = g_ptr_array_new()};
    FOR_EACH (const Path, member, copy->members)
        if (meets(part, member))
            g_ptr_array_add(member->access->kind == ACCESS_READ ? part->reads : part->writes,
                            (void *)member);
    g_ptr_array_add(copy->parts, part);
    g_ptr_array_add(draft->parts, part);
}

/* The largest objects come first, and take in the accesses to their fields. */
void draft_find_parts(Draft *draft, Copy *copy)
{
    unsigned deepest = 0;
    FOR_EACH (const Path, member, copy->members)
        deepest = MAX(deepest, member->steps->len);
    for (unsigned depth = copy->depth; depth <= deepest; depth++)
        FOR_EACH (const Path, path, draft->paths)
            if (path->steps->len == depth && (g_ptr_array_find(copy->members, path, NULL) ||
                                              path_checks_whole(draft, copy->path, path)))
                add_part(draft, copy, path);
}

static bool has_same_shape(const Path *a, const Path *b, unsigned depth)
{
    for (unsigned i = 0; i < depth; i++)
        if (path_step(a, i)->member != path_step(b, i)->member)
            return false;
    return true;
}

Part *draft_part_of(const Draft *draft, const Path *path)
{
    Part *similar = NULL;
    FOR_EACH (Part, part, draft->parts) {
        const Copy *copy = part->copy;
        if (path->lost || path->steps->len < part->depth || !meets(part, path))
            continue;
        const PathOverlap overlap = path_overlap(copy->path, path, copy->depth);
        if (overlap == PATHS_SAME)
            return part;
        if (overlap == PATHS_MAY_MEET && copy->grouped &&
            has_same_shape(copy->path, path, copy->depth))
            similar = part;
    }
    return similar;
}

bool part_is_array(const Part *part)
{
    for (unsigned i = part->copy->depth; part->copy->indexed && i < part->depth; i++)
        if (path_step(part->path, i)->member == NULL)
            return true;
    return false;
}

static bool stores_part(const Node *node, FlowMoment moment, const void *data)
{
    FOR_EACH (const Path, write, ((const Part *)data)->writes)
        if (moment == MOMENT_RUN && write->access->operation == node)
            return true;
    return false;
}

/* The flow knows the constants of one instantiation, and the code must serve them all. */
static bool has_unconditional_write(const Draft *draft, const Part *part)
{
    FOR_EACH (const Path, write, part->writes) {
        const Node *store = write->access->operation;
        if (store == region_statement(&draft->region, store))
            return true;
    }
    return false;
}

bool part_is_always_written(const Draft *draft, const Part *part)
{
    if (draft->region.frame->is_generic && !has_unconditional_write(draft, part))
        return false;
    g_autofree Flow *unwritten =
        flow_from(draft->region.first, MOMENT_ENTER, &(FlowRules){stores_part, part, false});
    FOR_EACH (const Node, exit, draft->returns)
        if (flow_has(unwritten, exit, MOMENT_ENTER))
            return false;
    return !part_is_array(part) && !flow_has(unwritten, draft->region.last, MOMENT_LEAVE);
}
