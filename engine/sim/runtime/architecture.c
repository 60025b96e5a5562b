/* An architecture that is not listed is taken to be like the one before it. */
#include "engine/sim/runtime/architecture.h"

enum {
    KB = 1024,
    WITHOUT_CODE = 80, /* for a program that has no PTX */
};

static const Architecture architectures[] = {
    {50, 2048, 32, 64 * KB, 48 * KB, 0},     {52, 2048, 32, 96 * KB, 48 * KB, 0},
    {53, 2048, 32, 64 * KB, 48 * KB, 0},     {61, 2048, 32, 96 * KB, 48 * KB, 0},
    {62, 2048, 32, 64 * KB, 48 * KB, 0},     {70, 2048, 32, 96 * KB, 96 * KB, 0},
    {75, 1024, 16, 64 * KB, 64 * KB, 0},     {80, 2048, 32, 164 * KB, 163 * KB, KB},
    {86, 1536, 16, 100 * KB, 99 * KB, KB},   {87, 1536, 16, 164 * KB, 163 * KB, KB},
    {88, 1536, 16, 100 * KB, 99 * KB, KB},   {89, 1536, 24, 100 * KB, 99 * KB, KB},
    {90, 2048, 32, 228 * KB, 227 * KB, KB},  {101, 1536, 24, 228 * KB, 227 * KB, KB},
    {103, 2048, 32, 228 * KB, 227 * KB, KB}, {110, 1536, 24, 228 * KB, 227 * KB, KB},
    {120, 1536, 24, 100 * KB, 99 * KB, KB},
};

Architecture architecture_of(const Loader *loader)
{
    const unsigned number = loader->architecture ? loader->architecture : WITHOUT_CODE;
    Architecture found = architectures[0];
    for (size_t index = 0; index < G_N_ELEMENTS(architectures); index++)
        if (architectures[index].number <= number)
            found = architectures[index];
    found.number = number;
    return found;
}
