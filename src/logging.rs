//! The log: lines on standard error, and none unless `ZEGLASS_LOG` asks for them.

use std::io;
use std::ptr::null_mut;
use std::sync::Once;

use log::{Level, LevelFilter, Log, Metadata, Record};
use rustix::fs::{SealFlags, fcntl_get_seals};
use rustix::io::{Errno, FdFlags, fcntl_getfd, retry_on_intr};

use crate::settings;

/// Called by each front end before anything else runs.
pub fn start() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let settings = settings::get();
        // This library has its own copy of `std` and `log`, so neither call touches the host's.
        std::panic::set_hook(Box::new(|panic| log::error!("internal fault: {panic}")));
        if log::set_logger(&StandardError).is_ok() {
            log::set_max_level(settings.log.unwrap_or(LevelFilter::Off));
        }
        // Whoever mistyped a setting was asking for something, so they hear of it by default.
        if settings.log != Some(LevelFilter::Off) {
            for complaint in &settings.complaints {
                write_line(Level::Warn, format_args!("{complaint}"));
            }
        }
    });
}

struct StandardError;

impl Log for StandardError {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &Record) {
        write_line(record.level(), *record.args());
    }

    fn flush(&self) {}
}

fn write_line(level: Level, text: std::fmt::Arguments) {
    if !is_standard_error() {
        return;
    }
    let line = format!("zeglass: {}: {text}\n", level.as_str().to_ascii_lowercase());
    // One write keeps the lines of several threads apart. A log that cannot be written is dropped.
    without_write_signals(|| {
        let mut rest = line.as_bytes();
        while !rest.is_empty() {
            rest = &rest[retry_on_intr(|| rustix::io::write(io::stderr(), rest))?..];
        }
        Ok(())
    });
}

/// After a host has closed descriptor 2, the number goes to whatever is opened next. A library's
/// file is close-on-exec, which a standard stream never is; llvmpipe's memory is sealed instead.
fn is_standard_error() -> bool {
    fcntl_getfd(io::stderr()).is_ok_and(|flags| !flags.contains(FdFlags::CLOEXEC))
        && !fcntl_get_seals(io::stderr()).is_ok_and(|seals| seals.contains(SealFlags::SHRINK))
}

/// A write to a pipe without a reader, or past the limit on file sizes, also raises a signal that
/// ends the process. This holds the signal back and takes it away.
fn without_write_signals(write: impl FnOnce() -> Result<(), Errno>) {
    // SAFETY: zeros are an empty set and a time of zero, and each pointer is to a local.
    unsafe {
        let [mut held, mut before, mut raised] = [std::mem::zeroed(); 3];
        libc::sigaddset(&mut held, libc::SIGPIPE);
        libc::sigaddset(&mut held, libc::SIGXFSZ);
        libc::pthread_sigmask(libc::SIG_BLOCK, &held, &mut before);
        match write() {
            Err(Errno::PIPE) => libc::sigaddset(&mut raised, libc::SIGPIPE),
            Err(Errno::FBIG) => libc::sigaddset(&mut raised, libc::SIGXFSZ),
            _ => 0,
        };
        libc::sigtimedwait(&raised, null_mut(), &std::mem::zeroed());
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, null_mut());
    }
}
