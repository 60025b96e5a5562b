/* Records the Trace that SIM_ENV_TRACE asks for. The hooks need a grid that has a tracer. */
#pragma once

#include "engine/sim/ops/reference.h"

/* A floating RECORD_LOOK of the lane at that instruction; or NULL. */
typedef GVariant *(*Looker)(const Warp *warp, unsigned lane, const Instruction *at, unsigned number,
                            uint64_t value);

/* NULL if this launch is not the one. */
Tracer *trace_begin(Grid *grid, Looker look);
typedef void (*AccessListener)(const Batch *batch, Lanes lanes, AccessKind kind, void *data);

/* One that records nothing, and only passes every access on. */
Tracer *trace_listen(AccessListener listener, void *data);
/* Writes the record, and frees the tracer. */
void trace_end(Tracer *tracer);

/* Whether the warp has a thread whose lines are wanted. */
bool trace_follows(const Warp *warp);
/* Before each instruction of such a warp. */
void trace_step(const Warp *warp, const Instruction *instruction);
/* After the lanes' access. */
void trace_access(const Batch *batch, Lanes lanes, AccessKind kind);
/* The block passes the barrier at which this strand of `warp` waits. */
void trace_barrier(const Warp *warp, const Strand *strand);
