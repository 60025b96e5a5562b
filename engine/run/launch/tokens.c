#include "engine/run/launch/tokens.h"

#include <string.h>

#include "engine/model/files.h"
#include "engine/model/scan.h"

/* An #if that is being read. */
typedef struct {
    int depth; /* at which each of its branches starts */
    bool is_dead;
} Group;

bool word_is_name(const char *text)
{
    return g_ascii_isalpha(*text) || *text == '_' || (*text & 0x80) != 0;
}

bool word_is_in(const char *text, const char *list)
{
    const gsize length = strlen(text);
    for (const char *at = list; length > 0 && (at = strstr(at, text)) != NULL; at++)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

/* From the quote after an R. */
static const char *past_raw_string(const char *quote)
{
    g_autofree char *closer = g_strdup_printf(")%.*s\"", (int)strcspn(quote + 1, "("), quote + 1);
    const char *end = strstr(quote, closer);
    return end != NULL ? end + strlen(closer) : strchr(quote, '\0');
}

static Token read_token(const char *text, const char *at)
{
    const char *end = scan_token(at);
    if (g_str_has_prefix(at, "::") || g_str_has_prefix(at, "->") || g_str_has_prefix(at, "##"))
        end = at + 2;
    const bool is_quoted = *at == '"' || *at == '\'';
    g_autofree char *word = is_quoted ? g_strdup("\"") : g_strndup(at, end - at);
    if (*end == '"' && word_is_in(word, "R LR uR UR u8R"))
        return (Token){g_intern_static_string("\""), at - text, past_raw_string(end) - text, 0};
    return (Token){g_intern_string(word), at - text, end - text, 0};
}

static void nest(Token *token, int *depth)
{
    *depth -= strchr(")]}", *token->text) != NULL;
    token->depth = *depth;
    *depth += strchr("([{", *token->text) != NULL;
}

bool tokens_nest(GArray *tokens)
{
    int depth = 0;
    bool is_balanced = true;
    for (unsigned index = 0; index < tokens->len; index++) {
        nest(&g_array_index(tokens, Token, index), &depth);
        is_balanced &= depth >= 0;
    }
    return is_balanced && depth == 0;
}

static Directive read_directive(const char *text, const char *hash)
{
    const char *end = scan_directive(hash);
    Directive directive = {NULL, hash - text, end - text, g_array_new(FALSE, FALSE, sizeof(Token))};
    for (const char *at = scan_blanks(hash + 1); at < end; at = scan_blanks(at)) {
        const Token token = read_token(text, at);
        if (directive.name == NULL)
            directive.name = token.text;
        else
            g_array_append_val(directive.tokens, token);
        at = text + token.end;
    }
    directive.name = directive.name != NULL ? directive.name : "";
    tokens_nest(directive.tokens);
    return directive;
}

static void directive_clear(Directive *directive)
{
    g_array_unref(directive->tokens);
}

static bool is_dead(const GArray *groups)
{
    for (unsigned index = 0; index < groups->len; index++)
        if (g_array_index(groups, Group, index).is_dead)
            return true;
    return false;
}

/* Branches are alternatives, so each may open the same bracket. */
static void follow_groups(GArray *groups, const Directive *directive, int *depth)
{
    const GArray *words = directive->tokens;
    const bool is_zero = words->len == 1 && g_str_equal(g_array_index(words, Token, 0).text, "0");
    if (g_str_has_prefix(directive->name, "if")) {
        g_array_append_val(groups, ((Group){*depth, is_zero}));
    } else if (groups->len > 0 && g_str_has_prefix(directive->name, "el")) {
        Group *group = &g_array_index(groups, Group, groups->len - 1);
        *depth = group->depth;
        group->is_dead = is_zero;
    } else if (groups->len > 0 && g_str_equal(directive->name, "endif")) {
        g_array_set_size(groups, groups->len - 1);
    }
}

Lexed *lexed_new(const char *text)
{
    Lexed *lexed = g_new(Lexed, 1);
    *lexed = (Lexed){g_array_new(FALSE, FALSE, sizeof(Token)),
                     g_array_new(FALSE, FALSE, sizeof(Directive)), true};
    g_array_set_clear_func(lexed->directives, (GDestroyNotify)directive_clear);
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(Group));
    int depth = 0;
    for (const char *at = text + file_mark_length(text, strlen(text)); *(at = scan_blanks(at));) {
        if (*at == '#') {
            const Directive directive = read_directive(text, at);
            g_array_append_val(lexed->directives, directive);
            follow_groups(groups, &directive, &depth);
            at = text + directive.end;
            continue;
        }
        Token token = read_token(text, at);
        at = text + token.end;
        if (is_dead(groups))
            continue;
        nest(&token, &depth);
        lexed->is_balanced &= depth >= 0;
        g_array_append_val(lexed->tokens, token);
    }
    lexed->is_balanced &= depth == 0;
    return lexed;
}

void lexed_free(Lexed *lexed)
{
    g_array_unref(lexed->tokens);
    g_array_unref(lexed->directives);
    g_free(lexed);
}

Tokens tokens_of(const GArray *tokens)
{
    const Token *first = (const void *)tokens->data;
    return (Tokens){first, first != NULL ? first + tokens->len : NULL};
}

const char *tokens_peek(Tokens tokens, const Token *at, int offset)
{
    return offset >= tokens.first - at && offset < tokens.end - at ? at[offset].text : "";
}

const Token *tokens_skip(Tokens tokens, const Token *at)
{
    const Token *next = at + 1;
    if (strchr("([{", *at->text) == NULL)
        return next;
    while (next < tokens.end && (next->depth > at->depth || strchr(")]}", *next->text) == NULL))
        next++;
    return next < tokens.end ? next + 1 : next;
}

const Token *tokens_skip_angles(Tokens tokens, const Token *at)
{
    int open = 0;
    for (; at < tokens.end && *at->text != ';'; at = tokens_skip(tokens, at)) {
        open += *at->text == '<' && (open == 0 || word_is_name(at[-1].text)) &&
                !word_is_in(tokens_peek(tokens, at, 1), "< =");
        if (*at->text == '>' && --open <= 0)
            return at + 1;
    }
    return at;
}

GArray *tokens_split(Tokens bracketed)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(Tokens));
    if (bracketed.end - bracketed.first < 3)
        return parts;
    const Tokens inner = {bracketed.first + 1, bracketed.end - 1};
    const Token *start = inner.first;
    for (const Token *at = start; at < inner.end; at = tokens_skip(inner, at))
        if (*at->text == ',') {
            g_array_append_val(parts, ((Tokens){start, at}));
            start = at + 1;
        }
    return g_array_append_val(parts, ((Tokens){start, inner.end}));
}

char *tokens_join(Tokens tokens)
{
    GString *text = g_string_new(NULL);
    FOR_EACH_TOKEN (token, tokens)
        g_string_append_c(g_string_append(text, token->text), ' ');
    return g_string_free(text, FALSE);
}
