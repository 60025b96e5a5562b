/* One launch of a kernel, with the blocks that are resident. */
#pragma once

#include "engine/sim/ptx/decode.h"
#include "engine/sim/warp.h"

enum {
    BARRIER_COUNT = 16
};

typedef enum {
    ENDING_WELL,
    /* The launch runs on after these, to find its other races; then the program is told. */
    ENDING_ASSERT,
    ENDING_TRAP,
    ENDING_GAVE_UP, /* at once */
} Ending;

/* What is to be launched. */
typedef struct {
    Function *kernel;
    Index3 grid_size, block_size;
    size_t dynamic_size; /* of shared memory */
    bool is_cooperative;
    bool starts_early;    /* a programmatic dependent launch */
    uint64_t *parameters; /* the first rows of the kernel's frame, one value for each */
    unsigned parameter_rows;

    /* Of a launch from the device: */
    uint64_t stream; /* equal among those of one parent that run in order */
    Clock *known;    /* what of its parent happens before it; NULL for a tail launch */
} Job;

#define TAIL_STREAM UINT64_MAX

typedef struct {
    unsigned arrived;  /* threads */
    unsigned expected; /* 0 for all */
    Lanes lanes[MAX_BLOCK_WARPS];
    Clock *clock; /* what those who arrived have done, if not all are expected */
} Barrier;

struct Block {
    Grid *grid;
    Index3 index;
    uint32_t thread; /* the number of its first thread */
    unsigned live;   /* threads */
    Warp *warps;
    GPtrArray *shared;  /* Region or NULL, by stretch of the shared window */
    size_t static_size; /* of the user's variables among those */
    BlockOrder order;
    Barrier barriers[BARRIER_COUNT];
};

/* A parameter that points into a region. */
typedef struct {
    uint64_t address;
    const Region *region;
    int parameter;
} Pointer;

typedef struct Shadow Shadow;
typedef struct Tracer Tracer;

struct Grid {
    Device *device;
    const Job *job;
    const char *name; /* plain */
    unsigned number;  /* among the process's launches */
    const Context *root;
    Needs needs;
    GArray *pointers;   /* Pointer */
    uint64_t workspace; /* the address of what cooperative groups synchronise on, or 0 */

    uint64_t block_count;
    unsigned block_warps;
    uint32_t thread; /* the number of its first thread; each block has a whole number of warps */

    Shadow *shadow; /* NULL if the kernel is not checked */
    Tracer *tracer; /* NULL unless it is traced */
    GHashTable *releases;
    Work *work;
    bool passes_status; /* it has made an atomic or volatile load, or an atomic store */

    GPtrArray *children;   /* Job: launched from the device; not owned */
    GHashTable *unordered; /* once it has ended: see marks_keep_unordered() */
    Clock *known_to_child; /* what of it happens before the child that runs */

    bool polls_host;     /* its latest poll was of the host's memory */
    uint64_t idle_polls; /* since anything changed */
    unsigned solos;      /* how often a lane has run ahead of its warp */
    bool lanes_race;     /* two lanes of a warp have raced */
    bool backwards;      /* in this turn, the lanes of an instruction act from the highest down */
    Ending ending;
    Counts counts;
};

/* A job with zeroed parameters. */
Job *job_new(Function *kernel, Index3 grid_size, Index3 block_size, size_t dynamic_size);
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)
/* Why the device cannot run a job of this shape, or NULL. */
const char *job_check(const Job *job);

Grid *grid_new(Device *device, const Job *job);
void grid_free(Grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_free)
/* Runs its blocks, but not its children. */
void grid_run(Grid *grid);
/* Notes how the launch ends, unless it already has a bad ending. */
void grid_fail(Grid *grid, Ending ending);
ThreadId grid_thread_id(const Grid *grid, uint32_t thread);
/* The parameter through which this address is most likely reached, or NULL. */
const Pointer *grid_pointer_to(const Grid *grid, const Region *region, uint64_t offset);

static inline unsigned grid_block_span(const Grid *grid)
{
    return grid->block_warps * WARP_SIZE;
}

static inline uint64_t index3_volume(Index3 size)
{
    return (uint64_t)size.x * size.y * size.z;
}

static inline Index3 index3_at(Index3 size, uint64_t position)
{
    return (Index3){position % size.x, position / size.x % size.y, position / size.x / size.y};
}

/* block.c */

Block *block_new(Grid *grid);
void block_free(Block *block);
/* Makes it the block at this position in the grid, at its start. */
void block_start(Block *block, uint64_t position);
/* The block's copy of the shared variable that is nearest to this generic address, or NULL. */
Region *block_shared(Block *block, uint64_t address);

/* children.c */

/* Runs the job, which it frees, and all that it launches in turn, as a part of the host's work. */
Ending job_run(Device *device, Job *job, Work *queued);

/* scheduler.c */

/* Runs all the blocks, or until the simulator gives up. */
void scheduler_run(Grid *grid);
