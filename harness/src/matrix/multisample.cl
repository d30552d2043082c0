// Each kernel writes values[((layer * samples + sample) * height + y) * width + x].

#pragma OPENCL EXTENSION cl_khr_gl_msaa_sharing : enable
#define READER(name, type, axes, value) \
    kernel void name(read_only type image, global uint4 *values) { \
        int x = get_global_id(0), y = get_global_id(1), slice = get_global_id(2); \
        int samples = get_image_num_samples(image), sample = slice % samples; \
        int4 place = (int4)(x, y, slice / samples, 0); \
        int index = (slice * get_image_height(image) + y) * get_image_width(image) + x; \
        values[index] = value(image, place.axes, sample); \
    }
#define FLOATS(image, at, sample) as_uint4(read_imagef(image, at, sample))
#define INTS(image, at, sample) as_uint4(read_imagei(image, at, sample))
#define DEPTH(image, at, sample) (uint4)(as_uint(read_imagef(image, at, sample)))
READER(flat_float, image2d_msaa_t, xy, FLOATS)
READER(flat_int, image2d_msaa_t, xy, INTS)
READER(flat_uint, image2d_msaa_t, xy, read_imageui)
READER(flat_depth, image2d_msaa_depth_t, xy, DEPTH)
READER(array_float, image2d_array_msaa_t, xyzw, FLOATS)
READER(array_int, image2d_array_msaa_t, xyzw, INTS)
READER(array_uint, image2d_array_msaa_t, xyzw, read_imageui)
READER(array_depth, image2d_array_msaa_depth_t, xyzw, DEPTH)
