//! OpenCL C through Intel's real front end and back end.

use harness::cl::{self, Info, sys::*};

use crate::journal::{Entry, Journal};

const SOURCE: &str = "kernel void scale(global float *values, local float *shared, float by) {
    shared[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = by * shared[get_local_size(0) - 1 - get_local_id(0)];
}";

#[test]
fn source_and_its_binary_both_launch_the_groups_asked_for() {
    support::Process::new().uncached().run(|| {
        let device = cl::Device::first().unwrap();
        let context = cl::Context::new(device).unwrap();
        let (queue, values) = (context.queue().unwrap(), context.buffer(0, 4096).unwrap());
        let built = context.build(SOURCE, "-cl-fast-relaxed-math").unwrap();
        let loaded = context
            .program_from_binary(device, &built.binaries().unwrap()[0])
            .unwrap();
        loaded.build("").unwrap();
        for program in [built, loaded] {
            let kernel = program.kernel("scale").unwrap();
            kernel.set_all(&[&values, &cl::Local(256), &2f32]).unwrap();
            let launch = || {
                queue
                    .launch(&kernel, &[1024], Some(&[64]), &[])
                    .unwrap()
                    .wait()
                    .unwrap()
            };
            assert!(
                Journal::during(launch)
                    .0
                    .contains(&Entry::Dispatch([16, 1, 1]))
            );
        }
    });
}

#[test]
fn an_error_of_the_back_end_reaches_the_build_log() {
    support::Process::new().uncached().run(|| {
        let context = cl::Context::new(cl::Device::first().unwrap()).unwrap();
        let source = "int elsewhere(int); kernel void call(global int *x) { *x = elsewhere(*x); }";
        let error = context.build(source, "").err().unwrap();
        assert_eq!(error.code, CL_BUILD_PROGRAM_FAILURE);
        assert!(error.log.contains("elsewhere"), "{}", error.log);
    });
}

/// The limit is just under 4 GiB on runtime 22.43, and beyond it on later ones.
#[test]
fn four_queues_reach_their_own_slices_of_a_large_buffer() {
    const SLICE: usize = 8192;
    support::isolated(|| {
        let device = cl::Device::first().unwrap();
        let context = cl::Context::new(device).unwrap();
        let limit = device.info::<usize>(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap();
        let size = limit.min(5 << 30);
        let buffer = context.buffer(0, size).unwrap();
        let program = context
            .build("kernel void k(global int *x) { *x = 1; }", "")
            .unwrap();
        let starts = [SLICE, 2 << 30, size / 8 * 7 / SLICE * SLICE, size - SLICE];
        let work = |start| {
            let (queue, kernel) = (context.queue().unwrap(), program.kernel("k").unwrap());
            let slice = buffer.sub_buffer(0, start, SLICE).unwrap();
            queue.run(&kernel, &[&slice], &[1]).unwrap().wait().unwrap();
        };
        let journal = Journal::during(|| {
            std::thread::scope(|scope| {
                for start in starts {
                    scope.spawn(move || work(start));
                }
            });
        });
        let offsets = Vec::from_iter(journal.0.iter().filter_map(|entry| match entry {
            Entry::Pointer(place) => Some(place.offset as usize),
            Entry::Buffer(buffer) => Some(buffer.place.offset as usize),
            _ => None,
        }));
        assert!(
            starts.iter().all(|start| offsets.contains(start)),
            "{starts:?} in {offsets:?}"
        );
    });
}

#[test]
fn alpha_luminance_and_intensity_reach_a_kernel_with_their_swizzles() {
    support::isolated(|| {
        let context = cl::Context::new(cl::Device::first().unwrap()).unwrap();
        let (queue, out) = (context.queue().unwrap(), context.buffer(0, 16).unwrap());
        let source = "kernel void look(read_only image2d_t image, global float4 *out)
            { *out = read_imagef(image, (int2)0); }";
        let kernel = context.build(source, "").unwrap().kernel("look").unwrap();
        for (order, wanted) in [
            (CL_A, "000R"),
            (CL_LUMINANCE, "RRR1"),
            (CL_INTENSITY, "RRRR"),
        ] {
            let (kind, format) = (CL_MEM_OBJECT_IMAGE2D, cl::Format::new(order, CL_FLOAT));
            let image = context
                .image(CL_MEM_READ_ONLY, kind, format, [24, 8, 1])
                .unwrap();
            let journal = Journal::during(|| {
                queue
                    .run(&kernel, &[&image, &out], &[1])
                    .unwrap()
                    .wait()
                    .unwrap();
            });
            let is_it =
                |entry: &Entry| matches!(entry, Entry::Image(state) if state.swizzle == wanted);
            assert!(journal.0.iter().any(is_it), "{journal:?}");
        }
    });
}
