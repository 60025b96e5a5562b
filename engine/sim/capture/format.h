/* A captured launch: a kernel, its shape, its arguments and the memory that it can reach, as they
 * were just before it ran. This header needs only the C library, since the GPU's probe writes such
 * files too.
 *
 * The file is a CaptureHeader and then a run of parts, the last of which is CAPTURE_END. Addresses
 * are those of the device that made the capture, and a replay keeps them, so pointers in arguments
 * and in memory need no translating. Only bytes that are given take room. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define CAPTURE_MAGIC 0x3170616365637275ULL

enum {
    CAPTURE_PAGE = 4096,
    /* Bytes of this length or more lie in the file as they do in their region, page for page, so
     * that a replay can map them. */
    CAPTURE_MAPPED = 1 << 20,
};

typedef enum {
    CAPTURE_IS_COOPERATIVE = 1,
    CAPTURE_LACKS_VARIABLES = 2, /* those that it does not name are unknown, not as initialised */
} CaptureFlags;

typedef struct {
    uint64_t magic;
    uint32_t grid[3], block[3];
    uint32_t cluster[3];   /* zeros for what the kernel itself declares */
    uint32_t dynamic_size; /* of shared memory */
    uint32_t launch;       /* its number among the program's launches, from 0 */
    uint32_t flags;        /* CaptureFlags */
} CaptureHeader;

typedef enum {
    CAPTURE_END,
    CAPTURE_KERNEL,   /* the payload is its mangled name */
    CAPTURE_BINARY,   /* optional: the base name of the program or library that holds it */
    CAPTURE_ARGUMENT, /* one for each parameter, in order: its bytes */
    /* An allocation, or a variable whose mangled name is the payload. Regions must not overlap. The
     * next three kinds fill in the latest one. */
    CAPTURE_REGION,
    CAPTURE_BYTES,    /* at `address`; they are known */
    CAPTURE_ZEROS,    /* likewise `size` zeros, with no payload */
    CAPTURE_MASK,     /* for each byte from `address` on, the bits that are known after all */
    CAPTURE_FUNCTION, /* the mangled name of the function that the simulator had at `address` */
    CAPTURE_TEXTURE,  /* the simulator's Texture whose handle is `address` */
    CAPTURE_KIND_COUNT
} CaptureKind;

typedef enum {
    CAPTURED_DEVICE, /* also a variable of any space */
    CAPTURED_MANAGED,
    CAPTURED_HOST, /* pinned or registered */
    CAPTURED_HEAP, /* from malloc in device code */
} CapturedMemory;

/* What a region holds where no part says otherwise. */
typedef enum {
    REST_ZEROS,
    REST_UNSET,   /* nothing has written there */
    REST_UNKNOWN, /* it was not captured; a region that the launch should not reach is all so */
    REST_INITIAL, /* of a variable: what the replayed version initialises it with */
} CapturedRest;

typedef struct {
    uint16_t kind;        /* CaptureKind */
    uint8_t memory, rest; /* of a region: CapturedMemory and CapturedRest */
    uint32_t gap;         /* bytes between this and the payload; a multiple of 8 */
    uint64_t address, size;
    uint64_t length; /* of the payload, which is padded to a multiple of 8 bytes */
} CapturePart;

/* Writing. Errors stay in the stream, and capture_close() reports them. */

static inline void capture_put(FILE *file, CapturePart part, const void *payload)
{
    static const char zeros[CAPTURE_PAGE];
    fwrite(&part, sizeof part, 1, file);
    fwrite(zeros, 1, part.gap, file);
    fwrite(payload ? payload : zeros, 1, part.length, file);
    fwrite(zeros, 1, -part.length % sizeof(uint64_t), file);
}

/* `text` may be NULL. */
static inline void capture_put_text(FILE *file, CapturePart part, const char *text)
{
    part.length = text ? strlen(text) : 0;
    capture_put(file, part, text);
}

/* NULL, with errno set, if the file cannot be made. */
static inline FILE *capture_create(const char *path, CaptureHeader header, const char *kernel)
{
    FILE *file = fopen(path, "wbe");
    if (!file)
        return NULL;
    header.magic = CAPTURE_MAGIC;
    fwrite(&header, sizeof header, 1, file);
    capture_put_text(file, (CapturePart){.kind = CAPTURE_KERNEL}, kernel);
    return file;
}

static inline bool capture_is_all(const uint8_t *bytes, size_t size, uint8_t value)
{
    return size == 0 || (*bytes == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* Gives the known bytes from `offset` on, of the region at `region`. Pages of zeros take no room.
 */
static inline void capture_put_contents(FILE *file, uint64_t region, uint64_t offset,
                                        const uint8_t *bytes, size_t size)
{
    for (size_t start = 0, end = 0; start < size; start = end) {
        bool are_zeros = false;
        for (size_t page; end < size; end += page) {
            page = size - end < CAPTURE_PAGE ? size - end : CAPTURE_PAGE;
            const bool is_zero = capture_is_all(bytes + end, page, 0);
            if (end > start && is_zero != are_zeros)
                break;
            are_zeros = is_zero;
        }
        CapturePart part = {are_zeros ? CAPTURE_ZEROS : CAPTURE_BYTES,
                            .address = region + offset + start, .size = end - start,
                            .length = are_zeros ? 0 : end - start};
        if (part.length >= CAPTURE_MAPPED && offset % sizeof(uint64_t) == 0)
            part.gap = (offset + start - (uint64_t)ftello(file) - sizeof part) % CAPTURE_PAGE;
        capture_put(file, part, bytes + start);
    }
}

/* Whether all of it was written. */
static inline bool capture_close(FILE *file)
{
    capture_put(file, (CapturePart){.kind = CAPTURE_END}, NULL);
    const bool is_whole = !ferror(file);
    return fclose(file) == 0 && is_whole;
}
