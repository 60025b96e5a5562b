/* Tells whether two versions differ only in device code, so that one's host program can run the
 * other's PTX. */
#pragma once

#include "engine/model/sources.h"

/* A checksum of all in the files that could change what the host does. When in doubt it takes in
 * too much, which only costs a whole build. */
char *host_code_digest(const Sources *files);
