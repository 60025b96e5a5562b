/* Dropping a declaration must break the build or change nothing. So whatever can be used without
 * being named stays too: operators, specialisations of a library's templates, functions that a
 * library may find through their arguments' types, and anything that was not understood. */
#include "engine/run/launch/slice.h"

#include <string.h>

#include "engine/model/each.h"

struct Slice {
    const Outline *outline;
    GHashTable *uses;    /* name -> the strongest Use */
    GHashTable *kept;    /* Item */
    GHashTable *classes; /* the names of the user's classes and enums, bar mere specialisations */
};

static Use use_of(const Slice *slice, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(slice->uses, name));
}

static void note_use(Slice *slice, const char *name, Use use)
{
    const Use known = use_of(slice, name);
    if (!word_is_name(name) || known >= use)
        return;
    g_hash_table_insert(slice->uses, (char *)name, GUINT_TO_POINTER(use));
    const GPtrArray *definitions = macros_find(slice->outline->macros, name);
    if (definitions != NULL)
        FOR_EACH (const Directive, definition, definitions)
            FOR_EACH_VALUE (const Token, token, definition->tokens)
                note_use(slice, token->text, use);
}

static Use use_at(const Declaration *declaration, const Token *token)
{
    const Tokens tokens = declaration->tokens;
    const char *before = tokens_peek(tokens, token, -1);
    if (*before == '(' && word_is_in(tokens_peek(tokens, token, -2), "decltype sizeof"))
        return USE_HOST_CALL;
    const bool is_declared =
        word_is_name(before) && !word_is_in(before, "return else do new throw");
    if (declaration->is_device_only || is_declared)
        return USE_DEVICE;
    const bool is_called = word_is_in(tokens_peek(tokens, token, 1), "( < {") ||
                           word_is_in(before, "& = ( , { ? : return");
    if (word_is_in(before, ". ->") && !is_called)
        return USE_DEVICE;
    return is_called ? USE_HOST_CALL : USE_HOST;
}

static void keep(Slice *slice, const Item *item)
{
    g_hash_table_add(slice->kept, (Item *)item);
    const Declaration *written = item->declarations->pdata[0];
    FOR_EACH_TOKEN (token, item->tokens)
        if (written->kind != DECLARATION_CLASS || macros_find(slice->outline->macros, token->text))
            note_use(slice, token->text, USE_DEVICE);
    for (unsigned index = 1; index < item->declarations->len; index++) {
        const Declaration *declaration = item->declarations->pdata[index];
        FOR_EACH_TOKEN (token, declaration->tokens)
            note_use(slice, token->text, use_at(declaration, token));
    }
}

static bool is_named(const Slice *slice, const Declaration *declaration, Use least)
{
    FOR_EACH (const char, name, declaration->names)
        if (use_of(slice, name) >= least)
            return true;
    return false;
}

static bool takes_used_class(const Slice *slice, const Declaration *declaration)
{
    FOR_EACH_TOKEN (token, declaration->parameters)
        if (g_hash_table_contains(slice->classes, token->text) && slice_uses(slice, token->text))
            return true;
    return false;
}

static bool specialises_library(const Slice *slice, const Declaration *declaration)
{
    return declaration->is_specialisation &&
           !(declaration->kind == DECLARATION_CLASS &&
             g_hash_table_contains(slice->classes, declaration->names->pdata[0]));
}

static bool is_needed(const Slice *slice, const Declaration *declaration)
{
    if (declaration->kind == DECLARATION_ASSERTION)
        return false;
    if (declaration->kind == DECLARATION_USING_NAMESPACE ||
        is_named(slice, declaration, declaration->needed_from))
        return true;
    if (declaration->needed_from > USE_DEVICE)
        return declaration->kind == DECLARATION_OPERATOR && takes_used_class(slice, declaration);
    return !declaration->is_kernel &&
           (slice->outline->has_unseen_header || declaration->kind == DECLARATION_OPERATOR ||
            specialises_library(slice, declaration) || takes_used_class(slice, declaration));
}

/* A class's constructors and virtual methods decide its layout and its traits. */
static bool is_needed_method(const Slice *slice, const Item *method, const Declaration *declaration)
{
    FOR_EACH (const char, name, declaration->names)
        if (item_declares(method->owner, name))
            return true;
    return declaration->needed_from == USE_DEVICE || declaration->is_virtual ||
           is_named(slice, declaration, USE_DEVICE);
}

static bool wants(const Slice *slice, const Item *item)
{
    if (item->owner != NULL && !slice_keeps(slice, item->owner))
        return false;
    FOR_EACH (const Declaration, declaration, item->declarations)
        if (item->owner != NULL ? is_needed_method(slice, item, declaration)
                                : is_needed(slice, declaration))
            return true;
    return item->is_opaque;
}

void slice_add(Slice *slice, const char *name, Use use)
{
    if (use_of(slice, name) >= use)
        return;
    note_use(slice, name, use);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        FOR_EACH (const OutlineFile, file, slice->outline->files)
            FOR_EACH (const Item, item, file->items)
                if (!slice_keeps(slice, item) && wants(slice, item)) {
                    keep(slice, item);
                    has_grown = true;
                }
    }
}

Slice *slice_new(const Outline *outline)
{
    Slice *slice = g_new(Slice, 1);
    *slice = (Slice){outline, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                     g_hash_table_new(NULL, NULL)};
    FOR_EACH (const OutlineFile, file, outline->files)
        FOR_EACH (const Item, item, file->items)
            FOR_EACH (const Declaration, declaration, item->declarations)
                if (declaration->kind == DECLARATION_CLASS && !declaration->is_specialisation)
                    FOR_EACH (char, name, declaration->names)
                        g_hash_table_add(slice->classes, name);
    return slice;
}

void slice_free(Slice *slice)
{
    g_hash_table_unref(slice->uses);
    g_hash_table_unref(slice->kept);
    g_hash_table_unref(slice->classes);
    g_free(slice);
}

bool slice_keeps(const Slice *slice, const Item *item)
{
    return g_hash_table_contains(slice->kept, item);
}

bool slice_uses(const Slice *slice, const char *name)
{
    return use_of(slice, name) != USE_NONE;
}

char *slice_code(const Slice *slice)
{
    GString *code = g_string_new(NULL);
    FOR_EACH (const OutlineFile, file, slice->outline->files)
        FOR_EACH (const Item, item, file->items) {
            g_autofree char *text =
                slice_keeps(slice, item) ? tokens_join(tokens_of(item->expanded)) : NULL;
            g_string_append(code, text != NULL ? text : "");
        }
    return g_string_free(code, FALSE);
}

GString *slice_text(const Slice *slice, const OutlineFile *file)
{
    GString *text = g_string_new_len(file->source->text, (gssize)file->source->length);
    FOR_EACH (const Item, item, file->items)
        if (!slice_keeps(slice, item))
            item_blank(item, file, text);
    return text;
}
