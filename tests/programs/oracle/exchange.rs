//! Program binaries pass between zeglass and Intel's OpenCL driver.

use std::collections::BTreeSet;
use std::process::Command;

use object::{Object, ObjectSection};

use crate::bad_arguments::{SOURCE, assert_arguments_are_checked};
use crate::common::*;

/// `process`, with zeglass in place of Intel's driver.
fn with_zeglass(process: Process) -> Process {
    process.env("OCL_ICD_VENDORS", support::library())
}

#[test]
fn each_driver_takes_the_others_binary() {
    let scratch = Scratch::new();
    let launch = |gpu: &Gpu, program: &Program| {
        let kernel = program.kernel("fixed").unwrap();
        gpu.launch_at(&kernel, &[], &[8, 8], &[4, 2]).unwrap();
        gpu.queue.finish().unwrap();
    };
    with_zeglass(scratch.process()).run(|| {
        scratch.write("ours", binary_of(&Gpu::new().build(SOURCE, "")));
    });
    scratch.process().run(|| {
        let gpu = Gpu::new();
        let program = gpu.load(&scratch.read("ours"));
        assert_eq!(program.log().unwrap().trim(), "", "it was rebuilt");
        launch(&gpu, &program);
        let own = gpu.build(SOURCE, "-cl-kernel-arg-info");
        scratch.write("intel's", binary_of(&own));
    });
    with_zeglass(scratch.process()).run(|| {
        let (gpu, intels) = (Gpu::new(), scratch.read("intel's"));
        let program = gpu.load(&intels);
        assert!(binary_of(&program) == intels);
        let names = program.info_text(CL_PROGRAM_KERNEL_NAMES).unwrap();
        let names = BTreeSet::from_iter(names.split(';'));
        assert_eq!(names, ["kinds", "uses", "empty", "fixed"].into());
        assert_arguments_are_checked(&gpu, &program);
        launch(&gpu, &program);

        let fixed = program.kernel("fixed").unwrap();
        let launch = |offset, local| gpu.launch_at(&fixed, offset, &[8, 8], local);
        assert_code(launch(&[], &[2, 4]), CL_INVALID_WORK_GROUP_SIZE);
        assert_code(launch(&[1 << 32, 0], &[]), CL_OUT_OF_RESOURCES);
        log().assert_has(&["it is a native binary"]);
        let cut = &intels[..intels.len() / 2];
        let cut = gpu.context.program_from_binary(gpu.device, cut);
        assert_code(cut, CL_INVALID_BINARY);
    });
}

#[test]
fn a_native_binary_for_another_gpu_is_refused() {
    let scratch = Scratch::new();
    with_zeglass(scratch.process()).run(|| {
        let gpu = Gpu::new();
        let compiled_for = |device| {
            let mut ocloc = Command::new("ocloc");
            ocloc.args(["compile", "-output_no_suffix", "-device", device, "-file"]);
            ocloc.arg(scratch.write("a.cl", SOURCE));
            output_of(ocloc.arg("-out_dir").arg(scratch.join(device)));
            let is_binary = |path: &&std::path::PathBuf| {
                path.extension().is_none_or(|extension| extension == "bin")
            };
            let files = scratch.list(device);
            let binary = std::fs::read(files.iter().find(is_binary).unwrap()).unwrap();
            gpu.context.program_from_binary(gpu.device, &binary)
        };
        compiled_for("tgllp").unwrap().kernel("kinds").unwrap();
        assert_code(compiled_for("acm-g10"), CL_INVALID_BINARY);
        log().assert_has(&["the native binary is for another device"]);
    });
}

/// Makes the code 16 bytes longer and mends the section table, as oneDNN does when it splices its own in.
fn with_longer_code(binary: &[u8]) -> Vec<u8> {
    const TABLE: usize = 64;
    const ENTRY: usize = 64;
    const OFFSET: usize = 24;
    const SIZE: usize = 32;
    let elf = object::File::parse(binary).unwrap();
    let code = elf.section_by_name(".text.answer");
    let code = code.or_else(|| elf.section_by_name("Intel(R) OpenCL Device Binary"));
    let (index, (start, size)) = code
        .map(|c| (c.index().0, c.file_range().unwrap()))
        .unwrap();
    let (before, after) = binary.split_at((start + size) as usize);
    let mut edited = [before, &[0; 16], after].concat();
    let later = (index + 1..=elf.sections().count()).map(|later| (later, OFFSET));
    for (section, field) in later.chain([(index, SIZE)]) {
        let field = &mut edited[TABLE + section * ENTRY + field..][..8];
        let value = bytemuck::pod_read_unaligned::<u64>(field) + 16;
        field.copy_from_slice(&value.to_le_bytes());
    }
    edited
}

#[test]
fn code_that_a_library_changed_is_never_rebuilt_from_our_spirv() {
    let scratch = Scratch::new();
    with_zeglass(scratch.process()).run(|| {
        let gpu = Gpu::new();
        let edited = with_longer_code(&binary_of(&gpu.build(ANSWER, "-DANSWER=1")));
        let program = gpu.load(&edited);
        gpu.answer(&program);
        assert!(binary_of(&program) == edited);
    });
}
