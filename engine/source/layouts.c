/* A demangler and clang spell a type alike but for blanks, qualifiers, the suffixes of numbers,
 * scopes without a name, and template arguments that have their defaults. */
#include "engine/source/layouts.h"

#include "engine/model/scan.h"

static char *common_spelling(const char *name)
{
    GString *kept = g_string_new(NULL);
    for (const char *end; *(name = scan_blanks(name)) != '\0'; name = end) {
        end = *name == '(' ? scan_item(name) : scan_token(name);
        if (*name == '(' && g_str_has_prefix(end, "::")) {
            while (kept->len > 0 && strchr("<,", kept->str[kept->len - 1]) == NULL)
                g_string_truncate(kept, kept->len - 1);
            end += strlen("::");
        } else if (g_ascii_isdigit(*name)) {
            g_string_append_len(kept, name, (gssize)strspn(name, "0123456789"));
        } else if (!scan_is_word(name, "const") && !scan_is_word(name, "volatile")) {
            g_string_append_len(kept, name, end - name);
        }
    }
    return g_string_free(kept, FALSE);
}

const Layout *layout_find(const Program *program, const char *name, unsigned size)
{
    const Layout *found = g_hash_table_lookup(program->layouts, name);
    if (found != NULL)
        return found->size == size ? found : NULL;
    g_autofree char *wanted = common_spelling(name);
    unsigned count = 0;
    GHashTableIter layouts;
    g_hash_table_iter_init(&layouts, program->layouts);
    for (const Layout *layout; g_hash_table_iter_next(&layouts, NULL, (void **)&layout);) {
        g_autofree char *own = layout->size == size ? common_spelling(layout->name) : NULL;
        if (g_strcmp0(own, wanted) == 0)
            return layout;
        const gsize length = own != NULL && g_str_has_suffix(own, ">") ? strlen(own) - 1 : 0;
        if (length > 0 && strncmp(own, wanted, length) == 0 &&
            (wanted[length] == ',' || own[length - 1] == '<')) {
            found = layout;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}
