/* Reads what a launch of a kernel must supply. Private to this folder. */
#pragma once

#include "engine/source/unit.h"

/* Of a kernel or a kernel template. */
Signature *signature_read(const Unit *unit, CXCursor kernel);
