/* Outside functions, a head is what stands since the last `;` or brace. One that has a name with
 * parentheses is a function's; any other brace opens a namespace, a class or a list, which is
 * entered. */
#include "engine/verify/since/functions.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/model/scan.h"

static bool may_name_function(const char *word)
{
    static const char *const others[] = {"alignas", "decltype", "noexcept", "requires", "throw"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (scan_is_word(word, others[i]))
            return false;
    return scan_is_word_byte(*word) && !g_str_has_prefix(word, "__");
}

static const char *intern_word(const char *word)
{
    g_autofree char *copy = g_strndup(word, scan_token(word) - word);
    return g_intern_string(copy);
}

void functions_add(GArray *functions, const SourceFile *file)
{
    const char *head = NULL, *name = NULL;
    bool is_named = false; /* for good: a constructor's initialisers follow */
    for (const char *at = scan_blanks(file->text), *end; *at != '\0'; at = scan_blanks(end)) {
        if (*at == '#') {
            end = scan_directive(at);
            continue;
        }
        head = head != NULL ? head : at;
        const bool is_skipped = *at == '(' || *at == '[' || (*at == '{' && name != NULL);
        end = is_skipped ? scan_item(at) : scan_token(at);
        if (!is_named && may_name_function(at) && *scan_blanks(end) == '(')
            name = at;
        is_named |= name != NULL && *at == ':' && at[1] != ':' && at[-1] != ':';
        if (strchr("{};", *at) == NULL)
            continue;
        if (name != NULL && *at != '}') {
            const Span span = {file->path, head - file->text, end - file->text, 0, 0};
            const FunctionText function = {intern_word(name), span,
                                           *at == '{' ? at - file->text : 0};
            g_array_append_val(functions, function);
        }
        head = name = NULL;
        is_named = false;
    }
}

GArray *functions_of(const SourceFile *file)
{
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(FunctionText));
    functions_add(functions, file);
    return functions;
}

const FunctionText *functions_around(const GArray *functions, Span span)
{
    FOR_EACH_VALUE (const FunctionText, function, functions)
        if (function->body > 0 && function->span.file == span.file &&
            function->span.start <= span.start && span.start < function->span.end)
            return function;
    return NULL;
}

bool functions_define(const GArray *functions, const char *name)
{
    FOR_EACH_VALUE (const FunctionText, function, functions)
        if (function->body > 0 && g_str_equal(function->name, name))
            return true;
    return false;
}
