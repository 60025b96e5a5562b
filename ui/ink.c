/* The palette. The background is always the terminal's own, and the 256-colour shades are of middle
 * brightness, so one palette reads on dark and on light without asking which it is. */
#include "ui/ink.h"

enum {
    DEFAULT = -1
};

static const struct {
    attr_t attributes;
    short basic, shade; /* among 8 colours, and among 256 */
} palette[INK_COUNT] = {
    [INK_PLAIN] = {A_NORMAL, DEFAULT, DEFAULT},
    [INK_STRONG] = {A_BOLD, DEFAULT, DEFAULT},
    [INK_FAINT] = {A_NORMAL, DEFAULT, 244},
    [INK_ERROR] = {A_BOLD, COLOR_RED, 167},
    [INK_WARNING] = {A_BOLD, COLOR_MAGENTA, 172},
    [INK_GOOD] = {A_BOLD, COLOR_GREEN, 34},
    [INK_NOTE] = {A_NORMAL, COLOR_CYAN, 32},
    [INK_ADDED] = {A_NORMAL, COLOR_GREEN, 34},
    [INK_REMOVED] = {A_NORMAL, COLOR_RED, 167},
    [INK_KEYWORD] = {A_NORMAL, COLOR_CYAN, 32},
    [INK_LITERAL] = {A_NORMAL, COLOR_MAGENTA, 133},
    [INK_COMMENT] = {A_NORMAL, COLOR_GREEN, 244},
    [INK_BARRIER] = {A_BOLD, COLOR_CYAN, 30},
    [INK_RACING_READ] = {A_BOLD | A_UNDERLINE, COLOR_MAGENTA, 172},
    [INK_RACING_WRITE] = {A_BOLD | A_REVERSE, COLOR_RED, 167},
    [INK_KEY] = {A_BOLD, COLOR_CYAN, 32},
    [INK_SELECTED] = {A_BOLD | A_REVERSE, DEFAULT, DEFAULT},
    [INK_MATCH] = {A_REVERSE | A_UNDERLINE, COLOR_YELLOW, 172},
};

void ink_start(void)
{
    const char *no_color = g_getenv("NO_COLOR");
    if ((no_color && *no_color) || !has_colors())
        return;
    start_color();
    const bool has_defaults = use_default_colors() == OK;
    for (int ink = 0; ink < INK_COUNT; ink++) {
        /* A terminal with more than 256 colours takes their numbers for red, green and blue. */
        const short colour = COLORS == 256 ? palette[ink].shade : palette[ink].basic;
        init_pair(ink + 1, colour == DEFAULT && !has_defaults ? COLOR_WHITE : colour,
                  has_defaults ? DEFAULT : COLOR_BLACK);
    }
}

attr_t ink_attributes(Ink ink)
{
    return palette[ink].attributes | (COLORS > 0 ? COLOR_PAIR(ink + 1) : 0);
}
