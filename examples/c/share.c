/* Squares the numbers in a GL buffer with an OpenCL kernel.
 *
 *     cc share.c -o share -lEGL -lOpenGL -lOpenCL
 *     zeglass run ./share
 */
#define CL_TARGET_OPENCL_VERSION 120
#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <stdio.h>
#include <stdlib.h>

static const char *source = "kernel void square(global int *numbers) {"
                            "    numbers[get_global_id(0)] *= numbers[get_global_id(0)];"
                            "}";

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s: OpenCL error %d; try `zeglass doctor`\n", what, status);
        exit(EXIT_FAILURE);
    }
}

/* A program with a window has a current context already. */
static void make_gl_current(void)
{
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    eglInitialize(display, NULL, NULL);
    eglBindAPI(EGL_OPENGL_API);
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    if (!context || !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) {
        fprintf(stderr, "EGL gives no context; try `zeglass doctor`\n");
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    cl_int numbers[] = {1, 2, 3, 4, 5, 6, 7, 8};
    const size_t count = sizeof numbers / sizeof *numbers;
    GLuint buffer;
    make_gl_current();
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof numbers, numbers, GL_DYNAMIC_DRAW);

    cl_int status;
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "device");
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)platform,
        CL_GL_CONTEXT_KHR,   (cl_context_properties)eglGetCurrentContext(),
        CL_EGL_DISPLAY_KHR,  (cl_context_properties)eglGetCurrentDisplay(),
        0,
    };
    cl_context context = clCreateContext(properties, 1, &device, NULL, NULL, &status);
    check(status, "context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "program");
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "build");
    cl_kernel kernel = clCreateKernel(program, "square", &status);
    check(status, "kernel");
    cl_mem shared = clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, buffer, &status);
    check(status, "sharing");

    /* One frame. zeglass has cl_khr_gl_event, so neither glFinish nor clFinish is needed. */
    check(clSetKernelArg(kernel, 0, sizeof shared, &shared), "argument");
    check(clEnqueueAcquireGLObjects(queue, 1, &shared, 0, NULL, NULL), "acquire");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "launch");
    check(clEnqueueReleaseGLObjects(queue, 1, &shared, 0, NULL, NULL), "release");

    glGetBufferSubData(GL_ARRAY_BUFFER, 0, sizeof numbers, numbers);
    for (size_t i = 0; i < count; i++)
        printf("%d%c", numbers[i], i + 1 < count ? ' ' : '\n');

    clReleaseMemObject(shared);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
