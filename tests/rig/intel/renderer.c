// Prints the renderer of a GL context on EGL's surfaceless platform.
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdio.h>

enum { GL_RENDERER = 0x1f01 };

int main(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API))
        return 1;
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    if (!context || !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
        return 1;
    const char *(*get_string)(unsigned) = (const char *(*)(unsigned))eglGetProcAddress("glGetString");
    puts(get_string(GL_RENDERER));
    return 0;
}
