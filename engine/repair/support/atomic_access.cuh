// Atomic loads and stores for every type that atomic_update() takes.
#pragma once

#include "atomic_update.cuh"

namespace unrace
{
template <typename T> __device__ T atomic_load(volatile T *address)
{
    return atomic_update(address, [](T before) { return before; });
}

// Returns the value that it replaces.
template <typename T, typename Value> __device__ T atomic_store(volatile T *address, Value value)
{
    return atomic_update(address, [&](T) -> T { return value; });
}
} // namespace unrace
