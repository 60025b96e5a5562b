/* Whether the threads of a launch share out its work as they should: each item once. Every `launch`
 * may be NULL, as in a concrete Meeting. Thread-safe. */
#pragma once

#include "engine/analysis/answer.h"
#include "engine/model/outcome.h"
#include "engine/source/tree.h"

typedef struct {
    Witness witness;     /* the caller's is kept if it shows the answer */
    const Node *culprit; /* the expression that shows it best */
    const Node *loop;    /* of an overlap, the loop whose counter is a part of it; or NULL */
    bool is_stride;      /* that loop steps by less than its threads cover */
    bool is_within_warp; /* of the same work: the lanes of a warp have pooled it */
} Redundancy;

/* An index that the kernel never reads, though the launch has several of it, and on which the
 * store's element was meant to depend: "blockIdx.y". Else NULL. `launch` must be given. */
const char *redundancy_unread_axis(const Access *write, const Launch *launch, Witness *witness);
/* Whether two threads make the update from the same data, so that those would count twice.
 * `counts`: it is a sum, to which each thread may well add the same constant. */
Answer redundancy_same_work(const Access *write, const Launch *launch, bool counts,
                            Redundancy *found);
/* Whether an index like `row * width + column` has one value for two rows, in two threads that meet
 * in the store. `of_work`: also one that only picks what an update is made from. */
Answer redundancy_overlap(const Access *write, const Launch *launch, bool of_work,
                          Redundancy *found);

/* How often the solver has left a question about the kernel open, so far. */
unsigned redundancy_count_undecided(const Kernel *kernel);
