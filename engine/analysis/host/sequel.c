/* Only main()'s tree has an order. Code that can run where that does not show it may run at any
 * time. */
#include "engine/analysis/host/sequel.h"

#include "engine/analysis/flow.h"
#include "engine/analysis/host/steps.h"
#include "engine/model/each.h"

static bool is_unplaced(const Node *node)
{
    bool is_hidden = !g_str_equal(node->kernel->name, "main");
    for (const Node *outer = node; outer != NULL; outer = outer->parent)
        is_hidden |= outer->has_hidden_callers || outer->kind == NODE_LAMBDA;
    return is_hidden;
}

/* The Nodes that the place may be; none if there is no telling what follows them. */
static GPtrArray *nodes_at(const Program *program, Place place)
{
    GPtrArray *nodes = g_ptr_array_new();
    const SourceFile *file = sources_find(program->sources, place.file);
    if (file == NULL || place.line == 0)
        return nodes;
    const Span line = source_file_line(file, place.line);
    FOR_EACH (const HostStep, step, host_steps(program)) {
        const Span span = step->node->span;
        if (span.file != line.file || span.start >= line.end || span.end <= line.start ||
            step->role == HOST_LAUNCH)
            continue;
        if (is_unplaced(step->node)) {
            g_ptr_array_set_size(nodes, 0);
            break;
        }
        g_ptr_array_add(nodes, (Node *)step->node);
    }
    return nodes;
}

static bool may_follow(const GPtrArray *starts, const Node *node)
{
    FOR_EACH (const Node, start, starts)
        if (is_unplaced(node) || flow_reaches(node->kernel, start, node, NULL, NULL))
            return true;
    return false;
}

static bool is_only_launch(const Program *program, const Node *launch)
{
    FOR_EACH (const HostStep, step, host_steps(program))
        if (step->role == HOST_LAUNCH && step->name == launch->name && step->node != launch)
            return false;
    return true;
}

/* Whether the host alone orders all the work, and never meets it. */
static bool is_sequential(const Program *program)
{
    FOR_EACH (const HostStep, step, host_steps(program))
        if (host_has_named_stream(step) ||
            (step->role == HOST_ALLOCATE && !g_str_equal(step->name, "cudaMalloc")) ||
            (step->role == HOST_ACCESS && step->node->kind == NODE_NAME) ||
            g_strcmp0(step->name, "cudaHostRegister") == 0)
            return false;
    return true;
}

static bool is_plain_launch(const Program *program, const Node *node)
{
    const Node *block = node->init != NULL ? node_child(node->init, 1) : NULL;
    return block != NULL && !is_unplaced(node) && !node_has_effects(block) &&
           !host_varies(block, node->kernel->body) && is_only_launch(program, node);
}

static bool copy_follows(const Program *program, const GPtrArray *starts)
{
    FOR_EACH (const HostStep, step, host_steps(program))
        if ((step->role == HOST_COPY || step->role == HOST_FILL) && host_has_named_stream(step) &&
            may_follow(starts, step->node))
            return true;
    return false;
}

Sequel host_sequel(const Program *program, Place place, GPtrArray *kernels)
{
    const Program *host = program_host_code(program);
    g_autoptr(GPtrArray) starts = nodes_at(program, place);
    if (host == NULL || host->errors->len > 0 || starts->len == 0 || copy_follows(program, starts))
        return SEQUEL_UNKNOWN;
    FOR_EACH (const Kernel, function, host->kernels)
        FOR_EACH (const Node, node, function->nodes) {
            if (node->kind != NODE_CALL || (node->init == NULL && !node->may_launch) ||
                !may_follow(starts, node))
                continue;
            if (!is_plain_launch(program, node))
                return SEQUEL_UNKNOWN;
            g_ptr_array_add(kernels, (char *)node->name);
        }
    if (kernels->len == 0)
        return SEQUEL_NONE;
    return is_sequential(program) ? SEQUEL_KNOWN : SEQUEL_UNKNOWN;
}
