//! Where the application's callbacks run: never inside an unrelated call, never nested, and never
//! in the way of commands.

use std::ffi::{CStr, c_char, c_void};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use harness::cl::sys::*;
use harness::cl::{Context, Device, Mem, Result};
use support::{PATIENCE, Process, assert_code, device_switch, eventually};

use crate::fixture::{Fixture, create, enqueue, start_read, start_write, test, test_in};

type Action = Box<dyn FnOnce() + Send>;

extern "C" fn call_action(_: *mut c_void, action: *mut c_void) {
    // SAFETY: this is a box from `boxed`, and a destructor callback runs once.
    let action = unsafe { Box::from_raw(action.cast::<Action>()) };
    action();
}

fn boxed(action: impl FnOnce() + Send + 'static) -> *mut c_void {
    Box::into_raw(Box::new(Box::new(action) as Action)).cast()
}

fn when_destroyed(mem: &Mem, action: impl FnOnce() + Send + 'static) {
    // SAFETY: the callback takes such a box.
    let code =
        unsafe { clSetMemObjectDestructorCallback(mem.raw(), Some(call_action), boxed(action)) };
    assert_eq!(code, CL_SUCCESS);
}

/// An action that reports its label and its thread.
fn report(
    send: &Sender<(&'static str, ThreadId)>,
    label: &'static str,
) -> impl FnOnce() + Send + 'static {
    let send = send.clone();
    move || send.send((label, thread::current().id())).unwrap()
}

fn next<T>(heard: &Receiver<T>) -> T {
    heard.recv_timeout(PATIENCE).unwrap()
}

/// Keeps the callback thread in a callback until the result is dropped.
fn stall_callbacks(context: &Context) -> Result<Sender<()>> {
    let ((started, start), (resume, resumed)) = (channel(), channel());
    let event = context.user_event()?;
    event.on(CL_COMPLETE, move |_| {
        started.send(()).unwrap();
        let _ = resumed.recv();
    })?;
    event.set_status(CL_COMPLETE)?;
    next(&start);
    Ok(resume)
}

#[test]
fn a_callback_may_take_a_lock_that_is_held_round_other_calls() {
    const COMMANDS: usize = 2000;
    test(|on| {
        let (count, buffer) = (Arc::new(Mutex::new(0)), on.context.buffer(0, 4)?);
        for index in 0..COMMANDS {
            let _locked = count.lock().unwrap();
            let event = on.queue.fill(&buffer, index as u32, 0, 4)?;
            let count = count.clone();
            event.on(CL_COMPLETE, move |_| *count.lock().unwrap() += 1)?;
            match index % 100 {
                0 => event.wait()?,
                1 => drop(event.status()?),
                2 => on.queue.finish()?,
                _ => {}
            }
        }
        eventually("every callback", || *count.lock().unwrap() == COMMANDS);
        assert_eq!(on.queue.read::<u32>(&buffer)?, [COMMANDS as u32 - 1]);
        Ok(())
    });
}

#[test]
fn a_callback_that_another_sets_off_comes_after_it() {
    test(|on| {
        let (outer, inner) = (on.context.user_event()?, on.context.user_event()?);
        let (buffer, (send, heard)) = (on.context.buffer(0, 4)?, channel());
        let (inner_ran, outer_ended) = (report(&send, "inner"), report(&send, "outer"));
        inner.on(CL_COMPLETE, move |_| inner_ran())?;
        when_destroyed(&buffer, report(&send, "destructor"));
        outer.on(CL_COMPLETE, move |_| {
            inner.set_status(CL_COMPLETE).unwrap();
            drop(buffer);
            outer_ended();
        })?;
        outer.set_status(CL_COMPLETE)?;
        let order = [(); 3].map(|()| next(&heard).0);
        assert_eq!(order, ["outer", "inner", "destructor"]);
        Ok(())
    });
}

#[test]
fn held_commands_go_on_while_a_callback_blocks() {
    test_in(Process::new().env("SOFTZE_DELAY_MS", "20"), |on| {
        let (other, source) = (on.queue_with(0)?, on.context.buffer_from(&[9u8; 64])?);
        let (target, mut host) = (on.context.buffer(0, 64)?, [0u8; 64]);
        let ((started, start), (_resume, resumed)) = (channel(), channel::<()>());
        on.queue
            .fill(&target, 0u8, 0, 64)?
            .on(CL_COMPLETE, move |_| {
                started.send(()).unwrap();
                let _ = resumed.recv();
            })?;
        next(&start);
        // Only the first queue's watcher can retire the read that the write waits for.
        let read = start_read(&on.queue, &source, &raw mut host[..], &[])?;
        start_write(&other, &target, &raw const host[..], &[&read])?;
        assert_eq!(other.read::<u8>(&target)?, [9; 64]);
        Ok(())
    });
}

