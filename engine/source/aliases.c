#include "engine/source/aliases.h"

#include "engine/model/each.h"
#include "engine/source/build.h"

struct Aliases {
    Kernel *kernel;
    GHashTable *contents; /* Variable -> Links */
    GHashTable *buffers;  /* interned name -> Variable */
    bool changed;
};

Links *links_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Link));
}

bool links_add(Links *links, Link link)
{
    FOR_EACH_VALUE (const Link, other, links)
        if (other->variable == link.variable && other->field == link.field &&
            other->is_foreign == link.is_foreign)
            return false;
    g_array_append_val(links, link);
    return true;
}

void links_take(Links *links, Links *more, const char *field)
{
    FOR_EACH_VALUE (Link, link, more) {
        if (link->field == NULL && !link->is_foreign)
            link->field = field;
        links_add(links, *link);
    }
    g_array_unref(more);
}

static Links *contents_of(Aliases *aliases, const Variable *variable)
{
    Links *contents = g_hash_table_lookup(aliases->contents, variable);
    if (contents == NULL)
        g_hash_table_insert(aliases->contents, (void *)variable, contents = links_new());
    return contents;
}

/* `origin` is the kernel parameter or the global that the pointer is reached from, or NULL. */
static Variable *buffer_named(Aliases *aliases, const char *name, const Type *type,
                              Variable *origin)
{
    Variable *buffer = g_hash_table_lookup(aliases->buffers, g_intern_string(name));
    if (buffer != NULL)
        return buffer;
    buffer = kernel_add_variable(aliases->kernel, name, STORAGE_BUFFER, type);
    g_hash_table_insert(aliases->buffers, (void *)buffer->name, buffer);
    buffer->written_type = type_innermost(type)->spelling;
    if (origin != NULL) {
        buffer->span = origin->span;
        buffer->declaration_span = origin->declaration_span;
        links_add(contents_of(aliases, buffer), (Link){origin, NULL, true});
    }
    if (origin != NULL && origin->name == buffer->name) {
        buffer->parameter = origin->parameter;
        buffer->written_type = origin->written_type;
    }
    return buffer;
}

static Variable *foreign_buffer(Aliases *aliases, Variable *origin, const Link *place,
                                const Type *type)
{
    const char *suffix = place->field != NULL ? "." : place->variable == origin ? "" : "[]";
    g_autofree char *name = g_strconcat(origin->name, suffix, place->field, NULL);
    return buffer_named(aliases, name, type, origin);
}

Variable *aliases_buffer_of_call(Aliases *aliases, const Node *call)
{
    g_autofree char *name = g_strconcat(call->name, "()", NULL);
    return buffer_named(aliases, name, call->type, NULL);
}

Aliases *aliases_new(Kernel *kernel)
{
    Aliases *aliases = g_new0(Aliases, 1);
    aliases->kernel = kernel;
    aliases->contents = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    aliases->buffers = g_hash_table_new(NULL, NULL);
    FOR_EACH (Variable, variable, kernel->variables)
        if (variable->parameter >= 0 || variable->storage == STORAGE_DEVICE ||
            variable->storage == STORAGE_CONSTANT)
            links_add(contents_of(aliases, variable), (Link){variable, NULL, true});
    return aliases;
}

void aliases_free(Aliases *aliases)
{
    g_hash_table_unref(aliases->contents);
    g_hash_table_unref(aliases->buffers);
    g_free(aliases);
}

static bool fields_meet(const char *a, const char *b)
{
    return a == NULL || b == NULL || a == b;
}

Links *aliases_load_address(Aliases *aliases, const Links *places, const Type *type)
{
    Links *value = links_new();
    FOR_EACH_VALUE (const Link, place, places)
        FOR_EACH_VALUE (const Link, link, contents_of(aliases, place->variable)) {
            Variable *target = link->variable;
            if (link->is_foreign && (type->kind == TYPE_POINTER || type->is_reference))
                target = foreign_buffer(aliases, target, place, type);
            else if (link->is_foreign || !fields_meet(link->field, place->field))
                continue;
            links_add(value, (Link){target, NULL, false});
        }
    return value;
}

Links *aliases_load(Aliases *aliases, const Links *places, const Type *type)
{
    const bool may_be_address = type_is_integer(type) && type->size == sizeof(void *);
    if (type->kind == TYPE_POINTER || (may_be_address && !type->is_reference))
        return aliases_load_address(aliases, places, type);
    Links *value = links_new();
    if (type_is_integer(type) && type->size == sizeof(guint32)) { /* enough for shared memory */
        FOR_EACH_VALUE (const Link, place, places)
            FOR_EACH_VALUE (const Link, link, contents_of(aliases, place->variable))
                if (link->variable->storage == STORAGE_SHARED && link->variable->escapes &&
                    link->field == place->field)
                    links_add(value, (Link){link->variable, NULL, false});
    }
    if (type->kind == TYPE_RECORD)
        FOR_EACH_VALUE (const Link, place, places)
            links_take(value, g_array_copy(contents_of(aliases, place->variable)), NULL);
    return value;
}

void aliases_store(Aliases *aliases, const Links *places, const Links *value)
{
    FOR_EACH_VALUE (const Link, place, places)
        FOR_EACH_VALUE (const Link, link, value) {
            Link stored = *link;
            if (stored.field == NULL && !stored.is_foreign)
                stored.field = place->field;
            aliases->changed |= links_add(contents_of(aliases, place->variable), stored);
        }
}

bool aliases_changed(Aliases *aliases)
{
    const bool changed = aliases->changed;
    aliases->changed = false;
    return changed;
}
