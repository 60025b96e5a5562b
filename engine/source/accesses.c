/* Finds what each expression reads and writes. An expression is walked either for its place, the
 * variables that it may be a part of, or for its value, the variables that it may point into;
 * taking the value of a place is a read. The walk is repeated until the aliases stand still, and
 * then once more to record the accesses. */
#include <string.h>

#include "engine/model/each.h"
#include "engine/source/aliases.h"
#include "engine/source/build.h"

typedef struct {
    Kernel *kernel;
    Aliases *aliases;
    Variable *dynamic_shared; /* the first extern __shared__ array */
    Links *returned;          /* by the function being walked */
    const Type *result;       /* its type */
    bool recording;
} Walk;

static Links *value_of(Walk *walk, const Node *node);
static Links *place_of(Walk *walk, const Node *node);

static Links *link_to(const Variable *variable)
{
    Links *links = links_new();
    links_add(links, (Link){(Variable *)variable, NULL, false});
    return links;
}

static void run(Walk *walk, const Node *node)
{
    g_array_unref(value_of(walk, node));
}

/* The variables of the links, each once, as places or as one pointer. Frees `links`. */
static Links *targets(Links *links)
{
    Links *plain = links_new();
    FOR_EACH_VALUE (const Link, link, links)
        if (!link->is_foreign)
            links_add(plain, (Link){link->variable, NULL, false});
    g_array_unref(links);
    return plain;
}

static void record(Walk *walk, const Links *places, Access access)
{
    if (!walk->recording)
        return;
    g_autoptr(Links) variables = targets(g_array_copy((Links *)places));
    access.uncertain = variables->len > 1;
    FOR_EACH_VALUE (const Link, link, variables) {
        access.variable = link->variable;
        g_ptr_array_add(walk->kernel->accesses, g_memdup2(&access, sizeof access));
    }
}

static void record_plain(Walk *walk, const Links *places, AccessKind kind, const Node *node,
                         const Node *operation)
{
    record(walk, places, (Access){.kind = kind, .node = node, .operation = operation});
}

static void let_escape(const Links *links)
{
    FOR_EACH_VALUE (const Link, link, links)
        link->variable->escapes |= !link->is_foreign;
}

/* What a variable, parameter or field of that type receives from the expression. */
static Links *pass(Walk *walk, const Node *node, const Type *type)
{
    const bool binds = type != NULL && type->is_reference && node_is_lvalue(node);
    return binds ? targets(place_of(walk, node)) : value_of(walk, node);
}

static void initialise(Walk *walk, const Variable *variable, const Node *initialiser)
{
    g_autoptr(Links) place = link_to(variable);
    g_autoptr(Links) value = pass(walk, initialiser, variable->type);
    aliases_store(walk->aliases, place, value);
    if (variable->type->has_destructor && !variable->type->is_reference)
        let_escape(value);
}

/* An assignment or an increment. Returns the place that it changes. */
static Links *assign(Walk *walk, const Node *node)
{
    const Node *target = node_child(node, 0);
    Links *places = place_of(walk, target);
    if (node->kind == NODE_ASSIGN) {
        g_autoptr(Links) value = value_of(walk, node_child(node, 1));
        if (node->op == OP_NONE)
            aliases_store(walk->aliases, places, value);
    }
    if (node->op != OP_NONE)
        record_plain(walk, places, ACCESS_READ, target, node);
    record_plain(walk, places, ACCESS_WRITE, target, node);
    return places;
}

static Links *call_user(Walk *walk, const Node *call)
{
    for (unsigned i = 0; i < call->parameters->len; i++)
        initialise(walk, call->parameters->pdata[i], node_child(call, i));
    Walk inner = *walk;
    inner.returned = links_new();
    inner.result = call->type;
    run(&inner, call->body);
    if (call->variable != NULL) {
        g_autoptr(Links) object = link_to(call->variable);
        links_take(inner.returned, aliases_load(walk->aliases, object, call->type), NULL);
    }
    return inner.returned;
}

/* Records what an opaque call may do to the memory that an argument leads to. */
static void touch(Walk *walk, const Node *call, const Node *argument, const Links *places,
                  bool may_write)
{
    Access access = {.node = argument, .operation = call};
    if (call->kind == NODE_CALL && call->call == CALL_ATOMIC && argument == node_child(call, 0)) {
        access.kind = ACCESS_ATOMIC;
        record(walk, places, access);
        return;
    }
    access.in_library = may_write || argument->type->element != NULL;
    access.operation = access.in_library ? call : argument;
    record(walk, places, access);
    access.kind = ACCESS_WRITE;
    if (may_write)
        record(walk, places, access);
}

