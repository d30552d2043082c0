//! No option that is accepted can add a line of its own to the source.
#![no_main]

use zeglass_fuzz::options::{self, Macro, Step};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    for step in [Step::Build, Step::Compile, Step::Link] {
        for Macro { name, value } in options::parse(text, step).unwrap_or_default().macros {
            let definition = [name, value.unwrap_or_default()].concat();
            assert!(!definition.contains(&b'\n') && !definition.contains(&b'\r'));
        }
    }
});
