/* The two halves in which update.c reads a store. For it and them alone. */
#pragma once

#include "engine/analysis/update/trace.h"

/* `lesser < greater`, or `<=`. */
typedef struct {
    const Node *lesser, *greater;
    bool or_equal;
} Ordering;

/* The ordering that is known when the test has the value `holds`. */
bool ordering_of(const Node *test, bool holds, Ordering *ordering);
/* Whether `a` and `b` are the ordering's two sides, in that order. */
bool ordering_has(const Ordering *ordering, const Node *a, const Node *b);
/* Whether the comparison, after its conversions, keeps the order of the element's values. */
bool ordering_suits(const Ordering *ordering, const ValueTrace *trace);

/* value.c: sets the update's family and terms from the value that it stores. */
void update_read_value(ValueTrace *trace);
/* guard.c: sets all that follows from tests of the old value. False if there is none. */
bool update_read_guards(ValueTrace *trace, bool overwrites);
