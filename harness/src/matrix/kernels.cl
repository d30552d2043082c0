// Moves every texel of an image to or from a buffer, as the bits of four channels.
// `shape` holds the width, the height and the number of texels. The build options define READ,
// WRITE and AS_TEXEL for float, int or uint.

#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#endif
#ifdef DEPTH
#pragma OPENCL EXTENSION cl_khr_depth_images : enable
#endif

#define LOCATE                                                                                     \
    int i = get_global_id(0);                                                                      \
    if (i >= shape.z)                                                                              \
        return;                                                                                    \
    int4 at = (int4)(i % shape.x, i / shape.x % shape.y, i / (shape.x * shape.y), 0)

#define READER(type, axes)                                                                         \
    kernel void read_##type(read_only type image, global uint4 *values, int4 shape) {              \
        LOCATE;                                                                                    \
        values[i] = as_uint4(READ(image, at.axes));                                                \
    }

#define WRITER(type, axes)                                                                         \
    kernel void write_##type(write_only type image, global uint4 *values, int4 shape) {            \
        LOCATE;                                                                                    \
        WRITE(image, at.axes, AS_TEXEL(values[i]));                                                \
    }

#define BOTH(type, axes) READER(type, axes) WRITER(type, axes)

#define BOTH_DEPTH(type, axes)                                                                     \
    kernel void read_##type(read_only type image, global uint4 *values, int4 shape) {              \
        LOCATE;                                                                                    \
        values[i] = (uint4)(as_uint(read_imagef(image, at.axes)));                                 \
    }                                                                                              \
    kernel void write_##type(write_only type image, global uint4 *values, int4 shape) {            \
        LOCATE;                                                                                    \
        write_imagef(image, at.axes, as_float(values[i].x));                                       \
    }

BOTH(image1d_t, x)
BOTH(image1d_buffer_t, x)
BOTH(image1d_array_t, xy)
BOTH(image2d_t, xy)
BOTH(image2d_array_t, xyzw)
READER(image3d_t, xyzw)
#ifdef cl_khr_3d_image_writes
WRITER(image3d_t, xyzw)
#endif
#ifdef DEPTH
BOTH_DEPTH(image2d_depth_t, xy)
BOTH_DEPTH(image2d_array_depth_t, xyzw)
#endif

kernel void scramble(global uint *words, uint count, uint key) {
    uint i = get_global_id(0);
    if (i < count)
        words[i] ^= key + i;
}
