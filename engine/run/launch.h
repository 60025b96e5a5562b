/* Makes a main() from a launch line, for a kernel that has none:
 *
 *     scan<float><<<(2, 2), 64, 256>>>(float[128]=iota, float[128]=zero, 128)
 */
#pragma once

#include "engine/model/sources.h"

/* The name of the generated unit. It never exists on disk. */
#define LAUNCH_DRIVER "unrace-launch.cu"

/* The text of the main() for `line`. */
char *launch_main(const char *line, GError **error);
/* A version whose first unit is a driver that includes the first unit of `sources`; or `sources`
 * itself if `line` is NULL. The caller unrefs it. */
Sources *launch_wrap(const char *line, const Sources *sources, GError **error);
