//! Separate compilation, embedded headers and libraries.

use crate::common::*;

#[test]
fn objects_and_libraries_link_also_from_their_binaries() {
    isolated(|| {
        let gpu = Gpu::new();
        let compile = |source: &str, options| gpu.compile(source, options, &[]).unwrap();
        let reload = |program: &Program| {
            gpu.context
                .program_from_binary(gpu.device, &binary_of(program))
                .unwrap()
        };
        let kind = |program: &Program| {
            program
                .build_info::<cl_uint>(CL_PROGRAM_BINARY_TYPE)
                .unwrap()[0]
        };
        let table = compile("constant int table[] = {3, 40};", "");
        let function = compile(
            "extern constant int table[2]; int pick(int i) { return table[i]; }",
            "",
        );
        let main = compile(
            &format!("int pick(int);\n{ANSWER}"),
            "-DANSWER=pick(0)+pick(1)",
        );

        let library = reload(&gpu.link(&[&table, &function], "-create-library").unwrap());
        let main = reload(&main);
        let program = gpu.link(&[&main, &library], "").unwrap();
        let kinds = [
            CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            CL_PROGRAM_BINARY_TYPE_LIBRARY,
            CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        ];
        assert_eq!(
            [&main, &library, &program].map(kind),
            kinds.map(|kind| kind as cl_uint)
        );
        drop((table, function, main, library));
        assert_eq!(gpu.answer(&program), 43);
        assert_eq!(gpu.answer(&gpu.load(&binary_of(&program))), 43);
    });
}

#[test]
fn embedded_headers_come_before_files_and_the_first_of_a_name_counts() {
    let scratch = Scratch::new();
    scratch.process().run(|| {
        scratch.write("a.h", "#error the file was read");
        let gpu = Gpu::new();
        let source = format!("#include \"a.h\"\n#include \"../up/b.h\"\n{ANSWER}");
        let options = format!("-I \"{}\" -DANSWER=A+B", scratch.display());
        for value in [1, 2] {
            let headers = [
                ("a.h", "#include <in side/c.h>"),
                ("a.h", "#error the second was read"),
                ("in side/c.h", "\u{feff}#define A 10\r\n"),
                ("../up/b.h", &format!("#define B {value}")),
            ];
            let object = gpu.compile(&source, &options, &headers).unwrap();
            assert_eq!(gpu.answer(&gpu.link(&[&object], "").unwrap()), 10 + value);
        }
        let broken = gpu.compile("#include <a.h>", "", &[("a.h", "\nnonsense;")]);
        assert_fails(broken, CL_COMPILE_PROGRAM_FAILURE, &["\na.h:2:1"]);

        let outside = scratch.join("outside.h");
        let absolute = gpu.compile("", "", &[(outside.to_str().unwrap(), "")]);
        assert_fails(
            absolute,
            CL_COMPILE_PROGRAM_FAILURE,
            &["relative file name"],
        );
        assert!(!outside.exists());
    });
}
