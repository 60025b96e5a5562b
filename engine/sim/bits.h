/* Sets of lanes, and the views of a register's 64 bits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    WARP_SIZE = 32
};

/* Bit n stands for lane n of a warp. */
typedef uint32_t Lanes;

#define ALL_LANES UINT32_MAX

/* Each member of `lanes`, lowest first. */
#define FOR_EACH_LANE(lane, lanes)                                                                 \
    for (Lanes lane##_left = (lanes), lane; lane##_left && (lane = first_lane(lane##_left), 1);    \
         lane##_left &= lane##_left - 1)

/* Builds a function twice, and picks the one with AVX2 where the processor has it. */
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

/* Two rows are the same or apart, so no step of such a loop depends on another. */
#ifdef __clang__
#define FOR_ALL_LANES(lane) for (size_t lane = 0; (lane) < WARP_SIZE; (lane)++)
#else
#define FOR_ALL_LANES(lane)                                                                        \
    _Pragma("GCC ivdep") _Pragma("GCC unroll 8") for (size_t lane = 0; (lane) < WARP_SIZE; (lane)++)
#endif

static inline unsigned first_lane(Lanes lanes)
{
    return __builtin_ctz(lanes);
}

static inline unsigned last_lane(Lanes lanes)
{
    return WARP_SIZE - 1 - __builtin_clz(lanes);
}

static inline unsigned count_lanes(Lanes lanes)
{
    return __builtin_popcount(lanes);
}

static inline Lanes only_lane(unsigned lane)
{
    return 1U << lane;
}

static inline bool has_lane(Lanes lanes, unsigned lane)
{
    return lanes >> lane & 1;
}

/* The lowest `count` bits set, for a count up to 64. */
static inline uint64_t low_bits(unsigned count)
{
    return count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

static inline uint64_t round_up(uint64_t value, uint64_t step)
{
    return (value + step - 1) / step * step;
}

static inline float f32_of(uint64_t bits)
{
    union {
        uint32_t bits;
        float value;
    } view = {(uint32_t)bits};
    return view.value;
}

static inline double f64_of(uint64_t bits)
{
    union {
        uint64_t bits;
        double value;
    } view = {bits};
    return view.value;
}

static inline uint32_t bits_of_f32(float value)
{
    union {
        float value;
        uint32_t bits;
    } view = {value};
    return view.bits;
}

static inline uint64_t bits_of_f64(double value)
{
    union {
        double value;
        uint64_t bits;
    } view = {value};
    return view.bits;
}

/* Memory of 1, 2, 4 or 8 bytes, little-endian as on the device. Each size is a single move. */
static inline uint64_t load_bytes(const void *from, unsigned size)
{
    uint64_t value = 0;
    if (size == 4)
        memcpy(&value, from, 4);
    else if (size == 8)
        memcpy(&value, from, 8);
    else if (size == 2)
        memcpy(&value, from, 2);
    else
        memcpy(&value, from, 1);
    return value;
}

static inline void store_bytes(void *to, unsigned size, uint64_t value)
{
    if (size == 4)
        memcpy(to, &value, 4);
    else if (size == 8)
        memcpy(to, &value, 8);
    else if (size == 2)
        memcpy(to, &value, 2);
    else
        memcpy(to, &value, 1);
}
