//! Programs that cannot be built get the specified code, and a log that says why.

use crate::common::*;

#[test]
fn a_failed_build_gives_the_whole_log_with_the_lines_of_the_source() {
    isolated(|| {
        let gpu = Gpu::new();
        let program = gpu
            .context
            .program("#warning mind\nkernel void k() {\n  first;\n  second;\n}")
            .unwrap();
        let parts = [
            "program.cl:1:2: warning: mind",
            "program.cl:3:3: error",
            "'second'",
        ];
        assert_fails(program.build("-DA -DB"), CL_BUILD_PROGRAM_FAILURE, &parts);
        log().assert_has(&["clBuildProgram", "undeclared identifier 'first'"]);
        assert_eq!(
            program
                .build_info::<cl_int>(CL_PROGRAM_BUILD_STATUS)
                .unwrap(),
            [CL_BUILD_ERROR as cl_int]
        );
        assert_code(program.kernel("k"), CL_INVALID_PROGRAM_EXECUTABLE);
    });
}

#[test]
fn a_failure_in_the_back_end_is_in_the_log() {
    isolated(|| {
        let gpu = Gpu::new();
        let source = format!("int nowhere(void);\n{ANSWER}");
        assert_fails(
            gpu.context.build(&source, "-DANSWER=nowhere()"),
            CL_BUILD_PROGRAM_FAILURE,
            &["nowhere"],
        );
        let object = gpu.compile(&source, "-DANSWER=nowhere()", &[]).unwrap();
        assert_fails(
            gpu.link(&[&object], ""),
            CL_LINK_PROGRAM_FAILURE,
            &["nowhere"],
        );
    });
}

#[test]
fn each_step_has_its_own_code_for_bad_options() {
    isolated(|| {
        let gpu = Gpu::new();
        assert_fails(
            gpu.context.build(ANSWER, "-quick"),
            CL_INVALID_BUILD_OPTIONS,
            &["\"-quick\" is unknown"],
        );
        assert_fails(
            gpu.compile(ANSWER, "-I", &[]),
            CL_INVALID_COMPILER_OPTIONS,
            &["-I needs"],
        );
        let object = gpu.compile(ANSWER, "-DANSWER=1", &[]).unwrap();
        assert_code(
            gpu.link(&[&object], "-enable-link-options"),
            CL_INVALID_LINKER_OPTIONS,
        );
        log().assert_has(&["clLinkProgram", "needs -create-library"]);
    });
}

#[test]
fn only_compiled_objects_with_distinct_kernels_link() {
    isolated(|| {
        let gpu = Gpu::new();
        let object = gpu.compile(ANSWER, "-DANSWER=1", &[]).unwrap();
        assert_code(object.kernel("answer"), CL_INVALID_PROGRAM_EXECUTABLE);
        assert_fails(
            gpu.link(&[&object, &object], ""),
            CL_LINK_PROGRAM_FAILURE,
            &["answer is defined more than once"],
        );
        assert_code(
            gpu.link(&[&object, &gpu.context.program(ANSWER).unwrap()], ""),
            CL_INVALID_OPERATION,
        );
        assert_code(gpu.link(&[], ""), CL_INVALID_VALUE);
        assert_code(
            gpu.link(&[&object], "").unwrap().build(""),
            CL_INVALID_OPERATION,
        );
    });
}

#[test]
fn a_kernel_over_the_parameter_limit_is_refused_with_both_sizes() {
    for process in [
        Process::new(),
        Process::new().env("IGC_OverrideOCLMaxParamSize", "65536"),
    ] {
        process.run(|| {
            let gpu = Gpu::new();
            let limit = gpu
                .device
                .info::<usize>(CL_DEVICE_MAX_PARAMETER_SIZE)
                .unwrap();
            let source = "typedef struct { long words[SIZE / 8]; } big;
                kernel void k(global long *out, big b) { *out = b.words[SIZE / 8 - 1]; }";
            let sizes = [
                format!("take {} bytes", limit + 8),
                format!("allows {limit}"),
            ];
            let over = gpu.context.build(source, &format!("-DSIZE={limit}"));
            assert_fails(over, CL_BUILD_PROGRAM_FAILURE, &[&sizes[0], &sizes[1]]);
            log().assert_has(&[&sizes[0], &sizes[1]]);
            gpu.build(source, &format!("-DSIZE={}", limit - 8))
                .kernel("k")
                .unwrap();
        });
    }
}

