//! OpenCL C and SPIR-V that must build, and options that must have their effect.

use std::process::Command;
use std::{env, ptr};

use crate::common::*;

#[test]
fn marks_line_ends_and_foreign_comments_change_nothing() {
    isolated(|| {
        let gpu = Gpu::new();
        let text = "\u{feff}#define ANSWER \\\r\n __LINE__ // größer, 大きい\r\n/* R\"===( */\r\n";
        let source = [text.as_bytes(), b"/* Latin-1: \xE9 */", ANSWER.as_bytes()].concat();
        let program = gpu.context.program(&source).unwrap();
        program.build("-Werror").unwrap();
        // The line splice that hides the raw string mark from the compiler's driver adds one line.
        assert_eq!(gpu.answer(&program), 5);
        let kept = program.info_list::<u8>(CL_PROGRAM_SOURCE).unwrap();
        assert_eq!(kept, [&source[..], b"\0"].concat());
    });
}

#[test]
fn macros_arrive_as_written_and_no_shell_sees_them() {
    let scratch = Scratch::new();
    scratch.process().run(|| {
        env::set_current_dir(&*scratch).unwrap();
        let gpu = Gpu::new();
        let options = r#"-DANSWER="SUM(sizeof(TEXT), LETTER) + FLAG" -D SUM(a,b)=(a*1000+b) -DFLAG
            -DTEXT=\"$(id>x);`id>y`\" -DLETTER=' ' -I "$(id>z)" -DGONE -UGONE"#;
        let source = format!("#ifndef GONE\n{ANSWER}\n#endif");
        assert_eq!(gpu.answer(&gpu.build(&source, options)), 15_033);
        assert_eq!(scratch.list(""), [scratch.join("cache")]);
    });
}

#[test]
fn include_paths_may_be_relative_and_hold_spaces_and_quotes() {
    let scratch = Scratch::new();
    scratch.process().env("TMPDIR", &*scratch).run(|| {
        scratch.write(
            "near by/a.h",
            "\u{feff}#include \"sub/b.h\"\r\n#define A 100\r\n",
        );
        scratch.write("near by/sub/b.h", "#define B 20");
        scratch.write("it's \"far\"/c.h", "#define C 3");
        env::set_current_dir(&*scratch).unwrap();
        let gpu = Gpu::new();
        let options = format!(
            r#"-I"near by" -I "{}/it's \"far\"" -DANSWER=A+B+C"#,
            scratch.display()
        );
        let source = format!("#include <a.h>\n#include \"c.h\"\n{ANSWER}");
        assert_eq!(gpu.answer(&gpu.build(&source, &options)), 123);
    });
}

#[test]
fn an_include_path_may_look_like_the_compilers_flags() {
    let scratch = Scratch::new();
    scratch.process().run(|| {
        let gpu = Gpu::new();
        for name in ["lib-cmc", "a -g b"] {
            let header = scratch.write(&format!("{name}/a.h"), "#warning mind\n#define ANSWER 4");
            let options = format!("-I \"{}\"", scratch.join(name).display());
            let program = gpu.build(&format!("#include <a.h>\n{ANSWER}"), &options);
            assert_eq!(gpu.answer(&program), 4);
            let log = program.log().unwrap();
            assert!(log.contains(&format!("{}:1:2", header.display())), "{log}");
        }
    });
}

#[test]
fn no_language_version_claims_a_feature_that_the_device_lacks() {
    const SOURCE: &str = "
        #if defined __opencl_c_pipes || defined __opencl_c_device_enqueue \\
            || defined __opencl_c_atomic_scope_all_devices || !defined __opencl_c_images
        #error claimed
        #endif
        kernel void answer(global int *out) { *out = 1; }";
    isolated(|| {
        let gpu = Gpu::new();
        for option in ["-cl-std=CL2.0", "-cl-std=CL3.0"] {
            assert_eq!(gpu.answer(&gpu.build(SOURCE, option)), 1);
        }
    });
}

#[test]
fn rounding_that_the_device_does_not_promise_earns_a_warning() {
    isolated(|| {
        let options = "-DANSWER=1 -cl-fp32-correctly-rounded-divide-sqrt";
        let log = Gpu::new().build(ANSWER, options).log().unwrap();
        assert!(log.contains("the device does not promise it"), "{log}");
    });
}

#[test]
fn each_language_version_can_be_chosen() {
    isolated(|| {
        let gpu = Gpu::new();
        for (option, version) in [
            ("", 120),
            ("-cl-std=CL1.1", 110),
            ("-cl-std=CL2.0", 200),
            ("-cl-std=CL2.1", 200),
            ("-cl-std=CL3.0", 300),
        ] {
            let options = format!("{option} -DANSWER=__OPENCL_C_VERSION__");
            assert_eq!(gpu.answer(&gpu.build(ANSWER, &options)), version);
        }
    });
}

