/* The layouts of a fat binary, as dumps of nvcc's output show them. The GPU's probe reads them too.
 */
#pragma once

#include <stdint.h>

#define FAT_MAGIC 0xBA55ED50U

enum {
    WRAPPER_OF_SEVERAL = 2, /* a version: that of -rdc */
    ENTRY_PTX = 1,
    ENTRY_COMPRESSED = 0x2000 | 0x8000,
};

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} FatHeader;

typedef struct {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t unknown[3], architecture, name[2];
    uint64_t flags;
} FatEntry;

typedef struct {
    uint32_t magic, version;
    const FatHeader *data;
    const FatHeader *const *parts; /* of WRAPPER_OF_SEVERAL; ends with NULL */
} FatWrapper;
