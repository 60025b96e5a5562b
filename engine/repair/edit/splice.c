/* Patches of different repairs are merged later, and equal edits are then made once. So splices
 * that touch, and everything from an added brace to its partner, become a single edit: another
 * repair's edit then either equals it or conflicts with it, and can never land on the wrong side
 * of a brace. */
#include "engine/repair/edit/splice.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/repair/edit/layout.h"
#include "engine/repair/edit/style.h"

/* The edit being put together. */
typedef struct {
    const SourceFile *file;
    const char *unit;
    unsigned start, end;
    GString *text;
    int nesting, depth;
} Joined;

static void splice_clear(Splice *splice)
{
    g_free(splice->text);
}

GArray *splices_new(void)
{
    GArray *splices = g_array_new(FALSE, FALSE, sizeof(Splice));
    g_array_set_clear_func(splices, (GDestroyNotify)splice_clear);
    return splices;
}

static int compare_splices(const void *left, const void *right)
{
    const Splice *a = left, *b = right;
    if (a->file != b->file)
        return strcmp(a->file, b->file);
    if (a->start != b->start)
        return (int)a->start - (int)b->start;
    if ((a->end > a->start) != (b->end > b->start))
        return a->end > a->start ? 1 : -1;
    if (a->phase != b->phase)
        return (int)a->phase - (int)b->phase;
    if (a->size != b->size)
        return (a->size < b->size) == (a->phase == PHASE_CLOSING) ? -1 : 1;
    return a->order - b->order;
}

static bool at_line_start(const Joined *joined)
{
    const char *text = joined->text->str;
    if (*text == '\0')
        return layout_line_start(joined->file, joined->start) == joined->start;
    return text[joined->text->len - 1] == '\n' && !g_str_has_suffix(text, "\\\n") &&
           !g_str_has_suffix(text, "\\\r\n");
}

static void append_indented(Joined *joined, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        const bool indent = joined->depth > 0 && !strchr("\r\n#", text[i]) && at_line_start(joined);
        for (int level = 0; indent && level < joined->depth; level++)
            g_string_append(joined->text, joined->unit);
        g_string_append_c(joined->text, text[i]);
    }
}

static void append_splice(Joined *joined, const Splice *splice)
{
    append_indented(joined, joined->file->text + joined->end, splice->start - joined->end);
    joined->depth -= splice->indents && splice->nesting < 0;
    append_indented(joined, splice->text, strlen(splice->text));
    joined->depth += splice->indents && splice->nesting > 0;
    joined->nesting += splice->nesting;
    joined->end = splice->end;
}

bool splices_join(GArray *splices, const Sources *sources, Patch *patch)
{
    g_array_sort(splices, compare_splices);
    const Splice *splice = (const Splice *)(void *)splices->data;
    for (unsigned left = splices->len; left > 0;) {
        const SourceFile *file = sources_find(sources, splice->file);
        g_autoptr(GString) text = g_string_new(NULL);
        const char *unit = style_at(file, splice->start).unit;
        Joined joined = {file, unit, splice->start, splice->start, text, 0, 0};
        for (; left > 0 && splice->file == file->path &&
               (splice->start <= joined.end || joined.nesting > 0);
             splice++, left--) {
            if (splice->start < joined.end)
                return false;
            append_splice(&joined, splice);
        }
        patch_replace(patch, (Span){.file = file->path, .start = joined.start, .end = joined.end},
                      text->str);
    }
    return true;
}
