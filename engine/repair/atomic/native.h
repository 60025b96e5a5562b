/* The atomic functions that CUDA has, by operation and type. Every text is new; NULL means that
 * there is no such function, or that an argument cannot be quoted. */
#pragma once

#include "engine/analysis/update/update.h"
#include "engine/repair/atomic/quote.h"

typedef struct {
    const Access *element; /* its address is quoted from this access */
    bool portable;         /* leave out the functions that the oldest GPUs lack */
    bool result_used;
} NativeTarget;

/* `atomicAdd(&x, d)`. Unless `operand` is given, it is quoted from the update's terms. */
char *native_update(const NativeTarget *target, const Update *update, const char *operand,
                    const Quoting *quoting);
char *native_exchange(const NativeTarget *target, const char *value);
char *native_compare_exchange(const NativeTarget *target, const char *expected, const char *value);

/* Whether unrace::atomic_update() takes the type as it is declared. */
bool native_fits_word(const Type *type);
/* What the update's function needs, if it has one that the oldest GPUs lack; else NULL. */
const char *native_needs(const Update *update);
