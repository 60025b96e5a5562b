/* Functions are paired first: by name, or if a name is gone by likeness, and only where each is the
 * other's best. Then their statements are aligned, as diff aligns lines. Where several alignments
 * are equally good, two statements are counterparts only if all agree. */
#include "engine/verify/since/counterparts.h"

#include <stdlib.h>
#include <string.h>

#include "engine/model/each.h"
#include "engine/model/scan.h"
#include "engine/verify/since/functions.h"

enum {
    EARLIER,
    LATER
};

enum {
    MOST_CELLS = 1 << 24, /* of an alignment's table */
    UNMATCHED = -1,
};

/* The tokens up to and with a `;` or a brace. */
typedef struct {
    unsigned end;   /* its offset in the file */
    GQuark text;    /* its tokens, with one space after each */
    GArray *tokens; /* GQuark, sorted; punctuation that ends it is left out */
} Statement;

typedef struct Function Function;
struct Function {
    FunctionText text;
    const SourceFile *file;
    unsigned ordinal;   /* among those of its name */
    GArray *statements; /* Statement; NULL until they are needed */
    Function *best;     /* its choice in the other version, or NULL */
    bool has_chosen;
    int *matches; /* of an earlier one: for each statement its counterpart's index; or NULL */
};

struct Counterparts {
    /* Function. Each file's come first, and then the whole file, for what lies in none of them. */
    GArray *versions[2];
};

static void statement_clear(Statement *statement)
{
    g_array_unref(statement->tokens);
}

static void function_clear(Function *function)
{
    g_clear_pointer(&function->statements, g_array_unref);
    g_free(function->matches);
}

static void add_function(GArray *functions, FunctionText text, const SourceFile *file)
{
    Function function = {text, file, .ordinal = 0};
    FOR_EACH_VALUE (const Function, other, functions)
        function.ordinal += other->text.name == text.name;
    g_array_append_val(functions, function);
}

static GArray *read_version(const GPtrArray *files)
{
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(Function));
    g_array_set_clear_func(functions, (GDestroyNotify)function_clear);
    FOR_EACH (const SourceFile, file, files) {
        g_autoptr(GArray) texts = functions_of(file);
        FOR_EACH_VALUE (const FunctionText, text, texts)
            if (text->body > 0)
                add_function(functions, *text, file);
        add_function(functions,
                     (FunctionText){g_intern_string(""), {file->path, 0, file->length, 0, 0}, 0},
                     file);
    }
    return functions;
}

Counterparts *counterparts_new(const GPtrArray *earlier, const GPtrArray *later)
{
    Counterparts *counterparts = g_new(Counterparts, 1);
    *counterparts = (Counterparts){{read_version(earlier), read_version(later)}};
    return counterparts;
}

void counterparts_free(Counterparts *counterparts)
{
    g_array_unref(counterparts->versions[EARLIER]);
    g_array_unref(counterparts->versions[LATER]);
    g_free(counterparts);
}

static int compare_quarks(const void *a, const void *b)
{
    return (*(const GQuark *)a > *(const GQuark *)b) - (*(const GQuark *)a < *(const GQuark *)b);
}

static const GArray *statements_of(Function *function)
{
    if (function->statements != NULL)
        return function->statements;
    function->statements = g_array_new(FALSE, FALSE, sizeof(Statement));
    g_array_set_clear_func(function->statements, (GDestroyNotify)statement_clear);
    const char *all = function->file->text, *end = all + function->text.span.end;
    for (const char *at = scan_blanks(all + function->text.span.start); at < end && *at != '\0';) {
        Statement statement = {.tokens = g_array_new(FALSE, FALSE, sizeof(GQuark))};
        g_autoptr(GString) text = g_string_new(NULL);
        for (bool is_over = false; !is_over && at < end && *at != '\0'; at = scan_blanks(at)) {
            g_autofree char *token = g_strndup(at, scan_token(at) - at);
            const GQuark quark = g_quark_from_string(token);
            is_over = strchr("{};", *at) != NULL;
            if (!is_over)
                g_array_append_val(statement.tokens, quark);
            g_string_append_printf(text, "%s ", token);
            at = scan_token(at);
            statement.end = at - all;
        }
        statement.text = g_quark_from_string(text->str);
        g_array_sort(statement.tokens, compare_quarks);
        g_array_append_val(function->statements, statement);
    }
    return function->statements;
}

static const Statement *statement_at(const GArray *statements, unsigned index)
{
    return &g_array_index(statements, Statement, index);
}

/* Twice the tokens that two statements share, if that is half of the shorter one's; and more than
 * that can come to if they are the same. */
static unsigned likeness(const Statement *a, const Statement *b)
{
    if (a->text == b->text)
        return 4 * a->tokens->len + 1;
    unsigned common = 0;
    for (unsigned i = 0, j = 0; i < a->tokens->len && j < b->tokens->len;) {
        const GQuark x = g_array_index(a->tokens, GQuark, i),
                     y = g_array_index(b->tokens, GQuark, j);
        common += x == y;
        i += x <= y;
        j += y <= x;
    }
    return 2 * common >= MIN(a->tokens->len, b->tokens->len) ? 2 * common : 0;
}

static bool are_same(const GArray *a, const GArray *b)
{
    for (unsigned i = 0; i < MIN(a->len, b->len); i++)
        if (statement_at(a, i)->text != statement_at(b, i)->text)
            return false;
    return a->len == b->len;
}

