/* How text looks. An ink is one of the engine's styles, or one that only the screen has. Every ink
 * that carries a meaning also differs without colour, or stands beside a word or mark that says it.
 */
#pragma once

#include <curses.h>

#include "engine/report/text.h"

typedef enum {
    INK_PLAIN = STYLE_PLAIN,
    INK_STRONG = STYLE_STRONG,
    INK_FAINT = STYLE_FAINT,
    INK_ERROR = STYLE_ERROR,
    INK_WARNING = STYLE_WARNING,
    INK_GOOD = STYLE_GOOD,
    INK_NOTE = STYLE_NOTE,
    INK_ADDED = STYLE_ADDED,
    INK_REMOVED = STYLE_REMOVED,
    INK_KEYWORD,
    INK_LITERAL,
    INK_COMMENT,
    INK_BARRIER,
    INK_RACING_READ,
    INK_RACING_WRITE,
    INK_KEY,
    INK_SELECTED,
    INK_MATCH,
    INK_COUNT
} Ink;

/* Sets the colours up, once curses has started. There are none if NO_COLOR is set. */
void ink_start(void);
attr_t ink_attributes(Ink ink);
