/* A slip is a letter that is missing, extra, wrong, or swapped with its neighbour. Case is none. */
#include "engine/workspace/spelling.h"

#include <stdbool.h>
#include <string.h>

#include "engine/model/each.h"

enum {
    MOST_SLIPS = 3
};

static bool is_alike(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

static bool is_within(const char *a, const char *b, unsigned slips)
{
    while (*a != '\0' && is_alike(*a, *b)) {
        a++;
        b++;
    }
    if (*a == '\0' || *b == '\0')
        return strlen(a) + strlen(b) <= slips;
    const bool is_swap = is_alike(a[0], b[1]) && is_alike(a[1], b[0]);
    return slips > 0 &&
           (is_within(a + 1, b, slips - 1) || is_within(a, b + 1, slips - 1) ||
            is_within(a + 1, b + 1, slips - 1) || (is_swap && is_within(a + 2, b + 2, slips - 1)));
}

const char *spelling_nearest(const char *word, const GPtrArray *names)
{
    for (unsigned slips = 0; slips <= MIN(strlen(word) / 3, MOST_SLIPS); slips++)
        FOR_EACH (const char, name, names)
            if (is_within(word, name, slips))
                return name;
    return NULL;
}
