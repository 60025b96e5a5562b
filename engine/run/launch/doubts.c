#include "engine/run/launch/doubts.h"

#include <string.h>

#include "engine/model/each.h"

/* From an #if to its #endif. */
typedef struct {
    const OutlineFile *file;
    const Directive *first, *last;
} Group;

typedef struct {
    const Outline *outline;
    Slice *slice;
    GArray *doubts;
} Search;

static const char *first_word(const Directive *directive)
{
    const Tokens words = tokens_of(directive->tokens);
    return tokens_peek(words, words.first, 0);
}

static GArray *groups_of(const Outline *outline)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(Group));
    FOR_EACH (const OutlineFile, file, outline->files) {
        g_autoptr(GPtrArray) open = g_ptr_array_new();
        FOR_EACH_VALUE (Directive, directive, file->lexed->directives) {
            if (g_str_has_prefix(directive->name, "if")) {
                g_ptr_array_add(open, directive);
            } else if (g_str_equal(directive->name, "endif") && open->len > 0) {
                const Group group = {file, g_ptr_array_steal_index(open, open->len - 1), directive};
                g_array_append_val(groups, group);
            }
        }
    }
    return groups;
}

/* The innermost item around a token is the last that holds it. */
static bool holds_kept_code(const Search *search, const Group *group)
{
    FOR_EACH_VALUE (const Token, token, group->file->lexed->tokens) {
        if (token->start < group->first->end || token->start > group->last->start)
            continue;
        const Item *innermost = NULL;
        FOR_EACH (const Item, item, group->file->items)
            innermost = item_holds(item, token->start) ? item : innermost;
        if (innermost != NULL && slice_keeps(search->slice, innermost))
            return true;
    }
    return false;
}

static bool matters(const Search *search, const Group *group)
{
    for (const Directive *directive = group->first; directive < group->last; directive++)
        if ((word_is_in(directive->name, "define undef") &&
             slice_uses(search->slice, first_word(directive))) ||
            (g_str_equal(directive->name, "pragma") &&
             g_str_equal(first_word(directive), "pack")) ||
            outline_included(search->outline, group->file, directive) != NULL)
            return true;
    return holds_kept_code(search, group);
}

static bool defines(const Group *group, const char *macro)
{
    for (const Directive *directive = group->first; directive < group->last; directive++)
        if (g_str_equal(directive->name, "define") && first_word(directive) == macro)
            return true;
    return false;
}

/* Whether the group keeps its file from being read twice, by a macro that it tests. */
static bool is_guard(const Group *group, const char *macro)
{
    const Tokens code = tokens_of(group->file->lexed->tokens);
    const Directive *next = group->first + 1;
    const bool holds_all = code.first < code.end && group->first->start < code.first->start &&
                           code.end[-1].end <= group->last->start;
    return g_str_equal(next->name, "define") && first_word(next) == macro &&
           (holds_all || (next->tokens->len == 1 && next + 1 != group->last));
}

/* Nearly all of the compiler's own macros start with two underscores, and NDEBUG is the build's. */
static bool is_settled(const Outline *outline, const char *macro)
{
    if (g_str_has_prefix(macro, "__") ||
        word_is_in(macro, "defined true false and or not _WIN32 _WIN64 _MSC_VER _OPENMP NDEBUG"))
        return true;
    return g_ptr_array_find_with_equal_func(outline->flags->undefines, macro, g_str_equal, NULL);
}

static void add_doubt(Search *search, const Group *group, const Directive *test, const char *macro)
{
    slice_add(search->slice, macro, USE_DEVICE);
    FOR_EACH_VALUE (Doubt, known, search->doubts)
        if (known->macro == macro) {
            known->has_default |= defines(group, macro);
            return;
        }
    const Doubt doubt = {macro, group->file->source, test->start, defines(group, macro)};
    g_array_append_val(search->doubts, doubt);
}

static void add_tested(Search *search, const Group *group, const Directive *test, Tokens words)
{
    for (const Token *word = words.first; word < words.end; word++) {
        if (g_str_has_prefix(word->text, "__has_") && word + 1 < words.end)
            word = tokens_skip(words, word + 1) - 1;
        else if (word_is_name(word->text) && !is_guard(group, word->text))
            add_doubt(search, group, test, word->text);
    }
}

static void add_tests(Search *search, const Group *group)
{
    int depth = 0;
    for (const Directive *test = group->first; test < group->last; test++) {
        depth += g_str_has_prefix(test->name, "if") - g_str_equal(test->name, "endif");
        if (depth != 1 || (test != group->first && !g_str_has_prefix(test->name, "elif")))
            continue;
        g_autoptr(GArray) expanded =
            macros_expand(search->outline->macros, tokens_of(test->tokens));
        tokens_nest(expanded);
        add_tested(search, group, test, tokens_of(test->tokens));
        if (!g_str_has_suffix(test->name, "def"))
            add_tested(search, group, test, tokens_of(expanded));
    }
}

GArray *doubts_find(const Outline *outline, Slice *slice)
{
    Search search = {outline, slice, g_array_new(FALSE, FALSE, sizeof(Doubt))};
    g_autoptr(GArray) groups = groups_of(outline);
    for (unsigned left = 0; left != groups->len;) {
        left = groups->len;
        for (unsigned index = 0; index < groups->len;) {
            if (matters(&search, &g_array_index(groups, Group, index))) {
                add_tests(&search, &g_array_index(groups, Group, index));
                g_array_remove_index(groups, index);
            } else {
                index++;
            }
        }
    }
    for (unsigned index = search.doubts->len; index-- > 0;)
        if (is_settled(outline, g_array_index(search.doubts, Doubt, index).macro))
            g_array_remove_index(search.doubts, index);
    return search.doubts;
}
