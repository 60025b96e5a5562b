/* The lines by which one thread's offer for a leader and its followers goes back. */
#pragma once

#include "engine/repair/cache/write/writer.h"

const char *election_lines(Writer *writer, const Part *part);
/* The test that is true in the first thread that wrote the part. */
const char *election_of_first(Writer *writer, const Part *part);
