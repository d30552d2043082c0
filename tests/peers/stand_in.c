// An OpenCL layer that gives the driver beneath it GL sharing of its own: of buffers and of level 0
// of GL_RGBA8 2D textures, on EGL. It copies in each acquire and release, and at no other time.
//   STAND_IN_GPU=1        presents the device as a GPU, so that nothing can be imported
//   STAND_IN_REFUSES=1    refuses every GL context, and tells the notify callback
//   STAND_IN_CLAIMS=NAME  has that platform name its device for every GL context
//   STAND_IN_ON_BUS_3=1   gives a CPU the PCI address 0000:03:00.0, and no sharing
#define CL_TARGET_OPENCL_VERSION 300
#define GL_GLEXT_PROTOTYPES
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>
#include <CL/cl_layer.h>
#include <EGL/egl.h>
#include <GL/glcorearb.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef void (*Notify)(const char *, const void *, size_t, void *);

static cl_icd_dispatch table, next;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static EGLDisplay display;
static EGLContext own;

// A texture has a height. The records are few, and their places are reused.
static struct object {
    cl_mem mem;
    GLuint name;
    size_t region[3], size;
    int acquires;
} objects[64];

static struct object *find(cl_mem mem) {
    for (size_t i = 0; i < sizeof objects / sizeof *objects; i++)
        if (objects[i].mem == mem)
            return &objects[i];
    return NULL;
}

static cl_int answer(const void *bytes, size_t count, size_t capacity, void *value, size_t *size) {
    if (value && capacity < count)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, bytes, count);
    if (size)
        *size = count;
    return CL_SUCCESS;
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t capacity, void *value,
                          size_t *size) {
    if (name == CL_DEVICE_TYPE && getenv("STAND_IN_GPU"))
        return answer(&(cl_device_type){CL_DEVICE_TYPE_GPU}, 8, capacity, value, size);
    cl_device_type type = 0;
    next.clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    int is_on_bus = (type & CL_DEVICE_TYPE_CPU) && getenv("STAND_IN_ON_BUS_3");
    if (name == CL_DEVICE_PCI_BUS_INFO_KHR && is_on_bus)
        return answer((cl_uint[]){0, 3, 0, 0}, 16, capacity, value, size);
    if (name != CL_DEVICE_EXTENSIONS)
        return next.clGetDeviceInfo(device, name, capacity, value, size);
    char names[4096];
    cl_int error = next.clGetDeviceInfo(device, name, sizeof names - 64, names, NULL);
    if (error)
        return error;
    strcat(names, is_on_bus ? " cl_khr_pci_bus_info" : " cl_khr_gl_sharing");
    return answer(names, strlen(names) + 1, capacity, value, size);
}

static cl_context create_context(const cl_context_properties *given, cl_uint count,
                                 const cl_device_id *devices, Notify notify, void *data,
                                 cl_int *error) {
    cl_context_properties others[32] = {0}, *end = others;
    EGLContext shared = NULL;
    for (const cl_context_properties *pair = given; pair && *pair; pair += 2) {
        if (pair[0] == CL_GL_CONTEXT_KHR) {
            shared = (EGLContext)pair[1];
        } else if (pair[0] == CL_EGL_DISPLAY_KHR) {
            display = (EGLDisplay)pair[1];
        } else {
            *end++ = pair[0];
            *end++ = pair[1];
        }
    }
    if (shared && getenv("STAND_IN_REFUSES")) {
        if (notify)
            notify("no GL context is good enough", NULL, 0, data);
        *error = CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
        return NULL;
    }
    if (shared)
        own = eglCreateContext(display, NULL, shared, NULL);
    return next.clCreateContext(given ? others : NULL, count, devices, notify, data, error);
}

static EGLContext enter_gl(void) {
    pthread_mutex_lock(&lock);
    EGLContext before = eglGetCurrentContext();
    eglBindAPI(EGL_OPENGL_API);
    eglMakeCurrent(display, NULL, NULL, own);
    return before;
}

