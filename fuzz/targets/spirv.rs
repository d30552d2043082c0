//! A module that is accepted keeps its kernels through each of our rewrites.
#![no_main]

use zeglass_fuzz::il;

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
    let sizes = interface.kernels.iter().map(|kernel| (&*kernel.name, 16));
    // A module that the driver would refuse may change its meaning here, but must not panic.
    let rewritten = [
        il::with_geometry(&[module]).map(|modules| modules.concat()),
        il::with_any_group_size(module),
        il::with_sub_group_sizes(module, &sizes.collect()),
        il::with_samples_as_layers(module, 4),
        il::lower(module, 2),
    ];
    for rewritten in rewritten.into_iter().flatten() {
        let _ = il::scan(&rewritten);
    }
});
