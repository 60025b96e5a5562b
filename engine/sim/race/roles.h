/* Which accesses can race with which. */
#pragma once

#include "engine/sim/bits.h"

/* What an access is to the detector. */
typedef enum {
    ROLE_READ,
    ROLE_WRITE,
    ROLE_COPY,  /* a write that is in flight until shadow_land() */
    ROLE_WATCH, /* a volatile read that synchronises: with a flag or an atomic, not with data */
    ROLE_FLAG,  /* a volatile store with no other since a fence */
    ROLE_ATOMIC_READ,
    ROLE_ATOMIC_WRITE,
} Role;

/* A store or an atomic, just before it is made. */
typedef struct {
    unsigned lane;
    uint64_t value; /* the first 8 bytes */
    bool changes;   /* memory holds something else */
    bool is_unknown;
} Write;

#define ROLES(role) (1U << ROLE_##role)
#define PLAIN_WRITERS (ROLES(WRITE) | ROLES(COPY))
#define WRITERS (PLAIN_WRITERS | ROLES(FLAG) | ROLES(ATOMIC_WRITE))

/* The set of roles that this one can race with. */
static inline unsigned role_conflicts(Role role)
{
    static const uint8_t conflicts[] = {
        [ROLE_READ] = WRITERS,
        [ROLE_WRITE] = UINT8_MAX,
        [ROLE_COPY] = UINT8_MAX,
        [ROLE_WATCH] = PLAIN_WRITERS | ROLES(FLAG),
        [ROLE_FLAG] = ROLES(READ) | PLAIN_WRITERS | ROLES(WATCH) | ROLES(FLAG),
        [ROLE_ATOMIC_READ] = PLAIN_WRITERS,
        [ROLE_ATOMIC_WRITE] = ROLES(READ) | PLAIN_WRITERS,
    };
    return conflicts[role];
}