static void leave_gl(EGLContext before) {
    glFinish();
    eglMakeCurrent(display, NULL, NULL, before);
    pthread_mutex_unlock(&lock);
}

static void forget(cl_mem mem, void *object) { *(struct object *)object = (struct object){0}; }

static cl_mem keep(struct object object) {
    struct object *place = find(NULL);
    *place = object;
    next.clSetMemObjectDestructorCallback(object.mem, forget, place);
    return object.mem;
}

static cl_mem from_buffer(cl_context context, cl_mem_flags flags, GLuint name, cl_int *error) {
    GLint size = 0;
    EGLContext before = enter_gl();
    glGetNamedBufferParameteriv(name, GL_BUFFER_SIZE, &size);
    leave_gl(before);
    cl_mem mem = next.clCreateBuffer(context, flags, size, NULL, error);
    return mem ? keep((struct object){.mem = mem, .name = name, .size = size}) : NULL;
}

static cl_mem from_texture(cl_context context, cl_mem_flags flags, GLenum target, GLint level,
                           GLuint name, cl_int *error) {
    GLint width = 0, height = 0, format = 0;
    EGLContext before = enter_gl();
    glGetTextureLevelParameteriv(name, 0, GL_TEXTURE_WIDTH, &width);
    glGetTextureLevelParameteriv(name, 0, GL_TEXTURE_HEIGHT, &height);
    glGetTextureLevelParameteriv(name, 0, GL_TEXTURE_INTERNAL_FORMAT, &format);
    // So does Mesa's export.
    if (glIsTexture(name) && level > 0 && width == 0)
        abort();
    leave_gl(before);
    *error = CL_INVALID_GL_OBJECT;
    if (target != GL_TEXTURE_2D || level != 0 || format != GL_RGBA8)
        return NULL;
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, width, height};
    cl_mem mem = next.clCreateImage(context, flags, &(cl_image_format){CL_RGBA, CL_UNORM_INT8},
                                    &shape, NULL, error);
    return mem ? keep((struct object){mem, name, {width, height, 1}, 4 * width * height}) : NULL;
}

static cl_mem from_renderbuffer(cl_context context, cl_mem_flags flags, GLuint name,
                                cl_int *error) {
    *error = CL_INVALID_GL_OBJECT;
    return NULL;
}

static cl_int object_info(cl_mem mem, cl_gl_object_type *kind, GLuint *name) {
    struct object *object = find(mem);
    if (!object)
        return CL_INVALID_GL_OBJECT;
    *kind = object->region[1] ? CL_GL_OBJECT_TEXTURE2D : CL_GL_OBJECT_BUFFER;
    *name = object->name;
    return CL_SUCCESS;
}

static cl_int texture_info(cl_mem mem, cl_uint name, size_t capacity, void *value, size_t *size) {
    struct object *object = find(mem);
    if (!object || !object->region[1])
        return CL_INVALID_GL_OBJECT;
    GLenum said = name == CL_GL_TEXTURE_TARGET ? GL_TEXTURE_2D : 0;
    return answer(&said, sizeof said, capacity, value, size);
}

static void load(cl_command_queue queue, struct object *object, void *bytes) {
    const size_t origin[3] = {0};
    EGLContext before = enter_gl();
    if (object->region[1])
        glGetTextureImage(object->name, 0, GL_RGBA, GL_UNSIGNED_BYTE, object->size, bytes);
    else
        glGetNamedBufferSubData(object->name, 0, object->size, bytes);
    leave_gl(before);
    if (object->region[1])
        next.clEnqueueWriteImage(queue, object->mem, 1, origin, object->region, 0, 0, bytes, 0, 0, 0);
    else
        next.clEnqueueWriteBuffer(queue, object->mem, 1, 0, object->size, bytes, 0, 0, 0);
}

