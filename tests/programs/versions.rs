//! Kernels give right values whichever version of `ocloc` wrote their SPIR-V.

use std::fs;

use crate::common::*;

pub const RELAXING: [&str; 6] = [
    "-cl-denorms-are-zero",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-finite-math-only",
    "-cl-unsafe-math-optimizations",
    "-cl-fast-relaxed-math",
];

/// `fixtures/newer.cl` with these options: built, compiled and linked, from a compiled object's
/// binary, from its SPIR-V, and from an executable's binary.
pub fn by_every_way(gpu: &Gpu, options: &str) -> [Program; 5] {
    let source = fs::read_to_string(fixture("newer.cl")).unwrap();
    let built = gpu.build(&source, options);
    let object = gpu.compile(&source, options, &[]).unwrap();
    let other = gpu.compile(ANSWER, "-DANSWER=1", &[]).unwrap();
    let from_il = gpu.context.program_from_il(&spirv_of(&object)).unwrap();
    from_il.build(options).unwrap();
    [
        gpu.link(&[&object, &other], "").unwrap(),
        gpu.load(&binary_of(&object)),
        from_il,
        gpu.load(&binary_of(&built)),
        built,
    ]
}

/// `fixtures/newer.cl`, from the binaries that other runtimes' `ocloc` compiled it to.
pub fn from_other_runtimes(gpu: &Gpu) -> [Program; 2] {
    ["ocloc-24.35.bin", "ocloc-26.27.bin"].map(|name| gpu.load(&fs::read(fixture(name)).unwrap()))
}

#[track_caller]
fn check_arithmetic(gpu: &Gpu, program: &Program) {
    let given = (-20..20).map(|n| [n as f32 * 1.5, 3.25, n as f32 + 100.0, 0.0]);
    let given: Vec<_> = given.collect();
    let values = gpu.context.buffer_from(&given).unwrap();
    let kernel = program.kernel("arithmetic").unwrap();
    gpu.queue.run(&kernel, &[&values], &[given.len()]).unwrap();
    for ([a, b, c, _], [.., found]) in given.into_iter().zip(gpu.read::<[f32; 4]>(&values)) {
        let expected = if a > 0.0 { a.sqrt() } else { -a } * b + c;
        assert!((found / expected - 1.0).abs() < 1e-4, "{found} {expected}");
    }
}

#[track_caller]
fn check_pointers(gpu: &Gpu, program: &Program) {
    let kernel = program.kernel("pointers").unwrap();
    for (given, expected) in [([1, 1, 2, 0], 110), ([1, 2, 1, 0], 1)] {
        let values = gpu.context.buffer_from(&given).unwrap();
        gpu.queue.run(&kernel, &[&values], &[1]).unwrap();
        assert_eq!(gpu.read::<i32>(&values)[3], expected);
    }
}

#[track_caller]
fn check_texels(gpu: &Gpu, program: &Program) {
    let [natural, whole] = [CL_UNSIGNED_INT8, CL_SIGNED_INT8].map(|data_type| {
        let (kind, format) = (CL_MEM_OBJECT_IMAGE2D, Format::new(CL_RGBA, data_type));
        let image = gpu
            .context
            .image(CL_MEM_READ_ONLY, kind, format, [1; 3])
            .unwrap();
        gpu.queue.write_image(&image, &[200u8; 4]).unwrap();
        image
    });
    let (kernel, values) = (program.kernel("texels").unwrap(), gpu.zeros::<i32>(2));
    gpu.queue
        .run(&kernel, &[&natural, &whole, &values], &[1])
        .unwrap();
    assert_eq!(gpu.read::<i32>(&values), [200, -56]);
}

#[test]
fn each_option_that_relaxes_arithmetic_gives_right_values() {
    isolated(|| {
        let gpu = Gpu::new();
        for option in RELAXING {
            for program in by_every_way(&gpu, option) {
                check_arithmetic(&gpu, &program);
            }
        }
    });
}

#[test]
fn relaxed_code_comes_back_from_the_cache() {
    let scratch = Scratch::new();
    for from in ["the driver compiles", "came from the cache"] {
        scratch.process().run(|| {
            let (gpu, source) = (Gpu::new(), fs::read_to_string(fixture("newer.cl")).unwrap());
            check_arithmetic(&gpu, &gpu.build(&source, "-cl-fast-relaxed-math"));
            log().assert_has(&[from]);
        });
    }
}

#[test]
fn what_any_ocloc_compiled_gives_right_values() {
    Process::new().uncached().run(|| {
        let gpu = Gpu::new();
        let own = gpu.build(&fs::read_to_string(fixture("newer.cl")).unwrap(), "");
        for program in from_other_runtimes(&gpu).into_iter().chain([own]) {
            check_arithmetic(&gpu, &program);
            check_pointers(&gpu, &program);
            check_texels(&gpu, &program);
        }
    });
}
