// Any read-modify-write of up to 8 bytes, as a compare-and-swap loop. Values are compared as bits,
// so a NaN cannot make it spin. A value of 1 or 2 bytes is swapped within its aligned word.
#pragma once

#include <cstring>
#include <type_traits>

namespace unrace
{
// Replaces *address by change(*address) in one indivisible step, and returns the old value.
// `change` runs again whenever another thread got there first.
template <typename T, typename Change>
__device__ T atomic_update(volatile T *address, Change change)
{
    static_assert(sizeof(T) <= 8 && alignof(T) == sizeof(T), "T must fit one aligned word");
    using Word = typename std::conditional<sizeof(T) == 8, unsigned long long, unsigned>::type;
    const size_t offset = sizeof(T) < sizeof(Word) ? (size_t)address % sizeof(Word) : 0;
    Word *word = (Word *)((char *)address - offset);
    for (Word seen = atomicOr(word, Word(0));;) {
        T before;
        memcpy(&before, (char *)&seen + offset, sizeof(T));
        const T after = change(before);
        Word wanted = seen;
        memcpy((char *)&wanted + offset, &after, sizeof(T));
        const Word found = wanted == seen ? seen : atomicCAS(word, seen, wanted);
        if (found == seen)
            return before;
        seen = found;
    }
}
} // namespace unrace
