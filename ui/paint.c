/* All text reaches curses through put(), which is where the ASCII fallback lives. Lines come from
 * Texts, so they hold no control character that the terminal could act on. */
#include "ui/paint.h"

#include <string.h>
#include <wchar.h>

enum {
    TAB_STOP = 8
};

/* The characters that unrace itself draws with, and what stands in for each. */
static const struct {
    const char *characters;
    char stand_in;
} ascii[] = {
    {"─–—", '-'}, {"│╎⋮", '|'}, {"┌┐└┘├┤┬┴┼╭╰", '+'}, {"═", '='},      {"█┃", '#'}, {"░·", '.'},
    {"…±", '~'},  {"▶→", '>'},  {"←", '<'},           {"↑", '^'},      {"↓", 'v'},  {"×", 'x'},
    {"●✓", '*'},  {"○▷", 'o'},  {"µ", 'u'},           {"\u00a0", ' '},
};

static char ascii_for(gunichar character)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ascii); i++)
        if (g_utf8_strchr(ascii[i].characters, -1, character))
            return ascii[i].stand_in;
    return '?';
}

/* Takes exactly character_width() columns, whatever the locale knows. */
static void put(int x, int y, gunichar character, Ink ink)
{
    wchar_t wide = character;
    int width = character_width(character);
    attrset(ink_attributes(ink));
    move(y, x);
    if (character < 0x7f || (g_get_charset(NULL) && wcwidth(wide) == width))
        addnwstr(&wide, 1);
    else
        for (int i = 0; i < width; i++)
            addch(ascii_for(character));
}

bool rect_contains(Rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

/* A copy of the line's inks in which the matches of `search` stand out. */
static guint8 *mark_matches(Line line, const char *search)
{
    guint8 *inks = g_memdup2(line.inks, line.length);
    for (gssize at = 0; search && (at = line_find(line, search, at)) >= 0; at++)
        memset(inks + at, INK_MATCH, strlen(search));
    return inks;
}

void paint_line(Rect area, Line line, Clip clip)
{
    g_autofree guint8 *inks = mark_matches(line, clip.search);
    int column = 0;
    for (const char *at = line.bytes; at < line.bytes + line.length; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        int width = character == '\t' ? TAB_STOP - column % TAB_STOP : character_width(character);
        int x = column < clip.gutter ? column : column - clip.left;
        bool scrolled_away = column >= clip.gutter && x < clip.gutter;
        column += width;
        if (scrolled_away || character == '\t')
            continue;
        if (x + width > area.width) {
            if (at + strspn(at, " ") < line.bytes + line.length)
                put(area.x + area.width - 1, area.y, L'…', INK_FAINT);
            return;
        }
        put(area.x + x, area.y, character, inks[at - line.bytes]);
    }
}

int paint_words(int x, int y, Ink ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(Text) text = text_new();
    text_add(text, (Style)ink, "%s", words);
    if (x < COLS)
        paint_line((Rect){x, y, COLS - x, 1}, line_of_text(text), (Clip){0});
    return x + line_width(line_of_text(text));
}

/* The directions in which a border leaves a cell. */
enum {
    NORTH = 1,
    SOUTH = 2,
    WEST = 4,
    EAST = 8
};

static void trace_frame(guint8 *joints, Rect rect)
{
    int left = rect.x - 1, right = rect.x + rect.width;
    int top = rect.y - 1, bottom = rect.y + rect.height;
    for (int x = left; x <= right; x++) {
        guint8 ways = (x > left ? WEST : 0) | (x < right ? EAST : 0);
        joints[top * COLS + x] |= ways;
        joints[bottom * COLS + x] |= ways;
    }
    for (int y = top; y <= bottom; y++) {
        guint8 ways = (y > top ? NORTH : 0) | (y < bottom ? SOUTH : 0);
        joints[y * COLS + left] |= ways;
        joints[y * COLS + right] |= ways;
    }
}

void paint_frames(const Rect *rects, int count)
{
    static const wchar_t by_ways[] = L" │││─┘┐┤─└┌├─┴┬┼";
    g_autofree guint8 *joints = g_new0(guint8, LINES * COLS);
    for (int i = 0; i < count; i++)
        trace_frame(joints, rects[i]);
    for (int cell = 0; cell < LINES * COLS; cell++)
        if (joints[cell])
            put(cell % COLS, cell / COLS, by_ways[joints[cell]], INK_FAINT);
}
