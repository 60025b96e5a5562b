/* The terminal itself: taking it over, reading its keys, and handing it back as it was, whether the
 * program quits, is suspended or crashes. */
#pragma once

#include <curses.h>
#include <glib.h>

#define KEY_CONTROL(letter) ((letter)&0x1f)

/* Keys are bytes, curses' KEY_ codes, or these. */
enum {
    KEY_ESCAPE = 27,
    KEY_PASTE_BEGIN = 0x1000,
    KEY_PASTE_END,
    KEY_ALT = 0x2000, /* added to a byte that came hard on the heels of an Esc */
};

bool terminal_open(GError **error);
void terminal_close(void);

/* The next key, or ERR if none is waiting. */
int terminal_key(void);
/* Adopts the terminal's present size. */
void terminal_resize(void);
/* Stops the program, as Ctrl-Z does, and returns when it is continued. */
void terminal_suspend(void);
/* Lends the terminal to $VISUAL or $EDITOR, on that line of the file. */
bool terminal_edit(const char *path, unsigned line, GError **error);
