/* Only a declaration's head is read: its tokens outside all brackets. A name is declared if what
 * follows it could follow a declarator. */
#include "engine/run/launch/declaration.h"

#include <string.h>

static const char CLASS_KEYS[] = "struct class union enum";
/* What stands where a declared name could, and is none. */
static const char KEYWORDS[] =
    "alignas decltype noexcept throw requires final override const volatile asm default delete try "
    "void bool char short int long float double signed unsigned auto public private protected "
    "struct class union enum sizeof explicit static_assert _Pragma __attribute __declspec __asm";

/* The words between double underscores that are known to bring nothing to the device. */
static const char HOST_ATTRIBUTES[] = "__host__ __inline__ __forceinline__ __noinline__ "
                                      "__attribute__ __restrict__ __extension__ __align__ __asm__";

static bool is_keyword(const char *word)
{
    return word_is_in(word, KEYWORDS) ||
           (g_str_has_prefix(word, "__") && g_str_has_suffix(word, "__"));
}

/* By the custom of capitals. */
static bool looks_like_macro(const char *word)
{
    return strlen(word) > 2 && word_is_name(word) &&
           strpbrk(word, "abcdefghijklmnopqrstuvwxyz") == NULL;
}

/* Whether the braces that end this head hold statements, so that no ';' follows them. */
static bool leads_to_statements(Tokens head)
{
    bool has_parameters = false, is_class = false;
    for (const Token *at = head.first; at < head.end; at = tokens_skip(head, at)) {
        if (g_str_equal(at->text, "template") && *tokens_peek(head, at, 1) == '<')
            at = tokens_skip_angles(head, at + 1) - 1;
        else if (g_str_equal(at->text, "operator"))
            return true;
        else if (*at->text == '=' && !has_parameters)
            return false;
        is_class |= word_is_in(at->text, CLASS_KEYS);
        const char *before = tokens_peek(head, at, -1);
        has_parameters |=
            *at->text == '(' && !is_keyword(before) && !(is_class && looks_like_macro(before));
        has_parameters &= !word_is_in(at->text, CLASS_KEYS) || is_keyword(before);
    }
    return has_parameters;
}

/* Whether it expands to something that needs no more: declarations, or a namespace's start or end.
 */
static bool is_whole_call(const Macros *macros, Tokens call, const char *next)
{
    g_autoptr(GArray) expanded = macros_expand(macros, call);
    const Tokens tokens = tokens_of(expanded);
    g_autofree char *text = tokens_join(tokens);
    const char *last = tokens_peek(tokens, tokens.end, -1);
    return *next != ';' &&
           (word_is_in(last, "; }") || (*last == '{' && g_str_has_prefix(text, "namespace ")));
}

const Token *declaration_end(const Macros *macros, Tokens tokens)
{
    for (const Token *at = tokens.first, *next; at < tokens.end; at = next) {
        if (at > tokens.first &&
            (at->depth < tokens.first->depth ||
             (g_str_equal(at->text, "namespace") && !word_is_in(at[-1].text, "using inline"))))
            return at;
        next = macros_skip_call(macros, tokens, at);
        if (next > at && is_whole_call(macros, (Tokens){at, next}, tokens_peek(tokens, next, 0)))
            return next;
        next = tokens_skip(tokens, at);
        if (*at->text == ';' ||
            (*at->text == '{' && !word_is_in(tokens_peek(tokens, next, 0), "; , { catch") &&
             leads_to_statements((Tokens){tokens.first, at})))
            return next;
    }
    return tokens.end;
}

/* The head of a declaration, while it is read. */
typedef struct {
    Declaration *declaration;
    const Macros *macros;
    bool on_device, on_host; /* by its keywords; a constant is on both */
    bool has_unknown_macro;  /* which may stand for any keyword */
    bool is_type, is_template;
    bool is_past_name;  /* a function's parameters have been read */
    bool is_past_colon; /* what follows are base classes */
} Head;

static void add_name(Declaration *declaration, const char *word)
{
    if (word_is_name(word) && !is_keyword(word))
        g_ptr_array_add(declaration->names, (char *)word);
}

