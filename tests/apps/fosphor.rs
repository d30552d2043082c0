//! gr-fosphor shares two R32F textures and a buffer from a worker thread, and copies by hand
//! without a word if it cannot: only the log tells that sharing was in use.

use crate::{assert_shared, python, run};

#[test]
fn draws_its_spectrum_from_shared_objects() {
    // GNU Radio keeps its preferences there.
    let home = env!("CARGO_TARGET_TMPDIR");
    let finished = run(python("spectrum.py").env("HOME", home));
    assert!(finished.stdout.contains("the tone is drawn in each place"));
    assert_shared(&finished, 3);
}
