/* What word_hits.cu and its original, word_hits_cpu.c, share: the input and the report.
 *
 *     word_hits [BASES [--time]]
 *
 * The genome is random, four bases to a byte, and the query is a piece of it. A word is WORD bases;
 * the index gives, for each possible word, the number of times that the query has it. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    WORD = 8,
    INDEX_SIZE = 1 << 2 * WORD,
    QUERY_START = 1000,
    QUERY_LENGTH = 500,
};

static int genome_length(int argc, char **argv)
{
    long bases = argc > 1 ? strtol(argv[1], NULL, 10) : 8192;
    if (bases < QUERY_START + QUERY_LENGTH || bases > 1 << 30) {
        fprintf(stderr, "BASES must be from %d to %d\n", QUERY_START + QUERY_LENGTH, 1 << 30);
        exit(2);
    }
    return (int)bases;
}

static unsigned char *make_genome(int bases)
{
    unsigned char *genome = (unsigned char *)calloc(bases / 4 + 1, 1);
    unsigned long long state = 1;
    for (int i = 0; i <= bases / 4; i++) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        genome[i] = state >> 56;
    }
    return genome;
}

static unsigned char *index_query(const unsigned char *genome)
{
    unsigned char *index = (unsigned char *)calloc(INDEX_SIZE, 1);
    unsigned code = 0;
    for (int at = QUERY_START; at < QUERY_START + QUERY_LENGTH; at++) {
        code = (code << 2 | (genome[at / 4] >> at % 4 * 2 & 3)) % INDEX_SIZE;
        if (at - QUERY_START >= WORD - 1)
            index[code]++;
    }
    return index;
}

static double milliseconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Prints the counts, and returns the exit status. Every word was either looked up or masked, and
 * the query has at least found most of itself. */
static int report(int bases, unsigned looked_up, unsigned masked, unsigned hits)
{
    int ok = (int)(looked_up + masked) == bases - WORD + 1 && hits >= QUERY_LENGTH * 9 / 10;
    printf("%u words looked up, %u masked as repeats, %u hits\n", looked_up, masked, hits);
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
