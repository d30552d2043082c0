//! A binary that is accepted reads back the same once it has been written again.
#![no_main]

use zeglass_fuzz::binary::{Binary, BinaryType, Native};

/// Writing lays an ELF file out anew, so only the second time must change nothing.
fn check(binary: &Binary) {
    let written = binary.encode();
    let read = Binary::decode(&written).unwrap();
    assert_eq!(
        (&read.modules, &read.flags),
        (&binary.modules, &binary.flags)
    );
    assert_eq!(Binary::decode(&read.encode()), Ok(read));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // No fuzzer finds a checksum.
    let sealed = [bytes, blake3::hash(bytes).as_bytes()].concat();
    for binary in [bytes, &sealed].map(Binary::decode).iter().flatten() {
        check(binary);
    }
    check(&Binary {
        kind: BinaryType::Executable,
        modules: vec![[0].into()],
        flags: Default::default(),
        allows_non_uniform_groups: false,
        native: Some(Native {
            origin: [0; 32],
            code: bytes.into(),
        }),
    });
});
