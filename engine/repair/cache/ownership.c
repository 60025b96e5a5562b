/* A read is covered if no path reaches it without running a cover: a store to the same element, or
 * a loop that fills a range around it. Paths start wherever what was known is lost: at the kernel's
 * start, at a barrier, and where a variable in the element's index changes. */
#include "engine/repair/cache/ownership.h"

#include <string.h>

#include "engine/analysis/flow.h"
#include "engine/model/each.h"
#include "engine/repair/cache/path.h"
#include "engine/repair/cache/shape.h"
#include "engine/repair/cache/stack.h"
#include "engine/repair/edit/layout.h"
#include "engine/repair/edit/support.h"
#include "engine/source/program.h"

/* Up to this length, an array may be filled one constant index at a time. */
enum {
    ENUMERATED_LENGTH = 32
};

static bool counter_of(const Selector *step, Counter *counter)
{
    return step->member == NULL && step->term_count == 1 && shape_counter(step->terms[0], counter);
}

static gint64 counter_end(const Counter *counter)
{
    return counter->bound->constant + counter->inclusive;
}

/* Whether the indexes that the counter runs through include the one that is read. */
static bool range_includes(const Counter *fill, const Selector *read)
{
    const bool known = fill->bound->is_constant;
    Counter scan;
    if (known && fill->start == 0 && read->length > 0 && counter_end(fill) >= read->length)
        return true;
    if (read->term_count == 0)
        return known && fill->start <= read->constant && read->constant < counter_end(fill);
    if (!counter_of(read, &scan) || scan.start + read->constant < fill->start)
        return false;
    if (known && scan.bound->is_constant)
        return counter_end(&scan) + read->constant <= counter_end(fill);
    return node_equivalent(scan.bound, fill->bound) &&
           scan.inclusive + read->constant <= fill->inclusive;
}

static bool leaves_early(const Node *loop)
{
    FOR_EACH_NODE (node, loop)
        if (shape_is_jump(node) && node_contains(flow_jump_scope(node), loop))
            return true;
    return false;
}

/* Widens a store to the loops that repeat it, which must be nested with nothing optional between.
 */
static const Node *outermost_fill(const Node *store, GPtrArray *loops)
{
    const Node *cover = store;
    for (const Node *node = store; node != NULL && loops->len > 0; node = node->parent) {
        if (!g_ptr_array_remove(loops, (void *)node))
            continue;
        if (!node_contains(node->body, cover) || !shape_always_runs(cover, node->body) ||
            leaves_early(node))
            return NULL;
        cover = node;
    }
    return loops->len == 0 ? cover : NULL;
}

/* Whether the index is the counter of a loop that has ended by the time of the read. */
static bool sweeps(const Selector *stored, const Path *read, Counter *fill)
{
    return stored->constant == 0 && counter_of(stored, fill) &&
           !node_contains(fill->loop, read->access->node);
}

/* Whether it is the target of a memset() or memcpy() that is at least as long as the target. */
static bool is_filled(const Access *access)
{
    const Node *call = access->operation, *target = access->node;
    if (!g_strv_contains((const char *[]){"memset", "memcpy", NULL}, call->name) ||
        target != node_argument(call, 0) || node_argument_count(call) != 3)
        return false;
    const Node *size = node_resolve(node_argument(call, 2));
    const Type *type = target->type->kind == TYPE_POINTER ? target->type->element : target->type;
    return size->is_constant && type->size > 0 && size->constant >= type->size;
}

/* Whether it is a library's function that only stores through the pointer, and stores all of it. */
static bool is_output(const Access *access)
{
    static const char *const NAMES[] = {"sincos",    "sincosf",     "__sincosf", "sincospi",
                                        "sincospif", "modf",        "modff",     "frexp",
                                        "frexpf",    "curand_init", NULL};
    const char *name = access->operation->name;
    return access->in_library && name != NULL &&
           (is_filled(access) || (access->node->op == OP_ADDRESS && g_strv_contains(NAMES, name)));
}

