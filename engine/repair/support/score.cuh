#pragma once

#include <type_traits>

namespace unrace
{
// A number that is higher the larger the key is, or the smaller. A NaN has the lowest.
template <class Key, class Score = typename std::conditional<sizeof(Key) == 8, unsigned long long,
                                                             unsigned>::type>
__device__ Score score(Key key, bool largest)
{
    const Score top = ~(~Score(0) >> 1), flip = largest ? 0 : ~Score(0);
    if (std::is_integral<Key>::value || std::is_enum<Key>::value)
        return (Score)key ^ (Key(-1) < Key(0) ? top : 0) ^ flip;
    const Score bits =
        sizeof(Key) == 8 ? __double_as_longlong((double)key) : __float_as_uint((float)key);
    return key == key ? (bits > top ? ~bits : bits | top) ^ flip : 0;
}
} // namespace unrace
