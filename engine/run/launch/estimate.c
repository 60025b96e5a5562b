#include "engine/run/launch/estimate.h"

#include <string.h>

#include "engine/model/each.h"

enum {
    MOST_STEPS = 4096,
    DEEPEST = 64,
    LARGEST = 1 << 30, /* values are clamped, so that no product overflows */
};

static const char TYPE_WORDS[] = "const unsigned signed int long short float double size_t uint "
                                 "int32_t uint32_t int64_t uint64_t";

/* The operators by their first tokens, weakest first. */
static const char *const LEVELS[] = {"|", "&", "= !", "< >", "<< >>", "+ -", "* / %"};

/* The code in which an expression stands. */
typedef struct Scope Scope;
struct Scope {
    Tokens code;
    const Scope *caller;
    const GArray *parameters, *arguments; /* Tokens; NULL unless it is a call's */
};

typedef struct {
    const Estimator *estimator;
    unsigned steps, depth;
} Walk;

static Estimate evaluate(Walk *walk, const Scope *scope, Tokens expression);

static Estimate input(const Walk *walk, Tokens expression)
{
    g_autofree char *text = tokens_join(expression);
    const char *name = g_intern_string(text);
    const bool is_count = g_ptr_array_find(walk->estimator->counts, name, NULL);
    return (Estimate){is_count ? 2 : walk->estimator->size, name};
}

/* What the last declaration or assignment of `name` before `use` gives it; empty if none does, or
 * it is accumulated. */
static Tokens value_before(Tokens code, const Token *use, const char *name)
{
    int open = G_MAXINT;
    for (const Token *at = use; at-- > code.first;) {
        open = MIN(open, at->depth + (strchr("([{", *at->text) != NULL));
        const char *before = tokens_peek(code, at, -1), *next = tokens_peek(code, at, 1);
        if (*at->text == '{' || *at->text == '(')
            open = MIN(open, at->depth);
        if (at->text != name || at->depth > open || word_is_in(before, ". ->"))
            continue;
        if (g_str_equal(before, "dim3") && word_is_in(next, "( {"))
            return (Tokens){at + 1, tokens_skip(code, at + 1)};
        if (word_is_in(next, "* +") && *tokens_peek(code, at, 2) == '=')
            break;
        if (*next != '=' || *tokens_peek(code, at, 2) == '=')
            continue;
        const Token *end = at + 2;
        while (end < code.end && !word_is_in(end->text, "; , )") &&
               !(*end->text == '>' && at->depth == 0))
            end = tokens_skip(code, end);
        if (end <= use)
            return (Tokens){at + 2, end};
    }
    return (Tokens){use, use};
}

static const Declaration *find_global(const Walk *walk, const char *name, DeclarationKind kind)
{
    FOR_EACH (const OutlineFile, file, walk->estimator->outline->files)
        FOR_EACH (const Item, item, file->items) {
            const Declaration *last = item->declarations->pdata[item->declarations->len - 1];
            if (item->owner == NULL && last->kind == kind &&
                g_ptr_array_find(last->names, name, NULL) &&
                (kind != DECLARATION_FUNCTION || last->body.first != NULL))
                return last;
        }
    return NULL;
}

static Estimate look_up(Walk *walk, const Scope *scope, const Token *name)
{
    Tokens value = value_before(scope->code, name, name->text);
    if (value.first < value.end)
        return evaluate(walk, scope, value);
    for (unsigned index = 0;
         scope->caller != NULL && index < MIN(scope->parameters->len, scope->arguments->len);
         index++) {
        const Tokens parameter = g_array_index(scope->parameters, Tokens, index);
        if (tokens_peek(parameter, parameter.end, -1) == name->text)
            return evaluate(walk, scope->caller, g_array_index(scope->arguments, Tokens, index));
    }
    const Declaration *global = find_global(walk, name->text, DECLARATION_OTHER);
    if (global != NULL)
        value = value_before(global->tokens, global->tokens.end, name->text);
    return value.first < value.end ? evaluate(walk, &(Scope){.code = global->tokens}, value)
                                   : input(walk, (Tokens){name, name + 1});
}

