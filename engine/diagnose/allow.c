#include "engine/diagnose/allow.h"

#include <string.h>

#include "engine/model/each.h"

static unsigned line_start(const char *text, unsigned offset)
{
    while (offset > 0 && text[offset - 1] != '\n')
        offset--;
    return offset;
}

static bool starts_comment(const char *line)
{
    line += strspn(line, " \t");
    return line[0] == '/' && (line[1] == '/' || line[1] == '*');
}

/* The span's whole lines, and the comment lines that lead them. */
static Span surroundings(const SourceFile *file, Span span)
{
    span.start = line_start(file->text, span.start);
    while (span.start > 0 && starts_comment(file->text + line_start(file->text, span.start - 1)))
        span.start = line_start(file->text, span.start - 1);
    span.end = strchrnul(file->text + span.end, '\n') - file->text;
    return span;
}

static bool is_among(const GArray *spans, Span span)
{
    if (spans != NULL)
        FOR_EACH_VALUE (const Span, other, spans)
            if (other->file == span.file && other->start == span.start)
                return true;
    return false;
}

/* The reason in the first comment around `place` that allows the variable and is not `spent`. */
static char *reason_at(const Program *program, Span place, const char *variable,
                       const GArray *spent, Span *comment)
{
    const SourceFile *file = sources_find(program->sources, place.file);
    if (file == NULL)
        return NULL;
    place = surroundings(file, place);
    g_autofree char *name = g_regex_escape_string(variable, -1);
    g_autofree char *pattern = g_strdup_printf(
        "/[/*][ \t]*unrace:[ \t]*allow[ \t]+%s(?![\\w.])[ \t:,-]*(.*?)[ \t]*(\\*/|\r|$)", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match_full(regex, file->text, place.end, (int)place.start, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int start = 0, end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        *comment = (Span){.file = place.file, .start = start, .end = end};
        if (!is_among(spent, *comment))
            return g_match_info_fetch(match, 1);
    }
    return NULL;
}

char *allow_other_reason(const Program *program, const Race *race, const GArray *spent)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Span));
    FOR_EACH_VALUE (const Site, site, race->finding->sites)
        g_array_append_val(places, site->span);
    FOR_EACH (const Access, access, race->accesses)
        g_array_append_val(places, node_frame(access->node)->span);
    g_array_append_val(places, race->finding->declaration);
    if (race->kernel != NULL)
        g_array_append_val(places, race->kernel->span);
    FOR_EACH_VALUE (const Span, place, places) {
        char *reason = reason_at(program, *place, race->finding->variable, spent, &(Span){0});
        if (reason != NULL)
            return reason;
    }
    return NULL;
}

char *allow_reason(const Program *program, const Race *race)
{
    return allow_other_reason(program, race, NULL);
}

/* Its statement's text up to the body, if that has one. */
static Span statement_head(const Access *access)
{
    const Node *statement = node_statement(access->operation);
    if (statement->kind == NODE_DO)
        return statement->condition->span;
    Span head = statement->span;
    if (statement->kind < NODE_ASSERT && statement->body != NULL &&
        statement->body->span.start > head.start)
        head.end = statement->body->span.start;
    return head;
}

static bool may_be_at_fault(const Access *access, const Fault *fault, Span line)
{
    const Span head = statement_head(access);
    const bool kinds_fit = access->in_library || access->kind == ACCESS_ATOMIC ||
                           (access->kind == ACCESS_READ) == (fault->access == ACCESS_READ);
    return kinds_fit &&
           (variable_is_memory(access->variable) || access->variable->type->kind == TYPE_ARRAY) &&
           head.file == line.file && head.start <= line.end && line.start < head.end;
}

/* The Accesses that the fault may be: of the variable that the simulator names, if that is among
 * them. */
static GPtrArray *suspects_of(const Program *program, const Fault *fault)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    const SourceFile *file = sources_find(program->sources, fault->place.file);
    if (file == NULL || (fault->kind != FAULT_BAD_ACCESS && fault->kind != FAULT_UNSET))
        return g_steal_pointer(&all);
    const Span line = source_file_line(file, fault->place.line);
    FOR_EACH (const Kernel, kernel, program->kernels)
        FOR_EACH (Access, access, kernel->accesses) {
            if (kernel->name != fault->kernel || !may_be_at_fault(access, fault, line))
                continue;
            g_ptr_array_add(all, access);
            if (fault->symbol != NULL
                    ? access->variable->name == fault->symbol
                    : fault->parameter >= 0 && access->variable->parameter == fault->parameter)
                g_ptr_array_add(named, access);
        }
    return g_ptr_array_ref(named->len > 0 ? named : all);
}

/* The comment may name the pointer that the statement uses instead, such as a helper's parameter.
 */
static char *reason_for_access(const Program *program, const Access *access, Span *comment)
{
    char *reason =
        reason_at(program, statement_head(access), access->variable->name, NULL, comment);
    const Node *base = access->node;
    while (base->variable == NULL && base->children->len > 0)
        base = node_child(base, 0);
    if (reason == NULL && base->variable != NULL)
        reason = reason_at(program, statement_head(access), base->variable->name, NULL, comment);
    return reason;
}

char *allow_fault_reason(const Program *program, const Fault *fault, GArray *spent)
{
    g_autoptr(GPtrArray) suspects = suspects_of(program, fault);
    char *reason = NULL;
    FOR_EACH (const Access, access, suspects) {
        Span comment = {0};
        g_free(reason);
        reason = reason_for_access(program, access, &comment);
        if (reason == NULL)
            break;
        g_array_append_val(spent, comment);
    }
    return reason;
}

const char *allow_fault_variable(const Program *program, const Fault *fault)
{
    g_autoptr(GPtrArray) suspects = suspects_of(program, fault);
    const char *name = NULL;
    FOR_EACH (const Access, access, suspects) {
        if (name != NULL && access->variable->name != name)
            return NULL;
        name = access->variable->name;
    }
    return name;
}
