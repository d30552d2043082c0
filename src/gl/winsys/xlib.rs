//! What GLX needs of the application's Xlib: a checked display, trapped errors, and word of its
//! end.

use std::ffi::{CStr, c_int, c_void};
use std::os::fd::{AsRawFd, BorrowedFd};

use rustix::fs::FileType;
use x11_dl::xlib::XExtCodes;

use super::symbols::{self, function_table};
use super::x_errors::{self, Request};
use crate::gl::context::share_group::Member;
use crate::gl::error::{fault, require};
use crate::gl::{Handle, Result};
use crate::lock::Mutex;

const LIBRARY: &CStr = c"libX11.so.6";

pub type CloseHook = unsafe extern "C" fn(*mut c_void, *mut XExtCodes) -> c_int;

function_table! {
    struct Functions {
        XFree(*mut c_void) -> c_int;
        XDefaultScreen(*mut c_void) -> c_int;
        XAddExtension(*mut c_void) -> *mut XExtCodes;
        XESetCloseDisplay(*mut c_void, c_int, CloseHook) -> *mut c_void;
    }
}

/// An open connection to an X server.
pub struct Connection {
    xlib: Functions,
    errors: x_errors::Functions,
    pub display: Handle,
}

impl Connection {
    pub fn open(display: Handle) -> Result<Self> {
        let find = |name: &CStr| symbols::find(&[LIBRARY], name);
        let missing = |name| {
            fault!(
                Context,
                "the process has not loaded Xlib: {name} is missing"
            )
        };
        // SAFETY: a symbol of that name is Xlib's function.
        let xlib = unsafe { Functions::load(find) }.map_err(missing)?;
        // SAFETY: as above.
        let errors = unsafe { x_errors::Functions::load(find) }.map_err(missing)?;
        require!(
            is_display(display)?,
            Context,
            "{display} is not an open X display"
        );
        Ok(Self {
            xlib,
            errors,
            display,
        })
    }

    pub fn default_screen(&self) -> c_int {
        // SAFETY: the display is open.
        unsafe { (self.xlib.XDefaultScreen)(self.display.raw()) }
    }

    /// Whether `XInitThreads` has been called, as Xlib does by itself from version 1.8 on.
    pub fn has_locks(&self) -> bool {
        let lock = symbols::find(&[LIBRARY], c"_Xglobal_lock").cast::<*mut c_void>();
        // SAFETY: that symbol is a pointer, which only `XInitThreads` sets.
        unsafe { lock.as_ref() }.is_some_and(|lock| !lock.is_null())
    }

    /// # Safety
    /// `memory` came from Xlib or GLX for the caller to free.
    pub unsafe fn free(&self, memory: *mut c_void) {
        // SAFETY: the caller's promise.
        unsafe { (self.xlib.XFree)(memory) };
    }

    /// Runs `body`, which makes `request`, and keeps that request's errors from the application.
    pub fn trapping_errors<T>(&self, request: Request, body: impl FnOnce() -> T) -> T {
        // SAFETY: the display is open.
        unsafe { self.errors.trap(self.display, request, body) }
    }

    /// The same without a round trip, so that a locked display does not stall it. That is enough for a
    /// request that has a reply.
    pub fn trapping_errors_of_this_thread<T>(
        &self,
        request: Request,
        body: impl FnOnce() -> T,
    ) -> T {
        // SAFETY: the display is open.
        unsafe { self.errors.trap_on_this_thread(self.display, request, body) }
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

static WATCHED: Mutex<Vec<(Handle, Vec<Member>)>> = Mutex::new(Vec::new());

unsafe extern "C" fn closing(display: *mut c_void, _: *mut XExtCodes) -> c_int {
    // The hidden contexts' threads have stayed with the parent.
    if crate::fork::is_child() {
        return 0;
    }
    let _ = std::panic::catch_unwind(|| {
        let display = Handle::of(display);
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
