#include "engine/run/launch/macros.h"

#include <string.h>

#include "engine/model/each.h"

enum {
    MOST_CALLS = 1 << 14, /* in one expansion; further ones stay as they are written */
    MOST_TOKENS = 1 << 20,
};

struct Macros {
    GHashTable *definitions; /* name -> GPtrArray of Directive */
};

typedef struct {
    const Macros *macros;
    GPtrArray *open; /* the names that are being expanded */
    int depth;       /* of the outermost tokens */
    unsigned calls;
} Expansion;

Macros *macros_new(void)
{
    Macros *macros = g_new(Macros, 1);
    macros->definitions =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    return macros;
}

void macros_free(Macros *macros)
{
    g_hash_table_unref(macros->definitions);
    g_free(macros);
}

static bool has_parameters(const Directive *definition)
{
    const Tokens words = tokens_of(definition->tokens);
    return *tokens_peek(words, words.first, 1) == '(' && words.first[1].start == words.first->end;
}

static gboolean is_same_definition(const void *left, const void *right)
{
    const Directive *a = left, *b = right;
    g_autofree char *a_text = tokens_join(tokens_of(a->tokens));
    g_autofree char *b_text = tokens_join(tokens_of(b->tokens));
    return has_parameters(a) == has_parameters(b) && g_str_equal(a_text, b_text);
}

void macros_add(Macros *macros, const Lexed *lexed)
{
    FOR_EACH_VALUE (Directive, directive, lexed->directives) {
        if (!g_str_equal(directive->name, "define") || directive->tokens->len == 0)
            continue;
        char *name = (char *)g_array_index(directive->tokens, Token, 0).text;
        if (!g_hash_table_contains(macros->definitions, name))
            g_hash_table_insert(macros->definitions, name, g_ptr_array_new());
        GPtrArray *definitions = g_hash_table_lookup(macros->definitions, name);
        if (!g_ptr_array_find_with_equal_func(definitions, directive, is_same_definition, NULL))
            g_ptr_array_add(definitions, directive);
    }
}

const GPtrArray *macros_find(const Macros *macros, const char *name)
{
    return g_hash_table_lookup(macros->definitions, name);
}

const Token *macros_skip_call(const Macros *macros, Tokens tokens, const Token *at)
{
    const GPtrArray *definitions = macros_find(macros, at->text);
    const Token *end = at;
    if (definitions == NULL)
        return at;
    FOR_EACH (const Directive, definition, definitions) {
        if (!has_parameters(definition))
            end = at + 1;
        else if (*tokens_peek(tokens, at, 1) == '(')
            return tokens_skip(tokens, at + 1);
    }
    return end;
}

/* The argument that a word of a macro's body stands for; or else the word. */
static Tokens argument_for(const Token *word, const GArray *parameters, const GArray *arguments)
{
    for (unsigned index = 0; index < parameters->len; index++) {
        const Tokens parameter = g_array_index(parameters, Tokens, index);
        const bool takes_rest = *tokens_peek(parameter, parameter.end, -1) == '.';
        const char *name = tokens_peek(parameter, parameter.first, 0);
        if (!g_str_equal(*name == '.' ? "__VA_ARGS__" : name, word->text))
            continue;
        if (index >= arguments->len)
            return (Tokens){word, word};
        return (Tokens){
            g_array_index(arguments, Tokens, index).first,
            g_array_index(arguments, Tokens, takes_rest ? arguments->len - 1 : index).end};
    }
    return (Tokens){word, word + 1};
}

static void append(GArray *tokens, Tokens more)
{
    g_array_append_vals(tokens, more.first, more.end - more.first);
}

static void paste(GArray *tokens, Tokens more)
{
    Token *last = &g_array_index(tokens, Token, tokens->len - 1);
    if (more.first < more.end && word_is_name(last->text)) {
        g_autofree char *joined = g_strconcat(last->text, more.first++->text, NULL);
        last->text = g_intern_string(joined);
    }
    append(tokens, more);
}

static void expand(Expansion *expansion, Tokens tokens, GArray *result);

/* The definition's body, with the arguments of `call` in it. */
static GArray *substitute(Expansion *expansion, const Directive *definition, Tokens call)
{
    const Tokens words = tokens_of(definition->tokens);
    const Tokens body = {has_parameters(definition) ? tokens_skip(words, words.first + 1)
                                                    : words.first + 1,
                         words.end};
    g_autoptr(GArray) parameters = tokens_split((Tokens){words.first + 1, body.first});
    g_autoptr(GArray) arguments = tokens_split((Tokens){call.first + 1, call.end});
    GArray *result = g_array_new(FALSE, FALSE, sizeof(Token));
    FOR_EACH_TOKEN (word, body) {
        const Tokens value = argument_for(word, parameters, arguments);
        const char *before = tokens_peek(body, word, -1);
        if (g_str_equal(word->text, "##") || g_str_equal(before, "#"))
            continue;
        if (g_str_equal(before, "##") && result->len > 0)
            paste(result, value);
        else if (value.first == word || g_str_equal(tokens_peek(body, word, 1), "##"))
            append(result, value);
        else
            expand(expansion, value, result);
    }
    if (!has_parameters(definition))
        append(result, (Tokens){call.first + 1, call.end});
    tokens_nest(result);
    return result;
}

/* A macro that wraps the function of its own name is defined after that is declared. */
static bool is_wrapped_declaration(const Expansion *expansion, const Token *at)
{
    if (expansion->open->len > 0 || at->depth != expansion->depth)
        return false;
    FOR_EACH (const Directive, definition, macros_find(expansion->macros, at->text))
        for (unsigned index = 1; index < definition->tokens->len; index++)
            if (g_array_index(definition->tokens, Token, index).text == at->text)
                return true;
    return false;
}

static void expand(Expansion *expansion, Tokens tokens, GArray *result)
{
    for (const Token *at = tokens.first; at < tokens.end;) {
        const Tokens call = {at, macros_skip_call(expansion->macros, tokens, at)};
        if (call.end == at || g_ptr_array_find(expansion->open, at->text, NULL) ||
            is_wrapped_declaration(expansion, at) || expansion->calls++ >= MOST_CALLS ||
            result->len >= MOST_TOKENS) {
            g_array_append_vals(result, at++, 1);
            continue;
        }
        FOR_EACH (const Directive, definition, macros_find(expansion->macros, at->text)) {
            g_autoptr(GArray) body = substitute(expansion, definition, call);
            g_ptr_array_add(expansion->open, (char *)at->text);
            expand(expansion, tokens_of(body), result);
            g_ptr_array_set_size(expansion->open, (int)expansion->open->len - 1);
        }
        at = call.end;
    }
}

GArray *macros_expand(const Macros *macros, Tokens tokens)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    GArray *result = g_array_new(FALSE, FALSE, sizeof(Token));
    expand(&(Expansion){macros, open, tokens.first < tokens.end ? tokens.first->depth : 0, 0},
           tokens, result);
    return result;
}
