/* Each case is recognised by its whole idiom, never by the access alone. Equality of stores is
 * proved from the code: values that merely happened to be equal in one run do not count. */
#include "engine/repair/atomic/single.h"

#include <string.h>

#include "engine/analysis/uniform.h"
#include "engine/analysis/update_trace.h"
#include "engine/model/each.h"
#include "engine/repair/atomic/native.h"
#include "engine/source/program.h"

static bool is_overwrite(const Access *access)
{
    return access->kind == ACCESS_WRITE && !access->in_library &&
           access->operation->kind == NODE_ASSIGN && access->operation->op == OP_NONE;
}

static const Node *stored_value(const Access *store)
{
    return node_child(store->operation, 1);
}

/* `native` if there is one; else the support function, given `value` if that is not NULL. */
static char *or_support(Repair *repair, char *native, const Access *access, const char *value)
{
    g_autofree char *address = quote_address(access);
    if (native != NULL || address == NULL || !native_fits_word(access->node->type))
        return native;
    rewrite_support(repair->rewrite, access->node, "atomic_access");
    repair_note(repair, MEANS_LOOP);
    return value != NULL ? g_strdup_printf("unrace::atomic_store(%s, %s)", address, value)
                         : g_strdup_printf("unrace::atomic_load(%s)", address);
}

static char *exchange_call(Repair *repair, const Access *element, const char *value, bool used)
{
    const NativeTarget target = {element, repair->portable, used};
    return value ? or_support(repair, native_exchange(&target, value), element, value) : NULL;
}

bool single_load(Repair *repair, const Access *read)
{
    const NativeTarget target = {read, repair->portable, true};
    g_autofree char *call = or_support(repair, native_load(&target), read, NULL);
    if (call != NULL)
        rewrite_expression(repair->rewrite, read->node, call);
    return call != NULL;
}

static bool store_atomically(Repair *repair, const Access *store)
{
    if (!update_is_discarded(store->operation))
        return false;
    g_autofree char *value = quote(stored_value(store), NULL);
    g_autofree char *call = exchange_call(repair, store, value, false);
    if (call != NULL)
        rewrite_expression(repair->rewrite, store->operation, call);
    return call != NULL;
}

/* Equal stores */

static bool is_read_only(const Node *load)
{
    FOR_EACH (const Access, access, load->kernel->accesses)
        if (access->node == load && variable_is_memory(access->variable))
            FOR_EACH (const Access, other, access->variable->accesses)
                if (other->kind != ACCESS_READ)
                    return false;
    return true;
}

bool single_runs_once(const Node *node)
{
    for (; node != NULL; node = node->parent)
        if (node_is_loop(node))
            return false;
    return true;
}

/* The subscript, if all threads that name one element must agree on it; else NULL. */
static const Node *index_of(const Node *element, Scope scope)
{
    const Node *base = node_child(element, 0);
    return element->kind == NODE_INDEX &&
                   (base->type->kind == TYPE_ARRAY || uniform_value(base, scope))
               ? node_child(element, 1)
               : NULL;
}

/* Whether all threads that store to one element compute the same `value`: it is uniform, or a
 * function of the element's index. What is uniform in a loop may still differ between its turns. */
static bool is_determined(const Node *value, const Access *store, Scope scope)
{
    const Node *index = index_of(store->node, scope);
    if (value->is_constant || value->kind == NODE_CONSTANT ||
        (index != NULL && trace_same_value(value, index)))
        return true;
    if (value->kind == NODE_NAME || value->kind == NODE_BUILTIN) {
        const bool steady = value->kind == NODE_BUILTIN || single_runs_once(value) ||
                            (trace_is_local(value) ? value->variable->parameter >= 0 &&
                                                         variable_is_fixed(value->variable)
                                                   : is_read_only(value));
        const bool is_table = value->type->kind == TYPE_ARRAY && value->variable != NULL &&
                              value->variable->storage != STORAGE_LOCAL;
        return (steady && uniform_value(value, scope)) || is_table ||
               (trace_origin(value) != NULL && is_determined(trace_origin(value), store, scope));
    }
    if (node_has_effects(value) || !is_read_only(value) || value->body != NULL ||
        (value->kind == NODE_CALL && value->call > CALL_MAX) || value->kind == NODE_OTHER)
        return false;
    FOR_EACH (const Node, child, value->children)
        if (!is_determined(child, store, scope))
            return false;
    return true;
}

static bool store_same(const Access *a, const Access *b, Scope scope)
{
    const Node *x = node_resolve(stored_value(a)), *y = node_resolve(stored_value(b));
    if (x->is_constant && y->is_constant)
        return x->constant == y->constant;
    return is_determined(x, a, scope) &&
           (a == b || (node_equivalent(x, y) && update_keeps_value(x, y) &&
                       (uniform_value(x, scope) || node_equivalent(a->node, b->node))));
}

/* Whether the store meets other stores, and only ones that are among `stores` and equal to it. */
static bool meets_only_equals(const Race *race, const Access *store, const GPtrArray *stores)
{
    bool meets = false;
    FOR_EACH_VALUE (const Collision, collision, race->collisions) {
        const Access *other = collision->first == store ? collision->second : collision->first;
        if ((collision->first != store && collision->second != store) || other->kind == ACCESS_READ)
            continue;
        const bool in_block = variable_space(race->variable) == SPACE_SHARED ||
                              (collision->reach != 0 && !race->kernel->uses_grid);
        if (!is_overwrite(other) || !g_ptr_array_find((GPtrArray *)stores, other, NULL) ||
            !store_same(collision->first, collision->second, in_block ? SCOPE_BLOCK : SCOPE_GRID))
            return false;
        meets = true;
    }
    return meets;
}

