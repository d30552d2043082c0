//! Intel's own driver and compiler accept what zeglass gives them. No kernel runs on this rig.

use crate::common::*;
use crate::large::{MARK, with_embedded_module};
use crate::non_uniform::{REQUIRED, SUB_GROUPS, of_every_kind};
use crate::versions::{RELAXING, by_every_way, from_other_runtimes};

#[test]
fn native_code_comes_back_from_a_binary_and_from_the_cache() {
    let scratch = Scratch::new();
    let launch = |gpu: &Gpu, program: Program, from| {
        gpu.answer(&program);
        log().assert_has(&[from]);
        program
    };
    scratch.process().run(|| {
        let gpu = Gpu::new();
        let program = launch(
            &gpu,
            gpu.build(ANSWER, "-DANSWER=42"),
            "the driver compiles",
        );
        scratch.write("binary", binary_of(&program));
    });
    scratch.process().run(|| {
        let gpu = Gpu::new();
        launch(
            &gpu,
            gpu.load(&scratch.read("binary")),
            "native code of a program came from its binary",
        );
        launch(
            &gpu,
            gpu.build(ANSWER, "-DANSWER=42"),
            "native code of a program came from the cache",
        );
    });
    scratch.process().env("IGC_Unrelated", "1").run(|| {
        let gpu = Gpu::new();
        launch(
            &gpu,
            gpu.load(&scratch.read("binary")),
            "native code is for another driver",
        );
        launch(
            &gpu,
            gpu.load(include_bytes!("fixtures/version-1.bin")),
            "native code is for another driver",
        );
    });
}

#[test]
fn another_gpu_rebuilds_a_binary_and_passes_over_the_cache() {
    let scratch = Scratch::new();
    scratch.process().run(|| {
        scratch.write(
            "binary",
            binary_of(&Gpu::new().build(ANSWER, "-DANSWER=42")),
        );
    });
    let tiger_lake = scratch
        .process()
        .env("SIM_DEVICE", "tgl")
        .env("SIM_PCI_ID", "0x9a49");
    tiger_lake.env("SIM_REVISION", "0x01").run(|| {
        let gpu = Gpu::new();
        gpu.answer(&gpu.load(&scratch.read("binary")));
        let log = log();
        log.assert_has(&["native code is for another driver, device"]);
        log.assert_has(&["the driver compiles"]);
    });
}

#[track_caller]
fn assert_holds_table(program: &Program, table: &[i32]) {
    let (binary, table) = (binary_of(program), bytemuck::cast_slice::<_, u8>(table));
    let native = &binary[..binary.len() - record_in(&binary).len()];
    assert!(native.windows(table.len()).any(|part| part == table));
}

/// One SPIR-V instruction cannot hold it. Runtime 22.43's front end splits it in a way of Intel's
/// own, and 26.27's refuses it.
#[test]
fn a_table_of_65536_elements_compiles() {
    isolated(|| {
        let gpu = Gpu::new();
        let table = String::from_iter((0..65_536).map(|n| format!("{},", n % 251)));
        let source = format!("constant int table[] = {{{table}}};\n{ANSWER}");
        let program = gpu.build(&source, "-DANSWER=table[*out]");
        assert_holds_table(&program, &Vec::from_iter((0..65_536).map(|n| n % 251)));
        gpu.answer(&program);
    });
}

fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks(4).map(bytemuck::pod_read_unaligned).collect()
}

/// Splits each list of constants in two, as runtimes 22.43 and 24.35 do with a long one.
fn with_continued_constants(il: &[u8]) -> Vec<u8> {
    const EXTENSION: u32 = 10;
    const IMPORT: u32 = 11;
    const CAPABILITY: u32 = 17;
    const COMPOSITE: u32 = 44;
    const LONG_COMPOSITES: u32 = 6089;
    const CONTINUED: u32 = 6091;
    let words = words_of(il);
    let name = words_of(b"SPV_INTEL_long_constant_composite\0\0\0");
    let (mut out, mut rest) = (words[..5].to_vec(), &words[5..]);
    let mut emit = |op: u32, operands: &[u32]| {
        out.push((operands.len() as u32 + 1) << 16 | op);
        out.extend(operands);
    };
    emit(CAPABILITY, &[LONG_COMPOSITES]);
    while let Some(first) = rest.first() {
        let operands = &rest.split_off(..(first >> 16) as usize).unwrap()[1..];
        match first & 0xFFFF {
            IMPORT => {
                emit(EXTENSION, &name);
                emit(IMPORT, operands);
            }
            COMPOSITE => {
                emit(COMPOSITE, &operands[..4]);
                emit(CONTINUED, &operands[4..]);
            }
            op => emit(op, operands),
        }
    }
    bytemuck::cast_slice(&out).to_vec()
}

