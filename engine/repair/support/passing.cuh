#pragma once

namespace unrace
{
// Whether this thread's offer stays in the running: it passes, or no thread's does.
__device__ inline bool passing(bool offers, bool passes)
{
    return __syncthreads_or(passes) ? passes : offers;
}
} // namespace unrace