/* Whether the call only hands on the memory that it is given: a constructor, or an operator[]. */
static bool only_forwards(const Node *call)
{
    return call->kind == NODE_CALL && call->call == CALL_PURE &&
           (sketch_of(call)->is_construction || call->type->is_reference ||
            call->type->kind == TYPE_POINTER);
}

/* Returns the memory that the argument leads to. */
static Links *pass_to_opaque(Walk *walk, const Node *call, const Node *argument)
{
    const Type *type = sketch_of(argument)->passed_as;
    const bool is_object = call->has_object && argument == node_child(call, 0);
    const bool has_effects = call->kind != NODE_CALL || call->call == CALL_UNKNOWN;
    const bool by_reference = (is_object || (type != NULL && type->is_reference)) &&
                              argument->type->kind != TYPE_ARRAY && node_is_lvalue(argument);
    g_autoptr(Links) places = by_reference ? place_of(walk, argument) : links_new();
    Links *held = targets(by_reference ? aliases_load(walk->aliases, places, argument->type)
                                       : value_of(walk, argument));
    const bool is_const =
        is_object ? sketch_of(call)->keeps_object : by_reference && type->is_const;
    if (only_forwards(call) && (is_object || !is_const || call->type->is_reference)) {
        if (held->len == 0)
            links_take(held, targets(g_steal_pointer(&places)), NULL);
        return held;
    }
    const bool is_handle = held->len > 0 && call->call == CALL_ATOMIC;
    if (!is_handle)
        touch(walk, call, argument, places, has_effects && !is_const);
    const Type *pointee = (type != NULL && type->element != NULL ? type : argument->type)->element;
    if (has_effects || is_handle || (pointee != NULL && !only_forwards(call)))
        touch(walk, call, argument, held, has_effects && (pointee == NULL || !pointee->is_const));
    if (!call->is_library && has_effects)
        let_escape(places);
    return held;
}

/* Turns a pointer into a number for assembly to use, in its result or in its first operand. */
static Links *convert_address(Walk *walk, const Node *call)
{
    Links *address = targets(value_of(walk, node_child(call, call->children->len - 1)));
    let_escape(address);
    if (call->assembly != NULL) {
        g_autoptr(Links) output = place_of(walk, node_child(call, 0));
        aliases_store(walk->aliases, output, address);
        touch(walk, call, node_child(call, 0), output, true);
    }
    return address;
}

/* A call whose body the model lacks, or inline assembly. */
static Links *call_opaque(Walk *walk, const Node *call)
{
    if (call->assembly != NULL
            ? call->children->len == 2 && strstr(call->assembly, "cvta.") != NULL &&
                  strchr(call->assembly, '[') == NULL
            : g_str_has_prefix(call->name, "__cvta_"))
        return convert_address(walk, call);
    Links *reached = links_new();
    FOR_EACH (const Node, argument, call->children)
        links_take(reached, pass_to_opaque(walk, call, argument), NULL);
    const bool is_users =
        call->kind == NODE_CALL && call->call == CALL_UNKNOWN && !call->is_library;
    if (is_users || call->kind != NODE_CALL)
        let_escape(reached);
    if (is_users)
        FOR_EACH (Variable, variable, walk->kernel->variables)
            variable->escapes |=
                variable->declaration == NULL &&
                (variable->storage == STORAGE_SHARED || variable->storage == STORAGE_DEVICE);
    if (call->type->kind == TYPE_POINTER && reached->len == 0)
        links_add(reached, (Link){aliases_buffer_of_call(walk->aliases, call), NULL, false});
    if (call->type->kind != TYPE_POINTER && !only_forwards(call))
        g_array_set_size(reached, 0);
    return reached;
}

static Links *call_of(Walk *walk, const Node *call)
{
    return call->call == CALL_USER ? call_user(walk, call) : call_opaque(walk, call);
}

/* A reference stands for what it is bound to. Frees `places`. */
static Links *through_reference(Walk *walk, Links *places, const Type *type)
{
    if (!type->is_reference)
        return places;
    g_autoptr(Links) reference = places;
    return aliases_load_address(walk->aliases, reference, type);
}

static Links *place_of_member(Walk *walk, const Node *node)
{
    const Node *base = node_child(node, 0);
    Links *places = links_new();
    links_take(places, targets(node->arrow ? value_of(walk, base) : place_of(walk, base)),
               node->name);
    return through_reference(walk, places, node->type);
}

static Links *place_of_element(Walk *walk, const Node *node)
{
    const Node *base = node_child(node, 0);
    run(walk, node_child(node, 1));
    if (base->type->kind != TYPE_POINTER && node_is_lvalue(base))
        return place_of(walk, base);
    return targets(value_of(walk, base));
}

static Links *either(Walk *walk, const Node *node, Links *(*of)(Walk *, const Node *))
{
    run(walk, node->condition);
    Links *links = of(walk, node->body);
    links_take(links, of(walk, node->otherwise), NULL);
    return links;
}