#[test]
fn a_table_that_an_older_ocloc_split_arrives_whole() {
    Process::new().uncached().run(|| {
        let gpu = Gpu::new();
        let table = Vec::from_iter((0..300).map(|n: i32| n * n + 7));
        let list = String::from_iter(table.iter().map(|value| format!("{value},")));
        let source = format!("constant int table[] = {{{list}}};\n{ANSWER}");
        let object = gpu.compile(&source, "-DANSWER=table[*out]", &[]).unwrap();
        let il = with_continued_constants(&spirv_of(&object));
        let program = gpu.context.program_from_il(&il).unwrap();
        program.build("").unwrap();
        assert_holds_table(&program, &table);
    });
}

#[test]
fn objects_link_with_every_standard_option() {
    const OPTIONS: &str = "-g -cl-opt-disable -cl-denorms-are-zero \
        -cl-fp32-correctly-rounded-divide-sqrt \
        -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only \
        -cl-fast-relaxed-math -cl-no-subgroup-ifp -cl-uniform-work-group-size -DANSWER=seven()";
    isolated(|| {
        let gpu = Gpu::new();
        let objects = [
            format!("int seven(void);\n{ANSWER}"),
            "int seven(void) { return 7; }".into(),
        ]
        .map(|source| gpu.compile(&source, OPTIONS, &[]).unwrap());
        let program = gpu.link(&[&objects[0], &objects[1]], "").unwrap();
        assert_eq!(
            program.info_text(CL_PROGRAM_KERNEL_NAMES).unwrap(),
            "answer"
        );
        gpu.answer(&program);
    });
}

#[track_caller]
fn assert_has_kernels(program: &Program) {
    for name in ["arithmetic", "pointers", "texels"] {
        program.kernel(name).unwrap();
    }
}

#[test]
fn options_that_relax_arithmetic_build_by_every_way() {
    Process::new().uncached().run(|| {
        let gpu = Gpu::new();
        let programs = by_every_way(&gpu, &RELAXING.join(" "));
        programs.iter().for_each(assert_has_kernels);
    });
}

#[test]
fn what_any_ocloc_compiled_builds() {
    Process::new().uncached().run(|| {
        let programs = from_other_runtimes(&Gpu::new());
        programs.iter().for_each(assert_has_kernels);
    });
}

#[test]
fn a_20_mb_module_in_static_data_builds_and_is_launched() {
    with_embedded_module(|printed, _| assert_eq!(printed.lines().count(), 2, "{printed}"));
}

/// Launches `MARK` on a buffer of `size` bytes, and returns the log.
fn mark(size: usize, offset: usize) -> support::Log {
    let gpu = Gpu::new();
    let kernel = gpu.build(MARK, "").kernel("mark").unwrap();
    let buffer = gpu.context.buffer(CL_MEM_READ_WRITE, size).unwrap();
    kernel.set_all(&[&buffer, &0u64]).unwrap();
    gpu.launch_at(&kernel, &[offset], &[4096], &[]).unwrap();
    gpu.queue.finish().unwrap();
    log()
}

#[test]
fn the_rebuild_for_a_wide_range_compiles() {
    isolated(|| mark(4096, 4 << 30).assert_has(&["rebuilding a program", "geometry: true"]));
}

#[test]
fn the_rebuilds_for_non_uniform_groups_compile_and_are_launched() {
    isolated(|| {
        let gpu = Gpu::new();
        let programs = of_every_kind(&gpu);
        let tells = programs.iter().map(|program| program.kernel("tell"));
        let count = gpu.build(SUB_GROUPS, "-cl-std=CL3.0").kernel("count");
        let ((offset, global, local), out) = (REQUIRED, gpu.zeros::<u64>(1 << 14));
        for kernel in tells.chain([count]).map(Result::unwrap) {
            kernel.set(0, &out).unwrap();
            gpu.launch_at(&kernel, offset, global, local).unwrap();
        }
        gpu.queue.finish().unwrap();
        log().assert_has(&["rebuilding a program", "any_group_size: true"]);
    });
}

/// Runtime 22.43 is not trusted with such a buffer, so this needs `--latest`.
#[test]
fn the_rebuild_for_a_buffer_beyond_4_gib_compiles() {
    isolated(|| {
        mark((4 << 30) + 4096, 0).assert_has(&["rebuilding a program", "large_buffers: true"])
    });
}
