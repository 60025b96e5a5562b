/* The model has no text for a function's head, so its parameter list is found from its body, and
 * its prototypes by their name. */
#include "engine/repair/cache/passing.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/repair/layout.h"
#include "engine/source/program.h"

char *passing_parameter(const char *type, const char *name, const char *bounds)
{
    if (*bounds == '\0')
        return g_strdup_printf("%s &%s", type, name);
    return g_strdup_printf("%s (&%s)%s", type, name, bounds);
}

static const SourceFile *file_of(const Node *node)
{
    return sources_find(node->kernel->program->sources, node->span.file);
}

static unsigned opening_of(const SourceFile *file, unsigned closing)
{
    unsigned at = closing;
    for (int depth = 1; at > 0 && depth > 0;) {
        at--;
        depth += (file->text[at] == ')') - (file->text[at] == '(');
    }
    return at;
}

static unsigned closing_of(const SourceFile *file, unsigned opening)
{
    unsigned at = opening;
    for (int depth = 1; at < file->length && depth > 0;) {
        at++;
        depth += (file->text[at] == '(') - (file->text[at] == ')');
    }
    return at;
}

/* Adds an item to the list in parentheses that ends at `closing`. */
static void append_item(Rewrite *rewrite, const SourceFile *file, unsigned closing,
                        const char *item)
{
    const unsigned opening = opening_of(file, closing);
    g_autofree char *list = g_strstrip(g_strndup(file->text + opening + 1, closing - opening - 1));
    const bool is_empty = *list == '\0' || g_str_equal(list, "void");
    const unsigned end = is_empty ? closing : layout_code_end(file, opening, closing);
    g_autofree char *text = g_strconcat(is_empty ? "" : ", ", item, NULL);
    rewrite_span(rewrite,
                 (Span){.file = file->path, .start = is_empty ? opening + 1 : end, .end = end},
                 text);
}

static void add_to_prototypes(Rewrite *rewrite, const Node *call, const char *parameter)
{
    const Sources *sources = call->kernel->program->sources;
    g_autofree char *name = g_regex_escape_string(call->name, -1);
    g_autofree char *pattern =
        g_strconcat("^[^\\n(=;/]*__device__[^(){};=]*\\b", name, "\\s*\\(", NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    for (unsigned i = 0; i < sources_count(sources); i++) {
        const SourceFile *file = sources_file(sources, i);
        g_autoptr(GMatchInfo) match = NULL;
        g_regex_match(regex, file->text, 0, &match);
        for (int end = 0; g_match_info_matches(match); g_match_info_next(match, NULL)) {
            g_match_info_fetch_pos(match, 0, NULL, &end);
            const unsigned closing = closing_of(file, end - 1);
            if (closing < file->length && file->text[layout_next_code(file, closing + 1)] == ';')
                append_item(rewrite, file, closing, parameter);
        }
    }
}

static void add_parameter(Rewrite *rewrite, const Node *body, const char *parameter)
{
    const SourceFile *file = file_of(body);
    unsigned at = body->span.start;
    while (file != NULL && at > 0 && strchr(")];}", file->text[at]) == NULL)
        at--;
    if (file != NULL && body->exact && file->text[at] == ']') { /* a lambda with no parameters */
        g_autofree char *list = g_strdup_printf("(%s)", parameter);
        rewrite_span(rewrite, (Span){.file = file->path, .start = at + 1, .end = at + 1}, list);
    } else if (file == NULL || !body->exact || node_unsound(body) != NULL ||
               file->text[at] != ')' ||
               memchr(file->text + opening_of(file, at), '=', at - opening_of(file, at)) != NULL) {
        rewrite_refuse(rewrite,
                       "The function on line %u needs one more parameter, `%s`, which cannot be "
                       "added safely. Add it by hand, and repair again.",
                       body->span.line, parameter);
    } else {
        append_item(rewrite, file, at, parameter);
        if (body->parent->name != NULL)
            add_to_prototypes(rewrite, body->parent, parameter);
    }
}

static void add_argument(Rewrite *rewrite, const Node *call, const char *argument)
{
    const SourceFile *file = file_of(call);
    if (argument == NULL)
        rewrite_refuse(rewrite,
                       "Line %u calls %s() outside the region too. Give the region its own copy of "
                       "the function, and repair again.",
                       call->span.line, call->name);
    else if (call->kind != NODE_CALL || file == NULL || !call->exact ||
             file->text[call->span.end - 1] != ')')
        rewrite_refuse(rewrite,
                       "The call on line %u must also pass %s, which cannot be added there. Write "
                       "it as a plain call, and repair again.",
                       call->span.line, argument);
    else
        append_item(rewrite, file, call->span.end - 1, argument);
}

static bool has_span(const GPtrArray *nodes, const Node *node)
{
    FOR_EACH (const Node, other, nodes)
        if (span_equal(other->span, node->span))
            return true;
    return false;
}

static const char *argument_of(const Region *region, const GPtrArray *bodies, const Node *call,
                               const Passing *passing)
{
    const Span span = region_span(region);
    if (has_span(bodies, node_frame(call)))
        return passing->name;
    return span_contains(span, call->span) ? passing->argument : passing->elsewhere;
}

void passing_add(Rewrite *rewrite, const Region *region, const GPtrArray *users,
                 const Passing *passing)
{
    g_autoptr(GPtrArray) bodies = g_ptr_array_new();
    FOR_EACH (const Node, user, users)
        for (const Node *body = node_frame(user); body != region->frame;
             body = node_frame(body->parent))
            if (!has_span(bodies, body))
                g_ptr_array_add(bodies, (void *)body);
    FOR_EACH (const Node, body, bodies) {
        add_parameter(rewrite, body, passing->parameter);
        g_autoptr(GPtrArray) twins = program_twins(body);
        FOR_EACH (const Node, twin, twins)
            add_argument(rewrite, twin->parent, argument_of(region, bodies, twin->parent, passing));
    }
}
