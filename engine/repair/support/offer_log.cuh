// Only a trial version holds this; no repaired file does. cache/offer_log.c reads what it prints.
// Each event is printed for one block alone, and the costly look for an offer that only another
// warp rejects is given up after LOOKS write-backs: an assert then counts as a sanity check.
#pragma once

#include <cmath>
#include <cstdio>

#include "broadcast.cuh"
#include "elect.cuh"

namespace unrace
{
enum {
    LOOKS = 32
};

struct Seen {
    unsigned won, rejected, unmet, looks;
};

// Each lambda has a type of its own, so each log has its own record.
template <class Test> __device__ Seen &seen()
{
    static Seen record;
    return record;
}

__device__ inline void note(const char *name, const char *event, double shown)
{
    printf("unrace-note: %s %s %u %u %u %u %.17g %u %u %u\n", name, event, blockIdx.x, blockIdx.y,
           blockIdx.z, (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, shown,
           blockDim.x, blockDim.y, blockDim.z);
}

// Reports on an election, and returns `wins`. The other arguments are those of search_at().
template <class T, class Test>
__device__ bool log_offer(const char *name, bool wins, const volatile void *element, bool offers,
                          T offer, double shown, const volatile void *judged, Test accepts)
{
    Seen &record = seen<Test>();
    bool rejects = offers && judged == element && !accepts(offer);
    bool looks = __syncthreads_or(wins && atomicOr(&record.rejected, 0) == 0 &&
                                  atomicAdd(&record.looks, 1) < LOOKS);
    for (bool open = looks ? offers : wins; __syncthreads_or(open);) {
        bool mine = elect(open, 0);
        const volatile void *turn = broadcast(mine, element);
        T tried = broadcast(mine, offer);
        bool fails = __syncthreads_or(judged == turn && !accepts(tried));
        if (__syncthreads_or(mine && wins && fails && atomicExch(&record.unmet, 1) == 0) &&
            offers && element == turn)
            note(name, "unmet", shown);
        rejects |= mine && fails;
        open = open && !mine && (wins || !fails);
    }
    if (rejects && atomicExch(&record.rejected, 1) == 0)
        note(name, "rejected", shown);
    if (wins && atomicExch(&record.won, 1) == 0)
        note(name, "won", shown);
    return wins;
}
} // namespace unrace