bool single_equal_stores(Repair *repair, const Race *race, const GPtrArray *stores,
                         GPtrArray *mended)
{
    const unsigned before = mended->len;
    FOR_EACH (const Access, store, stores)
        if (is_overwrite(store) && meets_only_equals(race, store, stores) &&
            store_atomically(repair, store))
            g_ptr_array_add(mended, (void *)store);
    return mended->len > before;
}

/* Lists */

/* Whether the read goes into a link of the very item that the next statement makes the head. */
static bool links_item(const Access *read, const Access *store)
{
    const Node *link = read->node->parent, *push = store->operation;
    if (read->kind != ACCESS_READ || link->kind != NODE_ASSIGN || link->op != OP_NONE ||
        !node_is_statement(link) || link->parent != push->parent ||
        link->parent->kind != NODE_BLOCK || node_end_id(link) != push->id ||
        !update_same_element(read, store))
        return false;
    const Node *item = stored_value(store);
    if (item->kind == NODE_UNARY && item->op == OP_ADDRESS)
        item = node_child(item, 0);
    FOR_EACH_NODE (node, node_child(link, 0))
        if (!node->is_constant && trace_same_value(node, item))
            return true;
    return false;
}

bool single_list_pushes(Repair *repair, const Race *race, GPtrArray *mended)
{
    const unsigned before = mended->len;
    FOR_EACH (const Access, store, race->accesses) {
        if (!is_overwrite(store))
            continue;
        FOR_EACH (const Access, read, race->variable->accesses) {
            g_autofree char *item =
                links_item(read, store) ? quote(stored_value(store), NULL) : NULL;
            g_autofree char *call = exchange_call(repair, read, item, true);
            if (call == NULL)
                continue;
            rewrite_expression(repair->rewrite, read->node, call);
            rewrite_statement(repair->rewrite, store->operation, "");
            g_ptr_array_add(mended, (void *)read);
            g_ptr_array_add(mended, (void *)store);
        }
    }
    return mended->len > before;
}

/* Hand-written locks */

/* The loop in which the thread takes the lock that the store gives back, or NULL. */
static const Node *acquiring_loop(const Access *store)
{
    const Node *free_value = node_resolve(stored_value(store));
    FOR_EACH (const Access, take, store->variable->accesses) {
        const Node *call = take->operation, *loop = node_statement(call);
        if (take->kind != ACCESS_ATOMIC || call->id > store->node->id || !node_is_loop(loop) ||
            node_contains(loop, store->node) || !free_value->is_constant ||
            !update_same_element(take, store))
            continue;
        const Node *argument = node_resolve(node_argument(call, 1));
        const bool swaps = g_str_has_prefix(call->name, "atomicCAS");
        if (argument->is_constant && (swaps || g_str_has_prefix(call->name, "atomicExch")) &&
            (argument->constant == free_value->constant) == swaps)
            return loop;
    }
    return NULL;
}

static bool is_fence(const Kernel *kernel, unsigned id)
{
    const Node *node = id < kernel->nodes->len ? g_ptr_array_index(kernel->nodes, id) : NULL;
    return node != NULL && node->kind == NODE_CALL && node->call == CALL_FENCE;
}

bool single_unlocks(Repair *repair, const Race *race, GPtrArray *mended)
{
    const unsigned before = mended->len;
    FOR_EACH (const Access, store, race->accesses) {
        const Node *loop = is_overwrite(store) ? acquiring_loop(store) : NULL;
        if (loop == NULL || !store_atomically(repair, store))
            continue;
        if (!is_fence(race->kernel, node_end_id(loop)))
            rewrite_after(repair->rewrite, loop, "__threadfence();");
        if (!is_fence(race->kernel, store->operation->id - 1))
            rewrite_before(repair->rewrite, store->operation, "__threadfence();");
        g_ptr_array_add(mended, (void *)store);
    }
    return mended->len > before;
}

/* Scopes */

static bool replace_word(Rewrite *rewrite, const Kernel *kernel, Span span, const char *word,
                         const char *replacement)
{
    g_autofree char *text = sources_span_text(kernel->program->sources, span);
    const char *found = strstr(text, word);
    if (found == NULL)
        return false;
    span.start += found - text;
    span.end = span.start + strlen(word);
    rewrite_span(rewrite, span, replacement);
    return true;
}

static bool widen_scope(Rewrite *rewrite, const Node *call)
{
    static const char SUFFIX[] = "_block", NARROW[] = "thread_scope_block";
    if (g_str_has_suffix(call->name, SUFFIX)) {
        g_autofree char *wide = g_strndup(call->name, strlen(call->name) - strlen(SUFFIX));
        return replace_word(rewrite, call->kernel, call->span, call->name, wide);
    }
    const Node *object = call->has_object ? node_child(call, 0) : NULL;
    if (object == NULL || (object->kind == NODE_NAME && object->variable->parameter >= 0))
        return false;
    const Span span = object->kind == NODE_NAME ? object->variable->declaration_span : object->span;
    return replace_word(rewrite, call->kernel, span, NARROW, "thread_scope_device");
}

bool single_narrow_scopes(Repair *repair, const Race *race, GPtrArray *mended)
{
    const unsigned before = mended->len;
    FOR_EACH (const Access, access, race->accesses)
        if (access->kind == ACCESS_ATOMIC && (race->finding->reach & REACH_GRID) &&
            widen_scope(repair->rewrite, access->operation))
            g_ptr_array_add(mended, (void *)access);
    return mended->len > before;
}

/* Teaching */

void single_force(Repair *repair, const Access *access)
{
    if (is_overwrite(access))
        store_atomically(repair, access);
    else if (access->kind == ACCESS_READ && access->operation == access->node)
        single_load(repair, access);
}
