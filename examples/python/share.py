"""Paints a GL texture with an OpenCL kernel.

To run it:
    apt install python3-pyopencl python3-opengl    # PyPI's PyOpenCL is built without GL
    zeglass run /usr/bin/python3 share.py
"""

import ctypes
import os

os.environ["PYOPENGL_PLATFORM"] = "egl"
os.environ["EGL_PLATFORM"] = "surfaceless"

import pyopencl as cl
from OpenGL import EGL, GL

WIDTH, HEIGHT = 4, 2
SOURCE = """
kernel void paint(write_only image2d_t picture) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(picture, at, (float4)(16 * at.x, 16 * at.y, 128, 255) / 255);
}
"""


def make_gl_current() -> list[tuple[int, int | None]]:
    """Returns the OpenCL properties that name the new context."""
    display = EGL.eglGetDisplay(EGL.EGL_DEFAULT_DISPLAY)
    EGL.eglInitialize(display, None, None)
    EGL.eglBindAPI(EGL.EGL_OPENGL_API)
    context = EGL.eglCreateContext(display, EGL.EGLConfig(), EGL.EGL_NO_CONTEXT, None)
    EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, context)
    names = cl.context_properties
    return [
        (names.GL_CONTEXT_KHR, ctypes.cast(context, ctypes.c_void_p).value),
        (names.EGL_DISPLAY_KHR, ctypes.cast(display, ctypes.c_void_p).value),
    ]


def main() -> None:
    gl_properties = make_gl_current()
    texture = GL.glGenTextures(1)
    GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
    GL.glTexStorage2D(GL.GL_TEXTURE_2D, 1, GL.GL_RGBA8, WIDTH, HEIGHT)

    platform = cl.get_platforms()[0]
    properties = [(cl.context_properties.PLATFORM, platform), *gl_properties]
    context = cl.Context(platform.get_devices()[:1], properties)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, SOURCE).build()
    shared = cl.GLTexture(
        context, cl.mem_flags.WRITE_ONLY, GL.GL_TEXTURE_2D, 0, texture, 2
    )

    cl.enqueue_acquire_gl_objects(queue, [shared])
    program.paint(queue, (WIDTH, HEIGHT), None, shared)
    cl.enqueue_release_gl_objects(queue, [shared])

    pixels = GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
    print(bytes(pixels).hex(" ", 4))


if __name__ == "__main__":
    main()