/* The node after which the write has stored what is read, or NULL. */
static const Node *cover_of(const Path *write, const Path *read)
{
    if (write->lost || (write->access->in_library && !is_output(write->access)) ||
        write->steps->len > read->steps->len)
        return NULL;
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    for (unsigned i = 0; i < write->steps->len; i++) {
        const Selector *stored = path_step(write, i), *loaded = path_step(read, i);
        Counter fill;
        const bool is_swept = sweeps(stored, read, &fill);
        if (!is_swept && step_overlap(stored, loaded) == PATHS_SAME)
            continue;
        if (loaded->member != NULL || !is_swept || !range_includes(&fill, loaded))
            return NULL;
        g_ptr_array_add(loops, (void *)fill.loop);
    }
    return outermost_fill(write->access->operation, loops);
}

static bool runs_only_if(const Node *node, const Node *condition)
{
    for (; node->parent != NULL; node = node->parent)
        if (node == node->parent->body && node->parent->condition != NULL &&
            node->parent->kind != NODE_DO && node_equivalent(node->parent->condition, condition))
            return true;
    return false;
}

/* In `if (c) x = ...; if (c) use(x);` the whole of the first branch is the cover. */
static const Node *widen_to_guard(const Node *cover, const Node *read)
{
    for (const Node *node = cover->parent; !node_contains(node, read); node = node->parent)
        if (node->kind == NODE_IF && node_contains(node->body, cover) &&
            shape_always_runs(cover, node->body) && !flow_holds_block_barrier(node) &&
            shape_is_fixed(node->condition) && runs_only_if(read, node->condition))
            cover = node;
    return cover;
}

static bool is_cover(const Node *node, const void *covers)
{
    return g_ptr_array_find((GPtrArray *)covers, node, NULL);
}

static void add_changes_of(GPtrArray *starts, const Node *expression)
{
    g_autoptr(GPtrArray) inputs = node_accesses(node_resolve(expression));
    FOR_EACH (const Access, input, inputs)
        FOR_EACH (const Access, access, input->variable->accesses)
            if (access->kind != ACCESS_READ)
                g_ptr_array_add(starts, (void *)access->operation);
}

static bool is_covered(const Path *read, const GPtrArray *given_starts)
{
    const Node *node = read->access->node;
    g_autoptr(GPtrArray) covers = g_ptr_array_new();
    g_autoptr(GPtrArray) starts = g_ptr_array_copy((GPtrArray *)given_starts, NULL, NULL);
    FOR_EACH (const Access, access, read->access->variable->accesses) {
        g_autoptr(Path) write = access->kind == ACCESS_WRITE ? path_of(access) : NULL;
        const Node *cover = write != NULL ? cover_of(write, read) : NULL;
        if (cover == NULL || node_contains(cover, node))
            continue;
        g_ptr_array_add(covers, (void *)widen_to_guard(cover, node));
        for (unsigned i = 0; i < write->steps->len; i++) {
            const Selector *step = path_step(write, i);
            Counter fill;
            for (unsigned j = 0; j < step->term_count && !sweeps(step, read, &fill); j++)
                add_changes_of(starts, step->terms[j]);
        }
    }
    for (unsigned i = 0; i < starts->len; i++)
        if (flow_reaches(node->kernel, starts->pdata[i], node, is_cover, covers))
            return false;
    return true;
}

/* Tries the index as it stands, then each value that the index at `from` or later can have. */
static bool covers_elements(const Path *read, const GPtrArray *starts, unsigned from)
{
    if (is_covered(read, starts))
        return true;
    while (from < read->steps->len && path_step(read, from)->term_count == 0)
        from++;
    if (from == read->steps->len)
        return false;
    Selector *step = path_step(read, from);
    const Selector original = *step;
    bool covered = step->length > 0 && step->length <= ENUMERATED_LENGTH;
    step->term_count = 0;
    for (step->constant = 0; covered && step->constant < step->length; step->constant++)
        covered = covers_elements(read, starts, from + 1);
    *step = original;
    return covered;
}

