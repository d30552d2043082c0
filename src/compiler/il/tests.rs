use std::collections::BTreeMap;

use proptest::prelude::*;
use spirv::{AddressingModel, Capability, Decoration, MemoryModel, Op};

use super::super::seeded;
use super::words::{Words, emit, literal};
use super::*;

const FIXTURE: &[u8] = include_bytes!("../fixtures/arguments.spv");

#[test]
fn every_kind_of_argument_is_told_apart() {
    let interface = scan(FIXTURE).unwrap();
    let kernel = &interface.kernels[0];
    let value = |size| ArgumentKind::Value { size };
    let image = |of, access| ArgumentKind::Image { of, access };
    let expected = [
        ArgumentKind::Global,
        ArgumentKind::Constant,
        ArgumentKind::Local { alignment: 16 },
        value(48),
        value(5),
        value(32),
        value(8),
        value(4),
        image(ImageType::Image2dArray, Access::Read),
        image(ImageType::Image3d, Access::Write),
        ArgumentKind::Sampler,
    ];
    let kinds: Vec<_> = kernel
        .arguments
        .iter()
        .map(|argument| argument.kind)
        .collect();
    assert_eq!(kinds, expected);
    assert_eq!(kernel.parameter_size(), 6 * 8 + 48 + 5 + 32 + 8 + 4);
}

#[test]
fn names_qualifiers_and_attributes_are_those_of_the_source() {
    let interface = scan(FIXTURE).unwrap();
    let kernel = &interface.kernels[0];
    assert_eq!(kernel.name, "every_kind");
    assert_eq!(kernel.required_size, Some([2, 3, 1]));
    assert_eq!(
        &*kernel.attributes,
        "reqd_work_group_size(2,3,1) vec_type_hint(float4)"
    );
    let first = &kernel.arguments[0];
    assert_eq!(first.name.as_deref(), Some("in"));
    assert_eq!(first.type_name.as_deref(), Some("int*"));
    assert!(first.is_const && first.is_restrict && first.is_volatile);
    assert_eq!(kernel.arguments[3].type_name.as_deref(), Some("padded"));
    assert_eq!(interface.global_variables, Some(4));
}

#[test]
fn each_kernel_has_only_its_own_effects() {
    let interface = scan(FIXTURE).unwrap();
    let found = |effects: Effects| [effects.prints, effects.reads_work_dim];
    assert_eq!(found(interface.kernels[0].effects), [true, false]);
    assert_eq!(found(interface.kernels[1].effects), [false, true]);
    assert_eq!(found(interface.effects), [true, true]);
}

#[test]
fn a_module_cut_anywhere_is_refused_or_has_no_kernel() {
    for length in 0..FIXTURE.len() {
        let kernels = scan(&FIXTURE[..length]).map_or(0, |interface| interface.kernels.len());
        assert_eq!(kernels, 0, "cut at {length}");
    }
}

#[test]
fn a_module_over_the_limit_is_refused_unread() {
    let refusal = scan(&vec![0; words::MAX_SIZE + 4]).unwrap_err();
    assert!(refusal.contains("the limit is 1073741824"), "{refusal}");
}

/// Constants 10 (a `bool`), 11 (a `short`) and 12 (a `long`).
fn constants(flag: Op, short: u32, [low, high]: [u32; 2]) -> Vec<u8> {
    let mut out = Vec::new();
    let model = [
        AddressingModel::Physical64 as u32,
        MemoryModel::OpenCL as u32,
    ];
    emit(&mut out, Op::MemoryModel, &model);
    for (id, number) in [(4, 10), (5, 11), (6, 12)] {
        emit(
            &mut out,
            Op::Decorate,
            &[id, Decoration::SpecId as u32, number],
        );
    }
    emit(&mut out, Op::TypeBool, &[1]);
    emit(&mut out, Op::TypeInt, &[2, 16, 0]);
    emit(&mut out, Op::TypeInt, &[3, 64, 0]);
    emit(&mut out, flag, &[1, 4]);
    emit(&mut out, Op::SpecConstant, &[2, 5, short]);
    emit(&mut out, Op::SpecConstant, &[3, 6, low, high]);
    Words::read(FIXTURE).unwrap().rebuilt(7, &out)
}

