// One lock for the whole device, so that any two guarded pieces of code exclude each other. The
// holder releases it inside the waiting loop: lanes that run in lockstep cannot deadlock then.
#pragma once

namespace unrace
{
static __device__ unsigned lock_word;

// Runs `work` in one thread at a time. A thread stops waiting once `needed` turns false.
template <typename Needed, typename Work> __device__ void locked_if(Needed needed, Work work)
{
    for (bool done = false; !done && needed();) {
        if (atomicCAS(&lock_word, 0u, 1u) == 0u) {
            __threadfence();
            work();
            __threadfence();
            atomicExch(&lock_word, 0u);
            done = true;
        }
    }
}

template <typename Work> __device__ void locked(Work work)
{
    locked_if([] { return true; }, work);
}
} // namespace unrace
