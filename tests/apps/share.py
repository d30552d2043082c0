"""Shares a buffer and a texture through PyOpenCL, and checks every value in both directions."""

import glfw
import numpy as np
import pyopencl as cl
from OpenGL import GL
from pyopencl.tools import get_gl_sharing_context_properties

WIDTH, HEIGHT, FRAMES = 33, 17, 3

# Each object ends up with what GL had put into the other.
SOURCE = """
kernel void save(read_only image2d_t texture, global float4 *saved) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    saved[at.y * get_global_size(0) + at.x] = read_imagef(texture, at);
}
kernel void swap(write_only image2d_t texture, global float4 *buffer, global float4 *saved) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    size_t index = at.y * get_global_size(0) + at.x;
    write_imagef(texture, at, buffer[index]);
    buffer[index] = saved[index];
}
"""


def open_window():
    assert glfw.init()
    window = glfw.create_window(64, 64, "share", None, None)
    assert window
    glfw.make_context_current(window)


def new_gl_objects(size):
    buffer, texture = int(GL.glGenBuffers(1)), int(GL.glGenTextures(1))
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer)
    GL.glBufferData(GL.GL_ARRAY_BUFFER, size, None, GL.GL_DYNAMIC_DRAW)
    GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
    GL.glTexStorage2D(GL.GL_TEXTURE_2D, 1, GL.GL_RGBA32F, WIDTH, HEIGHT)
    return buffer, texture


def upload(numbers, texels):
    GL.glBufferSubData(GL.GL_ARRAY_BUFFER, 0, numbers.nbytes, numbers)
    GL.glTexSubImage2D(
        GL.GL_TEXTURE_2D, 0, 0, 0, WIDTH, HEIGHT, GL.GL_RGBA, GL.GL_FLOAT, texels
    )


def download(size):
    numbers = GL.glGetBufferSubData(GL.GL_ARRAY_BUFFER, 0, size).view(np.float32)
    texels = GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, GL.GL_FLOAT)
    return numbers, texels.ravel()


def main():
    open_window()
    ramp = np.arange(WIDTH * HEIGHT * 4, dtype=np.float32)
    gl_buffer, gl_texture = new_gl_objects(ramp.nbytes)

    platform = (cl.context_properties.PLATFORM, cl.get_platforms()[0])
    context = cl.Context(properties=[platform, *get_gl_sharing_context_properties()])
    queue = cl.CommandQueue(context)
    program = cl.Program(context, SOURCE).build(cache_dir=False)
    access = cl.mem_flags.READ_WRITE
    buffer = cl.GLBuffer(context, access, gl_buffer)
    texture = cl.GLTexture(context, access, GL.GL_TEXTURE_2D, 0, gl_texture, 2)
    saved = cl.Buffer(context, access, ramp.nbytes)
    assert (buffer.size, texture.shape) == (ramp.nbytes, (WIDTH, HEIGHT))

    for frame in range(FRAMES):
        numbers, texels = ramp + frame, -ramp * (frame + 2)
        upload(numbers, texels)
        cl.enqueue_acquire_gl_objects(queue, [buffer, texture])
        program.save(queue, (WIDTH, HEIGHT), None, texture, saved)
        program.swap(queue, (WIDTH, HEIGHT), None, texture, buffer, saved)
        cl.enqueue_release_gl_objects(queue, [buffer, texture])
        np.testing.assert_array_equal(download(ramp.nbytes), (texels, numbers))
    print(FRAMES, "frames are right")


main()