/* A function of the user's counts by its last return. */
static Estimate call(Walk *walk, const Scope *scope, const char *name, Tokens brackets,
                     Tokens whole)
{
    g_autoptr(GArray) arguments = tokens_split(brackets);
    const Tokens *given = (const void *)arguments->data;
    if (g_str_equal(name, "sizeof")) {
        g_autofree char *type = tokens_join(brackets);
        return (Estimate){strstr(type, "4 ")                                      ? 16
                          : g_regex_match_simple("double|long|64|2 ", type, 0, 0) ? 8
                                                                                  : 4,
                          NULL};
    }
    if (arguments->len == 1 && (g_str_equal(name, "static_cast") || word_is_in(name, TYPE_WORDS) ||
                                word_is_in(name, "ceil ceilf")))
        return (Estimate){
            MAX(evaluate(walk, scope, given[0]).value, g_str_has_prefix(name, "ceil")), NULL};
    if (arguments->len == 2 && word_is_in(name, "min max")) {
        const gint64 a = evaluate(walk, scope, given[0]).value,
                     b = evaluate(walk, scope, given[1]).value;
        return (Estimate){g_str_equal(name, "min") ? MIN(a, b) : MAX(a, b), NULL};
    }
    const Declaration *function = find_global(walk, name, DECLARATION_FUNCTION);
    const Token *result = NULL;
    if (function != NULL)
        FOR_EACH_TOKEN (token, function->body)
            result = g_str_equal(token->text, "return") ? token + 1 : result;
    if (result == NULL || result > function->body.end - 2)
        return input(walk, whole);
    g_autoptr(GArray) parameters = tokens_split(function->parameters);
    return evaluate(walk, &(Scope){function->tokens, scope, parameters, arguments},
                    (Tokens){result, function->body.end - 2});
}

static void shape_of(Walk *walk, const Scope *scope, Tokens expression,
                     Estimate axes[ESTIMATE_AXES])
{
    const Token *at = expression.first;
    const Tokens value =
        expression.end - at == 1 ? value_before(scope->code, at, at->text) : (Tokens){at, at};
    if (value.first < value.end) {
        shape_of(walk, scope, value, axes);
        return;
    }
    at += g_str_equal(tokens_peek(expression, at, 0), "dim3");
    const bool is_list = word_is_in(tokens_peek(expression, at, 0), "( {") &&
                         tokens_skip(expression, at) == expression.end;
    g_autoptr(GArray) sizes = is_list ? tokens_split((Tokens){at, expression.end}) : NULL;
    for (unsigned axis = 0; axis < ESTIMATE_AXES; axis++)
        axes[axis] = is_list && axis < sizes->len
                         ? evaluate(walk, scope, g_array_index(sizes, Tokens, axis))
                     : !is_list && axis == 0 ? evaluate(walk, scope, expression)
                                             : (Estimate){1, NULL};
}

static Estimate primary(Walk *walk, const Scope *scope, Tokens expression)
{
    const Token *at = expression.first, *past = tokens_skip(expression, at);
    if (g_ascii_isdigit(*at->text) || word_is_in(at->text, "true false"))
        return (Estimate){*at->text == 't' ? 1 : MIN(g_ascii_strtoll(at->text, NULL, 0), LARGEST),
                          NULL};
    if (word_is_in(at->text, "- !")) {
        const gint64 value = evaluate(walk, scope, (Tokens){past, expression.end}).value;
        return (Estimate){*at->text == '-' ? -value : !value, NULL};
    }
    if (word_is_in(at->text, "( {")) /* or a cast */
        return evaluate(walk, scope,
                        past == expression.end ? (Tokens){at + 1, past - 1}
                                               : (Tokens){past, expression.end});
    while (g_str_equal(tokens_peek(expression, at, 1), "::") && at + 2 < expression.end)
        at += 2;
    past = *tokens_peek(expression, at, 1) == '<' ? tokens_skip_angles(expression, at + 1) : at + 1;
    if (past == expression.end)
        return look_up(walk, scope, at);
    if (*past->text == '(' && tokens_skip(expression, past) == expression.end)
        return call(walk, scope, at->text, (Tokens){past, expression.end}, expression);
    const Tokens shape = value_before(scope->code, at, at->text);
    if (expression.end - at != 3 || !word_is_in(at[2].text, "x y z") || shape.first == shape.end)
        return input(walk, expression);
    Estimate axes[ESTIMATE_AXES];
    shape_of(walk, scope, shape, axes);
    return axes[*at[2].text - 'x'];
}