static const Token *read_template(Head *head, const Token *angle)
{
    Declaration *declaration = head->declaration;
    const Tokens list = {angle + 1, tokens_skip_angles(declaration->tokens, angle)};
    head->is_template = true;
    bool is_required = list.end - list.first > 1;
    for (const Token *at = list.first; at < list.end;) {
        is_required &= *at->text != '=';
        if (*at->text == ',' || at == list.end - 1) {
            declaration->required_arguments += is_required;
            is_required = true;
        }
        at = *at->text == '<' ? tokens_skip_angles(list, at) : tokens_skip(list, at);
    }
    return list.end;
}

static void read_keyword(Head *head, const char *word)
{
    Declaration *declaration = head->declaration;
    declaration->is_kernel |= g_str_equal(word, "__global__");
    declaration->is_virtual |= word_is_in(word, "virtual override final");
    head->on_device |=
        word_is_in(word, "__global__ __device__ __constant__ __shared__ __managed__ constexpr "
                         "consteval");
    head->has_unknown_macro |= g_str_has_prefix(word, "__") && g_str_has_suffix(word, "__") &&
                               !word_is_in(word, HOST_ATTRIBUTES) &&
                               macros_find(head->macros, word) == NULL;
    head->on_host |= word_is_in(word, "__host__ constexpr consteval");
    head->is_type |= word_is_in(word, "typedef using namespace concept");
    if (word_is_in(word, CLASS_KEYS) && !head->is_past_name)
        declaration->kind = DECLARATION_CLASS;
}

/* After `operator`, whose own symbol may be a pair of brackets. */
static const Token *read_operator(Head *head, const Token *keyword)
{
    const Tokens tokens = head->declaration->tokens;
    const Token *at = MIN(keyword + 2, tokens.end);
    while (at < tokens.end && *at->text != '(')
        at++;
    head->declaration->kind = DECLARATION_OPERATOR;
    head->declaration->parameters = (Tokens){at, at < tokens.end ? tokens_skip(tokens, at) : at};
    head->is_past_name = true;
    return head->declaration->parameters.end;
}

/* A name with its qualifiers and template arguments. */
static const Token *read_name(Head *head, const Token *at)
{
    Declaration *declaration = head->declaration;
    const Tokens tokens = declaration->tokens;
    const char *name = "", *owner = "";
    bool has_arguments = false;
    while (at < tokens.end && word_is_name(at->text)) {
        owner = name;
        name = at->text;
        if (g_str_equal(name, "operator")) {
            add_name(declaration, owner);
            return read_operator(head, at);
        }
        has_arguments = *tokens_peek(tokens, ++at, 0) == '<';
        at = has_arguments ? tokens_skip_angles(tokens, at) : at;
        if (!g_str_equal(tokens_peek(tokens, at, 0), "::"))
            break;
        at += *tokens_peek(tokens, at, 1) == '~' ? 2 : 1;
    }
    const char *next = tokens_peek(tokens, at, 0);
    const bool is_declared =
        word_is_in(next, "( = ; , [ { : final") || is_keyword(next) || g_str_equal(next, "");
    head->has_unknown_macro |= looks_like_macro(name) && macros_find(head->macros, name) == NULL &&
                               (word_is_name(next) || *next == '(') && at < tokens.end &&
                               !word_is_in(tokens_peek(tokens, tokens_skip(tokens, at), 0), "; {");
    const bool is_attribute = word_is_in(next, "final __attribute__ __attribute asm __asm __asm__");
    if (!is_declared || (is_keyword(next) && !is_attribute) ||
        (*next == '(' && word_is_in(tokens_peek(tokens, at, 1), "* &")))
        return at;
    add_name(declaration, name);
    add_name(declaration, owner);
    declaration->is_specialisation |= has_arguments;
    if (*next == '(' && !(declaration->kind == DECLARATION_CLASS && looks_like_macro(name))) {
        declaration->kind = DECLARATION_FUNCTION;
        declaration->parameters = (Tokens){at, tokens_skip(tokens, at)};
        head->is_past_name = !looks_like_macro(name);
        return declaration->parameters.end;
    }
    return at;
}

