//! Launches whose last work-groups are smaller than the others.

use crate::common::*;

const CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: cl_uint = 0x1065;

/// Each item leaves what every work-item function tells it, partly through calls.
const TELL: &str = "
    #define ALL(f) f(0), f(1), f(2)
    size_t linear_id(void);
    ATTRIBUTES kernel void tell(global ulong *out) {
        local uint items;
        items = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&items);
        barrier(CLK_LOCAL_MEM_FENCE);
        ulong facts[] = {get_work_dim(), get_local_linear_id(), items, ALL(get_global_offset),
                         ALL(get_global_size), ALL(get_global_id), ALL(get_num_groups),
                         ALL(get_group_id), ALL(get_enqueued_local_size), ALL(get_local_size),
                         ALL(get_local_id)};
        for (int i = 0; i < 27; i++) out[linear_id() * 27 + i] += facts[i];
    }";
const LINEAR_ID: &str = "
    __attribute__((noinline)) size_t linear_id(void) { return get_global_linear_id(); }";

/// An offset, a global size and a local size.
type Launch<'a> = (&'a [usize], &'a [usize], &'a [usize]);

fn padded(values: &[usize], rest: usize) -> [usize; 3] {
    std::array::from_fn(|axis| *values.get(axis).unwrap_or(&rest))
}

/// What `TELL` must leave.
fn facts((offset, global, local): Launch) -> Vec<usize> {
    let dimensions = global.len();
    let (offset, global, local) = (padded(offset, 0), padded(global, 1), padded(local, 1));
    let of_item = |linear: usize| {
        let [width, height, _] = global;
        let item = [
            linear % width,
            linear / width % height,
            linear / width / height,
        ];
        let each = |value: &dyn Fn(usize) -> usize| [0, 1, 2].map(value);
        let group = each(&|axis| item[axis] / local[axis]);
        let size = each(&|axis| local[axis].min(global[axis] - group[axis] * local[axis]));
        let within = each(&|axis| item[axis] % local[axis]);
        let local_linear = (within[2] * size[1] + within[1]) * size[0] + within[0];
        [
            [dimensions, local_linear, size.iter().product()],
            offset,
            global,
            each(&|axis| offset[axis] + item[axis]),
            each(&|axis| global[axis].div_ceil(local[axis])),
            group,
            local,
            size,
            within,
        ]
        .concat()
    };
    (0..global.iter().product()).flat_map(of_item).collect()
}

fn launch(gpu: &Gpu, kernel: &Kernel, words: usize, launch: Launch) -> Result<Vec<usize>> {
    let (offset, global, local) = launch;
    let out = gpu.zeros::<usize>(words * global.iter().product::<usize>());
    kernel.set(0, &out).unwrap();
    gpu.launch_at(kernel, offset, global, local)?;
    Ok(gpu.read(&out))
}

#[track_caller]
fn assert_tells(gpu: &Gpu, program: &Program, case: Launch) {
    let told = launch(gpu, &program.kernel("tell").unwrap(), 27, case);
    assert_same(&told.unwrap(), &facts(case));
}

fn build_tell(gpu: &Gpu, options: &str) -> Program {
    gpu.build(
        &[TELL, LINEAR_ID].concat(),
        &format!("-DATTRIBUTES= {options}"),
    )
}

/// Programs that are rebuilt in each way there is, all of which take `REQUIRED`.
pub fn of_every_kind(gpu: &Gpu) -> Vec<Program> {
    let objects =
        [TELL, LINEAR_ID].map(|source| gpu.compile(source, "-cl-std=CL2.0 -DATTRIBUTES=", &[]));
    let objects = objects.map(Result::unwrap);
    let plain = build_tell(gpu, "-cl-std=CL3.0 -cl-opt-disable -g");
    let from_il = gpu.context.program_from_il(&spirv_of(&plain)).unwrap();
    from_il.build("").unwrap();
    let required = "-cl-std=CL2.0 -DATTRIBUTES=__attribute__((reqd_work_group_size(4,3,2)))";
    let with_state = format!("global int state;{TELL}{LINEAR_ID} kernel void k() {{ state++; }}");
    vec![
        gpu.link(&[&objects[0], &objects[1]], "").unwrap(),
        gpu.load(&binary_of(&plain)),
        from_il,
        build_tell(gpu, required),
        gpu.build(&with_state, "-cl-std=CL2.0 -DATTRIBUTES="),
    ]
}

pub const REQUIRED: Launch = (&[1, 2, 3], &[9, 7, 5], &[4, 3, 2]);

#[test]
fn every_work_item_function_is_right_in_every_group() {
    isolated(|| {
        let gpu = Gpu::new();
        let offered = gpu.device.info(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT);
        assert_eq!(offered.ok(), Some(CL_TRUE));
        let program = build_tell(&gpu, "-cl-std=CL2.0");
        let cases: [Launch; 8] = [
            (&[], &[1000], &[64]),
            (&[7], &[10], &[64]),
            (&[], &[128], &[64]),
            (&[5, 6], &[33, 17], &[8, 8]),
            (&[0, 0], &[32, 9], &[16, 8]),
            (&[0, 0, 0], &[5, 1, 1], &[2, 1, 1]),
            (&[3 << 32 | 9, 1 << 31], &[7, 3], &[4, 2]),
            REQUIRED,
        ];
        for case in cases {
            assert_tells(&gpu, &program, case);
        }
    });
}