static gint64 apply(const char *operator, gint64 a, gint64 b)
{
    switch (*operator) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return b != 0 ? a / b : 0;
    case '%':
        return b != 0 ? a % b : 0;
    case '|':
        return a | b;
    case '&':
        return a & b;
    case '=':
        return a == b;
    case '!':
        return a != b;
    case '<':
        return operator[1] == '<' ? a * ((gint64)1 << CLAMP(b, 0, 30)) : a<b +(operator[1] == '=');
    default:
        return operator[1] == '>' ? a >> CLAMP(b, 0, 30) : a> b -(operator[1] == '=');
    }
}

/* The last of the weakest binary operators, spelled into `operator`; or NULL. */
static const Token *find_operator(Tokens expression, char operator[3])
{
    const Token *found = NULL;
    gsize weakest = G_N_ELEMENTS(LEVELS);
    bool follows_operand = false;
    for (const Token *at = expression.first; at < expression.end;
         at = tokens_skip(expression, at)) {
        if (*at->text == '<' &&
            word_is_in(tokens_peek(expression, at, -1), "static_cast min max")) {
            at = tokens_skip_angles(expression, at) - 1;
            continue;
        }
        const char *next = tokens_peek(expression, at, 1);
        const bool is_double =
            strchr("<>=!&|", *at->text) != NULL && (*next == *at->text || *next == '=');
        const char spelled[] = {*at->text, is_double ? *next : '\0', '\0'};
        const bool is_shift = word_is_in(spelled, "<< >>");
        for (gsize level = 0; follows_operand && level <= MIN(weakest, G_N_ELEMENTS(LEVELS) - 1);
             level++)
            if (word_is_in(is_shift ? spelled : at->text, LEVELS[level])) {
                found = at;
                weakest = level;
                memcpy(operator, spelled, sizeof spelled);
            }
        follows_operand = g_ascii_isalnum(*at->text) || strchr("_([", *at->text) != NULL;
        at += is_double;
    }
    return found;
}

static Estimate compound(Walk *walk, const Scope *scope, Tokens expression)
{
    const Token *question = NULL;
    for (const Token *at = expression.first; at < expression.end;
         at = tokens_skip(expression, at)) {
        if (question == NULL && *at->text == '?')
            question = at;
        else if (question != NULL && g_str_equal(at->text, ":"))
            return evaluate(walk, scope,
                            evaluate(walk, scope, (Tokens){expression.first, question}).value != 0
                                ? (Tokens){question + 1, at}
                                : (Tokens){at + 1, expression.end});
    }
    char operator[3] = "";
    const Token *at = find_operator(expression, operator);
    if (at == NULL)
        return primary(walk, scope, expression);
    const gint64 left = evaluate(walk, scope, (Tokens){expression.first, at}).value;
    const gint64 right =
        evaluate(walk, scope, (Tokens){at + strlen(operator), expression.end}).value;
    const gint64 value = apply(operator, left, right);
    return (Estimate){CLAMP(value, -LARGEST, LARGEST), NULL};
}

static Estimate evaluate(Walk *walk, const Scope *scope, Tokens expression)
{
    if (expression.first >= expression.end || walk->steps++ > MOST_STEPS || walk->depth > DEEPEST)
        return (Estimate){1, NULL};
    walk->depth++;
    const Estimate estimate = compound(walk, scope, expression);
    walk->depth--;
    return estimate;
}

Estimate estimate_integer(const Estimator *estimator, Tokens code, Tokens expression)
{
    return evaluate(&(Walk){.estimator = estimator}, &(Scope){.code = code}, expression);
}

void estimate_shape(const Estimator *estimator, Tokens code, Tokens expression,
                    Estimate axes[ESTIMATE_AXES])
{
    shape_of(&(Walk){.estimator = estimator}, &(Scope){.code = code}, expression, axes);
}

bool estimate_is_in_case(const Estimator *estimator, Tokens code, const Token *place)
{
    const Token *label = NULL;
    int open = place->depth;
    for (const Token *at = place; at-- > code.first;) {
        open = MIN(open, at->depth);
        if (label == NULL && at->depth == open && word_is_in(at->text, "case default"))
            label = at;
        if (label == NULL || at->depth >= label->depth || !g_str_equal(at->text, "switch"))
            continue;
        if (!g_ascii_isdigit(*tokens_peek(code, label, 1)))
            return true;
        return estimate_integer(estimator, code, (Tokens){at + 1, tokens_skip(code, at + 1)})
                   .value ==
               estimate_integer(estimator, code, (Tokens){label + 1, label + 2}).value;
    }
    return true;
}