/* Enumerators; the members of an anonymous union; or the name in `void (*name)(int)`. */
static void add_names_within(Declaration *declaration, Tokens brackets)
{
    FOR_EACH_TOKEN (token, brackets)
        if (token->depth == brackets.first->depth + 1 &&
            word_is_in(tokens_peek(brackets, token, 1), ", = } ) ; ["))
            add_name(declaration, token->text);
}

static const Token *read_brackets(Head *head, const Token *at)
{
    Declaration *declaration = head->declaration;
    const Tokens brackets = {at, tokens_skip(declaration->tokens, at)};
    bool is_enum = false;
    for (const Token *before = declaration->tokens.first; before < at; before++)
        is_enum |= g_str_equal(before->text, "enum");
    const char *before = tokens_peek(declaration->tokens, at, -1);
    if (*at->text == '(' ? word_is_in(tokens_peek(brackets, at, 1), "* &") && !head->is_past_name
                         : *at->text == '{' && declaration->kind == DECLARATION_CLASS &&
                               (is_enum || g_str_equal(before, "union")))
        add_names_within(declaration, brackets);
    else if (*at->text == '{' && declaration->kind != DECLARATION_OTHER)
        declaration->body = brackets;
    head->is_past_colon &= *at->text != '{';
    return brackets.end;
}

/* Up to the next declarator. */
static const Token *skip_initialiser(Tokens tokens, const Token *at)
{
    while (at < tokens.end && *at->text != ',')
        at = *at->text == '<' && word_is_name(at[-1].text) &&
                     tokens_skip_angles(tokens, at)[-1].text[0] == '>'
                 ? tokens_skip_angles(tokens, at)
                 : tokens_skip(tokens, at);
    return at;
}

static const Token *read_part(Head *head, const Token *at)
{
    const Tokens tokens = head->declaration->tokens;
    read_keyword(head, at->text);
    if (g_str_equal(at->text, "template") && *tokens_peek(tokens, at, 1) == '<')
        return read_template(head, at + 1);
    if (strchr("([{", *at->text) != NULL)
        return read_brackets(head, at);
    if (*at->text == '=')
        return skip_initialiser(tokens, at);
    head->is_past_colon |= g_str_equal(at->text, ":");
    head->is_past_name &= *at->text != ',' || head->is_past_colon;
    const bool may_be_name = word_is_name(at->text) && !is_keyword(at->text);
    return may_be_name && !head->is_past_name && !head->is_past_colon ? read_name(head, at)
                                                                      : at + 1;
}

/* `const int n(4);` reads as a function, too. */
static bool may_be_constant(const Declaration *declaration)
{
    const Token *end = declaration->kind == DECLARATION_OTHER ? declaration->tokens.end
                                                              : declaration->parameters.first;
    for (const Token *at = declaration->tokens.first; declaration->body.first == NULL && at < end;
         at++)
        if (g_str_equal(at->text, "const"))
            return true;
    return false;
}

Declaration *declaration_read(const Macros *macros, Tokens tokens)
{
    Declaration *declaration = g_new0(Declaration, 1);
    declaration->tokens = tokens;
    declaration->names = g_ptr_array_new();
    Head head = {.declaration = declaration, .macros = macros};
    for (const Token *at = tokens.first; at < tokens.end;)
        at = read_part(&head, at);
    const bool is_function =
        declaration->kind == DECLARATION_FUNCTION || declaration->kind == DECLARATION_OPERATOR;
    declaration->is_device_only = head.on_device && !head.on_host && is_function;
    if (head.on_device || head.has_unknown_macro || head.is_type ||
        declaration->kind == DECLARATION_CLASS || (head.is_template && !is_function) ||
        may_be_constant(declaration))
        declaration->needed_from = USE_DEVICE;
    else
        declaration->needed_from = declaration->body.first != NULL ? USE_HOST_CALL : USE_HOST;
    const char *first = tokens_peek(tokens, tokens.first, 0);
    if (g_str_equal(first, "using") &&
        g_str_equal(tokens_peek(tokens, tokens.first, 1), "namespace"))
        declaration->kind = DECLARATION_USING_NAMESPACE;
    if (word_is_in(first, "static_assert _Static_assert"))
        declaration->kind = DECLARATION_ASSERTION;
    return declaration;
}

void declaration_free(Declaration *declaration)
{
    g_ptr_array_unref(declaration->names);
    g_free(declaration);
}
