#pragma once

#include "broadcast.cuh"
#include "elect.cuh"
#include "search.cuh"

namespace unrace
{
// As search(), for each element in turn: a thread offers to `element`, and judges the offers to
// `judged`.
template <class T, class Test>
__device__ bool search_at(const volatile void *element, bool offers, T offer,
                          const volatile void *judged, Test accepts)
{
    bool wins = false;
    while (__syncthreads_or(offers)) {
        const volatile void *turn = broadcast(elect(offers, 0), element);
        wins |= search(offers && element == turn, offer,
                       [&](T tried) { return judged != turn || accepts(tried); });
        offers = offers && element != turn;
    }
    return wins;
}
} // namespace unrace
