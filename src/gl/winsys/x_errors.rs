//! Keeps the X errors of our own GLX calls from the application's handler, which by default ends
//! the process.
//!
//! That handler belongs to the whole process, and other threads swap it, Mesa's GLX among them. So
//! it is never touched. Xlib passes each error through a converter of its display first, on
//! whichever thread has read it, and drops those that the converter declines.
//!
//! Locking the display would make every request in a range ours, but would deadlock with a thread
//! that holds GLX's lock and wants the display. So an error is known by its request instead.

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};

use x11_dl::xlib::{XErrorEvent, XExtCodes};

use super::symbols::function_table;
use super::xlib::CloseHook;
use crate::gl::Handle;
use crate::lock::Mutex;

type Raw = *mut c_void;
type Converter = unsafe extern "C" fn(Raw, *mut XErrorEvent, Raw) -> c_int;

function_table! {
    pub struct Functions {
        XSync(Raw, c_int) -> c_int;
        XNextRequest(Raw) -> c_ulong;
        XLockDisplay(Raw);
        XUnlockDisplay(Raw);
        XQueryExtension(Raw, *const c_char, &mut c_int, &mut c_int, &mut c_int) -> c_int;
        XAddExtension(Raw) -> *mut XExtCodes;
        XESetCloseDisplay(Raw, c_int, CloseHook) -> Raw;
        XESetWireToError(Raw, c_int, Converter) -> Option<Converter>;
    }
}

/// The GLX requests that we make, by their minor opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    DestroyContext = 4,
    CreateNewContext = 24,
    QueryContext = 25,
    MakeContextCurrent = 26,
    CreatePbuffer = 27,
    DestroyPbuffer = 28,
    CreateContextAttribs = 34,
}

/// The minor opcodes of all requests about contexts, any of which a driver may use for one of ours.
/// Mesa gives 0 to a context that it refuses by itself.
const CONTEXT_REQUESTS: [u8; 9] = [0, 3, 4, 5, 6, 24, 25, 26, 34];

/// The major opcodes of a display's extensions.
#[derive(Clone, Copy, Default)]
struct Opcodes {
    glx: Option<u8>,
    /// NVIDIA's GLX also speaks an extension of its own.
    nvidia: Option<u8>,
}

/// One of our calls that is under way.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Trap {
    thread: libc::pthread_t,
    request: Request,
    first_serial: c_ulong,
}

/// An error, and the thread that Xlib is handing it to.
#[derive(Clone, Copy)]
struct Report {
    thread: libc::pthread_t,
    serial: c_ulong,
    major: u8,
    minor: u8,
}

impl Trap {
    fn catches(&self, report: Report, opcodes: Opcodes) -> bool {
        let is_glx = Some(report.major) == opcodes.glx;
        if report.thread == self.thread {
            let is_ours =
                report.minor == self.request as u8 || CONTEXT_REQUESTS.contains(&report.minor);
            return (is_glx && is_ours) || Some(report.major) == opcodes.nvidia;
        }
        // The error of a request that has a reply goes to the thread that waits for the reply.
        let has_no_reply = !matches!(
            self.request,
            Request::QueryContext | Request::MakeContextCurrent
        );
        is_glx
            && has_no_reply
            && report.minor == self.request as u8
            && report.serial >= self.first_serial
    }
}

/// A display that has our converter.
struct Hooked {
    display: Handle,
    opcodes: Opcodes,
    /// What each error code had before.
    converters: [Option<Converter>; 256],
    traps: Vec<Trap>,
}

/// Taken by the converter with the display locked, so never held across a call into Xlib.
static HOOKED: Mutex<Vec<Hooked>> = Mutex::new(Vec::new());

fn with_hooked<T>(display: Handle, visit: impl FnOnce(&mut Hooked) -> T) -> Option<T> {
    let mut all = HOOKED.lock();
    let hooked = all.iter_mut().find(|hooked| hooked.display == display);
    hooked.map(visit)
}

fn this_thread() -> libc::pthread_t {
    // SAFETY: takes no argument.
    unsafe { libc::pthread_self() }
}

fn with_trap<T>(
    display: Handle,
    request: Request,
    first_serial: c_ulong,
    body: impl FnOnce() -> T,
) -> T {
    let trap = Trap {
        thread: this_thread(),
        request,
        first_serial,
    };
    with_hooked(display, |hooked| hooked.traps.push(trap));
    let result = body();
    with_hooked(display, |hooked| hooked.traps.retain(|set| *set != trap));
    result
}

impl Functions {
    /// Runs `body`, which makes `request`, and drops the errors of that request.
    ///
    /// # Safety
    /// The display is open.
    pub unsafe fn trap<T>(&self, display: Handle, request: Request, body: impl FnOnce() -> T) -> T {
        // SAFETY: the caller's promise.
        let first_serial = unsafe {
            self.hook(display);
            // The application's earlier errors reach it first.
            (self.XSync)(display.raw(), 0);
            (self.XNextRequest)(display.raw())
        };
        with_trap(display, request, first_serial, || {
            let result = body();
            // SAFETY: the caller's promise.
            unsafe { (self.XSync)(display.raw(), 0) };
            result
        })
    }

