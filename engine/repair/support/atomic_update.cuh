// Any read-modify-write of 2, 4 or 8 bytes, as a compare-and-swap loop. Values are compared as
// bits, so a NaN cannot make it spin. A single byte has no swap that leaves its neighbours alone.
#pragma once

#include <type_traits>

namespace unrace
{
// Replaces *address by change(*address) in one step, with retries, and returns the old value.
template <class T, class Change> __device__ T atomic_update(volatile T *address, Change change)
{
    using Short = typename std::conditional<sizeof(T) == 2, unsigned short, unsigned>::type;
    using Word = typename std::conditional<sizeof(T) == 8, unsigned long long, Short>::type;
    static_assert(sizeof(T) == sizeof(Word) && alignof(T) == sizeof(T), "T must be one word");
    for (Word seen = *(volatile Word *)address, wanted;;) {
        T before;
        memcpy(&before, &seen, sizeof(T));
        const T after = change(before);
        memcpy(&wanted, &after, sizeof(T));
        const Word guess = seen;
        if (wanted == guess || (seen = atomicCAS((Word *)address, guess, wanted)) == guess)
            return before;
    }
}
} // namespace unrace
