#include "engine/run/launch/outline.h"

#include <string.h>

#include "engine/model/each.h"

typedef struct {
    const Macros *macros;
    GPtrArray *items;
} Cutter;

static void item_free(Item *item)
{
    g_array_unref(item->expanded);
    g_ptr_array_unref(item->declarations);
    g_free(item);
}

static Item *add_item(const Cutter *cutter, Tokens tokens, const char *scope, const Item *owner)
{
    Item *item = g_new(Item, 1);
    *item = (Item){tokens,
                   scope,
                   owner,
                   NULL,
                   g_ptr_array_new_with_free_func((GDestroyNotify)declaration_free),
                   false};
    g_ptr_array_add(item->declarations, declaration_read(cutter->macros, tokens));
    g_ptr_array_add(cutter->items, item);
    return item;
}

/* The branches of an #if may each open the same bracket. */
static bool balances_in_a_row(Tokens tokens)
{
    g_autoptr(GArray) copy = g_array_new(FALSE, FALSE, sizeof(Token));
    return tokens_nest(g_array_append_vals(copy, tokens.first, tokens.end - tokens.first));
}

static void expand_item(const Cutter *cutter, Item *item, Tokens tokens)
{
    item->expanded = macros_expand(cutter->macros, tokens);
    item->is_opaque |= !tokens_nest(item->expanded) && balances_in_a_row(tokens);
    for (Tokens rest = tokens_of(item->expanded); rest.first < rest.end;) {
        const Tokens one = {rest.first, declaration_end(cutter->macros, rest)};
        Declaration *declaration = declaration_read(cutter->macros, one);
        g_ptr_array_add(item->declarations, declaration);
        const bool is_namespace =
            word_is_in(one.first->text, "namespace extern") && declaration->body.first == NULL &&
            (*tokens_peek(one, one.first, 1) == '{' || *tokens_peek(one, one.first, 2) == '{');
        item->is_opaque |=
            is_namespace || (declaration->names->len == 0 && *one.first->text != ';' &&
                             declaration->kind != DECLARATION_OPERATOR &&
                             declaration->kind != DECLARATION_ASSERTION);
        rest.first = one.end;
    }
}

/* Adds the class's named methods as items, and returns the rest of its Tokens. */
static GArray *cut_methods(const Cutter *cutter, const Item *class, const Declaration *declaration)
{
    GArray *rest = g_array_new(FALSE, FALSE, sizeof(Token));
    const Token *copied = class->tokens.first;
    for (Tokens body = {declaration->body.first + 1, declaration->body.end - 1};
         body.first < body.end;) {
        const bool is_label = word_is_in(body.first->text, "public private protected");
        const Tokens member = {body.first,
                               is_label ? body.first + 2 : declaration_end(cutter->macros, body)};
        Declaration *read = declaration_read(cutter->macros, member);
        if (!is_label && read->kind == DECLARATION_FUNCTION && read->body.first != NULL &&
            member.first->depth == declaration->body.first->depth + 1) {
            expand_item(cutter, add_item(cutter, member, class->scope, class), member);
            g_array_append_vals(rest, copied, member.first - copied);
            copied = member.end;
        }
        declaration_free(read);
        body.first = member.end;
    }
    return g_array_append_vals(rest, copied, class->tokens.end - copied);
}

static void cut_item(const Cutter *cutter, Tokens tokens, const char *scope)
{
    Item *item = add_item(cutter, tokens, scope, NULL);
    const Declaration *written = item->declarations->pdata[0];
    g_autoptr(GArray) rest = written->kind == DECLARATION_CLASS && written->body.first != NULL
                                 ? cut_methods(cutter, item, written)
                                 : NULL;
    expand_item(cutter, item, rest != NULL ? tokens_of(rest) : tokens);
}

