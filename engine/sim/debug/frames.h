/* A thread's calls as the source has them, and the values of the probes in them; see protocol.h. */
#pragma once

#include "engine/sim/debug/protocol.h"
#include "engine/sim/state.h"

typedef struct {
    const Context *context;
    const Instruction *at;
} Position;

/* A function of the user's that is under way. */
typedef struct {
    Position position;
    const Location *location; /* that of the position, or one that it is inlined at */
} Frame;

typedef struct {
    unsigned probe;
    ValueState state;
    const char *type; /* the mangled name of the DEBUG_VALUE_FUNCTION that took it */
    unsigned key;     /* as in Trigger, like the next. Both are 0 in the thread's own memory */
    uint64_t address;
    uint64_t size, count; /* of its elements */
    size_t length;
    uint8_t bytes[MAX_VALUE_SIZE], unknown[MAX_VALUE_SIZE];
} Value;

typedef void (*ValueReceiver)(unsigned lane, const Value *value, void *data);

/* The instruction's mark, or 0. */
static inline unsigned position_mark(Position position)
{
    const Instruction *at = position.at;
    return at->category == CATEGORY_IDLE && at->opcode.variant &&
                   at->operands[0].bank == BANK_CONSTANT
               ? position.context->function->constants[at->operands[0].row].lane[0] & MAX_MARK
               : 0;
}

/* Frame, innermost first. */
GArray *frames_at(Position position);
/* A floating value of the type DEBUG_FRAME. It takes NULL too. */
GVariant *frame_variant(const Frame *frame);

/* Gives `receive` the value of the probe for each of the lanes, which must be at `position`, in the
 * innermost frame that has the probe. Stores that in `frame`, unless it is NULL. Nothing changes.
 * False if no frame has it. */
bool frames_evaluate(const Warp *warp, Lanes lanes, Position position, unsigned probe, Frame *frame,
                     ValueReceiver receive, void *data);
/* A floating array of RECORD_VALUE: all the probes of the frame, which may be NULL, for one lane.
 */
GVariant *frame_values(const Warp *warp, unsigned lane, const Frame *frame);

/* The Looker of trace.h. */
GVariant *frames_look(const Warp *warp, unsigned lane, const Instruction *at, unsigned number,
                      uint64_t value);

/* Reads `size` times `count` bytes of a region, or as many as are there. */
void value_read(Value *value, const Region *region, uint64_t offset);
/* The key of a shared variable. */
unsigned value_key(const Variable *variable);
/* A floating value of the type RECORD_VALUE. It takes NULL too. */
GVariant *value_variant(const Value *value);
