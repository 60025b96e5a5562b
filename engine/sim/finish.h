/* The end of a run, and of a buffer. */
#pragma once

#include "engine/sim/device.h"

/* Passes on what device code has printed. */
void device_flush_output(Device *device);
/* Records the region's contents if they were asked for, and releases it. */
void device_release(Device *device, Region *region);
/* Records all that is still due. The device stays usable. */
void device_finish(Device *device);
/* Finishes, and ends the process without running its exit handlers. */
G_GNUC_NORETURN void device_exit(Device *device, int status);
/* Likewise with status 0, because the limit on launches lets the program get no further. */
G_GNUC_NORETURN void device_cut_off(Device *device);
