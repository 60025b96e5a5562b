/* Unknown values in a warp's registers and local variables. A warp runs at full speed until it
 * first loads one; from then on each of its instructions also passes their unknown bits on.
 * Handlers that reach memory or other lanes do that themselves, with these functions. */
#pragma once

#include "engine/sim/known.h"
#include "engine/sim/unset.h"

/* Of a lane's operand, in the frame of these calls. */
Doubt taint_get(const Warp *warp, const Context *context, Operand operand, unsigned lane);
void taint_set(Warp *warp, const Context *context, Operand operand, unsigned lane, Doubt doubt);
/* Makes the operand known in these lanes, of a warp that has a `taint`. */
void taint_clear(Warp *warp, Operand operand, Lanes lanes);
/* Of 1, 2, 4 or 8 bytes of the lane's stack. */
Doubt taint_get_local(const Warp *warp, unsigned lane, uint64_t offset, unsigned size);
void taint_set_local(Warp *warp, unsigned lane, uint64_t offset, unsigned size, Doubt doubt);

/* Gives a copy of a warp masks of its own. */
void taint_duplicate(Warp *copy);
/* Makes known all that has this origin. */
void taint_settle(Warp *warp, Origin origin);

static inline bool origin_is_pending(Origin origin)
{
    return origin >= ORIGIN_PENDING && origin != ORIGIN_SKIPPED;
}

/* The active lanes' instruction uses an unknown value. */
void taint_use(const Warp *warp, const Instruction *instruction, Origin origin, Use use);
/* Those of the lanes that must leave out their access, as this operand, its address, is unknown. */
Lanes taint_check_address(const Warp *warp, const Instruction *instruction, Operand address,
                          Lanes lanes);
