/* A rewrite only collects requests. They are laid out together at the end, because the place of a
 * new line depends on the others: whether its statement gets braces, and whether it then moves to
 * a line of its own. New code takes whole lines where the statement has its lines to itself, and
 * joins the statement's line where it does not, so a one-line kernel stays one line. */
#include "engine/repair/rewrite.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/repair/layout.h"
#include "engine/repair/splice.h"
#include "engine/repair/support.h"
#include "engine/source/program.h"

typedef enum {
    REQUEST_TEXT,
    REQUEST_REPLACE,
    REQUEST_BEFORE,
    REQUEST_AFTER,
    REQUEST_BRACES,
} RequestKind;

typedef struct {
    RequestKind kind;
    const Node *node; /* NULL for rewrite_span() */
    Span span;
    char *text;
    int nesting;      /* 1 and -1 for the two ends of a wrap */
    bool whole_lines; /* of a wrap: both ends can have lines of their own */
} Request;

struct Rewrite {
    const Sources *sources;
    GArray *requests;  /* Request, in the order of the calls */
    Patch *support;    /* inserted files and #includes */
    GHashTable *names; /* those given out */
    char *problem;
};

/* Where a statement stands, once it has the braces that it needs. */
typedef struct {
    const SourceFile *file;
    Style style;
    Span extent;
    const char *indent;
    bool starts_line;
    bool moves;         /* from its header's line to one of its own */
    unsigned next_line; /* 0 if more code follows on its line */
} Seat;

static void request_clear(Request *request)
{
    g_free(request->text);
}

Rewrite *rewrite_new(const Kernel *kernel)
{
    Rewrite *rewrite = g_new0(Rewrite, 1);
    rewrite->sources = kernel->program->sources;
    rewrite->requests = g_array_new(FALSE, FALSE, sizeof(Request));
    g_array_set_clear_func(rewrite->requests, (GDestroyNotify)request_clear);
    rewrite->support = patch_new();
    rewrite->names = g_hash_table_new(NULL, NULL);
    return rewrite;
}

void rewrite_free(Rewrite *rewrite)
{
    g_array_unref(rewrite->requests);
    patch_free(rewrite->support);
    g_hash_table_unref(rewrite->names);
    g_free(rewrite->problem);
    g_free(rewrite);
}

void rewrite_refuse(Rewrite *rewrite, const char *reason, ...)
{
    va_list arguments;
    va_start(arguments, reason);
    if (rewrite->problem == NULL)
        rewrite->problem = g_strdup_vprintf(reason, arguments);
    va_end(arguments);
}

/* Requests */

static const SourceFile *editable_file(Rewrite *rewrite, Span span)
{
    const SourceFile *file = sources_find(rewrite->sources, span.file);
    if (file == NULL)
        rewrite_refuse(rewrite, "The code to change is in a library's header, which is never "
                                "edited. Make the change around the call, by hand.");
    return file;
}

static bool can_edit(Rewrite *rewrite, const Node *node)
{
    if (editable_file(rewrite, node->span) == NULL)
        return false;
    if (node_unsound(node) != NULL) {
        rewrite_refuse(rewrite, "Line %u cannot be edited safely: %s.", node->span.line,
                       node_unsound(node));
    } else if (!node->exact) {
        g_autofree char *call = node_text(node);
        rewrite_refuse(rewrite,
                       "The code to change is inside the macro %.*s on line %u, where an edit "
                       "would change its other uses too. Expand the macro there, or turn it into "
                       "a __device__ function, and repair again.",
                       (int)strcspn(call, "( \t\r\n"), call, node->span.line);
    }
    return node->exact && node_unsound(node) == NULL;
}

static bool can_edit_statement(Rewrite *rewrite, const Node *statement)
{
    if (statement == node_frame(statement) || !node_is_statement(statement)) {
        rewrite_refuse(rewrite,
                       "The code on line %u is part of a larger statement, so no line can stand "
                       "beside it. Give it a statement of its own, and repair again.",
                       statement->span.line);
        return false;
    }
    return can_edit(rewrite, statement);
}

/* A line may be added twice beside one node, but not once for each copy of it. */
static bool repeats(const Request *request, const Request *earlier)
{
    const bool adds = request->kind == REQUEST_BEFORE || request->kind == REQUEST_AFTER;
    return request->kind == earlier->kind && span_equal(request->span, earlier->span) &&
           g_str_equal(request->text, earlier->text) && (!adds || request->node != earlier->node);
}

static void add_request(Rewrite *rewrite, Request request, const char *text)
{
    request.text = g_strdup(text);
    FOR_EACH_VALUE (const Request, earlier, rewrite->requests) {
        if (repeats(&request, earlier)) {
            request_clear(&request);
            return;
        }
    }
    g_array_append_val(rewrite->requests, request);
}