static void store(cl_command_queue queue, struct object *object, void *bytes) {
    const size_t origin[3] = {0}, *region = object->region;
    if (region[1])
        next.clEnqueueReadImage(queue, object->mem, 1, origin, region, 0, 0, bytes, 0, 0, 0);
    else
        next.clEnqueueReadBuffer(queue, object->mem, 1, 0, object->size, bytes, 0, 0, 0);
    EGLContext before = enter_gl();
    if (region[1])
        glTextureSubImage2D(object->name, 0, 0, 0, region[0], region[1], GL_RGBA, GL_UNSIGNED_BYTE,
                            bytes);
    else
        glNamedBufferSubData(object->name, 0, object->size, bytes);
    leave_gl(before);
}

// `step` is 1 for an acquire and -1 for a release. Both block, and each must have its other half.
static cl_int hand_over(int step, cl_command_queue queue, cl_uint count, const cl_mem *mems,
                        cl_uint wait_count, const cl_event *waits, cl_event *event) {
    for (cl_uint i = 0; i < count; i++) {
        if (!mems[i] || !find(mems[i]))
            return mems[i] ? CL_INVALID_GL_OBJECT : CL_INVALID_MEM_OBJECT;
        if (find(mems[i])->acquires + step != (step > 0))
            return CL_INVALID_OPERATION;
    }
    cl_int error = wait_count ? next.clWaitForEvents(wait_count, waits) : CL_SUCCESS;
    if (error)
        return error;
    next.clFinish(queue);
    for (cl_uint i = 0; i < count; i++) {
        struct object *object = find(mems[i]);
        void *bytes = malloc(object->size);
        (step > 0 ? load : store)(queue, object, bytes);
        object->acquires += step;
        free(bytes);
    }
    return next.clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
}

static cl_int acquire(cl_command_queue queue, cl_uint count, const cl_mem *mems, cl_uint wait_count,
                      const cl_event *waits, cl_event *event) {
    return hand_over(1, queue, count, mems, wait_count, waits, event);
}

static cl_int release(cl_command_queue queue, cl_uint count, const cl_mem *mems, cl_uint wait_count,
                      const cl_event *waits, cl_event *event) {
    return hand_over(-1, queue, count, mems, wait_count, waits, event);
}

static cl_int context_info(const cl_context_properties *given, cl_uint name, size_t capacity,
                           void *value, size_t *size) {
    const char *claims = getenv("STAND_IN_CLAIMS");
    for (; claims && *given; given += 2) {
        char platform_name[256] = "";
        cl_platform_id platform = (cl_platform_id)given[1];
        cl_device_id device;
        if (given[0] == CL_CONTEXT_PLATFORM)
            next.clGetPlatformInfo(platform, CL_PLATFORM_NAME, 256, platform_name, NULL);
        if (strstr(platform_name, claims) &&
            !next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
            return answer(&device, sizeof device, capacity, value, size);
    }
    // As rusticl does.
    return answer(&(cl_device_id){NULL}, sizeof(cl_device_id), capacity, value, size);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void *value, size_t *size) {
    if (name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *our_count,
                   const cl_icd_dispatch **our_table) {
    table = next = *target;
    table.clGetDeviceInfo = device_info;
    *our_count = sizeof table / sizeof(void *);
    *our_table = &table;
    if (getenv("STAND_IN_ON_BUS_3"))
        return CL_SUCCESS;
    table.clCreateContext = create_context;
    table.clGetGLContextInfoKHR = context_info;
    table.clCreateFromGLBuffer = from_buffer;
    table.clCreateFromGLTexture = from_texture;
    table.clCreateFromGLRenderbuffer = from_renderbuffer;
    table.clGetGLObjectInfo = object_info;
    table.clGetGLTextureInfo = texture_info;
    table.clEnqueueAcquireGLObjects = acquire;
    table.clEnqueueReleaseGLObjects = release;
    return CL_SUCCESS;
}
