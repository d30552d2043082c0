#include "window.h"

#include <EGL/egl.h>
#include <GL/glx.h>
#include <cstring>
#include <wayland-client.h>
#include <wayland-egl.h>

#include "xdg-shell.h"

std::function<void()> open_glx_window(int width, int height) {
    Display *display = XOpenDisplay(nullptr);
    require(display, "XOpenDisplay");
    int wanted[] = {GLX_RGBA, GLX_DOUBLEBUFFER, GLX_RED_SIZE, 8, None};
    XVisualInfo *visual = glXChooseVisual(display, DefaultScreen(display), wanted);
    require(visual, "glXChooseVisual");
    Window root = DefaultRootWindow(display);
    XSetWindowAttributes attributes = {};
    attributes.colormap = XCreateColormap(display, root, visual->visual, AllocNone);
    Window window = XCreateWindow(display, root, 0, 0, width, height, 0, visual->depth, InputOutput,
                                  visual->visual, CWColormap | CWBorderPixel, &attributes);
    XMapWindow(display, window);
    GLXContext context = glXCreateContext(display, visual, nullptr, True);
    require(context && glXMakeCurrent(display, window, context), "a GLX context");
    return [=] { glXSwapBuffers(display, window); };
}

static wl_compositor *compositor;
static xdg_wm_base *shell;

static void bind_global(void *, wl_registry *registry, uint32_t name, const char *kind, uint32_t) {
    auto bind = [&](const wl_interface &interface) {
        return wl_registry_bind(registry, name, &interface, 1);
    };
    if (std::strcmp(kind, wl_compositor_interface.name) == 0)
        compositor = static_cast<wl_compositor *>(bind(wl_compositor_interface));
    if (std::strcmp(kind, xdg_wm_base_interface.name) == 0)
        shell = static_cast<xdg_wm_base *>(bind(xdg_wm_base_interface));
}

static wl_surface *new_toplevel(wl_display *display) {
    static const wl_registry_listener globals = {bind_global, [](void *, wl_registry *, uint32_t) {}};
    wl_registry_add_listener(wl_display_get_registry(display), &globals, nullptr);
    wl_display_roundtrip(display);
    require(compositor && shell, "a compositor with xdg-shell");

    static bool is_configured;
    static const xdg_surface_listener changes = {[](void *, xdg_surface *role, uint32_t serial) {
        xdg_surface_ack_configure(role, serial);
        is_configured = true;
    }};
    wl_surface *surface = wl_compositor_create_surface(compositor);
    xdg_surface *role = xdg_wm_base_get_xdg_surface(shell, surface);
    xdg_surface_add_listener(role, &changes, nullptr);
    xdg_surface_get_toplevel(role);
    wl_surface_commit(surface);
    while (!is_configured)
        require(wl_display_dispatch(display) >= 0, "the window's first configuration");
    return surface;
}

std::function<void()> open_wayland_window(int width, int height) {
    wl_display *wayland = wl_display_connect(nullptr);
    require(wayland, "wl_display_connect");
    wl_egl_window *window = wl_egl_window_create(new_toplevel(wayland), width, height);

    const EGLenum PLATFORM_WAYLAND = 0x31D8;
    EGLDisplay display = eglGetPlatformDisplay(PLATFORM_WAYLAND, wayland, nullptr);
    require(eglInitialize(display, nullptr, nullptr) && eglBindAPI(EGL_OPENGL_API), "EGL");
    EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_BUFFER_SIZE, 24, EGL_NONE}, count;
    EGLConfig config;
    require(eglChooseConfig(display, wanted, &config, 1, &count) && count, "eglChooseConfig");
    EGLSurface surface = eglCreatePlatformWindowSurface(display, config, window, nullptr);
    EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, nullptr);
    require(surface && context && eglMakeCurrent(display, surface, surface, context),
            "an EGL context");
    // A compositor with no screen may never ask for the next frame.
    eglSwapInterval(display, 0);
    return [=] {
        require(eglSwapBuffers(display, surface) && wl_display_roundtrip(wayland) >= 0, "a swap");
    };
}