#[test]
fn so_it_is_after_a_link_from_a_binary_or_il_with_a_required_size_and_with_variables() {
    isolated(|| {
        let gpu = Gpu::new();
        for program in of_every_kind(&gpu) {
            assert_tells(&gpu, &program, REQUIRED);
        }
    });
}

pub const SUB_GROUPS: &str = "
    kernel void count(global ulong *out) {
        ulong facts[] = {get_max_sub_group_size(), get_enqueued_num_sub_groups(),
                         get_num_sub_groups(), get_sub_group_id(), get_sub_group_local_id(),
                         get_sub_group_size(), sub_group_reduce_add(1), work_group_reduce_add(1)};
        for (int i = 0; i < 8; i++) out[get_global_id(0) * 8 + i] = facts[i];
    }";

#[test]
fn the_last_group_has_fewer_sub_groups_of_the_same_size() {
    isolated(|| {
        let gpu = Gpu::new();
        let program = gpu.build(SUB_GROUPS, "-cl-std=CL3.0");
        let kernel = program.kernel("count").unwrap();
        let width = launch(&gpu, &kernel, 8, (&[], &[100], &[100])).unwrap()[0];
        let of_item = |item: usize| {
            let (items, within) = (if item < 200 { 100 } else { 37usize }, item % 100);
            let size = width.min(items - within / width * width);
            let counts = [100usize, items].map(|items| items.div_ceil(width));
            let [id, local_id] = [within / width, within % width];
            [width, counts[0], counts[1], id, local_id, size, size, items]
        };
        let told = launch(&gpu, &kernel, 8, (&[], &[237], &[100])).unwrap();
        assert_same(&told, &Vec::from_iter((0..237).flat_map(of_item)));
    });
}

#[test]
fn a_program_that_was_promised_uniform_groups_gets_no_others() {
    isolated(|| {
        let gpu = Gpu::new();
        let source = "kernel void size(global ulong *out) {
            out[get_global_id(0)] = get_local_size(0);
        }";
        let free = gpu.compile(source, "-cl-std=CL2.0", &[]).unwrap();
        let older = gpu.compile("void other(void) {}", "", &[]).unwrap();
        let programs = [
            gpu.build(source, ""),
            gpu.build(source, "-cl-std=CL3.0 -cl-uniform-work-group-size"),
            gpu.link(&[&free, &older], "").unwrap(),
        ];
        let sizes = |program: &Program, local| {
            launch(
                &gpu,
                &program.kernel("size").unwrap(),
                1,
                (&[], &[263], local),
            )
        };
        for program in &programs {
            assert_code(sizes(program, &[64]), CL_INVALID_WORK_GROUP_SIZE);
            log().assert_has(&["does not divide", "-cl-std=CL2.0"]);
            assert_same(&sizes(program, &[]).unwrap(), &[1; 263]);
        }
        let chosen = sizes(&gpu.link(&[&free], "").unwrap(), &[]).unwrap();
        assert_same(&chosen, &[&[256; 256][..], &[7; 7]].concat());
    });
}

#[test]
fn a_kernel_that_finds_its_place_by_its_group_is_given_uniform_groups() {
    isolated(|| {
        let gpu = Gpu::new();
        let source = "kernel void visit(global ulong *out) {
            out[get_group_id(0) * get_local_size(0) + get_local_id(0)] += 1;
        }";
        let kernel = gpu.build(source, "-cl-std=CL2.0").kernel("visit").unwrap();
        let visits = launch(&gpu, &kernel, 1, (&[], &[1009], &[]));
        assert_same(&visits.unwrap(), &[1; 1009]);
    });
}

#[test]
fn a_kernel_that_asks_only_for_its_global_id_needs_no_rebuild() {
    Process::new().env("ZEGLASS_LOG", "info").run(|| {
        let gpu = Gpu::new();
        let source = "kernel void visit(global ulong *out) {
            out[(get_global_id(1) - 5) * 263 + get_global_id(0) - 3] += 1;
        }";
        for (options, local) in [("", &[][..]), ("-cl-std=CL2.0", &[16, 4])] {
            let kernel = gpu.build(source, options).kernel("visit").unwrap();
            let visits = launch(&gpu, &kernel, 1, (&[3, 5], &[263, 11], local));
            assert_same(&visits.unwrap(), &[1; 263 * 11]);
        }
        assert!(!log().has(&["rebuilding a program"]));
    });
}

#[test]
fn a_kernel_with_no_room_for_its_range_gets_uniform_groups_or_a_refusal() {
    isolated(|| {
        let gpu = Gpu::new();
        let source = "typedef struct { long values[250]; } large;
            kernel void size(global ulong *out, large unused) {
                out[get_global_id(0)] = get_num_groups(0);
            }";
        let kernel = gpu.build(source, "-cl-std=CL2.0").kernel("size").unwrap();
        kernel.set(1, &[[0i64; 25]; 10]).unwrap();
        let groups = |local| launch(&gpu, &kernel, 1, (&[], &[263], local));
        assert_same(&groups(&[]).unwrap(), &[263; 263]);
        assert_code(groups(&[64]), CL_OUT_OF_RESOURCES);
        log().assert_has(&["the arguments of the kernel size leave less than 128"]);
    });
}
