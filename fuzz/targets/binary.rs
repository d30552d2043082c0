//! A binary that is accepted reads back the same once it has been written again.
#![no_main]

use zeglass_fuzz::binary::Binary;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Binary::decode(bytes);
    // No fuzzer finds a checksum.
    let sealed = [bytes, blake3::hash(bytes).as_bytes()].concat();
    if let Ok(binary) = Binary::decode(&sealed) {
        assert_eq!(Binary::decode(&binary.encode()), Ok(binary));
    }
});
