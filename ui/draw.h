/* Draws the whole screen. */
#pragma once

#include "ui/view.h"

void draw_screen(View *view);
