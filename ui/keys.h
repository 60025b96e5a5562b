/* Takes each key, paste and click to whatever wants it. */
#pragma once

#include "ui/bindings.h"

void keys_press(Controls *controls, int key);
