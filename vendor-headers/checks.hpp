// The upstream headers, and what the assertions of tests/library/abi.rs are made of.
#define CL_TARGET_OPENCL_VERSION 300
#define EGL_EGLEXT_PROTOTYPES
#define GL_GLEXT_PROTOTYPES
#define GLX_GLXEXT_PROTOTYPES

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <CL/cl_egl.h>
#include <CL/opencl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>
#include <GL/mesa_glinterop.h>
#include <GLES2/gl2platform.h>
#include <X11/Xlibint.h>
#include <level_zero/ze_api.h>
#include <linux/dma-buf.h>

// After desktop GL, whose types it needs.
#include <GLES2/gl2ext.h>

// Rust's names for C's types.
using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i32 = int32_t;
using i64 = int64_t;
using f32 = float;
using usize = size_t;
using isize = ptrdiff_t;
using c_char = char;
using c_int = int;
using c_uint = unsigned;
using c_ulong = unsigned long;
using c_void = void;

// zeglass's names for handles, callbacks and structures.
using Handle = void *;
using Raw = void *;
using CloseHook = void *;
using Converter = void *;
using NameVersion = cl_name_version;

// A pointer to an array stands for one to its first element.
template <class T> struct element { using type = T; };
template <class T, size_t N> struct element<std::array<T, N>> { using type = T; };

// Whether a value of our type can stand for one of theirs. A `void` pointer stands for any pointer.
template <class Ours, class Theirs> constexpr bool passes_as() {
    using OurTarget = typename element<std::remove_cv_t<std::remove_pointer_t<Ours>>>::type;
    using TheirTarget = std::remove_cv_t<std::remove_pointer_t<Theirs>>;
    if constexpr (std::is_same_v<Ours, Theirs>)
        return true;
    else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>)
        return std::is_void_v<OurTarget> || std::is_void_v<TheirTarget> ||
               passes_as<OurTarget, TheirTarget>();
    else if constexpr (std::is_integral_v<Ours> &&
                       (std::is_integral_v<Theirs> || std::is_enum_v<Theirs>))
        return sizeof(Ours) == sizeof(Theirs);
    else
        return false;
}

template <class Ours, class Theirs> constexpr bool calls_as = false;

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
    requires(sizeof...(Ours) == sizeof...(Theirs))
constexpr bool calls_as<OurResult(Ours...), TheirResult(Theirs...)> =
    passes_as<OurResult, TheirResult>() && (passes_as<Ours, Theirs>() && ...);