#[test]
fn a_destructor_runs_inside_the_release_of_its_own_object_and_no_other_call() {
    test(|on| {
        let (this, (send, heard)) = (thread::current().id(), channel());
        let parent = on.context.buffer(0, 256)?;
        let child = parent.sub_buffer(0, 128, 128)?;
        when_destroyed(&parent, report(&send, "parent"));
        when_destroyed(&child, report(&send, "child"));
        drop(parent);
        drop(child);
        assert_eq!(heard.try_recv(), Ok(("child", this)));
        assert!(matches!(next(&heard), ("parent", thread) if thread != this));

        let (gate, busy) = (on.context.user_event()?, on.context.buffer(0, 4)?);
        when_destroyed(&busy, report(&send, "busy"));
        on.queue.barrier(&[&gate])?;
        on.queue.fill(&busy, 1u8, 0, 4)?;
        drop(busy);
        gate.set_status(-1)?;
        on.queue.finish()?;
        assert!(matches!(next(&heard), ("busy", thread) if thread != this));
        Ok(())
    });
}

#[test]
fn a_posted_destructor_keeps_its_handle_and_comes_before_those_of_its_owners() {
    Process::new().run(|| {
        let (Fixture { queue, context }, (send, heard)) = (Fixture::new().unwrap(), channel());
        let parent = context.buffer(0, 256).unwrap();
        let child = parent.sub_buffer(0, 128, 128).unwrap();
        let (gate, handle) = (context.user_event().unwrap(), child.raw());
        when_destroyed(&parent, report(&send, "parent"));
        when_destroyed(&child, report(&send, "child"));
        let action = boxed(report(&send, "context"));
        // SAFETY: the callback takes such a box.
        unsafe { clSetContextDestructorCallback(context.raw(), Some(call_action), action) };
        let stall = stall_callbacks(&context).unwrap();
        queue.barrier(&[&gate]).unwrap();
        queue.fill(&child, 1u8, 0, 128).unwrap();
        drop(child);
        gate.set_status(CL_COMPLETE).unwrap();
        queue.finish().unwrap();
        let others = Vec::from_iter((0..100).map(|_| context.buffer(0, 4).unwrap()));
        assert!(others.iter().all(|other| other.raw() != handle));
        drop((others, parent, gate, queue, context));
        assert!(heard.try_recv().is_err());
        drop(stall);
        let order = [(); 3].map(|()| next(&heard).0);
        assert_eq!(order, ["child", "parent", "context"]);
    });
}

#[test]
fn a_free_function_runs_outside_its_enqueue_and_does_not_hold_up_the_last_release() {
    extern "C" fn free(
        _: cl_command_queue,
        _: cl_uint,
        _: *const *const c_void,
        action: *mut c_void,
    ) {
        call_action(std::ptr::null_mut(), action);
    }
    test(|on| {
        let (queue, (send, heard)) = (on.queue_with(0)?, channel());
        let stall = stall_callbacks(&on.context)?;
        let (mut list, action) = (
            [std::ptr::null_mut::<c_void>()],
            boxed(report(&send, "free")),
        );
        let list = list.as_mut_ptr();
        let freed = enqueue!(
            queue,
            &[],
            clEnqueueSVMFree(1, list as _, Some(free), action)
        )?;
        drop(queue);
        assert!(heard.try_recv().is_err());
        drop(stall);
        freed.wait()?;
        assert_ne!(heard.try_recv().unwrap().1, thread::current().id());
        Ok(())
    });
}

#[test]
fn the_context_hears_of_a_lost_device_outside_the_call_that_found_it() {
    static HEARD: Mutex<Vec<(String, ThreadId)>> = Mutex::new(Vec::new());
    extern "C" fn notify(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: a message ends in a NUL.
        let message = unsafe { CStr::from_ptr(message) }
            .to_string_lossy()
            .into_owned();
        HEARD
            .lock()
            .unwrap()
            .push((message, thread::current().id()));
    }
    let thread_of = |start: &str| {
        let heard = HEARD.lock().unwrap();
        let found = heard.iter().find(|(message, _)| message.starts_with(start));
        found.map(|(_, thread)| *thread)
    };
    Process::new().run(|| {
        let device = Device::first().unwrap().raw();
        let (no_properties, no_data) = (std::ptr::null(), std::ptr::null_mut());
        let context = create!(
            Context,
            clCreateContext(no_properties, 1, &device, Some(notify), no_data)
        )
        .unwrap();
        let (queue, buffer) = (context.queue().unwrap(), context.buffer(0, 4).unwrap());
        device_switch("LOSE", 1);
        assert_code(queue.read::<u8>(&buffer), CL_OUT_OF_RESOURCES);
        let this = Some(thread::current().id());
        assert_eq!(thread_of("clEnqueueReadBuffer"), this);
        eventually("the message", || thread_of("a command failed").is_some());
        assert_ne!(thread_of("a command failed"), this);
    });
}
