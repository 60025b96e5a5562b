#include "engine/analysis/host/steps.h"

#include "engine/analysis/flow.h"
#include "engine/model/each.h"

/* Buffers */

static const Node *last_result(const Node *call)
{
    const Node *last = node_child(call->body, call->body->children->len - 1);
    return last != NULL && last->kind == NODE_RETURN ? node_child(last, 0) : NULL;
}

/* One step towards the variable that a pointer came from; or NULL. */
static const Node *source_of(const Node *pointer)
{
    const Node *child = node_child(pointer, 0);
    const Variable *variable = pointer->variable;
    switch (pointer->kind) {
    case NODE_NAME:
        return variable->initialiser != NULL && node_end_id(variable->initialiser) <= pointer->id &&
                       (variable->type->is_reference || variable_is_fixed(variable))
                   ? variable->initialiser
                   : NULL;
    case NODE_BINARY:
        return child->type->element != NULL ? child : node_child(pointer, 1);
    case NODE_CALL:
        return pointer->call == CALL_USER   ? last_result(pointer)
               : pointer->call == CALL_PURE ? child
                                            : NULL;
    default:
        return pointer->kind == NODE_CAST || pointer->kind == NODE_UNARY ||
                       pointer->kind == NODE_INDEX
                   ? child
                   : NULL;
    }
}

const char *host_buffer(const Node *pointer)
{
    const Node *source = source_of(pointer);
    const char *buffer = source != NULL ? host_buffer(source) : NULL;
    g_autofree char *key = NULL;
    if (pointer->kind == NODE_MEMBER)
        key = g_strconcat(pointer->name, " of ", host_buffer(node_child(pointer, 0)), NULL);
    else if (buffer != NULL || pointer->kind != NODE_NAME)
        return buffer;
    else if (pointer->variable->storage == STORAGE_LOCAL)
        key = g_strdup_printf("%s %u", pointer->variable->name, pointer->variable->id);
    return key != NULL ? g_intern_string(key) : pointer->variable->name;
}

bool host_is_start(const Node *pointer)
{
    for (; pointer != NULL; pointer = source_of(pointer))
        if (pointer->kind == NODE_BINARY || pointer->kind == NODE_INDEX ||
            (pointer->kind == NODE_CALL && pointer->call != CALL_USER))
            return false;
    return true;
}

const HostUse *host_use(const HostStep *step, const char *buffer)
{
    FOR_EACH_VALUE (const HostUse, use, step->uses)
        if (use->buffer == buffer)
            return use;
    return NULL;
}

/* Steps */

const Node *host_argument(const HostStep *step, unsigned number)
{
    return number > 0 && number <= node_argument_count(step->node)
               ? node_argument(step->node, number - 1)
               : NULL;
}

static void add_use(HostStep *step, const Node *pointer, HostUse use)
{
    use.pointer = pointer;
    use.buffer = pointer != NULL ? host_buffer(pointer) : use.buffer;
    if (use.buffer != NULL)
        g_array_append_val(step->uses, use);
}

static void add_kernel_uses(HostStep *step, const Kernel *kernel)
{
    FOR_EACH (const Variable, variable, kernel->variables) {
        HostUse use = {variable->name, .parameter = variable->parameter};
        FOR_EACH (const Access, access, variable->accesses) {
            use.reads |= access->kind != ACCESS_WRITE;
            use.writes |= access->kind != ACCESS_READ;
        }
        if (variable->storage == STORAGE_DEVICE || variable->storage == STORAGE_CONSTANT)
            add_use(step, NULL, use);
        else if (variable->storage == STORAGE_BUFFER && use.parameter >= 0 && step->call == NULL)
            add_use(step, host_argument(step, use.parameter + 1),
                    (HostUse){NULL, NULL, use.parameter, use.reads, use.writes});
    }
}

static void read_launch(HostStep *step, const Program *program)
{
    const Node *function = step->call != NULL ? host_argument(step, 1) : NULL;
    while (function != NULL && function->children->len == 1)
        function = node_child(function, 0);
    g_autofree char *text = function != NULL ? node_text(function) : NULL;
    if (text != NULL)
        step->name = g_intern_string(g_strdelimit(text, "<", '\0'));
    else if (step->node->init != NULL)
        step->stream = node_child(step->node->init, 3);
    FOR_EACH (const Kernel, kernel, program->kernels)
        if (kernel->name == step->name)
            add_kernel_uses(step, kernel);
}

