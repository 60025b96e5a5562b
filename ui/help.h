/* Tells the user which keys there are. */
#pragma once

#include "ui/view.h"

/* The keys that apply now, as many as fit. */
Text *help_status_line(const View *view, int width);
