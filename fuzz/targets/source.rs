//! Any text reaches the compiler with plain line ends, and can be searched for includes.
#![no_main]

use zeglass_fuzz::{includes, options::Options, source};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let prepared = source::prepare(text, &Options::default(), &[]);
    assert!(!prepared.contains(&b'\r'));
    let _ = includes::names(&prepared);
});
