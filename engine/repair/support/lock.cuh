// The locks serve the whole device. The holder releases one inside the waiting loop: lanes that run
// in lockstep cannot deadlock then.
#pragma once

namespace unrace
{
static __device__ unsigned lock_words[4096];

// Runs `work` in one thread at a time, of those that name one `place`. A thread stops waiting once
// `needed` turns false.
template <typename Needed, typename Work>
__device__ void locked_if(Needed needed, Work work, const volatile void *place = nullptr)
{
    unsigned *const lock = &lock_words[(size_t)place % 4096];
    for (bool done = false; !done && needed();) {
        if (atomicCAS(lock, 0u, 1u) == 0u) {
            __threadfence();
            work();
            __threadfence();
            atomicExch(lock, 0u);
            done = true;
        }
    }
}

template <typename Work> __device__ void locked(Work work, const volatile void *place = nullptr)
{
    locked_if([] { return true; }, work, place);
}
} // namespace unrace
