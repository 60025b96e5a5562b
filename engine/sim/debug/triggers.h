/* Breakpoints and watchpoints, as they are tried after each tick. */
#pragma once

#include "engine/sim/debug/driver.h"

/* A Stop, with the rest of the answer to a move. */
typedef struct {
    Stop stop;
    const char *text;
    const Location *location;
    Value values[2];
} Event;

/* A Trigger, with what a watchpoint last saw. */
typedef struct {
    Trigger is;
    Value seen;
} Armed;

/* Brings a watchpoint up to date without stopping. */
void trigger_look(const Driver *driver, Armed *armed);
/* Whether one of the triggers (Armed) stops the move at this tick; the event then says why. */
bool triggers_fire(const Driver *driver, const GPtrArray *triggers, const Move *move, Event *event);
