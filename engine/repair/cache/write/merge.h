/* The lines by which all copies of a part are combined. */
#pragma once

#include "engine/repair/cache/write/writer.h"

const char *merge_lines(Writer *writer, const Part *part);
