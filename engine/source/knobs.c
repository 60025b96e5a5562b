/* Tells the constants that every build of a kernel has from those that this build happens to have:
 * a template's argument, a macro from the command line, and a macro that is defined under an #if.
 */
#include "engine/model/each.h"
#include "engine/model/scan.h"
#include "engine/source/build.h"

/* The word after the '#'. */
static const char *directive_name(const char *hash)
{
    return scan_blanks(hash + 1);
}

/* `#ifndef NAME`, and then `#define NAME` with no value. */
static bool is_include_guard(const char *hash)
{
    const char *next = scan_blanks(scan_directive(hash));
    if (!scan_is_word(directive_name(hash), "ifndef") || *next != '#' ||
        !scan_is_word(directive_name(next), "define"))
        return false;
    const char *macro = scan_blanks(scan_token(directive_name(next)));
    return scan_blanks(scan_token(macro)) >= scan_directive(next);
}

bool knob_is_conditional(const char *file, const char *at)
{
    guint64 conditions = 0; /* a bit for each open #if, the innermost last */
    for (const char *line = scan_blanks(file); line < at;) {
        if (*line != '#') {
            line = scan_blanks(scan_line(line));
            continue;
        }
        const char *end = scan_directive(line), *name = directive_name(line);
        if (at < end)
            return conditions != 0;
        if (g_str_has_prefix(name, "if"))
            conditions = conditions << 1 | !is_include_guard(line);
        else if (scan_is_word(name, "endif"))
            conditions >>= 1;
        line = scan_blanks(end);
    }
    return false;
}

static const char *knob_of_literal(const Unit *unit, CXCursor literal)
{
    const CXSourceLocation location = clang_getCursorLocation(literal);
    CXFile file = NULL;
    unsigned offset = 0, expanded = 0;
    clang_getSpellingLocation(location, &file, NULL, NULL, &offset);
    clang_getExpansionLocation(location, NULL, NULL, NULL, &expanded);
    g_autofree char *place = g_strdup_printf("%u", offset);
    if (file == NULL)
        return g_intern_string(place);
    if (!g_hash_table_contains(unit->paths, file))
        return NULL;
    const char *text = clang_getFileContents(unit->clang, file, NULL), *at = text + offset;
    if (g_ascii_isalpha(*at) || *at == '_') { /* it stands where a template's parameter is named */
        g_autofree char *parameter = g_strndup(at, scan_token(at) - at);
        return g_intern_string(parameter);
    }
    return offset != expanded && knob_is_conditional(text, at) ? g_intern_string(place) : NULL;
}

typedef struct {
    const Unit *unit;
    const char *knob;
} Search;

static const char *knob_within(const Unit *unit, CXCursor cursor);

static enum CXChildVisitResult look_at(CXCursor child, CXCursor parent G_GNUC_UNUSED, void *data)
{
    Search *search = data;
    search->knob = knob_within(search->unit, child);
    return search->knob != NULL ? CXChildVisit_Break : CXChildVisit_Continue;
}

static const char *knob_within(const Unit *unit, CXCursor cursor)
{
    if (cursor.kind == CXCursor_IntegerLiteral)
        return knob_of_literal(unit, cursor);
    if (cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_MemberRefExpr) {
        const CXCursor named = clang_getCursorReferenced(cursor);
        if (cursor_is_null(named) || named.kind == CXCursor_NonTypeTemplateParameter)
            return cursor_name(cursor);
        const bool is_constant = named.kind == CXCursor_EnumConstantDecl ||
                                 (named.kind == CXCursor_VarDecl &&
                                  clang_isConstQualifiedType(clang_getCursorType(named)));
        const bool is_own_value =
            span_contains(unit_span(unit, named, NULL), unit_span(unit, cursor, NULL));
        if (is_constant && unit_owns(unit, named) && !is_own_value)
            return knob_within(unit, named) != NULL ? cursor_name(named) : NULL;
    }
    Search search = {unit, NULL};
    clang_visitChildren(cursor, look_at, &search);
    return search.knob;
}

const char *knob_of(const Builder *builder, const Node *constant, CXCursor cursor)
{
    if (constant->children->len == 0)
        return knob_within(builder->unit, cursor);
    FOR_EACH (const Node, operand, constant->children)
        if (operand->knob != NULL)
            return operand->knob;
    return NULL;
}