static bool is_bare_body(const Node *statement)
{
    const Node *parent = statement->parent;
    return parent->kind == NODE_LABEL ? is_bare_body(parent) : parent->kind != NODE_BLOCK;
}

static void add_lines(Rewrite *rewrite, RequestKind kind, const Node *statement, const char *lines)
{
    if (can_edit_statement(rewrite, statement) && (kind == REQUEST_REPLACE || *lines != '\0'))
        add_request(rewrite, (Request){.kind = kind, .node = statement, .span = statement->extent},
                    lines);
}

void rewrite_span(Rewrite *rewrite, Span span, const char *text)
{
    if (editable_file(rewrite, span) != NULL)
        add_request(rewrite, (Request){.kind = REQUEST_TEXT, .span = span}, text);
}

void rewrite_expression(Rewrite *rewrite, const Node *node, const char *text)
{
    if (can_edit(rewrite, node))
        rewrite_span(rewrite, node->span, text);
}

void rewrite_statement(Rewrite *rewrite, const Node *statement, const char *lines)
{
    const bool must_stay = *lines == '\0' && statement->parent != NULL && is_bare_body(statement);
    add_lines(rewrite, REQUEST_REPLACE, statement, must_stay ? "{}" : lines);
}

void rewrite_before(Rewrite *rewrite, const Node *statement, const char *lines)
{
    add_lines(rewrite, REQUEST_BEFORE, statement, lines);
}

void rewrite_after(Rewrite *rewrite, const Node *statement, const char *lines)
{
    add_lines(rewrite, REQUEST_AFTER, statement, lines);
}

void rewrite_braces(Rewrite *rewrite, const Node *statement)
{
    if (can_edit_statement(rewrite, statement))
        add_request(rewrite,
                    (Request){.kind = REQUEST_BRACES, .node = statement, .span = statement->extent},
                    "");
}

/* Whether a bare body follows its header on a line that holds nothing else. */
static bool can_move(const SourceFile *file, const Node *statement)
{
    const Node *parent = statement->parent;
    const unsigned line = layout_line_start(file, statement->extent.start);
    const char *code = file->text + line + strspn(file->text + line, " \t}");
    return is_bare_body(statement) && !layout_starts_line(file, statement->extent.start) &&
           layout_next_line(file, statement->extent.end) != 0 &&
           ((statement != parent->otherwise && layout_starts_line(file, parent->span.start)) ||
            (statement == parent->otherwise && g_str_has_prefix(code, "else")));
}

void rewrite_wrap(Rewrite *rewrite, const Node *first, const Node *last, const char *opening,
                  const char *closing)
{
    if (!can_edit_statement(rewrite, first) || !can_edit_statement(rewrite, last))
        return;
    const SourceFile *file = sources_find(rewrite->sources, first->span.file);
    const bool whole = (layout_starts_line(file, first->extent.start) || can_move(file, first)) &&
                       layout_next_line(file, last->extent.end) != 0;
    add_request(rewrite, (Request){REQUEST_BEFORE, first, first->extent, NULL, 1, whole}, opening);
    add_request(rewrite, (Request){REQUEST_AFTER, last, last->extent, NULL, -1, whole}, closing);
}

void rewrite_support(Rewrite *rewrite, const Node *user, const char *name)
{
    const SourceFile *file = editable_file(rewrite, user->span);
    if (file != NULL && !support_insert(rewrite->support, file, name))
        rewrite_refuse(rewrite, "This build of unrace lacks the support file %s.cuh.", name);
}

void rewrite_include(Rewrite *rewrite, const Node *user, const char *header)
{
    const SourceFile *file = editable_file(rewrite, user->span);
    if (file != NULL)
        support_include(rewrite->support, file, header);
}

/* Names */

static bool name_is_taken(const Rewrite *rewrite, const char *name)
{
    for (unsigned i = 0; i < sources_count(rewrite->sources); i++) {
        const SourceFile *file = sources_file(rewrite->sources, i);
        if (layout_find_word(file, 0, name) < file->length)
            return true;
    }
    return g_hash_table_contains(rewrite->names, name);
}

static char *joined_name(const char *base, const char *suffix)
{
    if (strrchr(base, '.') != NULL)
        base = strrchr(base, '.') + 1;
    if (suffix == NULL || *suffix == '\0')
        return g_strdup(base);
    bool camel = false;
    for (const char *c = base; *c != '\0'; c++)
        camel |= g_ascii_islower(c[0]) && g_ascii_isupper(c[1]);
    if (camel && strchr(base, '_') == NULL)
        return g_strdup_printf("%s%c%s", base, g_ascii_toupper(*suffix), suffix + 1);
    return g_strconcat(base, g_str_has_suffix(base, "_") ? "" : "_", suffix, NULL);
}

