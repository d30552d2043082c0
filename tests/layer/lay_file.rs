//! `icd/zeglass.lay`, which loaders read from ocl-icd 2.3.4 on.

use std::path::Path;

use support::{Process, gl_context, library};

use crate::{sharing_context, small_round_trips};

#[test]
fn the_lay_file_loads_the_layer() {
    let library = library();
    let process = Process::new()
        .without("OPENCL_LAYERS")
        .env("OPENCL_LAYER_PATH", support::repository().join("icd"))
        .env("LD_LIBRARY_PATH", Path::new(&library).parent().unwrap());
    process.run(|| {
        let gl = gl_context();
        assert_eq!(small_round_trips(&sharing_context(&gl)), ["zero-copy"; 2]);
    });
}
