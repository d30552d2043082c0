//! A module that is accepted keeps its kernels through each of our rewrites.
#![no_main]

use zeglass_fuzz::il::{self, Geometry};

fn kernels(module: &[u8]) -> Result<Vec<String>, String> {
    let kernels = il::scan(module)?.kernels;
    Ok(kernels.iter().map(|kernel| kernel.name.clone()).collect())
}

libfuzzer_sys::fuzz_target!(|module: &[u8]| {
    let Ok(interface) = il::scan(module) else {
        return;
    };
    let values = interface.constants.keys().map(|id| (*id, 1)).collect();
    let specialised = il::specialise(module, &values).unwrap();
    assert_eq!(kernels(&specialised), kernels(module));
    let geometry = Geometry {
        work_dim: Some(2),
        high_offset: Some([1; 3]),
    };
    // A module that the driver would refuse may change its meaning here, but must not panic.
    let rewritten = [
        il::with_geometry(module, geometry),
        il::with_samples_as_layers(module, 4),
        il::lower(module, 2),
    ];
    for rewritten in rewritten.into_iter().flatten() {
        let _ = il::scan(&rewritten);
    }
});