/* Cell (i, j) is the worth of the best alignment from those statements on. NULL if too large. */
static unsigned *alignments(const GArray *a, const GArray *b)
{
    const gsize width = b->len + 1;
    if ((a->len + 1) * width > MOST_CELLS)
        return NULL;
    unsigned *table = g_new0(unsigned, (a->len + 1) * width);
    for (unsigned i = a->len; i-- > 0;)
        for (unsigned j = b->len; j-- > 0;) {
            unsigned *cell = &table[i * width + j];
            const unsigned paired =
                cell[width + 1] + likeness(statement_at(a, i), statement_at(b, j));
            *cell = MAX(paired, MAX(cell[1], cell[width]));
        }
    return table;
}

/* One of the two outermost best alignments: it leaves statements of `a` out as early as it can and
 * those of `b` as late, or the other way round. */
static int *outermost(const unsigned *table, const GArray *a, const GArray *b, bool a_first)
{
    const gsize width = b->len + 1;
    int *matches = g_new(int, a->len);
    for (unsigned i = 0; i < a->len; i++)
        matches[i] = UNMATCHED;
    for (unsigned i = 0, j = 0; i < a->len && j < b->len;) {
        const unsigned *cell = &table[i * width + j];
        const unsigned worth = likeness(statement_at(a, i), statement_at(b, j));
        const bool may_pair = worth > 0 && *cell == cell[width + 1] + worth;
        if (may_pair && *cell != cell[a_first ? width : 1])
            matches[i++] = (int)j++;
        else if (a_first ? *cell == cell[width] : *cell != cell[1])
            i++;
        else
            j++;
    }
    return matches;
}

static int *align(const GArray *a, const GArray *b)
{
    const bool is_same = are_same(a, b);
    g_autofree unsigned *table = is_same ? NULL : alignments(a, b);
    g_autofree int *one = table != NULL ? outermost(table, a, b, true) : NULL;
    g_autofree int *other = table != NULL ? outermost(table, a, b, false) : NULL;
    int *matches = g_new(int, a->len);
    for (unsigned i = 0; i < a->len; i++)
        matches[i] = is_same ? (int)i : table != NULL && one[i] == other[i] ? one[i] : UNMATCHED;
    return matches;
}

/* From 0 to 1. */
static double function_likeness(Function *a, Function *b)
{
    const GArray *both[] = {statements_of(a), statements_of(b)};
    if (are_same(both[0], both[1]))
        return 1;
    g_autofree unsigned *table = alignments(both[0], both[1]);
    unsigned most[] = {0, 0};
    for (int side = 0; side < 2; side++)
        FOR_EACH_VALUE (const Statement, statement, both[side])
            most[side] += likeness(statement, statement);
    return table != NULL ? (double)table[0] / MAX(MAX(most[0], most[1]), 1) : 0;
}

static bool has_name(const GArray *functions, const char *name)
{
    FOR_EACH_VALUE (const Function, function, functions)
        if (function->text.name == name)
            return true;
    return false;
}

static Function *choice_of(const Counterparts *counterparts, Function *function, int side)
{
    if (function->has_chosen)
        return function->best;
    function->has_chosen = true;
    const GArray *own = counterparts->versions[side], *others = counterparts->versions[!side];
    const bool keeps_name = has_name(others, function->text.name);
    double best = keeps_name ? -1 : 0.5;
    FOR_EACH_VALUE (Function, other, others) {
        if (keeps_name ? other->text.name != function->text.name : has_name(own, other->text.name))
            continue;
        const double worth = function_likeness(function, other);
        if (worth > best || (worth == best && other->ordinal == function->ordinal)) {
            best = worth;
            function->best = other;
        }
    }
    return function->best;
}

static Function *function_around(const GArray *functions, Span span)
{
    FOR_EACH_VALUE (Function, function, functions)
        if (span_contains(function->text.span, (Span){span.file, span.start, span.start + 1, 0, 0}))
            return function;
    return NULL;
}

/* The later function; `*own` is the earlier one. */
static Function *successor(const Counterparts *counterparts, Span earlier, Function **own)
{
    *own = function_around(counterparts->versions[EARLIER], earlier);
    Function *later = *own != NULL ? choice_of(counterparts, *own, EARLIER) : NULL;
    return later != NULL && choice_of(counterparts, later, LATER) == *own ? later : NULL;
}

static unsigned statement_index(const GArray *statements, Span span)
{
    unsigned index = 0;
    while (index + 1 < statements->len && statement_at(statements, index)->end <= span.start)
        index++;
    return index;
}

Kinship counterparts_kinship(Counterparts *counterparts, Span earlier, Span later)
{
    Function *own = NULL, *other = successor(counterparts, earlier, &own);
    if (other == NULL || other != function_around(counterparts->versions[LATER], later))
        return KINSHIP_NONE;
    const GArray *a = statements_of(own), *b = statements_of(other);
    if (own->matches == NULL)
        own->matches = align(a, b);
    const unsigned i = statement_index(a, earlier), j = statement_index(b, later);
    if (a->len == 0 || own->matches[i] != (int)j)
        return KINSHIP_NONE;
    return statement_at(a, i)->text == statement_at(b, j)->text ? KINSHIP_SAME : KINSHIP_EDITED;
}

const char *counterparts_name(Counterparts *counterparts, Span earlier)
{
    Function *own = NULL;
    const Function *later = successor(counterparts, earlier, &own);
    return later != NULL && later->text.body > 0 ? later->text.name : NULL;
}

bool counterparts_is_unchanged(Counterparts *counterparts, Span earlier)
{
    Function *own = NULL, *later = successor(counterparts, earlier, &own);
    if (later == NULL)
        return false;
    const GArray *a = statements_of(own), *b = statements_of(later);
    for (unsigned i = 1; i < MIN(a->len, b->len); i++) /* the head may have another name */
        if (statement_at(a, i)->text != statement_at(b, i)->text)
            return false;
    return a->len == b->len;
}