static void read_call(HostStep *step, const Program *program)
{
    const Node *node = step->node;
    const RuntimeCall *call = step->call = node->init == NULL ? host_call_named(node->name) : NULL;
    step->name = node->name;
    step->role = node->init != NULL ? HOST_LAUNCH : call != NULL ? call->role : HOST_OTHER;
    step->stream = call != NULL ? host_argument(step, call->stream) : NULL;
    if (step->role == HOST_LAUNCH) {
        read_launch(step, program);
    } else if (step->role != HOST_OTHER) {
        add_use(step, host_argument(step, call->writes),
                (HostUse){.parameter = -1, .writes = true});
        add_use(step, host_argument(step, call->reads), (HostUse){.parameter = -1, .reads = true});
    } else {
        FOR_EACH (const Node, argument, node->children)
            if (argument->type->element != NULL)
                add_use(step, argument,
                        (HostUse){NULL, NULL, -1, true, !argument->type->element->is_const});
    }
}

/* The pointer that the lvalue is reached through, or the variable at file scope; else NULL. */
static const Node *accessed_through(const Node *node)
{
    if (node->type->kind == TYPE_ARRAY || node->type->kind == TYPE_POINTER || node->is_constant ||
        node->parent->op == OP_ADDRESS)
        return NULL;
    if (node->kind == NODE_NAME)
        return node->variable->storage == STORAGE_DEVICE ? node : NULL;
    return node->kind == NODE_INDEX || node->op == OP_DEREFERENCE || node->arrow
               ? node_child(node, 0)
               : NULL;
}

static void read_access(HostStep *step)
{
    const Node *target = step->node;
    while (target->parent->kind == NODE_MEMBER && !target->parent->arrow)
        target = target->parent;
    const Node *user = target->parent;
    const bool writes =
        (user->kind == NODE_ASSIGN || user->kind == NODE_INCREMENT) && node_position(target) == 0;
    add_use(step, accessed_through(step->node),
            (HostUse){NULL, NULL, -1, !writes || user->op != OP_NONE, writes});
}

static bool is_step(const Node *node)
{
    if (node->kind != NODE_CALL)
        return node->parent != NULL && accessed_through(node) != NULL;
    return (node->call != CALL_USER && node->call != CALL_PURE && node != node->parent->init) ||
           host_call_named(node->name) != NULL;
}

static void step_free(HostStep *step)
{
    g_array_unref(step->uses);
    g_free(step);
}

static GPtrArray *steps_of(const Program *program)
{
    GPtrArray *steps = g_ptr_array_new_with_free_func((GDestroyNotify)step_free);
    const Program *host = program_host_code(program);
    for (unsigned i = 0; host != NULL && i < host->kernels->len; i++)
        FOR_EACH (const Node, node, ((const Kernel *)host->kernels->pdata[i])->nodes) {
            if (!is_step(node))
                continue;
            HostStep *step = g_new(HostStep, 1);
            *step = (HostStep){node, .uses = g_array_new(FALSE, FALSE, sizeof(HostUse))};
            g_ptr_array_add(steps, step);
            if (node->kind == NODE_CALL)
                read_call(step, program);
            else
                read_access(step);
        }
    return steps;
}

const GPtrArray *host_steps(const Program *program)
{
    GData **kept = &((Program *)program)->extras;
    const GQuark key = g_quark_from_static_string("host steps");
    if (g_datalist_id_get_data(kept, key) == NULL) {
        GPtrArray *made = steps_of(program);
        if (!g_datalist_id_replace_data(kept, key, NULL, made, (GDestroyNotify)g_ptr_array_unref,
                                        NULL))
            g_ptr_array_unref(made);
    }
    return g_datalist_id_get_data(kept, key);
}

/* Streams and order */

bool host_has_named_stream(const HostStep *step)
{
    return step->stream != NULL && step->stream->kind != NODE_CONSTANT;
}

bool host_streams_match(const HostStep *a, const HostStep *b)
{
    if (!host_has_named_stream(a) || !host_has_named_stream(b))
        return host_has_named_stream(a) == host_has_named_stream(b) && a->role > HOST_OTHER &&
               b->role > HOST_OTHER;
    return node_equivalent(a->stream, b->stream);
}

bool host_varies(const Node *expression, const Node *loop)
{
    FOR_EACH_NODE (name, expression) {
        if (name->kind != NODE_NAME)
            continue;
        const Node *initialiser = name->variable->initialiser;
        FOR_EACH (const Access, access, name->variable->accesses)
            if (access->kind != ACCESS_READ && node_contains(loop, access->node))
                return true;
        if (initialiser != NULL && initialiser->id < name->id && node_contains(loop, initialiser) &&
            (node_ranges(loop, initialiser) || node_has_effects(initialiser) ||
             (!node_contains(initialiser, name) && host_varies(initialiser, loop))))
            return true;
    }
    return false;
}

bool host_reaches(const HostStep *from, const Node *to, const Node *stop)
{
    return from->node->kernel == to->kernel &&
           flow_reaches(to->kernel, from->node, to, flow_is_node, stop);
}
