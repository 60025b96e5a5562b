/* One level of one macro is substituted as text, so that the macros which it uses keep their names.
 * A macro that has several definitions, or needs more than substitution, is left alone. */
#include "engine/repair/edit/expand.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/model/scan.h"
#include "engine/repair/edit/layout.h"
#include "engine/repair/edit/rewrite.h"
#include "engine/repair/edit/style.h"
#include "engine/report/sentences/edit.h"
#include "engine/source/program.h"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

static char *replaced(const char *pattern, const char *text, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

/* What follows the name in the macro's one definition; or NULL. */
static char *definition_of(const Sources *sources, const char *name)
{
    g_autofree char *pattern = g_strdup_printf(
        "^[ \\t]*#[ \\t]*define[ \\t]+%s\\b((?:[^\\r\\n\\\\]|\\\\\\r?\\n|\\\\.)*+)", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *found = NULL;
    for (unsigned i = 0; i < sources_count(sources); i++) {
        g_autoptr(GMatchInfo) match = NULL;
        g_regex_match(regex, sources_file(sources, i)->text, 0, &match);
        for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
            if (found != NULL)
                return NULL;
            found = g_match_info_fetch(match, 1);
        }
    }
    g_autofree char *unusual =
        g_strdup_printf("#|/[/*]|\\.\\.\\.|__LINE__|__COUNTER__|\\b%s\\b", name);
    g_autofree char *code = found != NULL ? replaced("\\s*//[^\\n]*$", found, "") : NULL;
    return code != NULL && !matches(unusual, code) ? replaced("[ \\t]*\\\\\\r?\\n", code, "\n")
                                                   : NULL;
}

/* The items of the list in parentheses that the text starts with, if any; moves past it. */
static GPtrArray *read_list(const char **text)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
    if (**text != '(')
        return items;
    do {
        const char *start = *text + 1;
        *text = scan_until(start, ",");
        g_ptr_array_add(items, g_strstrip(g_strndup(start, *text - start)));
    } while (**text == ',');
    *text += **text != '\0';
    return items;
}

/* Whether the parentheses around the parameter that starts at `at` only guard against operators
 * that the argument does not have. */
static bool has_idle_parentheses(const GString *before, const char *after, const char *argument)
{
    return *after == ')' && matches("(^|[^\\w\\s)\\]>]|[>]\\s)\\s*\\($", before->str) &&
           matches("^\\w+(\\.\\w+|->\\w+|\\[[^][]*\\])*$", argument);
}

static char *substituted(const char *body, const GPtrArray *parameters, const GPtrArray *arguments)
{
    GString *text = g_string_new(NULL);
    while (*body != '\0') {
        const bool is_whole = g_ascii_isalnum(*body) || strchr("_\"'", *body) != NULL;
        const char *end = is_whole ? scan_item(body) : body + 1;
        g_autofree char *item = g_strndup(body, end - body);
        unsigned at = 0;
        const bool is_parameter =
            g_ptr_array_find_with_equal_func((GPtrArray *)parameters, item, g_str_equal, &at);
        if (is_parameter && has_idle_parentheses(text, end, arguments->pdata[at])) {
            g_string_truncate(text, text->len - 1);
            end++;
        }
        g_string_append(text, is_parameter ? arguments->pdata[at] : item);
        body = end;
    }
    return g_strstrip(g_string_free(text, false));
}

/* Indents the definition's lines by their braces, below the line of the use. */
static char *laid_out(const char *text, const SourceFile *file, unsigned offset)
{
    const CodeStyle style = style_of(file);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    GString *result = g_string_new(NULL);
    int depth = 0;
    bool continues = false;
    for (char **line = lines; *line != NULL; line++) {
        const char *code = g_strstrip(*line);
        if (line != lines)
            g_string_append_printf(result, "%s%s", style.line_end, layout_indent(file, offset));
        for (int level = depth - (*code == '}') + (continues && *code != '{'); level > 0; level--)
            g_string_append(result, style.unit);
        g_string_append(result, code);
        for (const char *at = code; *at != '\0'; at++)
            depth += (*at == '{') - (*at == '}');
        continues = !matches("[;{}]$", code);
    }
    return g_string_free(result, false);
}

