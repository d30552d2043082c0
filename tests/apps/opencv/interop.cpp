// usage: interop glx|wayland
// Takes pictures through each of OpenCV's four OpenGL interop calls, and compares every byte with
// what OpenCV gets on the CPU.
#include <GL/gl.h>
#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>
#include <opencv2/core/opengl.hpp>
#include <string>

#include "window.h"

using cv::Mat;
using cv::UMat;
using cv::ogl::Buffer;
using cv::ogl::Texture2D;

const cv::Size SIZE(67, 33);
const int FRAMES = 3;

static Mat noise() {
    Mat picture(SIZE, CV_8UC4);
    cv::randu(picture, 0, 256);
    return picture;
}

static void require_same(cv::InputArray got, const Mat &expected, const char *what) {
    require(cv::norm(got.getMat(), expected, cv::NORM_INF) == 0, what);
}

// OpenCV takes a picture on the host as BGRA, and its interop copies the texture's RGBA as it is.
static Mat with_red_and_blue_exchanged(const Mat &picture) {
    Mat exchanged(SIZE, CV_8UC4);
    cv::mixChannels(picture, exchanged, std::vector<int>{0, 2, 1, 1, 2, 0, 3, 3});
    return exchanged;
}

static Mat texels_of(const Texture2D &texture) {
    Mat texels(SIZE, CV_8UC4);
    texture.bind();
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels.data);
    return texels;
}

static void require_drawn(const Texture2D &texture, Mat expected) {
    glViewport(0, 0, SIZE.width, SIZE.height);
    cv::ogl::render(texture);
    Mat drawn(SIZE, CV_8UC4);
    glReadPixels(0, 0, SIZE.width, SIZE.height, GL_RGBA, GL_UNSIGNED_BYTE, drawn.data);
    cv::flip(drawn, drawn, 0);
    const cv::Scalar alpha(0, 0, 0, 255);
    require_same(drawn | alpha, expected | alpha, "the window shows the texture");
}

static void through_texture(Texture2D &texture) {
    Mat before = texels_of(texture), addend = noise();
    UMat frame;
    cv::ogl::convertFromGLTexture2D(texture, frame);
    require_same(frame, before, "convertFromGLTexture2D");

    cv::add(frame, addend.getUMat(cv::ACCESS_READ), frame);
    cv::ogl::convertToGLTexture2D(frame, texture);
    require_same(texels_of(texture), before + addend, "convertToGLTexture2D");
    require_drawn(texture, before + addend);
}

static void through_buffer(Buffer &buffer) {
    Mat before = noise(), after;
    buffer.copyFrom(before);
    UMat mapped = cv::ogl::mapGLBuffer(buffer);
    require_same(mapped.clone(), before, "mapGLBuffer");

    cv::bitwise_not(mapped, mapped);
    cv::ogl::unmapGLBuffer(mapped);
    buffer.copyTo(after);
    require_same(after, ~before, "unmapGLBuffer");
}

int main(int argc, char **argv) {
    require(argc == 2, "one argument");
    auto open_window = std::string(argv[1]) == "wayland" ? open_wayland_window : open_glx_window;
    auto show = open_window(SIZE.width, SIZE.height);
    cv::ogl::ocl::initializeContextFromGL();
    require(cv::ocl::useOpenCL(), "OpenCV uses OpenCL");

    // Mesa stores the first as BGRA, which is how OpenCV uploads it.
    Texture2D uploaded(noise()), allocated(SIZE, Texture2D::RGBA);
    Buffer buffer(SIZE, CV_8UC4);
    for (int frame = 0; frame < FRAMES; frame++) {
        for (Texture2D *texture : {&uploaded, &allocated}) {
            Mat picture = noise();
            texture->copyFrom(picture);
            require_same(texels_of(*texture), with_red_and_blue_exchanged(picture), "an upload");
            through_texture(*texture);
        }
        through_buffer(buffer);
        show();
    }
    require(glGetError() == GL_NO_ERROR, "GL's error flag is clear");
    std::printf("%d frames are right\n", FRAMES);
}
