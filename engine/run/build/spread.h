/* nvcc gives all the code of a line one position. So that the simulator can tell the statements of
 * a crowded line apart, it is built from a copy in which each has a line of its own. A #line and
 * leading blanks keep every line number and column as the user knows it. */
#pragma once

#include "engine/model/sources.h"

/* The text to compile in the file's place. */
GString *spread_text(const SourceFile *file);

/* Sets the end columns in Hazards from a build whose `files` were spread. */
void spread_narrow_hazards(const GPtrArray *hazards, const Sources *files);
