/* Launch lines that may suit a kernel: as host code launches it, if any does, and else by the
 * indices that it reads. */
#pragma once

#include "engine/run/build/flags.h"
#include "engine/source/program.h"

/* In a guess, the length of a buffer. */
#define GUESS_LENGTH "atoi(argv[1])"

typedef struct {
    char *line;
    unsigned size; /* what it takes for a count of rows, columns or elements */
} Guess;

/* Guesses, the likeliest first; never none. */
GArray *guess_launches(const Program *program, const Flags *flags, const Signature *kernel);
