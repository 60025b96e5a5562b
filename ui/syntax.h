/* Syntax colours for CUDA C++, from the text alone, so they are there before anything is parsed. */
#pragma once

#include "ui/ink.h"

/* An Ink for each of the bytes, which end with a NUL after `length`. The caller frees it. */
guint8 *syntax_inks(const char *text, gsize length);
