/* Makes a Parser (program.h) that sees the code as nvcc does. */
#pragma once

#include "engine/run/build/flags.h"
#include "engine/source/program.h"

/* For the device code of one architecture (engine/run/build/nvcc.h). The flags are read at once.
 * With `parses_once`, nothing is prepared for a later version. Fails if there is no toolkit. */
Parser *parser_for(const Flags *flags, const char *architecture, bool parses_once, GError **error);
