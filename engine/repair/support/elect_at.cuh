#pragma once

#include "broadcast.cuh"
#include "elect.cuh"

namespace unrace
{
// As elect(), for each element in turn.
template <class Score>
__device__ bool elect_at(const volatile void *element, bool offers, Score score)
{
    bool wins = false;
    while (__syncthreads_or(offers)) {
        const bool is_turn = broadcast(elect(offers, 0), element) == element;
        wins |= elect(offers && is_turn, score);
        offers = offers && !is_turn;
    }
    return wins;
}
} // namespace unrace
