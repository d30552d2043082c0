//! Whatever a value is, a complaint about it is one line, and a privileged process takes no path.
#![no_main]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use zeglass_fuzz::settings::Settings;

libfuzzer_sys::fuzz_target!(|value: &[u8]| {
    let settings = Settings::read(&|_| Some(OsStr::from_bytes(value).into()), true);
    assert_eq!(
        settings.cache_dir.or(settings.ocloc).or(settings.ze_loader),
        None
    );
    assert!(!settings.complaints.concat().contains(char::is_control));
});
