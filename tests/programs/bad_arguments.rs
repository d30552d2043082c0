//! Level Zero takes any argument and any range, so each of these is zeglass's own check.

use crate::common::*;

pub const SOURCE: &str = "
    kernel void kinds(global int *buffer, int3 value, local int *scratch, read_only image2d_t in,
                      write_only image2d_t out, sampler_t sampler) {}
    kernel void uses(global int *buffer, local int *scratch) {
        scratch[get_local_id(0)] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        *buffer = scratch[1];
    }
    kernel void empty() {}
    __attribute__((reqd_work_group_size(4, 2, 1))) kernel void fixed() {}";

#[test]
fn an_argument_of_the_wrong_kind_or_size_is_refused() {
    isolated(|| {
        let gpu = Gpu::new();
        let program = gpu.build(SOURCE, "");
        assert_arguments_are_checked(&gpu, &program);
    });
}

/// `program` was made from `SOURCE`.
pub fn assert_arguments_are_checked(gpu: &Gpu, program: &Program) {
    assert_code(program.kernel("absent"), CL_INVALID_KERNEL_NAME);
    let kernel = program.kernel("kinds").unwrap();
    let image = |flags, kind| {
        gpu.context
            .image(flags, kind, Format::RGBA8, [4, 1, 1])
            .unwrap()
    };
    let readable = image(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D);
    let writable = image(CL_MEM_WRITE_ONLY, CL_MEM_OBJECT_IMAGE2D);
    let line = image(CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE1D);
    let sampler = gpu
        .context
        .sampler(false, CL_ADDRESS_NONE, CL_FILTER_NEAREST)
        .unwrap();
    let (buffer, foreign) = (gpu.zeros::<i32>(1), Gpu::new().zeros::<i32>(1));
    let cases: [(cl_uint, &dyn harness::cl::Argument, cl_int); 14] = [
        (6, &buffer, CL_INVALID_ARG_INDEX),
        (0, &7i32, CL_INVALID_ARG_SIZE),
        (0, &readable, CL_INVALID_MEM_OBJECT),
        (0, &sampler, CL_INVALID_MEM_OBJECT),
        (0, &foreign, CL_INVALID_MEM_OBJECT),
        (1, &Local(16), CL_INVALID_ARG_VALUE),
        (2, &buffer, CL_INVALID_ARG_VALUE),
        (3, &buffer, CL_INVALID_MEM_OBJECT),
        (3, &0u64, CL_INVALID_MEM_OBJECT),
        (3, &line, CL_INVALID_ARG_VALUE),
        (3, &writable, CL_INVALID_ARG_VALUE),
        (4, &readable, CL_INVALID_ARG_VALUE),
        (5, &buffer, CL_INVALID_SAMPLER),
        (1, &[0i32; 3], CL_INVALID_ARG_SIZE),
    ];
    for (index, argument, code) in cases {
        assert_code(kernel.set(index, argument), code);
    }
    let version = gpu.device.info_text(CL_DEVICE_VERSION).unwrap();
    if version.starts_with("OpenCL 3.0") {
        assert_code(kernel.set(2, &Local(0)), CL_INVALID_ARG_SIZE);
    }
    log().assert_has(&["argument 1 (int3 value) of kinds", "16 bytes, not 12"]);
    kernel
        .set_all(&[
            &buffer,
            &[0i32; 4],
            &Local(4),
            &readable,
            &writable,
            &sampler,
        ])
        .unwrap();
    gpu.launch_at(&kernel, &[], &[1], &[]).unwrap();
    gpu.queue.finish().unwrap();
}

#[test]
fn a_launch_needs_every_argument_alive_and_room_for_its_local_memory() {
    isolated(|| {
        let gpu = Gpu::new();
        let kernel = gpu.build(SOURCE, "").kernel("uses").unwrap();
        let launch = || gpu.launch_at(&kernel, &[], &[2], &[2]);
        let buffer = gpu.zeros::<i32>(1);
        kernel.set(0, &buffer).unwrap();
        assert_code(launch(), CL_INVALID_KERNEL_ARGS);
        log().assert_has(&["argument 1", "has not been set"]);

        let limit = gpu.device.info::<u64>(CL_DEVICE_LOCAL_MEM_SIZE).unwrap() as usize;
        for size in [limit + 1, (1 << 32) + 8, usize::MAX] {
            kernel.set(1, &Local(size)).unwrap();
            assert_code(launch(), CL_OUT_OF_RESOURCES);
        }
        kernel.set(1, &Local(8)).unwrap();
        assert_code(
            Gpu::new().launch_at(&kernel, &[], &[2], &[]),
            CL_INVALID_CONTEXT,
        );
        drop(buffer);
        assert_code(launch(), CL_INVALID_KERNEL_ARGS);
        log().assert_has(&["argument 0", "has been released"]);
    });
}

#[test]
fn a_range_that_cannot_be_cut_into_groups_is_refused() {
    isolated(|| {
        let gpu = Gpu::new();
        let program = gpu.build(SOURCE, "");
        let (empty, fixed) = (
            program.kernel("empty").unwrap(),
            program.kernel("fixed").unwrap(),
        );
        let most = gpu
            .device
            .info_list::<usize>(CL_DEVICE_MAX_WORK_ITEM_SIZES)
            .unwrap()[0];
        let launch = |offset, global, local| gpu.launch_at(&empty, offset, global, local);
        let (wide, square) = ([2 * most], [most, 2]);
        assert_code(launch(&[], &[], &[]), CL_INVALID_WORK_DIMENSION);
        assert_code(launch(&[], &[1; 4], &[]), CL_INVALID_WORK_DIMENSION);
        assert_code(launch(&[], &[10], &[4]), CL_INVALID_WORK_GROUP_SIZE);
        assert_code(launch(&[], &[10], &[0]), CL_INVALID_WORK_GROUP_SIZE);
        assert_code(launch(&[], &wide, &wide), CL_INVALID_WORK_ITEM_SIZE);
        assert_code(launch(&[], &square, &square), CL_INVALID_WORK_GROUP_SIZE);
        assert_code(launch(&[usize::MAX], &[2], &[]), CL_INVALID_GLOBAL_OFFSET);
        assert_code(launch(&[], &[1 << 40], &[1]), CL_INVALID_GLOBAL_WORK_SIZE);
        assert_code(
            gpu.launch_at(&fixed, &[], &[8, 8], &[2, 4]),
            CL_INVALID_WORK_GROUP_SIZE,
        );
        log().assert_has(&["requires the work-group size [4, 2, 1]"]);
        gpu.launch_at(&fixed, &[], &[8, 8], &[]).unwrap();
        gpu.queue.finish().unwrap();
    });
}
