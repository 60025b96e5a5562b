/* How a sentence names a line: "line 6" in a program of one file, and "tile.cuh:6" in one of
 * several. No sentence prints a line number by itself. The strings are interned. */
#pragma once

#include "engine/source/tree.h"

/* Whether the program has several files, so that a line number needs its file. */
bool cite_needs_files(const Sources *sources);
/* The shortest end of the path that fits no other file of the program. */
const char *cite_file(const Sources *sources, const char *path);
const char *cite_line(const Sources *sources, const char *path, unsigned line);

/* The line on which the node starts. */
const char *cite(const Node *node);
/* Likewise, to open a sentence: "Line 6". */
const char *cite_opening(const Node *node);
/* The lines of two nodes, the earlier first: "lines 6 and 9", or "line 6" if they share it. */
const char *cite_both(const Node *a, const Node *b);
