/* Who has waited for what. A copy or a wgmma runs beside the thread that starts it, so its accesses
 * have no time of that thread's. They happen before whatever some wait for them happens before. */
#pragma once

#include "engine/sim/state.h"

typedef struct {
    Past *waits; /* each lane's first */
    unsigned count;
    Completion next; /* a wait for that is one for this too; or 0 */
} Waiters;

Completion completions_new(Grid *grid);
void completions_chain(Grid *grid, Completion earlier, Completion later);
void completions_wait(const Warp *warp, Lanes lanes, Completion completion);
bool completions_is_awaited(const Grid *grid, Completion completion);

/* NULL for 0 and for NO_COMPLETION_YET. */
static inline Waiters *completions_waiters(const Grid *grid, Completion completion)
{
    if (!completion || completion == NO_COMPLETION_YET)
        return NULL;
    return &g_array_index(grid->completions, Waiters, completion - FIRST_COMPLETION);
}
