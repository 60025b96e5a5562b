/* The last line of the screen. */
#pragma once

#include "ui/view.h"

/* The keys that apply now, as many as fit. */
Text *status_line(const View *view, int width);
