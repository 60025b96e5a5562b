#pragma once

#include <type_traits>

#include "fold.cuh"

namespace unrace
{
template <class Key>
using Grade = typename std::conditional<sizeof(Key) == 8, unsigned long long, unsigned>::type;

// An unsigned number that is higher the better the key is. A NaN is the worst.
template <class Key> __device__ Grade<Key> grade(Key key, bool largest)
{
    const Grade<Key> top = ~(~Grade<Key>(0) >> 1), flip = largest ? 0 : ~Grade<Key>(0);
    if (std::is_integral<Key>::value || std::is_enum<Key>::value)
        return (Grade<Key>)key ^ (std::is_unsigned<Key>::value ? 0 : top) ^ flip;
    Grade<Key> bits = sizeof(Key) == 8 ? __double_as_longlong((double)key + 0.0)
                                       : __float_as_uint((float)key + 0.0f);
    return key == key ? bits ^ (bits & top ? ~Grade<Key>(0) : top) ^ flip : 0;
}

template <class T> __device__ T warp_max(T value)
{
#if __CUDA_ARCH__ >= 800
    if (sizeof(T) == 4)
        return __reduce_max_sync(~0u, (unsigned)value);
#endif
    return warp_fold(__ballot_sync(~0u, true), value, [](T a, T b) { return a < b ? b : a; });
}
} // namespace unrace
