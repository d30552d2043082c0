//! Keeps our threads out of GL, Level Zero and the driver beneath once the process exits.
//!
//! Their exit handlers free what a call would be using. A thread of ours can get there although the
//! application has finished and released everything, as the last holder of an object.

use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::fork;
use crate::lock::Mutex;

const WAIT_LIMIT: Duration = Duration::from_secs(2);

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
static HOLDS: AtomicUsize = AtomicUsize::new(0);

type Job = Box<dyn FnOnce() + Send>;

/// `None` once the application has made a call during its exit.
static LEFT_TO_CALLER: Mutex<Option<Vec<Job>>> = Mutex::new(Some(Vec::new()));

thread_local! {
    /// This thread's share of `HOLDS`. A callback may call `exit`, and must not wait for itself.
    static OWN_HOLDS: Cell<usize> = const { Cell::new(0) };
}

/// Called once a library has registered its own exit handlers, so that ours runs before them.
///
/// The layer needs this under a loader with `clDeinitLayer` too, because that call comes from the
/// loader's destructor, after every exit handler. `cl_loader_layers` forbids `atexit` there, as the
/// layer may be unloaded and the loader gone. Neither matters to this handler, which calls nothing
/// and lies in a library that is never unloaded.
pub fn watch() {
    extern "C" fn handler() {
        wait_for_threads();
    }
    // SAFETY: this library is never unloaded, so the handler stays valid.
    unsafe { libc::atexit(handler) };
}

/// While there is one, exit waits a little. It stays on its thread.
pub struct Hold(PhantomData<*const ()>);

/// `None` if the process is exiting already.
pub fn hold() -> Option<Hold> {
    HOLDS.fetch_add(1, SeqCst);
    OWN_HOLDS.set(OWN_HOLDS.get() + 1);
    let hold = Hold(PhantomData);
    (!has_begun()).then_some(hold)
}

impl Drop for Hold {
    fn drop(&mut self) {
        OWN_HOLDS.set(OWN_HOLDS.get() - 1);
        HOLDS.fetch_sub(1, SeqCst);
    }
}

/// The last thing that a thread of ours does. If the process is exiting, it never returns.
///
/// A thread that ends runs the destructors of other libraries' thread-specific data. libglvnd frees
/// that of every thread at exit too, so the two must not overlap.
pub fn prepare_thread_end() {
    const FIRST_ROUND: *mut c_void = std::ptr::without_provenance_mut(1);
    const SECOND_ROUND: *mut c_void = std::ptr::without_provenance_mut(2);
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();

    /// Gives `hold` to the key's destructor, or ends it if the C library has no room for that.
    fn keep_until(round: *mut c_void, hold: Hold) {
        let key = KEY.get_or_init(|| {
            let mut key = 0;
            // SAFETY: this library is never unloaded, so the destructor stays valid.
            (unsafe { libc::pthread_key_create(&mut key, Some(destructor)) } == 0).then_some(key)
        });
        // SAFETY: the key is never deleted.
        if key.is_some_and(|key| unsafe { libc::pthread_setspecific(key, round) } == 0) {
            std::mem::forget(hold);
        }
    }

    /// A value that is set again is destroyed in a second round, after those of the other keys.
    extern "C" fn destructor(round: *mut c_void) {
        let hold = Hold(PhantomData);
        if round == FIRST_ROUND {
            keep_until(SECOND_ROUND, hold);
        }
    }

    match hold() {
        Some(hold) => keep_until(FIRST_ROUND, hold),
        None => loop {
            std::thread::park();
        },
    }
}

pub fn has_begun() -> bool {
    HAS_BEGUN.load(SeqCst)
}

/// Runs `job`, which enters a driver to end a wait. Once the process exits, that is safe only if
/// the application still makes calls, as an exit handler may, so the job is left to the next of
/// those.
pub fn run_or_leave_to_caller(job: impl FnOnce() + Send + 'static) {
    if let Some(_hold) = hold() {
        return job();
    }
    let mut left = LEFT_TO_CALLER.lock();
    match &mut *left {
        Some(jobs) => jobs.push(Box::new(job)),
        None => {
            drop(left);
            job();
        }
    }
}

/// Waits, perhaps for good, until the application has made a call during its exit.
pub fn wait_for_call() {
    while LEFT_TO_CALLER.lock().is_some() {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Called as each call of the application's begins.
#[inline]
pub fn note_call() {
    #[cold]
    fn run_what_was_left() {
        let jobs = LEFT_TO_CALLER.lock().take();
        jobs.into_iter().flatten().for_each(|job| job());
    }
    if has_begun() {
        run_what_was_left();
    }
}

/// Refuses new holds, and waits for those of other threads. Only the first call does anything.
pub fn wait_for_threads() {
    if fork::is_child() || HAS_BEGUN.swap(true, SeqCst) {
        return;
    }
    let start = Instant::now();
    while HOLDS.load(SeqCst) > OWN_HOLDS.get() && start.elapsed() < WAIT_LIMIT {
        std::thread::sleep(Duration::from_millis(1));
    }
}
