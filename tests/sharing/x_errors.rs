//! X errors while zeglass makes its GLX calls: the application gets its own, and no others.

use std::ffi::{c_int, c_void};
use std::ptr::null;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::fixture::libraries::function_of;
use crate::fixture::*;

type Handler = extern "C" fn(usize, *const c_void) -> c_int;

const NO_SUCH_RESOURCE: u32 = 0x777_7777;

static DISPLAY: AtomicUsize = AtomicUsize::new(0);
static ERRORS: AtomicUsize = AtomicUsize::new(0);
static LATER_ERRORS: AtomicUsize = AtomicUsize::new(0);

extern "C" fn count(_: usize, _: *const c_void) -> c_int {
    ERRORS.fetch_add(1, SeqCst);
    0
}

extern "C" fn count_later(_: usize, _: *const c_void) -> c_int {
    LATER_ERRORS.fetch_add(1, SeqCst);
    0
}

fn set_handler(handler: Handler) {
    unsafe { function_of::<extern "C" fn(Handler)>("libX11.so.6", "XSetErrorHandler")(handler) }
}

fn synchronise() {
    let display = DISPLAY.load(SeqCst);
    unsafe { function_of::<extern "C" fn(usize, c_int)>("libX11.so.6", "XSync")(display, 0) }
}

/// Its error goes to whichever thread next reads from the display.
fn map_a_bad_window() {
    let map: extern "C" fn(usize, u64) = unsafe { function_of("libX11.so.6", "XMapWindow") };
    map(DISPLAY.load(SeqCst), NO_SUCH_RESOURCE.into());
}

/// Its error is raised at once, on this thread.
fn query_a_bad_context() {
    let query: extern "C" fn(usize, usize, c_int, &mut c_int) =
        unsafe { function_of("libGLX.so.0", "glXQueryContext") };
    query(DISPLAY.load(SeqCst), 8, 0x800C, &mut 0);
}

fn on_another_thread(work: fn()) {
    std::thread::spawn(work).join().unwrap();
}

/// Calls `meanwhile` from within the making of a sharing context, which must then work.
fn create_with(meanwhile: extern "C" fn(), check: impl FnOnce()) {
    gl_stand_in::run(on(Platform::Glx, Api::Compatibility), |stack| {
        DISPLAY.store(stack.gl.display().raw() as usize, SeqCst);
        // Mesa refuses the first attempts at a context beside a robust one, with an X error each.
        let robust = stack.gl.display().robust_context(Api::Core).unwrap();
        robust.make_current().unwrap();
        set_handler(count);
        gl_stand_in::while_creating(meanwhile);
        Stack::over(robust).assert_shares();
        synchronise();
        check();
        stack.gl.make_current().unwrap();
    });
}

#[test]
fn the_errors_of_other_threads_reach_the_application() {
    extern "C" fn meanwhile() {
        on_another_thread(|| {
            query_a_bad_context();
            map_a_bad_window();
            synchronise();
            // This one is left for zeglass's thread to read.
            map_a_bad_window();
        });
    }
    create_with(meanwhile, || assert_eq!(ERRORS.load(SeqCst), 3));
}

#[test]
fn a_handler_that_another_thread_installs_meanwhile_stays() {
    extern "C" fn meanwhile() {
        on_another_thread(|| set_handler(count_later));
    }
    create_with(meanwhile, || {
        map_a_bad_window();
        synchronise();
        assert_eq!(ERRORS.load(SeqCst), 0);
        assert_eq!(LATER_ERRORS.load(SeqCst), 1);
    });
}

/// As a driver does that leaves the refusal to the server, and waits for it later.
fn ask_the_server_for_a_bad_context() {
    type Create = extern "C" fn(usize, u32, u32, u32, u32, u8, u32, *const u32) -> u32;
    let connection_of: extern "C" fn(usize) -> usize =
        unsafe { function_of("libX11-xcb.so.1", "XGetXCBConnection") };
    let create: Create =
        unsafe { function_of("libxcb-glx.so.0", "xcb_glx_create_context_attribs_arb") };
    let connection = connection_of(DISPLAY.load(SeqCst));
    create(connection, 0, NO_SUCH_RESOURCE, 0, 0, 1, 0, null());
}

#[test]
fn an_error_of_ours_is_kept_back_though_another_thread_reads_it() {
    extern "C" fn meanwhile() {
        ask_the_server_for_a_bad_context();
        on_another_thread(synchronise);
    }
    create_with(meanwhile, || {
        assert_eq!(ERRORS.load(SeqCst), 0);
        ask_the_server_for_a_bad_context();
        synchronise();
        assert_eq!(ERRORS.load(SeqCst), 1);
    });
}
