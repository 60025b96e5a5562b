/* The device's address space.
 *
 * Global and constant memory is the host's own memory, at the same addresses. Shared and local
 * memory appear in windows that the host never uses. Each shared variable has a stretch of the
 * shared window to itself, so an index that leaves the variable never lands in another. */
#pragma once

#include <glib.h>

#include "engine/sim/bits.h"

#define WINDOW_SIZE (1ULL << 32)
#define SHARED_WINDOW (0x1000ULL << 32)
#define LOCAL_WINDOW (0x1001ULL << 32)
#define FUNCTION_WINDOW (0x1002ULL << 32)

enum {
    SHARED_STRETCH = 1 << 18,
    SHARED_MARGIN = 1 << 14,     /* from the start of a stretch to its variable */
    RESERVED_SHARED_SIZE = 1024, /* of each block, for the driver */
    ALLOCATION_ALIGNMENT = 512,
};

typedef enum {
    REGION_DEVICE,
    REGION_MANAGED,
    REGION_PINNED,
    REGION_REGISTERED, /* the program's own memory, after cudaHostRegister */
    REGION_HEAP,       /* from malloc in device code */
    REGION_VARIABLE,
    REGION_CONSTANT,
    REGION_SHARED,
} RegionKind;

typedef struct Mark Mark;

/* An allocation, a variable, or one block's copy of a shared variable. */
typedef struct {
    uint64_t address; /* generic */
    size_t size;
    uint8_t *data;
    Mark *shadow;          /* the race detector's, made on the first access */
    GPtrArray *footprints; /* likewise: for each page NULL, or a GPtrArray that frees its items */
    RegionKind kind;
    const char *symbol; /* mangled; NULL for an allocation */
    void *storage;      /* what to free */

    unsigned number;    /* in order of allocation */
    bool used;          /* by a kernel */
    const char *kernel; /* the last that was passed a pointer into it, and as which parameter */
    int parameter;
} Region;

typedef struct {
    GTree *regions; /* Region, by address */
    Region *recent[4];
    unsigned allocations, lookups;
    size_t allocated;
} Memory;

#define MEMORY_CAPACITY (16ULL << 30)

/* A zeroed region outside any Memory; NULL if the host has no room. */
Region *region_new(RegionKind kind, size_t size);
void region_free(Region *region);
/* Frees an item of `footprints`. */
void region_free_page(void *page);

static inline bool region_holds(const Region *region, uint64_t address, size_t size)
{
    return size <= region->size && address - region->address <= region->size - size;
}

/* Whether it is the shared memory that the driver keeps of each block. */
static inline bool region_is_reserved(const Region *region)
{
    return region->address == SHARED_WINDOW + SHARED_MARGIN;
}

void memory_init(Memory *memory);
void memory_clear(Memory *memory);
/* Zeroed. NULL if the device or the host has no room. */
Region *memory_allocate(Memory *memory, RegionKind kind, size_t size);
Region *memory_register(Memory *memory, void *data, size_t size);
void memory_release(Memory *memory, Region *region);
/* The region that holds this byte, or NULL. */
Region *memory_find(Memory *memory, uint64_t address);
/* The region that is closest to the address, if one is so close that an index has gone astray. */
const Region *memory_find_near(const Memory *memory, uint64_t address);
/* All the regions, in an array that the caller frees. */
GPtrArray *memory_list(const Memory *memory);