#[test]
fn a_truncated_damaged_or_foreign_binary_is_refused_with_a_reason() {
    isolated(|| {
        let gpu = Gpu::new();
        let program = gpu.build(ANSWER, "-DANSWER=1");
        let binary = binary_of(&program);
        let changed = |at: usize| {
            let mut bytes = binary.clone();
            bytes[at] ^= 2;
            bytes
        };
        let mut newer = binary.clone();
        newer[binary.len() - record_in(&binary).len() + 8] = 3;
        for (bytes, reason) in [
            (binary[..binary.len() - 1].to_vec(), "truncated or damaged"),
            (binary[..10].to_vec(), "truncated or damaged"),
            (changed(binary.len() / 2), "truncated or damaged"),
            (newer, "format version 3"),
            (b"\x7fELF and so on".to_vec(), "not made by zeglass"),
            (spirv_of(&program), "not made by zeglass"),
        ] {
            assert_code(
                gpu.context.program_from_binary(gpu.device, &bytes),
                CL_INVALID_BINARY,
            );
            log().assert_has(&["clCreateProgramWithBinary", reason]);
        }
    });
}

#[test]
fn what_is_not_a_whole_spirv_module_is_refused() {
    isolated(|| {
        let gpu = Gpu::new();
        let il = spirv_of(&gpu.compile(ANSWER, "-DANSWER=1", &[]).unwrap());
        for bytes in [
            &il[..il.len() - 4],
            &il[..il.len() - 1],
            &il[..20],
            &il[4..],
            ANSWER.as_bytes(),
        ] {
            assert_code(gpu.context.program_from_il(bytes), CL_INVALID_VALUE);
            log().assert_has(&["clCreateProgramWithIL", "SPIR-V"]);
        }
    });
}

#[test]
fn spirv_that_is_too_new_fails_the_build_with_both_versions() {
    isolated(|| {
        let gpu = Gpu::new();
        let mut il = spirv_of(&gpu.compile(ANSWER, "-DANSWER=1", &[]).unwrap());
        il[5] = 6;
        assert_fails(
            gpu.context.program_from_il(&il).unwrap().build(""),
            CL_BUILD_PROGRAM_FAILURE,
            &["is SPIR-V 1.6", "takes up to 1."],
        );
        il[6] = 2;
        assert_code(gpu.context.program_from_il(&il), CL_INVALID_VALUE);
    });
}

#[test]
fn a_function_that_two_objects_define_is_named() {
    isolated(|| {
        let gpu = Gpu::new();
        let twin = "int twin(void) { return 1; }";
        let [first, second] = [&format!("{twin}{ANSWER}"), twin]
            .map(|source| gpu.compile(source, "-DANSWER=twin()", &[]).unwrap());
        assert_fails(
            gpu.link(&[&first, &second], ""),
            CL_LINK_PROGRAM_FAILURE,
            &["twin"],
        );
    });
}

#[test]
fn too_much_local_memory_is_refused_with_both_sizes() {
    isolated(|| {
        let gpu = Gpu::new();
        let limit = gpu.device.info::<u64>(CL_DEVICE_LOCAL_MEM_SIZE).unwrap();
        let source = "kernel void answer(global int *out) {
            local int all[1 << 18];
            all[get_local_id(0)] = *out;
            barrier(CLK_LOCAL_MEM_FENCE);
            *out = all[*out];
        }";
        // Some drivers object to the build, and others leave it to the launch.
        let outcome = gpu.context.build(source, "").and_then(|program| {
            gpu.queue
                .run(&program.kernel("answer")?, &[&gpu.zeros::<i32>(1)], &[1])
        });
        assert!(outcome.is_err());
        log().assert_has(&["1048576 bytes of local memory", &limit.to_string()]);
    });
}
