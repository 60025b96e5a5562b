/* What a collision asks of a repair: that a barrier lie on each way from one access to the other.
 * The order is the code's own, as if the whole block ran it in step. */
#pragma once

#include "engine/analysis/flow.h"
#include "engine/diagnose/race.h"

/* The widest barrier that stands at each moment of each node. */
typedef struct Marks Marks;

Marks *marks_new(const Kernel *kernel); /* free with g_free() */
void marks_set(Marks *marks, const Node *node, FlowMoment moment, unsigned width);

/* All the ways from `from` to `to` that go round `loop` and no loop outside it. */
typedef struct {
    const Race *race;
    const Collision *collision;
    const Access *from, *to;
    const Node *loop;    /* NULL within one iteration */
    const Node *fork;    /* the divergent branch in whose two arms they stand, or NULL */
    unsigned width;      /* of the barrier that it needs */
    unsigned honours;    /* the narrowest of the barriers in the code that count */
    bool doubtful;       /* the collision may have come about by its other constraints alone */
    const char *mistake; /* why this order is not what the code means; or NULL */
    /* The statements before which `from` and `to` will be read instead; NULL where not staged. */
    const Node *from_anchor, *to_anchor;
    const GPtrArray *ignored; /* Node: barriers in the code that do not count */
} Constraint;

/* How to read the collisions. */
typedef struct {
    const GPtrArray *settled; /* as in uniform.h */
    const GPtrArray *ignored;
    bool trusts_warps; /* as in plan.h */
} Reading;

/* Appends the Constraints of one collision. There are none if barriers already lie on every way. */
void constraints_add(GArray *constraints, const Race *race, const Collision *collision,
                     const Reading *reading);

/* Whether its threads are in one warp only while a named size stays small, in code that shows no
 * thought of warps. A warp barrier would stop holding on the day that the size is raised. */
bool constraint_fits_warp_by_chance(const Race *race, const Collision *collision);

/* Whether some way is left once the marked barriers are added. `marks` may be NULL. */
bool constraint_is_open(const Constraint *constraint, const Marks *marks);
/* All that can follow `from` before a barrier. */
Flow *constraint_flow(const Constraint *constraint);
/* Whether it is a read that a store of the same step overwrites. */
bool constraint_is_overwrite(const Constraint *constraint);