/* The '{' of the namespace or the extern "C" that starts the tokens; or NULL. */
static const Token *scope_brace(Tokens tokens)
{
    const Token *at = tokens.first + g_str_equal(tokens.first->text, "inline");
    if (g_str_equal(tokens_peek(tokens, at, 0), "extern"))
        return *tokens_peek(tokens, at, 1) == '"' && *tokens_peek(tokens, at, 2) == '{' ? at + 2
                                                                                        : NULL;
    if (!g_str_equal(tokens_peek(tokens, at, 0), "namespace"))
        return NULL;
    while (at < tokens.end && !word_is_in(at->text, "{ = ;"))
        at = tokens_skip(tokens, at);
    return *tokens_peek(tokens, at, 0) == '{' ? at : NULL;
}

static const char *scope_within(const char *outer, Tokens head)
{
    g_autoptr(GString) scope = g_string_new(outer);
    FOR_EACH_TOKEN (token, head)
        if (word_is_name(token->text) && word_is_in(tokens_peek(head, token, -1), "namespace ::"))
            g_string_append_printf(scope, "%s%s", scope->len > 0 ? "::" : "", token->text);
    return g_intern_string(scope->str);
}

/* Where the branches of an #if each close an item, the later ones start deeper than the scope. */
static const Token *past_other_endings(Tokens tokens, const Token *end, int depth)
{
    while (end < tokens.end && (end->depth > depth || (end->depth == depth && *end->text == '}')))
        end++;
    return end;
}

static void cut_scope(const Cutter *cutter, Tokens tokens, const char *scope)
{
    while (tokens.first < tokens.end) {
        const Token *brace = scope_brace(tokens);
        const Token *end = brace != NULL
                               ? tokens_skip(tokens, brace)
                               : past_other_endings(tokens, declaration_end(cutter->macros, tokens),
                                                    tokens.first->depth);
        if (brace != NULL)
            cut_scope(cutter, (Tokens){brace + 1, end - 1},
                      scope_within(scope, (Tokens){tokens.first, brace}));
        else if (*tokens.first->text != '}')
            cut_item(cutter, (Tokens){tokens.first, end}, scope);
        tokens.first = end;
    }
}

static void keep_whole(const Outline *outline, const OutlineFile *file)
{
    const Cutter cutter = {outline->macros, file->items};
    const Tokens tokens = tokens_of(file->lexed->tokens);
    g_ptr_array_set_size(file->items, 0);
    if (tokens.first == tokens.end)
        return;
    Item *item = add_item(&cutter, tokens, "", NULL);
    expand_item(&cutter, item, tokens);
    item->is_opaque = true;
}

static bool is_in_item(const OutlineFile *file, unsigned offset)
{
    FOR_EACH (const Item, item, file->items)
        if (item_holds(item, offset))
            return true;
    return false;
}

/* A file that is included within an item holds statements, members or elements. */
static void follow_includes(Outline *outline, const OutlineFile *file, GPtrArray *fragments)
{
    FOR_EACH_VALUE (const Directive, directive, file->lexed->directives) {
        g_autofree char *name = outline_header_name(file, directive);
        const OutlineFile *included = outline_included(outline, file, directive);
        outline->has_unseen_header |= g_str_equal(directive->name, "include") && name == NULL;
        if (included != NULL && is_in_item(file, directive->start))
            g_ptr_array_add(fragments, (OutlineFile *)included);
    }
}

static void file_free(OutlineFile *file)
{
    g_ptr_array_unref(file->items);
    lexed_free(file->lexed);
    g_free(file);
}

static Lexed *lex_defines(const Flags *flags)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (const char, define, flags->defines) {
        const char *equals = strchrnul(define, '=');
        g_string_append_printf(text, "#define %.*s %s\n", (int)(equals - define), define,
                               equals + (*equals != '\0'));
    }
    return lexed_new(text->str);
}

