//! What a work-item is told about its range, also where Level Zero cannot describe the range.

use crate::common::*;

/// Each item counts itself, and the last one reports.
const REPORT: &str = "
    #define ALL(f) f(0), f(1), f(2)
    kernel void report(global ulong *out, global uint *visits) {
        size_t id = get_global_linear_id();
        atomic_inc(visits + id);
        ulong facts[] = {get_work_dim(), ALL(get_global_offset), ALL(get_global_size),
                         ALL(get_global_id)};
        if (id + 1 == get_global_size(0) * get_global_size(1) * get_global_size(2))
            for (int i = 0; i < 10; i++) out[i] = facts[i];
    }";

#[test]
fn every_item_runs_once_and_knows_its_place() {
    isolated(|| {
        let gpu = Gpu::new();
        let kernel = gpu.build(REPORT, "-cl-std=CL3.0").kernel("report").unwrap();
        let cases: [(&[usize], &[usize]); 9] = [
            (&[0], &[1009]),
            (&[5, 7], &[33, 17]),
            (&[0, 0], &[640, 360]),
            (&[1, 2, 3], &[6, 10, 15]),
            (&[0, 4], &[12, 1]),
            (&[0, 0, 0], &[1, 1, 1]),
            (&[(1 << 31) - 2], &[300]),
            (&[(1 << 32) - 2], &[512]),
            (&[3 << 32 | 9, 1, 1 << 50], &[4, 3, 1]),
        ];
        for (offset, global) in cases {
            let items = global.iter().product();
            let (out, visits) = (gpu.zeros::<u64>(10), gpu.zeros::<u32>(items));
            kernel.set_all(&[&out, &visits]).unwrap();
            gpu.launch_at(&kernel, offset, global, &[]).unwrap();
            let start = [0, 1, 2].map(|axis| *offset.get(axis).unwrap_or(&0));
            let size = [0, 1, 2].map(|axis| *global.get(axis).unwrap_or(&1));
            let last = [0, 1, 2].map(|axis| start[axis] + size[axis] - 1);
            assert_eq!(
                gpu.read::<usize>(&out),
                [&[global.len()][..], &start, &size, &last].concat()
            );
            assert_same(&gpu.read::<u32>(&visits), &vec![1; items]);
        }
    });
}

#[test]
fn a_range_may_have_more_than_2_to_the_32_items() {
    isolated(|| {
        let gpu = Gpu::new();
        let source = "kernel void last(global ulong *out) {
            if (get_group_id(0) + 1 == get_num_groups(0) && get_local_id(0) == 255)
                vstore2((ulong2)(get_global_id(0), get_global_size(0)), 0, out);
        }";
        let (kernel, out) = (
            gpu.build(source, "").kernel("last").unwrap(),
            gpu.zeros::<u64>(2),
        );
        let items = (1 << 32) + 256;
        kernel.set(0, &out).unwrap();
        gpu.launch_at(&kernel, &[], &[items], &[256]).unwrap();
        assert_eq!(gpu.read::<usize>(&out), [items - 1, items]);
    });
}

#[test]
fn an_empty_range_runs_nothing_and_completes() {
    isolated(|| {
        let gpu = Gpu::new();
        let (kernel, out) = (
            gpu.build(ANSWER, "-DANSWER=1").kernel("answer").unwrap(),
            gpu.zeros::<i32>(1),
        );
        let event = gpu.queue.run(&kernel, &[&out], &[4, 0]).unwrap();
        event.wait().unwrap();
        assert_eq!(event.command_type().unwrap(), CL_COMMAND_NDRANGE_KERNEL);
        assert_eq!(gpu.read::<i32>(&out), [0]);
    });
}

#[test]
fn program_scope_variables_are_never_split_by_a_rebuild() {
    isolated(|| {
        let gpu = Gpu::new();
        let source = "global int count;
            __attribute__((reqd_work_group_size(1, 1, 1))) kernel void next(global int *out) {
                *out = ++count + (get_global_id(0) >> 32) * 100;
            }
            __attribute__((reqd_work_group_size(2, 1, 1))) kernel void pairs() { count = 0; }";
        let program = gpu.build(source, "-cl-std=CL3.0");
        let kernel = program.kernel("next").unwrap();
        let (small, large) = (
            gpu.zeros::<i32>(1),
            gpu.context.buffer(CL_MEM_READ_WRITE, 5 << 30).unwrap(),
        );
        for (count, out) in (1..).zip([&small, &large, &small]) {
            gpu.queue.run(&kernel, &[out], &[1]).unwrap();
            assert_eq!(gpu.queue.read_at::<i32>(out, 0, 1).unwrap(), [count]);
        }
        gpu.launch_at(&kernel, &[1 << 32], &[1], &[]).unwrap();
        assert_eq!(gpu.read::<i32>(&small), [104]);
        assert_code(
            gpu.launch_at(&program.kernel("pairs").unwrap(), &[], &[3], &[]),
            CL_OUT_OF_RESOURCES,
        );
        log().assert_has(&["program-scope variables"]);
    });
}

#[test]
fn neither_a_constant_table_nor_another_kernel_prevents_a_launch() {
    isolated(|| {
        let gpu = Gpu::new();
        let dimensions =
            "kernel void dimensions(global int *out) { *out = table[get_work_dim()]; }";
        for (source, name, expected) in [
            (
                format!("const global int table[] = {{0, 10, 20}}; {dimensions}"),
                "dimensions",
                20,
            ),
            (
                format!(
                    "global int table[] = {{7}}; {dimensions}
                    kernel void first(global int *out) {{ *out = ++table[0]; }}"
                ),
                "first",
                8,
            ),
        ] {
            let kernel = gpu.build(&source, "-cl-std=CL3.0").kernel(name).unwrap();
            let out = gpu.zeros::<i32>(1);
            gpu.queue.run(&kernel, &[&out], &[1, 1]).unwrap();
            assert_eq!(gpu.read::<i32>(&out), [expected]);
        }
    });
}
