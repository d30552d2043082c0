//! Finds functions in what the process has already loaded. Nothing is ever loaded here.

use std::ffi::{CStr, c_void};

use super::Api;

/// Looks in the global scope, then in those of `libraries` that are mapped: toolkits open GL with
/// `RTLD_LOCAL`, which keeps it out of the global scope.
pub fn find(libraries: &[&CStr], name: &CStr) -> *mut c_void {
    // SAFETY: both arguments are C strings, and a look-up runs no code of the library's.
    let look_in =
        |scope| Some(unsafe { libc::dlsym(scope, name.as_ptr()) }).filter(|f| !f.is_null());
    let mapped = libraries.iter().filter_map(|library| {
        // SAFETY: `RTLD_NOLOAD` runs no initialiser. The reference is never given back, so the
        // functions stay valid if the application closes the library.
        let scope = unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_NOLOAD | libc::RTLD_LAZY) };
        (!scope.is_null()).then_some(scope)
    });
    let found = std::iter::once(libc::RTLD_DEFAULT)
        .chain(mapped)
        .find_map(look_in);
    // SAFETY: only clears the message that a miss would leave for the application to find.
    unsafe { libc::dlerror() };
    found.unwrap_or(std::ptr::null_mut())
}

/// Declares a struct of C functions, and a `load` that fills it or names the one that is missing.
macro_rules! function_table {
    ($visibility:vis struct $Table:ident { $($name:ident($($Arg:ty),*) $(-> $Return:ty)?;)* }) => {
        #[allow(non_snake_case)]
        $visibility struct $Table {
            $($name: unsafe extern "C" fn($($Arg),*) $(-> $Return)?,)*
        }

        impl $Table {
            /// # Safety
            /// `find` gives null or the function of that name.
            $visibility unsafe fn load(
                find: impl Fn(&std::ffi::CStr) -> *mut std::ffi::c_void,
            ) -> std::result::Result<Self, &'static str> {
                Ok(Self {$(
                    // SAFETY: the caller's promise.
                    $name: unsafe {
                        let name = concat!(stringify!($name), "\0").as_bytes();
                        let name = std::ffi::CStr::from_bytes_with_nul_unchecked(name);
                        $crate::gl::winsys::symbols::function(find(name)).ok_or(stringify!($name))?
                    },
                )*})
            }
        }
    };
}
pub(in crate::gl) use function_table;

/// # Safety
/// `F` is a function pointer, and `address` is null or a function of that type.
pub unsafe fn function<F>(address: *mut c_void) -> Option<F> {
    // SAFETY: the caller's promise.
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
}

/// Whether a list of extensions, separated by spaces, holds `wanted`.
///
/// # Safety
/// `list` is null or a C string.
pub unsafe fn lists(list: *const std::ffi::c_char, wanted: &str) -> bool {
    // SAFETY: the caller's promise.
    let list = (!list.is_null()).then(|| unsafe { CStr::from_ptr(list) }.to_bytes());
    list.unwrap_or_default()
        .split(|byte| *byte == b' ')
        .any(|name| name == wanted.as_bytes())
}

/// Whether a library that looks in the global scope alone finds the functions of this API.
pub fn is_in_global_scope(api: Api) -> bool {
    let name = match api {
        Api::Egl => c"eglGetProcAddress",
        Api::Glx => c"glXGetProcAddress",
    };
    !find(&[], name).is_null()
}
