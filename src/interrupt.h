/* Turns the signals that would end unrace into the cancellation of its job, so that it stops its
 * children and removes its scratch files first. */
#pragma once

#include "engine/run/job.h"

/* From now on those signals cancel `job`; NULL ends that, before the job is freed. */
void interrupt_cancel(Job *job);
/* Notes a signal that someone else caught. */
void interrupt_note(int number);
/* Dies of the signal that came, if one did, as the parent expects. */
void interrupt_raise(void);
