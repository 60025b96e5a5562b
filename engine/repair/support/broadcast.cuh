#pragma once

namespace unrace
{
// Gives every thread the value of the one thread in which `sends` is true.
template <class T> __device__ T broadcast(bool sends, T value)
{
    __shared__ __align__(16) unsigned char slot[sizeof(T)];
    if (sends)
        memcpy(slot, &value, sizeof(T));
    __syncthreads();
    memcpy(&value, slot, sizeof(T));
    __syncthreads();
    return value;
}
} // namespace unrace
