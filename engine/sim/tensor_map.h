/* A CUtensorMap, as the simulator's cuTensorMapEncodeTiled() fills it. */
#pragma once

#include <stdint.h>

enum {
    MAX_TENSOR_RANK = 5,
    TENSOR_MAP_SIZE = 128,
};

#define TENSOR_MAP_MAGIC 0x70616d726f736e74ULL

typedef struct {
    uint64_t address;
    uint64_t unused; /* CUTLASS clears a bit here, to work around some drivers */
    uint64_t magic;
    uint64_t strides[MAX_TENSOR_RANK]; /* bytes; the first is the element's size */
    uint64_t sizes[MAX_TENSOR_RANK];
    uint16_t box[MAX_TENSOR_RANK];
    uint8_t rank;
    uint8_t type;    /* Type */
    uint8_t swizzle; /* bytes; 16 for none */
} TensorMap;

_Static_assert(sizeof(TensorMap) <= TENSOR_MAP_SIZE, "it must fit the program's");

/* Where the byte at a shared address goes: its 16 bytes trade places within `span`. */
static inline uint64_t swizzled(uint64_t address, unsigned span)
{
    return address ^ (address >> 3 & (span - 16));
}