#[test]
fn specialisation_changes_only_the_constants_that_were_set() {
    let module = constants(Op::SpecConstantFalse, 7, [8, 9]);
    let sizes = BTreeMap::from([(10, 1), (11, 2), (12, 8)]);
    assert_eq!(scan(&module).unwrap().constants, sizes);
    let values = BTreeMap::from([(10, 1), (12, 5 << 32 | 4)]);
    assert_eq!(
        specialise(&module, &values),
        Ok(constants(Op::SpecConstantTrue, 7, [4, 5]))
    );
}

#[test]
fn only_a_kernel_that_asks_about_its_range_takes_a_geometry() {
    let kinds = |bytes| {
        let kernels = scan(bytes).unwrap().kernels;
        let of = |kernel: &Signature| Vec::from_iter(kernel.arguments.iter().map(|a| a.kind));
        Vec::from_iter(kernels.iter().map(|kernel| of(kernel)))
    };
    let mut expected = kinds(FIXTURE);
    expected[1].push(ArgumentKind::Value { size: 128 });
    let rewritten = with_geometry(&[FIXTURE]).unwrap();
    assert_eq!(kinds(&rewritten[0]), expected);
}

#[test]
fn what_a_kernel_requires_of_its_groups_can_be_changed() {
    let free = with_any_group_size(FIXTURE).unwrap();
    let pinned = with_sub_group_sizes(&free, &[("every_kind", 16)].into()).unwrap();
    let kernels = scan(&pinned).unwrap().kernels;
    assert_eq!(
        &*kernels[0].attributes,
        "intel_reqd_sub_group_size(16) vec_type_hint(float4)"
    );
    assert_eq!(&*kernels[1].attributes, "");
}

#[test]
fn lowering_changes_only_a_version_that_the_driver_does_not_read() {
    assert_eq!(lower(FIXTURE, 2).unwrap(), FIXTURE);
    let with_minor = |minor| [&FIXTURE[..5], &[minor], &FIXTURE[6..]].concat();
    for (reported, minor) in [(2, 4), (3, 4), (5, 5), (6, 6)] {
        assert_eq!(lower(&with_minor(6), reported).unwrap(), with_minor(minor));
    }
}

/// A module of these instructions, with ids below `bound`.
fn module(bound: u32, instructions: &[(Op, &[u32])]) -> Vec<u8> {
    let mut out = Vec::new();
    for (op, operands) in instructions {
        emit(&mut out, *op, operands);
    }
    Words::read(FIXTURE).unwrap().rebuilt(bound, &out)
}

#[test]
fn lowering_declares_what_its_instructions_need() {
    let function = (Op::Function, &[1, 2, 0, 3][..]);
    let given = module(
        20,
        &[
            (Op::Capability, &[Capability::FMAKHR as u32]),
            (Op::Extension, &literal("SPV_KHR_fma")),
            function,
            (Op::FmaKHR, &[4, 5, 6, 7, 8]),
            (Op::PtrNotEqual, &[9, 10, 11, 12]),
        ],
    );
    let import = [vec![20], literal("OpenCL.std")].concat();
    let expected = module(
        24,
        &[
            (Op::Capability, &[Capability::Int64 as u32]),
            (Op::ExtInstImport, &import),
            (Op::TypeInt, &[21, 64, 0]),
            function,
            (Op::ExtInst, &[4, 5, 20, 26, 6, 7, 8]),
            (Op::ConvertPtrToU, &[21, 22, 11]),
            (Op::ConvertPtrToU, &[21, 23, 12]),
            (Op::INotEqual, &[9, 10, 22, 23]),
        ],
    );
    assert_eq!(lower(&given, 2), Ok(expected));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_module_is_refused_or_stays_well_framed(
        changes in prop::collection::vec(
            (0..FIXTURE.len() / 4, prop_oneof![0..200u32, any::<u32>(), Just(u32::MAX)]),
            1..4,
        ),
    ) {
        let mut bytes = FIXTURE.to_vec();
        for (at, word) in changes {
            bytes[at * 4..][..4].copy_from_slice(&word.to_le_bytes());
        }
        if let Ok(interface) = scan(&bytes) {
            prop_assert!(interface.kernels.len() <= 3);
        }
        let changed = [
            with_geometry(&[&bytes]).map(|modules| modules.concat()),
            with_sub_group_sizes(&bytes, &[("every_kind", 16)].into()),
            specialise(&bytes, &[(0, 1)].into()),
            with_samples_as_layers(&bytes, 4),
            lower(&bytes, 2),
        ];
        for module in changed.into_iter().flatten() {
            prop_assert!(Words::read(&module).is_ok());
        }
    }
}
