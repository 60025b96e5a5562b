/* The seeding step of a DNA search: counts the words of a genome that also occur in a query.
 * This is the sequential original of word_hits.cu. */
#include "word_hits.h"

static unsigned char word[WORD];
static unsigned looked_up, masked, hits;

static void unpack_word(const unsigned char *genome, int start)
{
    for (int k = 0; k < WORD; k++)
        word[k] = genome[(start + k) / 4] >> (start + k) % 4 * 2 & 3;
}

/* A word such as ACACACAC matches everywhere, and says nothing. */
static int word_is_repeat(void)
{
    int echoes = 0;
    for (int k = 2; k < WORD; k++)
        echoes += word[k] == word[k - 2];
    return echoes >= WORD - 3;
}

static unsigned word_code(void)
{
    unsigned code = 0;
    for (int k = 0; k < WORD; k++)
        code = code << 2 | word[k];
    return code;
}

static void scan(const unsigned char *genome, int bases, const unsigned char *index)
{
    for (int start = 0; start <= bases - WORD; start++) {
        unpack_word(genome, start);
        if (word_is_repeat()) {
            masked++;
        } else {
            looked_up++;
            hits += index[word_code()];
        }
    }
}

int main(int argc, char **argv)
{
    int bases = genome_length(argc, argv);
    unsigned char *genome = make_genome(bases), *index = index_query(genome);

    double start = milliseconds();
    scan(genome, bases, index);
    if (argc > 2)
        fprintf(stderr, "scan: %.2f ms\n", milliseconds() - start);

    free(genome);
    free(index);
    return report(bases, looked_up, masked, hits);
}
