/* Stand-ins for functions of other libraries, which watch a call and pass it on. */
#pragma once

#include <dlfcn.h>

#include "engine/sim/runtime/runtime.h"

/* The real function. That of a condition variable has an obsolete version too. */
static inline void *stand_in_find(void **known, const char *name)
{
    if (!*known && strncmp(name, "pthread_cond_", strlen("pthread_cond_")) == 0)
        *known = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    if (!*known)
        *known = dlsym(RTLD_NEXT, name);
    return *known;
}

/* Starts the definition of a stand-in, in which REAL(name) is what it stands in for. It has another
 * name in C, so that headers which declare or wrap the real one do not matter. */
#define STAND_IN(type, name, ...)                                                                  \
    static void *real_##name;                                                                      \
    EXPORTED type stand_in_##name(__VA_ARGS__) __asm__(#name);                                     \
    type stand_in_##name(__VA_ARGS__)
#define REAL(name) ((__typeof__(&stand_in_##name))stand_in_find(&real_##name, #name))
