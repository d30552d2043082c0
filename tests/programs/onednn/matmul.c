// matmul [gl] [trust]: has oneDNN multiply two matrices on the first GPU, and prints the platform.
//   gl      the context is made from an EGL context, and the product goes to a GL buffer
//   trust   oneDNN is told that its trial kernel worked, which on a simulated GPU it cannot
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>
#include <dlfcn.h>
#include <dnnl.h>
#include <dnnl_ocl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 96, INNER = 128, COLUMNS = 64 };

// Both oneDNN and OpenCL give 0 for success.
#define CHECK(call) check(call, #call)
static void check(int status, const char *call) {
    if (status) {
        fprintf(stderr, "%s gave %d\n", call, status);
        exit(1);
    }
}

static bool trusts;

// oneDNN uses its own assembler only if a trial kernel from it leaves a word that is not 0. It maps
// that word, and no other memory that small.
void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint count, const cl_event *waits,
                         cl_event *event, cl_int *error) {
    typeof(clEnqueueMapBuffer) *map = dlsym(RTLD_NEXT, "clEnqueueMapBuffer");
    cl_uint *word = map(queue, buffer, blocks, flags, offset, size, count, waits, event, error);
    if (trusts && word && size == sizeof *word)
        *word = 1;
    return word;
}

static cl_context context_with_gl(cl_device_id *device) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    CHECK(!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API));
    EGLContext gl = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    CHECK(!eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, gl));

    cl_platform_id platform;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, device, NULL));
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)platform,
                                          CL_GL_CONTEXT_KHR,
                                          (cl_context_properties)gl,
                                          CL_EGL_DISPLAY_KHR,
                                          (cl_context_properties)display,
                                          0};
    cl_int error;
    cl_context context = clCreateContext(properties, 1, device, NULL, NULL, &error);
    check(error, "clCreateContext");
    return context;
}

static cl_mem shared_buffer(cl_context context) {
    GLuint name;
    glGenBuffers(1, &name);
    glBindBuffer(GL_ARRAY_BUFFER, name);
    glBufferData(GL_ARRAY_BUFFER, ROWS * COLUMNS * sizeof(float), NULL, GL_DYNAMIC_COPY);
    glFinish();
    cl_int error;
    cl_mem buffer = clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, name, &error);
    check(error, "clCreateFromGLBuffer");
    return buffer;
}

static const_dnnl_primitive_desc_t describe(dnnl_engine_t engine) {
    dnnl_dims_t sizes[] = {{ROWS, INNER}, {INNER, COLUMNS}, {ROWS, COLUMNS}};
    dnnl_memory_desc_t matrices[3];
    dnnl_primitive_desc_t product;
    for (int i = 0; i < 3; i++)
        CHECK(dnnl_memory_desc_init_by_tag(&matrices[i], 2, sizes[i], dnnl_f32, dnnl_ab));
    dnnl_matmul_desc_t operation;
    CHECK(dnnl_matmul_desc_init(&operation, &matrices[0], &matrices[1], NULL, &matrices[2]));
    CHECK(dnnl_primitive_desc_create(&product, &operation, NULL, engine, NULL));
    return product;
}

static dnnl_memory_t matrix(const_dnnl_primitive_desc_t product, dnnl_query_t which,
                            dnnl_engine_t engine, void *memory) {
    dnnl_memory_t made;
    CHECK(dnnl_memory_create(&made, dnnl_primitive_desc_query_md(product, which, 0), engine,
                             memory));
    return made;
}

int main(int argc, char **argv) {
    bool with_gl = false;
    for (int i = 1; i < argc; i++) {
        with_gl |= !strcmp(argv[i], "gl");
        trusts |= !strcmp(argv[i], "trust");
    }
    dnnl_engine_t engine;
    cl_device_id device;
    cl_mem shared = NULL;
    if (with_gl) {
        cl_context context = context_with_gl(&device);
        shared = shared_buffer(context);
        CHECK(dnnl_ocl_interop_engine_create(&engine, device, context));
    } else {
        CHECK(dnnl_engine_create(&engine, dnnl_gpu, 0));
        CHECK(dnnl_ocl_interop_get_device(engine, &device));
    }
    dnnl_stream_t stream;
    cl_command_queue queue;
    CHECK(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
    CHECK(dnnl_ocl_interop_stream_get_command_queue(stream, &queue));

    const_dnnl_primitive_desc_t product = describe(engine);
    dnnl_primitive_t primitive;
    CHECK(dnnl_primitive_create(&primitive, product));
    dnnl_exec_arg_t arguments[] = {
        {DNNL_ARG_SRC, matrix(product, dnnl_query_src_md, engine, DNNL_MEMORY_ALLOCATE)},
        {DNNL_ARG_WEIGHTS, matrix(product, dnnl_query_weights_md, engine, DNNL_MEMORY_ALLOCATE)},
        {DNNL_ARG_DST, matrix(product, dnnl_query_dst_md, engine, shared ?: DNNL_MEMORY_ALLOCATE)},
    };
    if (shared)
        CHECK(clEnqueueAcquireGLObjects(queue, 1, &shared, 0, NULL, NULL));
    CHECK(dnnl_primitive_execute(primitive, stream, 3, arguments));
    if (shared)
        CHECK(clEnqueueReleaseGLObjects(queue, 1, &shared, 0, NULL, NULL));
    CHECK(dnnl_stream_wait(stream));

    cl_platform_id platform;
    char name[256];
    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    printf("platform: %s\n", name);
    return 0;
}