/* Sheds what only makes a macro behave as one statement, and then takes the ';' along. */
static char *unwrapped(const char *text, const Node *use, const SourceFile *file, Span *span)
{
    static const char once[] =
        "^(?:do\\s*(\\{.*\\})\\s*while\\s*\\(\\s*(?:0|false)\\s*\\)|(\\{.*\\}))$";
    const unsigned next = layout_next_code(file, span->end);
    if (!node_is_statement(use) || file->text[next] != ';')
        return g_strdup(text);
    if (*text == '(' && *scan_item(text) == '\0')
        return g_strndup(text + 1, strlen(text) - 2);
    if (!matches(once, text) || matches("\\b(break|continue)\\b", text))
        return g_strdup(text);
    span->end = next + 1;
    g_autofree char *block = replaced(once, text, "\\1\\2");
    bool is_bare = use->parent->kind == NODE_BLOCK && *scan_item(block) == '\0';
    FOR_EACH_NODE (node, use)
        is_bare &= node->kind != NODE_DECLARATION;
    return is_bare ? g_strstrip(g_strndup(block + 1, strlen(block) - 2)) : g_steal_pointer(&block);
}

/* Returns the macro's interned name; NULL if the node's text is no use that can be written out. */
static const char *expand(Rewrite *rewrite, const Node *use)
{
    const Sources *sources = use->kernel->program->sources;
    const SourceFile *file = sources_find(sources, use->span.file);
    if (file == NULL)
        return NULL;
    const char *start = file->text + use->span.start;
    if (!g_ascii_isalpha(*start) && *start != '_')
        return NULL;
    g_autofree char *name = g_strndup(start, scan_item(start) - start);
    g_autofree char *definition = matches("^\\w+$", name) ? definition_of(sources, name) : NULL;
    if (definition == NULL)
        return NULL;
    const char *body = definition, *end = start + strlen(name);
    g_autoptr(GPtrArray) parameters = read_list(&body);
    end = parameters->len > 0 ? scan_blanks(end) : end;
    g_autoptr(GPtrArray) arguments = parameters->len > 0 ? read_list(&end) : g_ptr_array_new();
    Span span = use->span;
    span.end = end - file->text;
    if (arguments->len != parameters->len || span.end + 1 < use->span.end)
        return NULL;
    g_autofree char *code = substituted(body, parameters, arguments);
    g_autofree char *bare = unwrapped(code, use, file, &span);
    g_autofree char *text = laid_out(bare, file, span.start);
    rewrite_span(rewrite, span, text);
    return g_intern_string(name);
}

/* The outermost node that the macro around the access makes; NULL if it is in none. */
static const Node *use_around(const Access *access)
{
    const Node *operation = access->operation;
    return operation->exact && access->kind == ACCESS_READ ? NULL : node_macro_call(operation);
}

static gboolean has_same_text(const void *a, const void *b)
{
    const Span first = ((const Node *)a)->span, second = ((const Node *)b)->span;
    return span_contains(first, second) || span_contains(second, first);
}

void expand_propose(const Race *race, Strategy strategy, GPtrArray *candidates)
{
    g_autoptr(Rewrite) rewrite = rewrite_new(race->kernel);
    g_autoptr(GPtrArray) done = g_ptr_array_new();
    const char *first = NULL;
    FOR_EACH (const Access, access, race->accesses) {
        const Node *use = use_around(access);
        if (use == NULL || node_unsound(use) != NULL ||
            g_ptr_array_find_with_equal_func(done, use, has_same_text, NULL))
            continue;
        const char *name = expand(rewrite, use);
        if (name != NULL)
            g_ptr_array_add(done, (void *)use);
        first = first != NULL ? first : name;
    }
    if (first == NULL)
        return;
    Candidate *candidate = candidate_propose(candidates, strategy, SAY_EDIT_EXPAND, first);
    candidate->reason = g_strdup(SAY_EDIT_EXPAND_REASON);
    candidate->partial = candidate->prepares = true;
    rewrite_finish(rewrite, candidate);
}