static bool covers_from(const Access *read, const GPtrArray *starts)
{
    g_autoptr(Path) path = path_of(read);
    return !path->lost && read->kind == ACCESS_READ &&
           (is_output(read) || covers_elements(path, starts, 0) || stack_covers(read, starts));
}

static bool orders_threads(const Node *node)
{
    return node_is_barrier(node) || (node->kind == NODE_CALL && node->call == CALL_FENCE);
}

/* The helpers of an earlier repair hold barriers that the programmer did not mean as hand-overs. */
static bool is_inserted(const Node *node)
{
    const SourceFile *file = node_file(node);
    return file != NULL && support_holds(file, node->span.start);
}

static bool covers_after(const Access *read, const Node *start, bool across_barriers)
{
    g_autoptr(GPtrArray) starts = g_ptr_array_new();
    g_ptr_array_add(starts, NULL);
    if (start != NULL)
        g_ptr_array_add(starts, (void *)start);
    FOR_EACH (const Node, node, read->node->kernel->nodes)
        if (!across_barriers && orders_threads(node) && !is_inserted(node))
            g_ptr_array_add(starts, (void *)node);
    return covers_from(read, starts);
}

bool ownership_covers(const Access *read, bool across_barriers)
{
    return covers_after(read, NULL, across_barriers);
}

bool ownership_covers_after(const Access *read, const Node *statement)
{
    return covers_after(read, statement, false);
}

bool ownership_stays_in(const Access *read, const Node *frame)
{
    g_autoptr(GPtrArray) starts = g_ptr_array_new();
    g_ptr_array_add(starts, NULL);
    FOR_EACH (const Node, node, frame->kernel->nodes)
        if (node->kind == NODE_CALL && node->body != NULL &&
            span_equal(node->body->span, frame->span))
            g_ptr_array_add(starts, (void *)node);
    return covers_from(read, starts);
}

/* Readers outside the kernel */

const Variable *ownership_counterpart(const Variable *variable, const Kernel *other)
{
    FOR_EACH (const Variable, candidate, other->variables)
        if (candidate->storage == variable->storage && span_equal(candidate->span, variable->span))
            return candidate;
    return NULL;
}

static bool is_in_device_code(const Program *program, Span word)
{
    FOR_EACH (const Kernel, kernel, program->kernels)
        FOR_EACH (const Node, node, kernel->nodes)
            if (node == node_frame(node) && span_contains(node->span, word))
                return true;
    return false;
}

/* The model holds no host code, so any other use of the name is taken for one of the host's. */
static bool host_names(const Variable *variable, const Program *program, const SourceFile *file)
{
    for (Span word = {.file = file->path};
         (word.start = layout_find_word(file, word.end, variable->name)) < file->length;) {
        word.end = word.start + strlen(variable->name);
        if (!span_contains(variable->declaration_span, word) && !is_in_device_code(program, word))
            return true;
    }
    return false;
}

static bool reads_leftovers(const Variable *variable)
{
    FOR_EACH (const Access, access, variable->accesses)
        if (access->kind != ACCESS_WRITE && !ownership_covers(access, true))
            return true;
    return variable->escapes;
}

bool ownership_is_shared_outside(const Variable *variable, const Kernel *kernel)
{
    const Program *program = kernel->program;
    if (variable->storage != STORAGE_DEVICE)
        return variable->storage == STORAGE_BUFFER;
    FOR_EACH (const Kernel, other, program->kernels) {
        const Variable *seen = other != kernel ? ownership_counterpart(variable, other) : NULL;
        if (seen != NULL && reads_leftovers(seen))
            return true;
    }
    for (unsigned i = 0; variable->declaration == NULL && i < sources_count(program->sources); i++)
        if (host_names(variable, program, sources_file(program->sources, i)))
            return true;
    return false;
}
