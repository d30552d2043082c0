//! PyOpenCL finds the GL context through PyOpenGL, which opens GL privately with ctypes.

use crate::{assert_shared, python, run};

#[test]
fn shares_a_buffer_and_a_texture() {
    let finished = run(&mut python("share.py"));
    assert_eq!(finished.stdout.trim(), "3 frames are right");
    assert_shared(&finished, 2);
}