const char *rewrite_name(Rewrite *rewrite, const char *base, const char *suffix)
{
    g_autofree char *stem = joined_name(base, suffix);
    const char *name =
        g_intern_string(g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_'));
    for (unsigned number = 2; name_is_taken(rewrite, name); number++) {
        g_autofree char *numbered = g_strdup_printf("%s%u", stem, number);
        name = g_intern_string(numbered);
    }
    g_hash_table_add(rewrite->names, (void *)name);
    return name;
}

/* Layout */

static bool is_one_statement(const char *lines)
{
    const char *semicolon = strchr(lines, ';');
    if (g_str_equal(lines, "{}"))
        return true;
    return strchr(lines, '\n') == NULL && !g_str_has_prefix(lines, "if") && semicolon != NULL &&
           semicolon[1] == '\0';
}

static bool needs_braces(const Request *request)
{
    return request->kind != REQUEST_TEXT && is_bare_body(request->node) &&
           !(request->kind == REQUEST_REPLACE && is_one_statement(request->text));
}

/* The first request that gives the statement braces, or NULL. */
static const Request *bracing(const Rewrite *rewrite, const Node *statement)
{
    FOR_EACH_VALUE (const Request, request, rewrite->requests)
        if (span_equal(request->span, statement->extent) && needs_braces(request))
            return request;
    return NULL;
}

static Seat seat_of(const Rewrite *rewrite, const Node *statement)
{
    const SourceFile *file = sources_find(rewrite->sources, statement->span.file);
    const bool moves = bracing(rewrite, statement) != NULL && can_move(file, statement);
    const bool headed = moves && statement != statement->parent->otherwise;
    return (Seat){
        .file = file,
        .style = layout_style(file),
        .extent = statement->extent,
        .indent = layout_indent(file, (headed ? statement->parent : statement)->span.start),
        .starts_line = moves || layout_starts_line(file, statement->extent.start),
        .moves = moves,
        .next_line = layout_next_line(file, statement->extent.end),
    };
}

/* Takes `text`. */
static Splice splice_at(const Seat *seat, Phase phase, unsigned start, unsigned end, char *text)
{
    return (Splice){.file = seat->file->path,
                    .start = start,
                    .end = end,
                    .text = text,
                    .phase = phase,
                    .size = seat->extent.end - seat->extent.start};
}

static Splice splice_beside(const Seat *seat, const Request *request)
{
    const bool before = request->kind == REQUEST_BEFORE;
    const bool is_passage = !is_bare_body(request->node) && strchr(request->text, '\n') != NULL;
    const bool whole = request->nesting != 0 ? request->whole_lines
                       : before              ? seat->starts_line
                                : seat->next_line != 0 && (seat->starts_line || is_passage);
    unsigned offset = before ? seat->extent.start : seat->extent.end;
    char *text = NULL;
    if (whole) {
        text = layout_lines(&seat->style, seat->indent, request->text);
        offset = !before ? seat->next_line : seat->moves ? offset : layout_lead(seat->file, offset);
    } else {
        g_autofree char *line = layout_inline(&seat->style, request->text);
        text = g_strconcat(before ? "" : " ", line, before ? " " : "", NULL);
    }
    Splice splice = splice_at(seat, before ? PHASE_OPENING : PHASE_CLOSING, offset, offset, text);
    splice.nesting = request->nesting;
    splice.indents = whole;
    return splice;
}

static Splice splice_instead(const Seat *seat, const char *lines)
{
    const char *text = seat->file->text;
    unsigned start = seat->extent.start, end = seat->extent.end;
    const bool whole = seat->starts_line && seat->next_line != 0;
    if (*lines == '\0') {
        end += strspn(text + end, " \t");
        if (whole && !seat->moves && (text[end] == '\r' || text[end] == '\n'))
            return splice_at(seat, PHASE_TEXT, layout_line_start(seat->file, start),
                             seat->next_line, g_strdup(""));
        return splice_at(seat, PHASE_TEXT, start, end, g_strdup(""));
    }
    if (!whole)
        return splice_at(seat, PHASE_TEXT, start, end, layout_inline(&seat->style, lines));
    char *styled = g_strchomp(layout_lines(&seat->style, seat->indent, lines));
    if (seat->moves)
        return splice_at(seat, PHASE_TEXT, start, end, g_strchug(styled));
    return splice_at(seat, PHASE_TEXT, layout_line_start(seat->file, start), end, styled);
}

static Splice opening_brace(const Seat *seat, const Node *statement, const char *indent)
{
    const unsigned start = seat->extent.start;
    const unsigned header_end = layout_code_end(seat->file, statement->parent->span.start, start);
    const char *line_end = seat->style.line_end;
    const bool blank = strspn(seat->file->text + header_end, " \t") == start - header_end;
    if (seat->moves)
        return splice_at(seat, PHASE_OPENING, blank ? header_end : start, start,
                         seat->style.brace_alone
                             ? g_strconcat(line_end, indent, "{", line_end, NULL)
                             : g_strconcat(" {", line_end, NULL));
    if (!seat->starts_line)
        return splice_at(seat, PHASE_OPENING, start, start, g_strdup("{ "));
    if (!seat->style.brace_alone)
        return splice_at(seat, PHASE_OPENING, header_end, header_end, g_strdup(" {"));
    const unsigned lead = layout_lead(seat->file, start);
    return splice_at(seat, PHASE_OPENING, lead, lead, g_strconcat(indent, "{", line_end, NULL));
}

static Splice closing_brace(const Seat *seat, const Node *statement, const char *indent)
{
    const Node *parent = statement->parent;
    const unsigned next = seat->next_line, end = seat->extent.end;
    if (next == 0 || !seat->starts_line)
        return splice_at(seat, PHASE_CLOSING, end, end, g_strdup(" }"));
    const unsigned code = next + strspn(seat->file->text + next, " \t");
    const bool continues =
        statement == parent->body && (parent->otherwise || parent->kind == NODE_DO);
    if (continues && !seat->style.brace_alone && g_ascii_isalpha(seat->file->text[code]))
        return splice_at(seat, PHASE_CLOSING, next, code, g_strconcat(indent, "} ", NULL));
    return splice_at(seat, PHASE_CLOSING, next, next,
                     g_strconcat(indent, "}", seat->style.line_end, NULL));
}

static void splice_braces(GArray *splices, const Seat *seat, const Node *statement)
{
    const char *indent =
        seat->moves ? seat->indent : layout_indent(seat->file, statement->parent->span.start);
    Splice braces[] = {opening_brace(seat, statement, indent),
                       closing_brace(seat, statement, indent)};
    braces[0].order = -1;
    braces[0].nesting = 1;
    braces[1].order = G_MAXINT16;
    braces[1].nesting = -1;
    braces[0].indents = braces[1].indents = seat->moves;
    g_array_append_vals(splices, braces, G_N_ELEMENTS(braces));
    if (!seat->moves)
        return;
    const unsigned start = seat->extent.start;
    const Splice margin = splice_at(seat, PHASE_TEXT, start, start, g_strdup(indent));
    g_array_append_val(splices, margin);
}

static void splice_request(const Rewrite *rewrite, GArray *splices, const Request *request)
{
    const Span span = request->span;
    Splice splice = {.file = span.file, .start = span.start, .end = span.end, .phase = PHASE_TEXT};
    if (request->kind == REQUEST_TEXT) {
        splice.text = g_strdup(request->text);
    } else {
        const Seat seat = seat_of(rewrite, request->node);
        if (bracing(rewrite, request->node) == request)
            splice_braces(splices, &seat, request->node);
        if (request->kind == REQUEST_BRACES)
            return;
        splice = request->kind == REQUEST_REPLACE ? splice_instead(&seat, request->text)
                                                  : splice_beside(&seat, request);
    }
    splice.order = (int)splices->len;
    g_array_append_val(splices, splice);
}

Patch *rewrite_patch(Rewrite *rewrite, const char **problem)
{
    g_autoptr(GArray) splices = splices_new();
    g_autoptr(Patch) patch = patch_new();
    FOR_EACH_VALUE (const Request, request, rewrite->requests)
        splice_request(rewrite, splices, request);
    if (!patch_merge(patch, rewrite->support) || !splices_join(splices, rewrite->sources, patch))
        rewrite_refuse(rewrite,
                       "The same code would have to change in two ways, as when a function "
                       "is called on different data. Give each use its own copy of the "
                       "code, and repair again.");
    if (problem != NULL)
        *problem = rewrite->problem;
    return rewrite->problem == NULL ? g_steal_pointer(&patch) : NULL;
}

bool rewrite_finish(Rewrite *rewrite, Candidate *candidate)
{
    const char *problem = NULL;
    g_clear_pointer(&candidate->patch, patch_free);
    candidate->patch = rewrite_patch(rewrite, &problem);
    if (candidate->patch == NULL)
        candidate_judge(candidate, CANDIDATE_UNFIT, "%s", problem);
    return candidate->patch != NULL;
}
