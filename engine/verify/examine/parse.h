/* Parses a version the way it is built: with the flags of a compilation database or of the
 * project's own build, and with the main() that a launch line makes. Thread-safe. */
#pragma once

#include "engine/source/program.h"

typedef struct SourceReader SourceReader;

SourceReader *source_reader_new(const Settings *settings);
void source_reader_free(SourceReader *reader);

/* From the first project build log on, its flags and its translation units are used too. */
void source_reader_learn(SourceReader *reader, const char *build_log);
/* `architecture` is as in engine/run/build/nvcc.h; if it is NULL, the flags decide. */
Program *source_reader_parse(SourceReader *reader, const Sources *sources, const char *architecture,
                             GError **error);

/* The user's own files among the program's: all but a launch line's driver. */
Sources *source_reader_users_files(const Sources *given, const Program *program);
