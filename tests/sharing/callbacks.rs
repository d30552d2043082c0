//! The application's callbacks, beside frames.

use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};
use std::thread;

use support::PATIENCE;

use crate::fixture::*;

#[test]
fn copies_go_on_while_a_callback_waits_for_a_lock() {
    each_route(|stack| {
        let ((buffer, shared), (_, background)) = (stack.buffer(25), stack.buffer(25));
        let (other, gate) = (stack.cl.queue().unwrap(), stack.cl.user_event().unwrap());
        let (lock, (tell, told)) = (Arc::new(Mutex::new(())), channel());
        let (wanted, guard) = (Arc::clone(&lock), lock.lock().unwrap());
        other.acquire(&[&background], &[&gate]).unwrap();
        other.fill(&background, 7u32, 0, 100).unwrap();
        let released = other.release(&[&background], &[]).unwrap();
        let callback = move |_| {
            tell.send("entered").unwrap();
            drop(wanted.lock());
            tell.send("left").unwrap();
        };
        released.on(CL_COMPLETE, callback).unwrap();
        other.flush().unwrap();
        gate.set_status(CL_COMPLETE).unwrap();
        assert_eq!(told.recv_timeout(PATIENCE), Ok("entered"));

        for is_gl_current in [true, false] {
            let before = buffer.read();
            let frame = || stack.kernel_scrambles(&shared, &before);
            let expected = stack.with_gl_current(is_gl_current, frame);
            stack.queue.finish().unwrap();
            assert_same(&buffer.read(), &expected);
        }
        drop(guard);
        assert_eq!(told.recv_timeout(PATIENCE), Ok("left"));
    });
}

#[test]
fn callbacks_run_one_after_another_and_inside_no_call() {
    each_route(|stack| {
        let ((_, shared), queue) = (stack.buffer(25), &stack.queue);
        let [first, second] = [(); 2].map(|()| stack.cl.user_event().unwrap());
        let ((tell, told), main) = (channel(), thread::current().id());
        let teller = |what| {
            let tell = tell.clone();
            move |_| tell.send((what, thread::current().id())).unwrap()
        };
        let (enter, leave, next) = (teller("enters"), teller("leaves"), second.clone());
        let outer = move |status| {
            enter(status);
            next.set_status(CL_COMPLETE).unwrap();
            leave(status);
        };
        first.on(CL_COMPLETE, outer).unwrap();
        second.on(CL_COMPLETE, teller("is set off")).unwrap();
        let hear = |expected| {
            let (what, thread) = told.recv_timeout(PATIENCE).unwrap();
            assert_eq!(what, expected);
            assert_ne!(thread, main, "the callback that {what} runs inside a call");
        };
        first.set_status(CL_COMPLETE).unwrap();
        ["enters", "leaves", "is set off"]
            .into_iter()
            .for_each(hear);

        queue.acquire(&[&shared], &[]).unwrap();
        let filled = queue.fill(&shared, 7u32, 0, 100).unwrap();
        let released = queue.release(&[&shared], &[]).unwrap();
        for event in [filled, released] {
            event.on(CL_COMPLETE, teller("comes late")).unwrap();
            hear("comes late");
        }
    });
}
