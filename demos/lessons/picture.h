// A grey picture, stored row after row.
#pragma once

struct Picture {
    int width, height;
    int *pixels;
};