static Links *place_of(Walk *walk, const Node *node)
{
    if (!node_is_lvalue(node)) {
        run(walk, node);
        return links_new();
    }
    switch (node->kind) {
    case NODE_NAME:
        if (node->variable->storage == STORAGE_SHARED && node->variable->is_extern)
            return link_to(walk->dynamic_shared);
        return through_reference(walk, link_to(node->variable), node->variable->type);
    case NODE_MEMBER:
        return place_of_member(walk, node);
    case NODE_INDEX:
        return place_of_element(walk, node);
    case NODE_UNARY:
        return targets(value_of(walk, node_child(node, 0)));
    case NODE_CONDITIONAL:
        return either(walk, node, place_of);
    case NODE_CAST:
        return place_of(walk, node_child(node, 0));
    case NODE_CALL:
        return targets(call_of(walk, node));
    default:
        return assign(walk, node);
    }
}

static Links *load(Walk *walk, const Node *node)
{
    if (node->type->kind == TYPE_ARRAY)
        return targets(place_of(walk, node));
    g_autoptr(Links) places = place_of(walk, node);
    if (node->kind != NODE_ASSIGN && node->kind != NODE_INCREMENT && !node_is_statement(node))
        record_plain(walk, places, ACCESS_READ, node, node);
    return aliases_load(walk->aliases, places, node->type);
}

/* Whatever the children hold; of pointer arithmetic, only the pointer's. */
static Links *combine(Walk *walk, const Node *node)
{
    Links *value = links_new();
    const bool is_pointer = node->type->kind == TYPE_POINTER && node->kind == NODE_BINARY;
    FOR_EACH (const Node, child, node->children) {
        const Sketch *sketch = sketch_of(child);
        Links *part = pass(walk, child, sketch->field != NULL ? sketch->passed_as : NULL);
        if (is_pointer ? child->type->element == NULL
                       : node->op == OP_SUBTRACT && child->type->element != NULL)
            g_array_set_size(part, 0);
        links_take(value, part, sketch->field);
    }
    if (node->kind == NODE_OTHER && node->variable != NULL) {
        g_autoptr(Links) object = link_to(node->variable);
        aliases_store(walk->aliases, object, value);
    }
    if (node->type->kind == TYPE_OTHER || node->type->kind == TYPE_BOOL)
        g_array_set_size(value, 0);
    return value;
}

static Links *value_of(Walk *walk, const Node *node)
{
    if (node->kind == NODE_CONDITIONAL)
        return either(walk, node, value_of);
    if (node_is_lvalue(node))
        return load(walk, node);
    const Node *child = node_child(node, 0);
    switch (node->kind) {
    case NODE_VARIABLE:
        if (child != NULL)
            initialise(walk, node->variable, child);
        return links_new();
    case NODE_RETURN:
        if (child != NULL)
            links_take(walk->returned, pass(walk, child, walk->result), NULL);
        return links_new();
    case NODE_INCREMENT: {
        g_autoptr(Links) places = assign(walk, node);
        return aliases_load(walk->aliases, places, child->type);
    }
    case NODE_CALL:
        return call_of(walk, node);
    default:
        if (node->op == OP_ADDRESS)
            return targets(place_of(walk, child));
        return node_is_assembly(node) ? call_opaque(walk, node) : combine(walk, node);
    }
}

/* A lambda's body names the local that it copies, which is right only while neither changes. */
static void check_captures(const Node *lambda)
{
    FOR_EACH (Variable, local, lambda->captures)
        FOR_EACH (const Access, access, local->accesses)
            local->escapes |= local->storage == STORAGE_LOCAL && access->kind != ACCESS_READ &&
                              access->node->id > lambda->id;
}

void kernel_find_accesses(Kernel *kernel)
{
    g_autoptr(Aliases) aliases = aliases_new(kernel);
    g_autoptr(Links) returned = links_new();
    Walk walk = {.kernel = kernel, .aliases = aliases, .returned = returned};
    FOR_EACH (Variable, variable, kernel->variables)
        if (walk.dynamic_shared == NULL && variable->storage == STORAGE_SHARED &&
            variable->is_extern)
            walk.dynamic_shared = variable;
    do
        run(&walk, kernel->body);
    while (aliases_changed(aliases));
    walk.recording = true;
    run(&walk, kernel->body);
    accesses_sort(kernel->accesses);
    FOR_EACH (Access, access, kernel->accesses) {
        g_ptr_array_add(access->variable->accesses, access);
        ((Variable *)access->variable)->is_stored |= access->kind != ACCESS_READ;
    }
    FOR_EACH (const Node, node, kernel->nodes)
        if (node->kind == NODE_LAMBDA)
            check_captures(node);
}
