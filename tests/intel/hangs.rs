//! A GPU that hangs, as Intel's own driver reports it.

use std::sync::mpsc::channel;

use harness::cl::{self, sys::*};
use libloading::os::unix::Library;
use support::{PATIENCE, assert_code, isolated, log};

fn hang() {
    // SAFETY: the type is that in sim.h.
    unsafe { Library::this().get::<extern "C" fn()>(b"sim_i915_hang") }.unwrap()();
}

#[test]
fn a_hang_fails_the_events_and_wakes_every_waiter() {
    isolated(|| {
        let context = cl::Context::new(cl::Device::first().unwrap()).unwrap();
        let [queue, other] = [(); 2].map(|()| context.queue().unwrap());
        let buffer = context.buffer(0, 4096).unwrap();
        let program = context.build("kernel void k(global int *x) { *x = 1; }", "");
        let kernel = program.unwrap().kernel("k").unwrap();
        let launch = || queue.run(&kernel, &[&buffer], &[1]).unwrap();
        launch().wait().unwrap();
        let never = context.user_event().unwrap();
        let held = other.marker(&[&never]).unwrap();

        hang();
        let events = [launch(), launch(), held];
        let (send, heard) = channel();
        let tell = move |status| send.send(status).unwrap();
        events[1].on(CL_COMPLETE, tell).unwrap();
        std::thread::scope(|scope| {
            for event in &events {
                scope.spawn(|| {
                    assert_code(event.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
                    assert_eq!(event.status().unwrap(), CL_OUT_OF_RESOURCES);
                });
            }
        });
        assert_eq!(heard.recv_timeout(PATIENCE), Ok(CL_OUT_OF_RESOURCES));
        assert_code(queue.finish(), CL_OUT_OF_RESOURCES);
        assert_code(other.read::<u8>(&buffer), CL_OUT_OF_RESOURCES);
        log().assert_has(&["the device was lost"]);
    });
}
