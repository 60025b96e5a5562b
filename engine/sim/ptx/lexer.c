/* The lexer works in place on the PTX text, which may be megabytes of library code that never runs,
 * so it allocates nothing. */
#include "engine/sim/ptx/lexer.h"

#include <glib.h>
#include <string.h>

#include "engine/sim/bits.h"

enum {
    MAX_NESTING = 64
};

static const char *skip_blanks(const char *at)
{
    for (;;) {
        if (g_ascii_isspace(*at)) {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at = strchrnul(at, '\n');
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

static bool is_name_part(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$';
}

static const char *end_of_name(const char *at, bool with_dots)
{
    for (;;) {
        if (is_name_part(*at) || (with_dots && *at == '.'))
            at++;
        else if (at[0] == ':' && at[1] == ':')
            at += 2;
        else
            return at;
    }
}

static const char *end_of_number(const char *start)
{
    const char *end = end_of_name(start, true);
    bool decimal = !g_ascii_isalpha(start[1]) || g_ascii_tolower(start[1]) == 'e';
    if (decimal && g_ascii_tolower(end[-1]) == 'e' && (*end == '-' || *end == '+'))
        return end_of_name(end + 1, false);
    return end;
}

static const char *end_of_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        if (*at == '\\' && at[1])
            at++;
    return *at ? at + 1 : at;
}

void lexer_next(Lexer *lexer)
{
    const char *start = skip_blanks(lexer->text + lexer->length);
    const char *end = start + 1;
    lexer->kind = TOKEN_MARK;
    if (*start == '\0') {
        lexer->kind = TOKEN_END;
        end = start;
    } else if (g_ascii_isdigit(*start)) {
        lexer->kind = TOKEN_NUMBER;
        end = end_of_number(start);
    } else if (is_name_part(*start) || (*start == '%' && is_name_part(start[1]))) {
        lexer->kind = TOKEN_WORD;
        end = end_of_name(start + 1, true);
    } else if (*start == '.') {
        lexer->kind = TOKEN_DIRECTIVE;
        end = end_of_name(start + 1, false);
    } else if (*start == '"') {
        lexer->kind = TOKEN_STRING;
        end = end_of_string(start);
    } else if ((*start == '<' || *start == '>') && start[1] == *start) {
        end++;
    }
    lexer->text = start;
    lexer->length = end - start;
}

Lexer lexer_start(const char *text)
{
    Lexer lexer = {.text = text};
    lexer_next(&lexer);
    return lexer;
}

bool lexer_is(const Lexer *lexer, const char *text)
{
    return *lexer->text == *text && strncmp(lexer->text, text, lexer->length) == 0 &&
           text[lexer->length] == '\0';
}

bool lexer_accept(Lexer *lexer, const char *text)
{
    if (!lexer_is(lexer, text))
        return false;
    lexer_next(lexer);
    return true;
}

char *lexer_take(Lexer *lexer)
{
    char *text = g_strndup(lexer->text, lexer->length);
    lexer_next(lexer);
    return text;
}

void lexer_skip_statement(Lexer *lexer)
{
    while (lexer->kind != TOKEN_END && !lexer_accept(lexer, ";"))
        lexer_next(lexer);
}

void lexer_skip_braces(Lexer *lexer)
{
    size_t depth = 0;
    do {
        depth += lexer_is(lexer, "{");
        depth -= lexer_is(lexer, "}");
        lexer_next(lexer);
    } while (depth > 0 && lexer->kind != TOKEN_END);
}

static Number read_literal(Lexer *lexer)
{
    const char *text = lexer->text;
    char prefix = text[0] == '0' && lexer->length > 2 ? g_ascii_tolower(text[1]) : '\0';
    Number number = {NUMBER_INTEGER, 0};
    if (prefix == 'f' || prefix == 'd')
        number =
            (Number){prefix == 'f' ? NUMBER_F32 : NUMBER_F64, g_ascii_strtoull(text + 2, NULL, 16)};
    else if (prefix == 'b')
        number.bits = g_ascii_strtoull(text + 2, NULL, 2);
    else if (prefix != 'x' && strcspn(text, ".eE \t\n,;") < lexer->length)
        number = (Number){NUMBER_F64, bits_of_f64(g_ascii_strtod(text, NULL))};
    else
        number.bits = g_ascii_strtoull(text, NULL, 0);
    lexer_next(lexer);
    return number;
}

uint64_t lexer_integer(Lexer *lexer)
{
    return lexer->kind == TOKEN_NUMBER ? read_literal(lexer).bits : 0;
}

static bool read_binary(Lexer *lexer, Number *number, int weakest, unsigned depth);

/* unary = literal | "WARP_SZ" | "(" binary ")" | ("-" | "+" | "~" | "!") unary */
static bool read_unary(Lexer *lexer, Number *number, unsigned depth)
{
    if (lexer->kind == TOKEN_NUMBER) {
        *number = read_literal(lexer);
        return true;
    }
    if (lexer_accept(lexer, "WARP_SZ")) {
        *number = (Number){NUMBER_INTEGER, WARP_SIZE};
        return true;
    }
    char mark = *lexer->text;
    if (depth > MAX_NESTING || lexer->kind != TOKEN_MARK || !strchr("(-+~!", mark))
        return false;
    lexer_next(lexer);
    if (mark == '(')
        return read_binary(lexer, number, 1, depth + 1) && lexer_accept(lexer, ")");
    if (!read_unary(lexer, number, depth + 1))
        return false;
    if (mark == '-' && number->kind != NUMBER_INTEGER)
        number->bits ^= 1ULL << (number->kind == NUMBER_F32 ? 31 : 63);
    else if (mark != '+')
        number->bits = mark == '-' ? -number->bits : mark == '~' ? ~number->bits : !number->bits;
    return true;
}

/* How tightly the current token binds as a binary operator; 0 if it is none. */
static int binding(const Lexer *lexer)
{
    static const struct {
        const char *mark;
        int strength;
    } operators[] = {{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4},
                     {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6}};
    for (size_t index = 0; index < G_N_ELEMENTS(operators); index++)
        if (lexer_is(lexer, operators[index].mark))
            return operators[index].strength;
    return 0;
}

static uint64_t apply(char mark, uint64_t left, uint64_t right)
{
    switch (mark) {
    case '|':
        return left | right;
    case '^':
        return left ^ right;
    case '&':
        return left & right;
    case '<':
        return left << right % 64;
    case '>':
        return left >> right % 64;
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    default:
        return right ? left / right : 0;
    }
}

/* binary = unary (operator unary)*, on integers */
static bool read_binary(Lexer *lexer, Number *number, int weakest, unsigned depth)
{
    if (!read_unary(lexer, number, depth))
        return false;
    for (int strength; (strength = binding(lexer)) >= weakest;) {
        char mark = *lexer->text;
        lexer_next(lexer);
        Number right;
        if (!read_binary(lexer, &right, strength + 1, depth + 1) ||
            number->kind != NUMBER_INTEGER || right.kind != NUMBER_INTEGER)
            return false;
        number->bits = apply(mark, number->bits, right.bits);
    }
    return true;
}

bool lexer_constant(Lexer *lexer, Number *number)
{
    return read_binary(lexer, number, 1, 0);
}

uint64_t number_as_real(Number number, unsigned size)
{
    if (number.kind == NUMBER_F64 && size == sizeof(float))
        return bits_of_f32((float)f64_of(number.bits));
    if (number.kind == NUMBER_F32 && size == sizeof(double))
        return bits_of_f64(f32_of(number.bits));
    return number.bits;
}
