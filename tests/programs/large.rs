//! Large modules, arguments and buffers.

use std::fmt::Write;
use std::process::Command;

use crate::common::*;

const TABLES: usize = 84;
/// One SPIR-V instruction holds a table, and has at most 65535 words.
const TABLE_SIZE: usize = 60_000;

/// A source whose kernel `answer` sums 5 MB of tables, and that sum.
fn large_source() -> (String, i32) {
    let (mut source, mut body, mut sum) = (String::from("#include <sum.h>\n"), String::new(), 0);
    for table in 0..TABLES {
        write!(source, "constant uchar t{table}[] = \"").unwrap();
        for byte in (0..TABLE_SIZE).map(|at| (at * at + table) % 251) {
            write!(source, "\\x{byte:02x}").unwrap();
            sum += byte as i32;
        }
        source += "\";\n";
        write!(body, "*out += sum(t{table}, sizeof t{table} - *zero);").unwrap();
    }
    source +=
        &format!("kernel void answer(global int *out) {{ global int *zero = out + 1; {body} }}");
    (source, sum)
}

const SUM: &str = "__attribute__((noinline)) int sum(constant uchar *bytes, int count) {
    int sum = 0;
    while (count--) sum += bytes[count];
    return sum;
}";

/// Runs an executable that holds the large module as source and as SPIR-V, with spaces in every
/// path. `check` gets what it printed for the two, and the sum of the tables.
pub fn with_embedded_module(check: impl FnOnce(&str, i32)) {
    let scratch = Scratch::new();
    scratch.process().seconds(400).run(|| {
        let (source, sum) = large_source();
        let object = Gpu::new().compile(&source, "", &[("sum.h", SUM)]).unwrap();
        for (name, module) in [
            ("module.cl", source.into_bytes()),
            ("module.spv", spirv_of(&object)),
        ] {
            assert!(
                module.len() >= 20_000_000,
                "{name} has {} bytes",
                module.len()
            );
            scratch.write(name, module);
        }
        scratch.write("working directory/include path/sum.h", SUM);
        let executable = scratch.join("an executable");
        let mut compile = Command::new("cc");
        compile.current_dir(&*scratch).arg(fixture("embedded.c"));
        output_of(compile.arg("-o").arg(&executable).arg("-lOpenCL"));
        let printed =
            output_of(Command::new(executable).current_dir(scratch.join("working directory")));
        check(&String::from_utf8(printed).unwrap(), sum);
    });
}

#[test]
fn a_20_mb_module_in_static_data_runs_with_spaces_in_every_path() {
    with_embedded_module(|printed, sum| assert_eq!(printed, format!("{sum}\n{sum}\n")));
}

#[test]
fn arguments_as_large_as_the_device_allows_arrive_whole() {
    isolated(|| {
        let gpu = Gpu::new();
        let size = gpu
            .device
            .info::<usize>(CL_DEVICE_MAX_PARAMETER_SIZE)
            .unwrap()
            - 8;
        let source = "typedef struct { uchar bytes[SIZE]; } big;
            kernel void copy(global big *out, big b) { *out = b; }";
        let kernel = gpu
            .build(source, &format!("-DSIZE={size}"))
            .kernel("copy")
            .unwrap();
        let (out, bytes) = (
            gpu.zeros::<u8>(size),
            Vec::from_iter((0..size).map(|at| (at % 251) as u8)),
        );
        kernel.set(1, &bytes[..]).unwrap();
        gpu.queue.run(&kernel, &[&out], &[1]).unwrap();
        assert_same(&gpu.read::<u8>(&out), &bytes);
    });
}

pub const MARK: &str = "
    kernel void mark(global uchar *bytes, ulong base) {
        bytes[get_global_id(0)] = (base + get_global_id(0)) % 251;
    }";

#[test]
fn four_queues_work_at_once_on_slices_of_the_largest_buffer() {
    const SLICE: usize = 8192;
    isolated(|| {
        let gpu = Gpu::new();
        let program = gpu.build(MARK, "");
        let size = gpu
            .device
            .info::<usize>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)
            .unwrap();
        assert!(size > 5 << 30, "{size}");
        assert_code(
            gpu.context.buffer(CL_MEM_READ_WRITE, size + 1),
            CL_INVALID_BUFFER_SIZE,
        );
        let buffer = gpu.context.buffer(CL_MEM_READ_WRITE, size).unwrap();
        // Half of each slice is reached through a sub-buffer, and half through the whole.
        let work = |start: usize| {
            let queue = gpu.context.queue().unwrap();
            let own = Gpu {
                queue,
                context: gpu.context.clone(),
                ..gpu
            };
            let (kernel, part) = (
                program.kernel("mark").unwrap(),
                buffer.sub_buffer(0, start, SLICE).unwrap(),
            );
            own.queue
                .run(&kernel, &[&part, &(start as u64)], &[SLICE])
                .unwrap();
            kernel.set_all(&[&buffer, &0u64]).unwrap();
            own.launch_at(&kernel, &[start + SLICE], &[SLICE], &[])
                .unwrap();
            let expected = Vec::from_iter((start..start + 2 * SLICE).map(|at| (at % 251) as u8));
            assert_same(
                &own.queue.read_at(&buffer, start, 2 * SLICE).unwrap(),
                &expected,
            );
        };
        std::thread::scope(|threads| {
            for start in [
                (2 << 30) - SLICE / 2,
                (4 << 30) - 3 * SLICE / 2,
                5 << 30,
                size - 2 * SLICE,
            ] {
                threads.spawn(move || work(start));
            }
        });
        log().assert_has(&["rebuilding a program", "large_buffers: true"]);
    });
}

#[test]
fn a_program_is_rebuilt_for_a_large_buffer_once_and_only_when_it_meets_one() {
    isolated(|| {
        let gpu = Gpu::new();
        let program = gpu.build(MARK, "");
        for (size, modules) in [(3 << 30, 1), (4 << 30, 2), (64, 2), (6 << 30, 2)] {
            let buffer = gpu.context.buffer(CL_MEM_READ_WRITE, size).unwrap();
            gpu.queue
                .run(&program.kernel("mark").unwrap(), &[&buffer, &7u64], &[2])
                .unwrap();
            assert_eq!(gpu.queue.read_at::<u8>(&buffer, 0, 2).unwrap(), [7, 8]);
            assert_eq!(device_count("zeModuleCreate"), modules);
        }
    });
}
