//! OpenCL C through Intel's real front end and back end.

use harness::cl::{self, sys::*};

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
