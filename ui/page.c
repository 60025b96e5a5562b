/* A page is a Text with an index of its lines. The index is brought up to date when it is asked
 * for, so whatever fills a page may also write to its text directly. */
#include "ui/page.h"

#include <string.h>

enum {
    TAB_STOP = 4,
    PROSE_WIDTH = 110, /* longer lines are hard to read */
};

Page *page_new(void)
{
    Page *page = g_new0(Page, 1);
    page->text = text_new();
    page->ends = g_array_new(FALSE, FALSE, sizeof(gsize));
    page->tags = g_array_new(FALSE, TRUE, sizeof(unsigned));
    page->anchor.first = -1;
    return page;
}

void page_free(Page *page)
{
    if (!page)
        return;
    text_free(page->text);
    g_array_unref(page->ends);
    g_array_unref(page->tags);
    g_free(page);
}

static void add_bytes(Page *page, Ink ink, const char *bytes, gsize length)
{
    text_add_bytes(page->text, (Style)ink, bytes, length);
}

void page_add(Page *page, Ink ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_bytes(page, ink, words, strlen(words));
}

/* Where the run of one ink that starts at `at` ends. A tab is a run of its own. */
static gsize run_end(Line line, gsize at)
{
    gsize end = at + 1;
    while (end < line.length && line.inks[end] == line.inks[at] && line.bytes[at] != '\t' &&
           line.bytes[end] != '\t')
        end++;
    return end;
}

void page_add_code(Page *page, Line code)
{
    unsigned origin = text_column(page->text);
    for (gsize at = 0, end; at < code.length; at = end) {
        end = run_end(code, at);
        if (code.bytes[at] == '\t')
            page_add(page, code.inks[at], "%*s",
                     (int)(TAB_STOP - (text_column(page->text) - origin) % TAB_STOP), "");
        else
            add_bytes(page, code.inks[at], code.bytes + at, end - at);
    }
}

/* The longest start of the line that fits in `width` columns. */
static Line line_cut(Line line, int width)
{
    const char *at = line.bytes;
    while (at < line.bytes + line.length && (width -= character_width(g_utf8_get_char(at))) >= 0)
        at = g_utf8_next_char(at);
    return (Line){line.bytes, line.inks, at - line.bytes};
}

void page_add_cell(Page *page, Line line, int width)
{
    bool fits = line_width(line) <= width;
    Line shown = fits ? line : line_cut(line, width - 1);
    page_add_code(page, shown);
    page_add(page, INK_FAINT, "%s%*s", fits ? "" : "…", MAX(width - line_width(shown) - !fits, 0),
             "");
}

void page_add_folded(Page *page, Line code, int width, unsigned tag)
{
    g_autoptr(Page) flat = page_new(); /* it has no tabs, and no byte that is not UTF-8 */
    page_add_code(flat, code);
    Line rest = line_of_text(flat->text);
    const int margin = (int)text_column(page->text), indent = (int)strspn(rest.bytes, " ");
    const int hang = MIN(margin + indent + TAB_STOP, width / 2);
    for (int room = width - margin; line_width(rest) > room && room > TAB_STOP;
         room = width - hang) {
        Line piece = line_cut(rest, room);
        const char *space = memrchr(piece.bytes, ' ', piece.length + 1);
        if (space && (gsize)(space - piece.bytes) > piece.length / 2)
            piece.length = space - piece.bytes;
        page_add_code(page, piece);
        const gsize taken = piece.length + strspn(rest.bytes + piece.length, " ");
        rest = (Line){rest.bytes + taken, rest.inks + taken, rest.length - taken};
        if (rest.length == 0)
            return;
        page_end_line(page, tag);
        page_add(page, INK_FAINT, "%*s→ ", hang - 2, "");
    }
    page_add_code(page, rest);
}

void page_add_text(Page *page, const Text *text, int width)
{
    g_autoptr(Text) wrapped = text_wrap(text, MIN(width, PROSE_WIDTH));
    text_append(page->text, wrapped);
    if (wrapped->string->len > 0 && !g_str_has_suffix(wrapped->string->str, "\n"))
        page_end_line(page, 0);
}

void page_say(Page *page, Ink ink, int width, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(Text) text = text_new();
    text_say(text, (Style)ink, "%s", words);
    page_add_text(page, text, width);
}

void page_end_line(Page *page, unsigned tag)
{
    if (tag != 0) {
        g_array_set_size(page->tags, page_height(page));
        g_array_append_val(page->tags, tag);
    }
    add_bytes(page, INK_PLAIN, "\n", 1);
}

void page_anchor(Page *page)
{
    page->anchor.last = page_height(page);
    if (page->anchor.first < 0)
        page->anchor.first = page->anchor.last;
}

static gsize line_start(const Page *page, int index)
{
    return index == 0 ? 0 : g_array_index(page->ends, gsize, index - 1) + 1;
}

int page_height(Page *page)
{
    const char *all = page->text->string->str;
    for (const char *at = all + line_start(page, page->ends->len); (at = strchr(at, '\n')); at++) {
        gsize end = at - all;
        g_array_append_val(page->ends, end);
    }
    return page->ends->len;
}

Line page_line(Page *page, int index)
{
    if (index >= page_height(page))
        return (Line){"", (const guint8 *)"", 0};
    gsize start = line_start(page, index);
    return (Line){page->text->string->str + start, page->text->styles->data + start,
                  g_array_index(page->ends, gsize, index) - start};
}

unsigned page_tag(Page *page, int index)
{
    return (unsigned)index < page->tags->len ? g_array_index(page->tags, unsigned, index) : 0;
}

Line line_of_text(const Text *text)
{
    return (Line){text->string->str, text->styles->data, strcspn(text->string->str, "\n")};
}

int line_width(Line line)
{
    int width = 0;
    for (const char *at = line.bytes; at < line.bytes + line.length; at = g_utf8_next_char(at))
        width += character_width(g_utf8_get_char(at));
    return width;
}

gssize line_find(Line line, const char *pattern, gsize from)
{
    gsize length = strlen(pattern);
    bool exact = strpbrk(pattern, G_CSET_A_2_Z) != NULL;
    for (gsize at = from; length > 0 && at + length <= line.length; at++)
        if ((exact ? strncmp : g_ascii_strncasecmp)(line.bytes + at, pattern, length) == 0)
            return at;
    return -1;
}
