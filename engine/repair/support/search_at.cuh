#pragma once

#include "broadcast.cuh"
#include "search.cuh"

namespace unrace
{
// As accepted(), for each element in turn: a thread offers to `element`, and judges the offers to
// `judged`.
template <class T, class Test>
__device__ bool accepted_at(const volatile void *element, bool offers, T offer,
                            const volatile void *judged, Test accepts)
{
    bool wins = false;
    while (__syncthreads_or(offers)) {
        const volatile void *turn = broadcast(first<-1>(offers), element);
        wins |= accepted(offers && element == turn, offer,
                         [&](T tried) { return judged != turn || accepts(tried); });
        offers = offers && element != turn;
    }
    return wins;
}
} // namespace unrace
