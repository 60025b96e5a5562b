/* A stand-in for the user's current folder, for one run of the program. It finds its data there,
 * and its output does not replace that of the user's own last run. */
#pragma once

/* Makes `copy` and fills it from `folder`: with copies up to the limits that the manual states, and
 * with links beyond them. */
void stand_in_make(const char *folder, const char *copy);
