/* Lets a slice build although some of the headers that its files include are absent. The compiler
 * itself finds out which: each #include that names none of the user's files goes through a
 * go-between, which includes that header if it is there. */
#pragma once

#include "engine/run/launch/slice.h"

/* What starts the message of a build that fails because an absent header may matter. */
#define HEADERS_DOUBT "unrace: "

/* The outline's files as the slice leaves them, with the go-betweens. */
Sources *headers_apply(const Outline *outline, Slice *slice);
/* For the start of a unit: the usual headers that the slice needs, and that an absent one would
 * have brought with it. */
char *headers_prologue(const Outline *outline, const Slice *slice);
