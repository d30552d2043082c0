// A window with a current OpenGL context.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <functional>

// Each opens one, and gives the function that shows what has been drawn.
std::function<void()> open_glx_window(int width, int height);
std::function<void()> open_wayland_window(int width, int height);

inline void require(bool holds, const char *what) {
    if (!holds) {
        std::fprintf(stderr, "failed: %s\n", what);
        std::exit(1);
    }
}
