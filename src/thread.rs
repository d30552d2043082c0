//! Threads of our own inside somebody else's process.

use std::cell::Cell;
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::thread::JoinHandleExt;
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::exit;

/// Callbacks and GL drivers run on these threads, and expect what a C thread has.
const STACK: usize = 8 << 20;

/// On whose behalf a thread is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// In a call that the application has made, outside any callback of ours.
    Application,
    /// In a callback of the application's.
    Callback,
    /// On a thread of ours, or in work of our own that the application's call did not ask for.
    Internal,
}

thread_local! {
    static ROLE: Cell<Role> = const { Cell::new(Role::Application) };
}

pub fn role() -> Role {
    ROLE.get()
}

/// Runs `body` in another role. Destructor callbacks that it sets off are then posted.
pub fn run_as<T>(role: Role, body: impl FnOnce() -> T) -> T {
    struct Restore(Role);
    impl Drop for Restore {
        fn drop(&mut self) {
            ROLE.set(self.0);
        }
    }
    let _restore = Restore(ROLE.replace(role));
    body()
}

/// Starts a thread that takes none of the host's signals.
pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    let (mut blocked, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read. The new thread inherits the mask.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for fault in [
            libc::SIGSEGV,
            libc::SIGBUS,
            libc::SIGFPE,
            libc::SIGILL,
            libc::SIGSYS,
        ] {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), before.as_mut_ptr());
    }
    let thread = Builder::new()
        .name(name.into())
        .stack_size(STACK)
        .spawn(|| {
            run_as(Role::Internal, body);
            exit::prepare_thread_end();
        });
    // SAFETY: `before` was filled above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut()) };
    thread
}

/// Waits until `thread` has ended, or until the process exits, when no thread of ours ends.
pub fn wait_for_end(thread: JoinHandle<()>) {
    let thread = thread.into_pthread_t();
    while !exit::has_begun() {
        let now = SystemTime::now().duration_since(UNIX_EPOCH);
        let soon = now.unwrap_or_default() + Duration::from_millis(10);
        let deadline = libc::timespec {
            tv_sec: soon.as_secs() as libc::time_t,
            tv_nsec: soon.subsec_nanos().into(),
        };
        // SAFETY: the thread has been neither joined nor detached.
        let status = unsafe { libc::pthread_timedjoin_np(thread, std::ptr::null_mut(), &deadline) };
        if status != libc::ETIMEDOUT {
            return;
        }
    }
}