Outline *outline_new(const Sources *sources, const Flags *flags)
{
    Outline *outline = g_new(Outline, 1);
    *outline = (Outline){includes_find(sources, flags),
                         flags,
                         lex_defines(flags),
                         macros_new(),
                         g_ptr_array_new_with_free_func((GDestroyNotify)file_free),
                         false};
    macros_add(outline->macros, outline->defines);
    for (unsigned index = 0; index < sources_count(outline->includes->files); index++) {
        const SourceFile *source = sources_file(outline->includes->files, index);
        const OutlineFile file = {source, lexed_new(source->text),
                                  g_ptr_array_new_with_free_func((GDestroyNotify)item_free)};
        g_ptr_array_add(outline->files, g_memdup2(&file, sizeof file));
        macros_add(outline->macros, file.lexed);
    }
    g_autoptr(GPtrArray) whole = g_ptr_array_new();
    FOR_EACH (OutlineFile, file, outline->files) {
        if (file->lexed->is_balanced)
            cut_scope(&(Cutter){outline->macros, file->items}, tokens_of(file->lexed->tokens), "");
        else
            g_ptr_array_add(whole, file);
        follow_includes(outline, file, whole);
    }
    FOR_EACH (const OutlineFile, file, whole)
        keep_whole(outline, file);
    return outline;
}

void outline_free(Outline *outline)
{
    g_ptr_array_unref(outline->files);
    macros_free(outline->macros);
    lexed_free(outline->defines);
    includes_free(outline->includes);
    g_free(outline);
}

char *outline_header_name(const OutlineFile *file, const Directive *directive)
{
    if (!g_str_equal(directive->name, "include") || directive->tokens->len == 0)
        return NULL;
    const char *name = file->source->text + g_array_index(directive->tokens, Token, 0).start;
    const gsize length = strcspn(name + 1, *name == '<' ? ">\n" : "\"\n") + 2;
    return strchr("<\"", *name) != NULL && length > 2 && strchr(">\"", name[length - 1]) != NULL &&
                   name[length - 1] != '\0'
               ? g_strndup(name, length)
               : NULL;
}

static const OutlineFile *file_in(const Outline *outline, const char *folder, const char *name)
{
    g_autofree char *joined = g_canonicalize_filename(name, folder);
    const char *path = sources_path(joined);
    FOR_EACH (const OutlineFile, file, outline->files)
        if (file->source->path == path)
            return file;
    return NULL;
}

const OutlineFile *outline_included(const Outline *outline, const OutlineFile *file,
                                    const Directive *directive)
{
    g_autofree char *spelled = outline_header_name(file, directive);
    if (spelled == NULL)
        return NULL;
    g_autofree char *name = g_strndup(spelled + 1, strlen(spelled) - 2);
    g_autofree char *own = g_path_get_dirname(file->source->path);
    const OutlineFile *found = *spelled == '"' ? file_in(outline, own, name) : NULL;
    FOR_EACH (const char, folder, outline->flags->include_dirs)
        found = found != NULL ? found : file_in(outline, folder, name);
    return found;
}

bool outline_declares(const Outline *outline, const char *name)
{
    FOR_EACH (const OutlineFile, file, outline->files)
        FOR_EACH (const Item, item, file->items)
            if (item->owner == NULL && item_declares(item, name))
                return true;
    return macros_find(outline->macros, name) != NULL;
}

bool item_holds(const Item *item, unsigned offset)
{
    return item->tokens.first->start <= offset && offset < item->tokens.end[-1].end;
}

bool item_declares(const Item *item, const char *name)
{
    FOR_EACH (const Declaration, declaration, item->declarations)
        if (g_ptr_array_find(declaration->names, name, NULL))
            return true;
    return false;
}

static void blank(GString *text, unsigned start, unsigned end)
{
    for (unsigned at = start; at < end; at++)
        if (!g_ascii_isspace(text->str[at]))
            text->str[at] = ' ';
}

void item_blank(const Item *item, const OutlineFile *file, GString *text)
{
    FOR_EACH_TOKEN (token, item->tokens)
        blank(text, token->start, token->end);
    FOR_EACH_VALUE (const Directive, directive, file->lexed->directives)
        if (item_holds(item, directive->start) && word_is_in(directive->name, "pragma include"))
            blank(text, directive->start, directive->end);
}
