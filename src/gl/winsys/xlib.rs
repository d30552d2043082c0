//! What GLX needs of the application's Xlib: a checked display, trapped errors, and word of its
//! end.

use std::ffi::{c_int, c_void};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

use rustix::fs::FileType;
use x11_dl::xlib::{Display, XErrorEvent, XExtCodes};

use super::symbols::{self, function_table};
use crate::gl::context::share_group::Member;
use crate::gl::error::{fault, require};
use crate::gl::{Handle, Result};
use crate::lock::Mutex;

type ErrorHandler = unsafe extern "C" fn(*mut Display, *mut XErrorEvent) -> c_int;
type CloseHook = unsafe extern "C" fn(*mut Display, *mut XExtCodes) -> c_int;

function_table! {
    struct Functions {
        XSync(*mut c_void, c_int) -> c_int;
        XFree(*mut c_void) -> c_int;
        XDefaultScreen(*mut c_void) -> c_int;
        XSetErrorHandler(*mut c_void) -> *mut c_void;
        XAddExtension(*mut c_void) -> *mut XExtCodes;
        XESetCloseDisplay(*mut c_void, c_int, CloseHook) -> *mut c_void;
    }
}

/// An open connection to an X server.
pub struct Connection {
    xlib: Functions,
    pub display: Handle,
}

impl Connection {
    pub fn open(display: Handle) -> Result<Self> {
        // SAFETY: a symbol of that name is Xlib's function.
        let xlib = unsafe { Functions::load(|name| symbols::find(&[c"libX11.so.6"], name)) }
            .map_err(|name| {
                fault!(
                    Context,
                    "the process has not loaded Xlib: {name} is missing"
                )
            })?;
        require!(
            is_display(display)?,
            Context,
            "{display} is not an open X display"
        );
        Ok(Self { xlib, display })
    }

    pub fn default_screen(&self) -> c_int {
        // SAFETY: the display is open.
        unsafe { (self.xlib.XDefaultScreen)(self.display.raw()) }
    }

    /// Whether `XInitThreads` has been called, as Xlib does by itself from version 1.8 on.
    pub fn has_locks(&self) -> bool {
        let lock = symbols::find(&[c"libX11.so.6"], c"_Xglobal_lock").cast::<*mut c_void>();
        // SAFETY: that symbol is a pointer, which only `XInitThreads` sets.
        unsafe { lock.as_ref() }.is_some_and(|lock| !lock.is_null())
    }

    /// # Safety
    /// `memory` came from Xlib or GLX for the caller to free.
    pub unsafe fn free(&self, memory: *mut c_void) {
        // SAFETY: the caller's promise.
        unsafe { (self.xlib.XFree)(memory) };
    }

    /// Runs `body`, and keeps the X errors that it causes from the application's handler, which by
    /// default ends the process.
    pub fn trapping_errors<T>(&self, body: impl FnOnce() -> T) -> T {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        // SAFETY: the display is open, and `trap` has the type of an error handler.
        unsafe {
            // The application's own errors reach it first.
            (self.xlib.XSync)(self.display.raw(), 0);
            TRAPPING_THREAD.store(libc::pthread_self(), Ordering::SeqCst);
            let handler = (self.xlib.XSetErrorHandler)(trap as ErrorHandler as *mut c_void);
            APPLICATION_HANDLER.store(handler, Ordering::SeqCst);
            let result = body();
            (self.xlib.XSync)(self.display.raw(), 0);
            (self.xlib.XSetErrorHandler)(handler);
            result
        }
    }

    pub fn close_with_display(&self, member: Member) -> bool {
        let mut watched = WATCHED.lock();
        if let Some((_, groups)) = watched
            .iter_mut()
            .find(|(display, _)| *display == self.display)
        {
            groups.retain(Member::is_open);
            groups.push(member);
            return true;
        }
        // SAFETY: the display is open. Xlib runs the newest hook first, so before GLX's own.
        unsafe {
            let Some(codes) = (self.xlib.XAddExtension)(self.display.raw()).as_ref() else {
                return false;
            };
            (self.xlib.XESetCloseDisplay)(self.display.raw(), codes.extension, closing);
        }
        watched.push((self.display, vec![member]));
        true
    }
}

/// Xlib follows a display pointer blindly, so it is read through the kernel first. Its public
/// start holds the connection's descriptor and the protocol version.
fn is_display(display: Handle) -> Result<bool> {
    const FD: usize = 4;
    const PROTOCOL: usize = 6;
    let (reader, writer) = std::io::pipe()
        .map_err(|error| fault!(Resources, "the X display cannot be checked: {error}"))?;
    let mut words: [c_int; 8] = [0; 8];
    let size = size_of_val(&words);
    // SAFETY: the kernel checks the source address, and `words` has room for `size` bytes. The
    // descriptor is only asked for its type.
    Ok(unsafe {
        libc::write(writer.as_raw_fd(), display.raw(), size) == size as isize
            && libc::read(reader.as_raw_fd(), words.as_mut_ptr().cast(), size) == size as isize
            && words[PROTOCOL] == 11
            && words[FD] >= 0
            && rustix::fs::fstat(BorrowedFd::borrow_raw(words[FD]))
                .is_ok_and(|status| FileType::from_raw_mode(status.st_mode) == FileType::Socket)
    })
}

static TRAPPING_THREAD: AtomicU64 = AtomicU64::new(0);
static APPLICATION_HANDLER: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

unsafe extern "C" fn trap(display: *mut Display, error: *mut XErrorEvent) -> c_int {
    // SAFETY: the stored address is null or the handler that Xlib gave us.
    unsafe {
        let ours = TRAPPING_THREAD.load(Ordering::SeqCst) == libc::pthread_self();
        match symbols::function::<ErrorHandler>(APPLICATION_HANDLER.load(Ordering::SeqCst)) {
            Some(handler) if !ours => handler(display, error),
            _ => 0,
        }
    }
}

static WATCHED: Mutex<Vec<(Handle, Vec<Member>)>> = Mutex::new(Vec::new());

unsafe extern "C" fn closing(display: *mut Display, _: *mut XExtCodes) -> c_int {
    // The hidden contexts' threads have stayed with the parent.
    if crate::fork::is_child() {
        return 0;
    }
    let _ = std::panic::catch_unwind(|| {
        let display = Handle::of(display.cast());
        let closed: Vec<_> = WATCHED
            .lock()
            .extract_if(.., |(watched, _)| *watched == display)
            .collect();
        closed
            .into_iter()
            .flat_map(|(_, groups)| groups)
            .for_each(Member::close);
    });
    0
}