#[test]
fn a_program_can_be_built_again_once_its_kernels_are_gone() {
    isolated(|| {
        let gpu = Gpu::new();
        let program = gpu.build(ANSWER, "-DANSWER=1");
        let kernel = program.kernel("answer").unwrap();
        assert_code(program.build("-DANSWER=2"), CL_INVALID_OPERATION);
        assert_eq!(gpu.answer(&program), 1);
        drop(kernel);
        assert_code(program.build(""), CL_BUILD_PROGRAM_FAILURE);
        program
            .build("-DANSWER=2 -g -cl-opt-disable -cl-fast-relaxed-math")
            .unwrap();
        assert_eq!(gpu.answer(&program), 2);
    });
}

#[test]
fn source_il_and_binaries_are_copied_when_given() {
    isolated(|| {
        let gpu = Gpu::new();
        let original = gpu.build(ANSWER, "-DANSWER=42");
        let mut given = [ANSWER.into(), spirv_of(&original), binary_of(&original)];
        let programs = [
            gpu.context.program(&given[0]),
            gpu.context.program_from_il(&given[1]),
            gpu.context.program_from_binary(gpu.device, &given[2]),
        ];
        given.iter_mut().for_each(|bytes| bytes.fill(0xFF));
        for program in programs.map(Result::unwrap) {
            program.build("-DANSWER=42").unwrap();
            assert_eq!(gpu.answer(&program), 42);
        }
    });
}

#[test]
fn specialisation_constants_take_their_values_and_keep_them_in_the_binary() {
    isolated(|| {
        let gpu = Gpu::new();
        let mut assemble = Command::new("spirv-as");
        assemble
            .args(["--target-env", "spv1.0", "-o", "-"])
            .arg(fixture("constants.spvasm"));
        let program = gpu
            .context
            .program_from_il(&output_of(&mut assemble))
            .unwrap();
        let set = |id, value: &[u8]| {
            // SAFETY: the size is the value's.
            check("set", unsafe {
                clSetProgramSpecializationConstant(
                    program.raw(),
                    id,
                    value.len(),
                    value.as_ptr().cast(),
                )
            })
        };
        program.build("").unwrap();
        assert_eq!(gpu.answer(&program), 7);
        assert_code(set(9, &[0; 4]), CL_INVALID_SPEC_ID);
        assert_code(set(1, &[0; 8]), CL_INVALID_VALUE);
        set(1, &1000i32.to_le_bytes()).unwrap();
        set(2, &(234i64 << 32).to_le_bytes()).unwrap();
        set(3, &[1]).unwrap();
        program.build("").unwrap();
        assert_eq!(gpu.answer(&program), 1234);
        assert_eq!(gpu.answer(&gpu.load(&binary_of(&program))), 1234);
    });
}

#[test]
fn the_build_callback_sees_the_finished_program() {
    extern "C" fn note_status(program: cl_program, status: *mut c_void) {
        // SAFETY: the program is live, and its reference stays the caller's.
        let program = std::mem::ManuallyDrop::new(unsafe { Program::from_raw(program) });
        // SAFETY: the test passes a `cl_int`.
        unsafe {
            *status.cast::<cl_int>() = program.build_info(CL_PROGRAM_BUILD_STATUS).unwrap()[0]
        };
    }
    isolated(|| {
        let program = Gpu::new().context.program(ANSWER).unwrap();
        for (options, expected) in [(c"", CL_BUILD_ERROR), (c"-DANSWER=1", CL_BUILD_SUCCESS)] {
            let mut status: cl_int = 1;
            let to = (&raw mut status).cast();
            // SAFETY: the callback has run when this returns.
            unsafe {
                clBuildProgram(
                    program.raw(),
                    0,
                    ptr::null(),
                    options.as_ptr(),
                    Some(note_status),
                    to,
                )
            };
            assert_eq!(status, expected as cl_int);
        }
    });
}

#[test]
fn a_named_source_is_in_the_log_and_includes_the_files_beside_it() {
    let scratch = Scratch::new();
    scratch.process().run(|| {
        let gpu = Gpu::new();
        scratch.write("é/answer.h", "#define ANSWER 42");
        let name = scratch.join("é/blur.cl").display().to_string();
        let options = format!("-gline-tables-only -s \"{name}\" -cl-intel-reqd-eu-thread-count 8");
        let program = gpu.build(&format!("#include \"answer.h\"\n{ANSWER}"), &options);
        assert_eq!(gpu.answer(&gpu.load(&binary_of(&program))), 42);
        let broken = gpu.context.build("\nwrong", &options);
        assert_fails(broken, CL_BUILD_PROGRAM_FAILURE, &[&format!("{name}:2:")]);
    });
}
