/* Only names and parentheses are read here, to tidy a requirement and route it to its race. What it
 * means is for clang to say, when plan_check_requirement() puts it in its place. */
#include "engine/workspace/commands/requirement.h"

#include <string.h>

static bool is_parenthesised(const char *text)
{
    if (text[0] != '(')
        return false;
    int depth = 0;
    do
        depth += (*text == '(') - (*text == ')');
    while (*++text != '\0' && depth > 0);
    return depth == 0 && *text == '\0';
}

char *requirement_unwrap(const char *typed)
{
    g_autofree char *copy = g_strstrip(g_strdup(typed));
    if (g_str_has_suffix(copy, ";"))
        copy[strlen(copy) - 1] = '\0';
    char *text = g_strchomp(copy);
    if (g_str_has_prefix(text, "assert")) {
        char *call = text + strlen("assert");
        call += strspn(call, " ");
        text = is_parenthesised(call) ? call : text;
    }
    if (is_parenthesised(text))
        return g_strstrip(g_strndup(text + 1, strlen(text) - 2));
    return g_strdup(text);
}

static bool is_name_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_';
}

/* Where the whole name first stands in the expression, other than as a field; or NULL. */
static const char *find_name(const char *expression, const char *name)
{
    for (const char *at = expression; name[0] != '\0' && (at = strstr(at, name)) != NULL; at++)
        if ((at == expression || !(is_name_byte(at[-1]) || at[-1] == '.')) &&
            !is_name_byte(at[strlen(name)]))
            return at;
    return NULL;
}

static char *qualified_name(const Finding *finding)
{
    return g_strconcat(finding->kernel, "::", finding->variable, NULL);
}

const Resolution *requirement_race(const Snapshot *snapshot, const char *expression, GError **error)
{
    const char *earliest = NULL, *variable = NULL;
    for (unsigned number = 1; number <= snapshot_race_count(snapshot); number++) {
        const Finding *finding = snapshot_race(snapshot, number)->finding;
        g_autofree char *qualified = qualified_name(finding);
        if (find_name(expression, qualified) != NULL)
            return snapshot_find_variable(snapshot, qualified, error);
        const char *at = find_name(expression, finding->variable);
        if (at != NULL && (earliest == NULL || at < earliest)) {
            earliest = at;
            variable = finding->variable;
        }
    }
    const Resolution *selected = snapshot_selected(snapshot);
    if (variable == NULL || find_name(expression, selected->finding->variable) != NULL)
        return selected;
    return snapshot_find_variable(snapshot, variable, error);
}

char *requirement_unqualify(const char *expression, const Finding *finding)
{
    g_autofree char *qualified = qualified_name(finding);
    GString *text = g_string_new(expression);
    g_string_replace(text, qualified, finding->variable, 0);
    return g_string_free(text, FALSE);
}