    /// As [`Self::trap`], for the errors that this thread reads meanwhile. Only the first trap on a
    /// display takes its lock.
    ///
    /// # Safety
    /// The display is open.
    pub unsafe fn trap_on_this_thread<T>(
        &self,
        display: Handle,
        request: Request,
        body: impl FnOnce() -> T,
    ) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.hook(display) };
        with_trap(display, request, c_ulong::MAX, body)
    }

    /// Gives the display our converter, for as long as it is open.
    ///
    /// # Safety
    /// The display is open.
    unsafe fn hook(&self, display: Handle) {
        let is_hooked = || with_hooked(display, |_| ()).is_some();
        if is_hooked() {
            return;
        }
        let raw = display.raw();
        let opcode = |name: &CStr| {
            let [mut major, mut first_event, mut first_error] = [0; 3];
            // SAFETY: the caller's promise, and the name is a C string.
            let found = unsafe {
                (self.XQueryExtension)(
                    raw,
                    name.as_ptr(),
                    &mut major,
                    &mut first_event,
                    &mut first_error,
                )
            };
            (found != 0).then_some(major as u8)
        };
        let opcodes = Opcodes {
            glx: opcode(c"GLX"),
            nvidia: opcode(c"NV-GLX"),
        };
        // SAFETY: the caller's promise, and this library is never unloaded. The lock keeps a second
        // thread from taking our converter for the earlier one.
        unsafe {
            (self.XLockDisplay)(raw);
            if !is_hooked()
                && let Some(codes) = (self.XAddExtension)(raw).as_ref()
            {
                (self.XESetCloseDisplay)(raw, codes.extension, forget);
                let converters = std::array::from_fn(|code| {
                    (self.XESetWireToError)(raw, code as c_int, convert)
                });
                HOOKED.lock().push(Hooked {
                    display,
                    opcodes,
                    converters,
                    traps: Vec::new(),
                });
            }
            (self.XUnlockDisplay)(raw);
        }
    }
}

/// Answers whether the error goes on to the application.
unsafe extern "C" fn convert(display: Raw, error: *mut XErrorEvent, wire: Raw) -> c_int {
    // A child's copy of the lock may be held for ever.
    if crate::fork::is_child() {
        return 1;
    }
    // SAFETY: Xlib passes the error that it has just filled in.
    let event = unsafe { *error };
    let report = Report {
        thread: this_thread(),
        serial: event.serial,
        major: event.request_code,
        minor: event.minor_code,
    };
    let found = with_hooked(Handle::of(display), |hooked| {
        let catches = |trap: &Trap| trap.catches(report, hooked.opcodes);
        let is_ours = hooked.traps.iter().any(catches);
        (is_ours, hooked.converters[usize::from(event.error_code)])
    });
    match found {
        Some((true, _)) => 0,
        // SAFETY: it gets what Xlib would have given it.
        Some((false, Some(earlier))) => unsafe { earlier(display, error, wire) },
        _ => 1,
    }
}

unsafe extern "C" fn forget(display: Raw, _: *mut XExtCodes) -> c_int {
    if !crate::fork::is_child() {
        let display = Handle::of(display);
        HOOKED.lock().retain(|hooked| hooked.display != display);
    }
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    const GLX: u8 = 150;
    const MAP_WINDOW: u8 = 8;
    const DESTROY_PIXMAP: u8 = 23;
    const OURS: libc::pthread_t = 1;
    const OTHER: libc::pthread_t = 2;

    fn catches(request: Request, thread: libc::pthread_t, serial: u64, codes: [u8; 2]) -> bool {
        let trap = Trap {
            thread: OURS,
            request,
            first_serial: 100,
        };
        let [major, minor] = codes;
        let report = Report {
            thread,
            serial,
            major,
            minor,
        };
        let opcodes = Opcodes {
            glx: Some(GLX),
            nvidia: None,
        };
        trap.catches(report, opcodes)
    }

    #[test]
    fn our_thread_keeps_only_the_errors_about_contexts() {
        let create = Request::CreateContextAttribs;
        assert!(catches(create, OURS, 100, [GLX, 0]));
        assert!(catches(Request::QueryContext, OURS, 99, [GLX, 25]));
        assert!(!catches(create, OURS, 100, [MAP_WINDOW, 0]));
        assert!(!catches(create, OURS, 100, [GLX, DESTROY_PIXMAP]));
    }

    #[test]
    fn another_thread_can_read_only_the_error_of_our_request_without_a_reply() {
        let create = Request::CreateContextAttribs;
        assert!(catches(create, OTHER, 100, [GLX, 34]));
        assert!(!catches(create, OTHER, 99, [GLX, 34]));
        assert!(!catches(create, OTHER, 100, [GLX, 0]));
        assert!(!catches(Request::QueryContext, OTHER, 100, [GLX, 25]));
    }
}
