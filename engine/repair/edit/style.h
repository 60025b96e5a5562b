/* A file's indentation, braces and line ends, and new code written to match them. */
#pragma once

#include "engine/model/sources.h"

typedef struct {
    const char *line_end; /* "\n" or "\r\n" */
    const char *unit;     /* one level of indentation; never freed */
    bool brace_alone;     /* the '{' of a branch or loop stands on a line of its own */
} CodeStyle;

CodeStyle style_of(const SourceFile *file);
/* The same, but with tabs or spaces as the offset's own line has them. */
CodeStyle style_at(const SourceFile *file, unsigned offset);

/* `lines`, as in rewrite.h, in the file's style: each with the indentation and a line end. */
char *style_lines(const CodeStyle *style, const char *indent, const char *lines);
/* The same on one line, with block comments for line comments. */
char *style_inline(const CodeStyle *style, const char *lines);
