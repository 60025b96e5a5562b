/* Cursors and positions. libclang gives three positions for a token: where it is spelled, where it
 * stands in a file (for a macro's argument, the argument), and where the outermost macro is
 * called. They differ only inside macros, and how they differ tells which part of one it is. */
#include "engine/source/unit.h"

#include "engine/model/scan.h"

const char *unit_intern(CXString string)
{
    const char *text = clang_getCString(string);
    const char *interned = g_intern_string(text != NULL ? text : "");
    clang_disposeString(string);
    return interned;
}

const char *cursor_name(CXCursor cursor)
{
    return unit_intern(clang_getCursorSpelling(cursor));
}

bool cursor_is_null(CXCursor cursor)
{
    return clang_isInvalid(cursor.kind);
}

static enum CXChildVisitResult collect(CXCursor child, CXCursor parent G_GNUC_UNUSED, void *all)
{
    g_array_append_val((GArray *)all, child);
    return CXChildVisit_Continue;
}

static enum CXChildVisitResult collect_operand(CXCursor child, CXCursor parent, void *all)
{
    const bool is_operand = clang_isExpression(child.kind) || clang_isStatement(child.kind) ||
                            child.kind == CXCursor_VarDecl || child.kind == CXCursor_UnexposedDecl;
    return is_operand ? collect(child, parent, all) : CXChildVisit_Continue;
}

static GArray *gather(CXCursor cursor, CXCursorVisitor visitor)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    clang_visitChildren(cursor, visitor, all);
    return all;
}

GArray *cursor_children(CXCursor cursor)
{
    return gather(cursor, collect);
}

GArray *cursor_operands(CXCursor cursor)
{
    return gather(cursor, collect_operand);
}

static enum CXChildVisitResult stop_at(CXCursor child, CXCursor parent G_GNUC_UNUSED, void *kind)
{
    return child.kind == *(enum CXCursorKind *)kind ? CXChildVisit_Break : CXChildVisit_Continue;
}

bool cursor_has_child(CXCursor cursor, enum CXCursorKind kind)
{
    return clang_visitChildren(cursor, stop_at, &kind) != 0;
}

static guint cursor_hash(const void *cursor)
{
    return clang_hashCursor(*(const CXCursor *)cursor);
}

static gboolean cursor_equal(const void *a, const void *b)
{
    return clang_equalCursors(*(const CXCursor *)a, *(const CXCursor *)b) != 0;
}

GHashTable *cursor_table_new(void)
{
    return g_hash_table_new_full(cursor_hash, cursor_equal, g_free, NULL);
}

CXCursor *cursor_key(CXCursor cursor)
{
    return g_memdup2(&cursor, sizeof cursor);
}

typedef void (*Locator)(CXSourceLocation, CXFile *, unsigned *, unsigned *, unsigned *);

static Span locate(const Unit *unit, CXSourceLocation location, Locator locator)
{
    CXFile file = NULL;
    Span span = {0};
    locator(location, &file, &span.line, &span.column, &span.start);
    span.file = g_hash_table_lookup(unit->paths, file);
    span.end = span.start;
    const SourceFile *text = sources_find(unit->program->sources, span.file);
    span.line = text != NULL ? source_file_origin(text, span.line) : span.line;
    return span.file != NULL ? span : (Span){0};
}

Span unit_position(const Unit *unit, CXSourceLocation location)
{
    return locate(unit, location, clang_getExpansionLocation);
}

bool unit_owns(const Unit *unit, CXCursor cursor)
{
    CXFile file = NULL;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, NULL);
    return g_hash_table_contains(unit->paths, file);
}

const char *unit_text(const Unit *unit, Span span)
{
    const SourceFile *file = sources_find(unit->program->sources, span.file);
    return file != NULL && span.start <= file->length ? file->text + span.start : "";
}

static unsigned macro_call_end(const Unit *unit, Span name)
{
    const char *text = unit_text(unit, name);
    return name.start + (scan_macro_call(text) - text);
}

/* Whether the text is whole items, with no comma between two arguments among them. */
static bool is_one_argument(const Unit *unit, Span span)
{
    const char *text = unit_text(unit, span);
    return span.start < span.end && scan_until(text, ",") >= text + (span.end - span.start);
}

Span unit_span(const Unit *unit, CXCursor cursor, bool *in_argument)
{
    const CXSourceRange range = clang_getCursorExtent(cursor);
    const CXSourceLocation start = clang_getRangeStart(range), end = clang_getRangeEnd(range);
    Span outer = unit_position(unit, start), inner = locate(unit, start, clang_getFileLocation);
    const Span outer_end = unit_position(unit, end);
    const Span inner_end = locate(unit, end, clang_getFileLocation);
    const bool ends_in_definition =
        !span_equal(inner_end, locate(unit, end, clang_getSpellingLocation));
    inner.end = ends_in_definition ? macro_call_end(unit, inner_end) : inner_end.start;
    const bool is_inner = inner.start != outer.start && inner_end.start != outer_end.start &&
                          span_equal(outer, outer_end) && is_one_argument(unit, inner);
    if (in_argument != NULL)
        *in_argument = is_inner;
    if (is_inner)
        return inner;
    const bool ends_in_macro = ends_in_definition || inner_end.start != outer_end.start;
    outer.end = ends_in_macro ? macro_call_end(unit, outer_end) : outer_end.start;
    if (outer.file != outer_end.file || outer.end < outer.start)
        outer.end = outer.start;
    return outer;
}

Span unit_macro_position(const Unit *unit, CXCursor cursor)
{
    const CXSourceLocation start = clang_getCursorLocation(cursor);
    CXFile spelled_in = NULL, used_in = NULL;
    unsigned spelled = 0, used = 0;
    clang_getSpellingLocation(start, &spelled_in, NULL, NULL, &spelled);
    clang_getFileLocation(start, &used_in, NULL, NULL, &used);
    if (spelled_in == used_in && spelled == used)
        return (Span){0};
    return (Span){g_hash_table_lookup(unit->paths, spelled_in), .start = spelled, .end = spelled};
}

const char *unit_spelling(const Unit *unit, CXCursor cursor)
{
    CXFile file = NULL;
    unsigned offset = 0;
    clang_getSpellingLocation(clang_getRangeStart(clang_getCursorExtent(cursor)), &file, NULL, NULL,
                              &offset);
    const char *text = file != NULL ? clang_getFileContents(unit->clang, file, NULL) : NULL;
    return text != NULL ? text + offset : "";
}
