//! The log: lines on standard error, and none unless `ZEGLASS_LOG` asks for them.

use std::io::Write;
use std::sync::Once;

use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::settings;

/// Called by each door before anything else runs.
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
    let line = format!("zeglass: {}: {text}\n", level.as_str().to_ascii_lowercase());
    // One write keeps the lines of several threads apart. A log that cannot be written is dropped.
    let _ = std::io::stderr().write_all(line.as_bytes());
}
