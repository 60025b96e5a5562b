/* How much of each launch runs. Effort is counted in instructions of warps and accesses of threads,
 * so every machine decides alike. */
#pragma once

#include "engine/sim/state.h"

/* Reads the settings of protocol.h. */
Ledger *ledger_new(void);

/* False if the host's launch is past the user's limit. What it might have written is then lost. */
bool budget_admits(Device *device, const Job *job);
/* Gives the launch its quota. False if none of it is to run. */
bool budget_open(Grid *grid);
/* After any launch that was opened: accounts for it, and for what was left out. */
void budget_close(Grid *grid);
