use proptest::collection::{btree_set, vec};
use proptest::prelude::*;

use super::super::il::{Access, ArgumentKind, ImageType};
use super::super::seeded;
use super::elf::SHT_ZE_INFO;
use super::record::{SPIRV_SECTION, put_section};
use super::*;

fn binaries() -> impl Strategy<Value = Binary> {
    let bytes = || vec(any::<u8>(), 0..40).prop_map(Arc::from);
    let native = (any::<[u8; 32]>(), bytes());
    (
        prop::sample::select(
            &[
                BinaryType::Object,
                BinaryType::Library,
                BinaryType::Executable,
            ][..],
        ),
        vec(bytes(), 1..4),
        btree_set("-[a-z=-]{1,9}( [a-z ]{1,4})?", 0..4),
        any::<bool>(),
        prop::option::of(native.prop_map(|(origin, code)| Native { origin, code })),
    )
        .prop_map(
            |(kind, modules, flags, allows_non_uniform_groups, native)| Binary {
                kind,
                modules,
                flags,
                allows_non_uniform_groups,
                native,
            },
        )
}

/// `binary` with `more` after its sections, and a checksum that matches.
fn extended(binary: &Binary, more: &[u8]) -> Vec<u8> {
    let mut bytes = binary.encode();
    bytes.splice(bytes.len() - blake3::OUT_LEN.., more.iter().copied());
    bytes.extend(blake3::hash(&bytes).as_bytes());
    bytes
}

/// An ELF file with a section of code and one of `ze_info`.
fn zebin(code: &[u8], ze_info: &str) -> Vec<u8> {
    let sections: [(u32, &[u8]); 4] = [
        (0, b""),
        (1, code),
        (SHT_ZE_INFO, ze_info.as_bytes()),
        (3, b"\0"),
    ];
    let mut bytes = b"\x7FELF\x02\x01\x01".to_vec();
    bytes.resize(64, 0);
    let mut table = Vec::new();
    for (of_type, data) in sections {
        let (offset, size) = (bytes.len() as u64, data.len() as u64);
        let fields = [u64::from(of_type) << 32, 0, 0, offset, size, 0, 0, 0];
        table.extend(fields.into_iter().flat_map(u64::to_le_bytes));
        bytes.extend(data);
    }
    let table_start = bytes.len() as u64;
    bytes[40..48].copy_from_slice(&table_start.to_le_bytes());
    bytes[58..64].copy_from_slice(&[64, 0, 4, 0, 3, 0]);
    [bytes, table].concat()
}

const ZE_INFO: &str = "
kernels:
  - name: k
    execution_env: {required_work_group_size: [8, 1, 1], has_4gb_buffers: true}
    payload_arguments:
      - {arg_type: work_dimensions}
      - {arg_type: arg_bypointer, arg_index: 0, addrspace: constant}
      - {arg_type: arg_byvalue, arg_index: 2, size: 4}
      - {arg_type: arg_byvalue, arg_index: 3, size: 4}
      - {arg_type: arg_byvalue, arg_index: 4, size: 8, source_offset: 16}
      - {arg_type: arg_byvalue, arg_index: 4, size: 1, source_offset: 0}
      - {arg_type: arg_bypointer, arg_index: 5, addrspace: image, image_type: image_3d}
kernels_misc_info:
  - name: k
    args_info: [{index: 3, name: count, type_name: 'int;4'}]";

fn with_elf(binary: Binary) -> Binary {
    let code = Elf::read(&zebin(b"code", ZE_INFO)).unwrap().write().into();
    let origin = [7; 32];
    let native = Some(Native { origin, code });
    Binary { native, ..binary }
}

#[test]
fn a_foreign_binary_has_the_arguments_that_it_describes() {
    let file = zebin(b"code", ZE_INFO);
    let binary = Binary::decode(&file).unwrap();
    assert_eq!(binary.encode(), file);
    let code = ForeignCode::read(binary.foreign_code().unwrap()).unwrap();
    let kernel = &code.interface.kernels[0];
    let (of, access) = (ImageType::Image3d, Access::ReadWrite);
    let expected = [
        ArgumentKind::Constant,
        ArgumentKind::Global,
        ArgumentKind::Word,
        ArgumentKind::Value { size: 4 },
        ArgumentKind::Value { size: 24 },
        ArgumentKind::Image { of, access },
    ];
    assert!(kernel.arguments.iter().map(|a| a.kind).eq(expected));
    assert_eq!(kernel.arguments[3].name.as_deref(), Some("count"));
    assert_eq!(kernel.required_size, Some([8, 1, 1]));
    assert!(kernel.effects.reads_work_dim && code.takes_large_buffers);
}

#[test]
fn a_description_that_would_cost_more_than_its_size_is_refused() {
    let far = ZE_INFO.replace("arg_index: 5", "arg_index: 4000000000");
    for (text, cause) in [
        ("a: &a [1, 1]\nb: [*a, *a]", "has an alias"),
        (&"- ".repeat(100_000), "nested more than 16"),
        (&far, "kernel k is malformed"),
        ("kernels: [{name: k}, {name: k}]", "no name of its own"),
    ] {
        let refusal = Binary::decode(&zebin(b"", text)).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn any_cut_or_changed_bit_of_version_2_is_refused() {
    let binary = with_elf(Binary {
        kind: BinaryType::Executable,
        modules: vec![[1, 2, 3].into()],
        flags: BTreeSet::new(),
        allows_non_uniform_groups: true,
        native: None,
    });
    let bytes = binary.encode();
    assert!(Binary::decode(&[&bytes[..], MAGIC].concat()).is_err());
    for at in 0..bytes.len() {
        assert!(Binary::decode(&bytes[..at]).is_err(), "cut at {at}");
        let shorter = [&bytes[..at], &bytes[at + 1..]].concat();
        assert!(Binary::decode(&shorter).is_err(), "without {at}");
        for bit in 0..8 {
            let mut changed = bytes.clone();
            changed[at] ^= 1 << bit;
            assert!(Binary::decode(&changed).is_err(), "bit {bit} of {at}");
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_binary_reads_back_as_it_was_written(binary in binaries()) {
        prop_assert_eq!(Binary::decode(&binary.encode()), Ok(binary));
    }

    #[test]
    fn an_elf_file_stays_one(binary in binaries().prop_map(with_elf)) {
        let bytes = binary.encode();
        let elf = Elf::read(&bytes).unwrap();
        prop_assert_eq!(elf.section(SHT_ZE_INFO), Some(ZE_INFO.as_bytes()));
        prop_assert_eq!(Binary::decode(&bytes), Ok(binary));
    }

    #[test]
    fn any_cut_or_changed_bit_is_refused(
        binary in binaries(), at: prop::sample::Index, bit in 0..8u8,
    ) {
        let mut bytes = binary.encode();
        let at = at.index(bytes.len());
        prop_assert!(Binary::decode(&bytes[..at]).is_err());
        bytes[at] ^= 1u8 << bit;
        prop_assert!(Binary::decode(&bytes).is_err());
    }

    #[test]
    fn an_unknown_section_is_skipped(binary in binaries(), tag in 16u32.., data: Vec<u8>) {
        let mut section = Vec::new();
        put_section(&mut section, tag, &[&data]);
        prop_assert_eq!(Binary::decode(&extended(&binary, &section)), Ok(binary));
    }

    #[test]
    fn a_section_longer_than_the_binary_is_refused(binary in binaries(), length in 1u64..) {
        let section = [&SPIRV_SECTION.to_le_bytes()[..], &length.to_le_bytes()].concat();
        prop_assert!(Binary::decode(&extended(&binary, &section)).is_err());
    }
}
