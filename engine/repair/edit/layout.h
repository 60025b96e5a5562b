/* Where a file's lines, comments and directives are. Offsets are bytes. */
#pragma once

#include "engine/model/sources.h"

unsigned layout_line_start(const SourceFile *file, unsigned offset);
/* The white space that starts the offset's line; interned. */
const char *layout_indent(const SourceFile *file, unsigned offset);
/* Whether only white space stands before the offset on its line. */
bool layout_starts_line(const SourceFile *file, unsigned offset);
/* The start of the next line, if only white space and comments stand before it; else 0. */
unsigned layout_next_line(const SourceFile *file, unsigned offset);
/* The start of the comment lines that lead the offset's line, or of that line. */
unsigned layout_lead(const SourceFile *file, unsigned offset);
/* The first byte from `offset` on that is neither white space nor comment. */
unsigned layout_next_code(const SourceFile *file, unsigned offset);
/* The end of the last code in a range that starts outside comments and strings. */
unsigned layout_code_end(const SourceFile *file, unsigned start, unsigned end);
/* Where `word` next stands as a whole word of code, outside comments and strings; else the file's
 * length. `offset` is outside them too. */
unsigned layout_find_word(const SourceFile *file, unsigned offset, const char *word);
/* Whether every build that compiles the code at one offset also compiles that at the other. */
bool layout_same_conditional(const SourceFile *file, unsigned start, unsigned end);
/* The start of the line below the file's opening #includes, outside any #if. */
unsigned layout_preamble_end(const SourceFile *file);
