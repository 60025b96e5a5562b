/* Makes an access outside any update atomic. Only diagnose/idioms.h says where that is a repair. */
#pragma once

#include "engine/diagnose/idioms.h"
#include "engine/repair/atomic/forms.h"

/* Makes the edits that the idiom needs, or returns false and makes none. With IDIOM_NONE it makes
 * the access atomic on its own, right or not. */
bool single_mend(Repair *repair, const Access *access, IdiomMatch match);
/* The text of a relaxed load; or NULL. */
char *single_load(Repair *repair, const Access *read);
/* Gives an atomic of block scope that of the device. */
bool single_widen_scope(Repair *repair, const Access *atomic);
