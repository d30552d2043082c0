//! Shared objects are whole OpenCL objects: every command works on them.

use std::mem::ManuallyDrop;
use std::sync::mpsc;
use std::time::Duration;

use crate::fixture::*;

#[test]
fn fill_write_copy_map_and_read_act_on_a_shared_buffer() {
    each_route(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(25), &stack.queue);
        let plain = stack.cl.buffer_from(&words(25, 1)).unwrap();
        let mut expected = words(25, 0);
        expected[1..4].fill(7);
        expected[5..7].copy_from_slice(&[8, 9]);
        expected[10..15].copy_from_slice(&words(25, 1)[2..7]);
        expected[20..].fill(u32::MAX);
        let frame = || {
            queue.fill(&shared, 7u32, 4, 12)?;
            queue.write(&shared, 20, &[8u32, 9])?;
            queue.copy((&plain, 8), (&shared, 40), 20)?;
            queue.map(&shared, CL_MAP_READ | CL_MAP_WRITE, 80, 20, |bytes| {
                assert_same(bytes, bytemuck::cast_slice(&words(25, 0)[20..]));
                bytes.fill(255);
            })?;
            queue.copy((&shared, 0), (&plain, 0), 100)?;
            queue.read::<u32>(&shared)
        };
        assert_same(&queue.holding(&[&shared], frame).unwrap(), &expected);
        assert_same(&queue.read(&plain).unwrap(), &expected);
        assert_same(&buffer.read(), &expected);
    });
}

#[test]
fn fill_write_copy_map_and_read_act_on_a_shared_image() {
    each_route(|stack| {
        let ((subject, image), queue) = (stack.texture(), &stack.queue);
        let plain = stack
            .cl
            .image(0, CL_MEM_OBJECT_IMAGE2D, cl::Format::RGBA8, subject.size)
            .unwrap();
        let bytes = stack.cl.buffer_from(&subject.pattern(2)).unwrap();
        let after = |command: &dyn Fn() -> cl::Result<cl::Event>| {
            queue.holding(&[&image], command).unwrap();
            subject.read()
        };
        assert_same(
            &after(&|| queue.write_image(&image, &subject.pattern(1))),
            &subject.pattern(1),
        );
        after(&|| queue.copy_image((&image, [0; 3]), (&plain, [0; 3]), subject.size));
        assert_same(
            &after(&|| queue.copy_buffer_to_image(&bytes, &image)),
            &subject.pattern(2),
        );
        assert_same(
            &after(&|| queue.copy_image((&plain, [0; 3]), (&image, [0; 3]), subject.size)),
            &subject.pattern(1),
        );

        let mut expected = subject.pattern(1);
        expected[(33 * 2 + 1) * 4..][..5 * 4].fill(255);
        assert_same(
            &after(&|| queue.fill_image(&image, [1f32; 4], [1, 2, 0], [5, 1, 1])),
            &expected,
        );
        after(&|| queue.copy_image_to_buffer(&image, &bytes));
        assert_same(&queue.read(&bytes).unwrap(), &expected);

        let clear_last_row = |mapped: &mut [u8], pitch| {
            assert_same(
                &mapped[2 * pitch..][..33 * 4],
                &expected[2 * 33 * 4..][..33 * 4],
            );
            mapped[16 * pitch..].fill(0);
        };
        queue
            .holding(&[&image], || {
                queue.map_image(&image, CL_MAP_READ | CL_MAP_WRITE, clear_last_row)
            })
            .unwrap();
        expected[16 * 33 * 4..].fill(0);
        assert_same(&subject.read(), &expected);
    });
}

#[test]
fn a_sub_buffer_changes_its_part_alone_and_keeps_its_parent_shared() {
    each_route(|stack| {
        let (buffer, shared) = stack.buffer(1024);
        let part = shared.sub_buffer(0, 1024, 100).unwrap();
        assert_eq!(
            part.info::<usize>(CL_MEM_ASSOCIATED_MEMOBJECT).unwrap(),
            shared.raw() as usize
        );
        assert_eq!(
            part.info::<u64>(CL_MEM_FLAGS).unwrap() & CL_MEM_USE_HOST_PTR,
            0
        );
        assert_eq!(part.info::<usize>(CL_MEM_HOST_PTR).unwrap(), 0);
        let runner = stack.runner();
        runner
            .holding(&[&shared], || runner.scramble(&part, 5))
            .unwrap();
        let mut expected = words(1024, 0);
        let changed = harness::matrix::Runner::scrambled(&expected[256..281], 5);
        expected[256..281].copy_from_slice(&changed);
        assert_same(&buffer.read(), &expected);

        stack.queue.acquire(&[&shared], &[]).unwrap();
        drop(shared);
        assert_same(&stack.queue.read(&part).unwrap(), &changed);
    });
}

#[test]
fn acquire_and_release_events_have_their_type_times_and_callbacks() {
    each_route(|stack| {
        let ((_, shared), (_, image)) = (stack.buffer(25), stack.texture());
        let queue = stack
            .cl
            .queue_with(stack.device, CL_QUEUE_PROFILING_ENABLE)
            .unwrap();
        let acquired = queue.acquire(&[&shared, &image], &[]).unwrap();
        let released = queue.release(&[&shared, &image], &[&acquired]).unwrap();
        released.wait().unwrap();
        let mut end_of_last = 0;
        for (event, command) in [
            (acquired, CL_COMMAND_ACQUIRE_GL_OBJECTS),
            (released, CL_COMMAND_RELEASE_GL_OBJECTS),
        ] {
            assert_eq!(event.command_type().unwrap(), command);
            assert_eq!(event.status().unwrap(), CL_COMPLETE);
            assert_eq!(
                event.info::<usize>(CL_EVENT_COMMAND_QUEUE).unwrap(),
                queue.raw() as usize
            );
            assert_eq!(
                event.info::<usize>(CL_EVENT_CONTEXT).unwrap(),
                stack.cl.raw() as usize
            );
            let times = [
                CL_PROFILING_COMMAND_QUEUED,
                CL_PROFILING_COMMAND_SUBMIT,
                CL_PROFILING_COMMAND_START,
                CL_PROFILING_COMMAND_END,
            ];
            let times = times.map(|name| event.time(name).unwrap());
            assert!(
                times[0] > 0 && times.is_sorted() && times[3] >= end_of_last,
                "{times:?}"
            );
            end_of_last = times[3];
            let (sender, receiver) = mpsc::channel();
            event
                .on(CL_COMPLETE, move |status| sender.send(status).unwrap())
                .unwrap();
            assert_eq!(
                receiver.recv_timeout(Duration::from_secs(60)),
                Ok(CL_COMPLETE)
            );
        }
    });
}

#[test]
fn a_callback_knows_its_command_after_the_event_is_let_go_and_holds_up_no_gl_work() {
    each_route(|stack| {
        let ((buffer, shared), gate) = (stack.buffer(25), stack.cl.user_event().unwrap());
        let ((tell, told), (resume, resumed)) = (mpsc::channel(), mpsc::channel::<()>());
        let acquired = stack.queue.acquire(&[&shared], &[&gate]).unwrap();
        let handle = acquired.raw() as usize;
        let callback = move |_| {
            // SAFETY: the event lives as long as its callback runs, and the reference is not ours.
            let event = ManuallyDrop::new(unsafe { cl::Event::from_raw(handle as _) });
            tell.send(event.command_type().unwrap()).unwrap();
            resumed.recv().unwrap();
        };
        acquired.on(CL_COMPLETE, callback).unwrap();
        drop(acquired);
        stack.queue.flush().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| gate.set_status(CL_COMPLETE).unwrap());
            assert_eq!(told.recv().unwrap(), CL_COMMAND_ACQUIRE_GL_OBJECTS);
            // Asking GL about an object takes the hidden context.
            let (empty, flags) = (Texture::empty(raw::TEXTURE_2D), CL_MEM_READ_ONLY);
            assert_code(
                stack.cl.share_texture(flags, empty.target, 0, empty.name),
                CL_INVALID_GL_OBJECT,
            );
            resume.send(()).unwrap();
        });
        stack.queue.release(&[&shared], &[]).unwrap();
        stack.buffer_round_trip(&buffer, &shared);
    });
}

#[test]
fn a_destructor_callback_runs_when_the_last_reference_goes() {
    extern "C" fn destroyed(_: cl_mem, sender: *mut c_void) {
        unsafe { Box::from_raw(sender.cast::<mpsc::Sender<()>>()) }
            .send(())
            .unwrap();
    }
    each_route(|stack| {
        let ((buffer, shared), (sender, receiver)) = (stack.buffer(25), mpsc::channel::<()>());
        let sender = Box::into_raw(Box::new(sender)).cast();
        assert_raw_code(
            unsafe { clSetMemObjectDestructorCallback(shared.raw(), Some(destroyed), sender) },
            CL_SUCCESS,
        );
        assert_eq!(shared.info::<u32>(CL_MEM_REFERENCE_COUNT).unwrap(), 1);
        drop(shared.clone());
        stack.buffer_round_trip(&buffer, &shared);
        assert!(receiver.try_recv().is_err());
        drop(shared);
        assert_eq!(receiver.recv_timeout(Duration::from_secs(60)), Ok(()));
    });
}

#[test]
fn an_object_acquired_on_one_queue_is_used_and_released_on_others() {
    each_route(|stack| {
        let (buffer, shared) = stack.buffer(25);
        let [second, third] = [(); 2].map(|()| stack.cl.queue().unwrap());
        stack
            .queue
            .acquire(&[&shared], &[])
            .unwrap()
            .wait()
            .unwrap();
        let filled = second.fill(&shared, 3u32, 0, 40).unwrap();
        second.flush().unwrap();
        third.release(&[&shared], &[&filled]).unwrap();
        assert_same(&buffer.read(), &[&[3; 10], &words(25, 0)[10..]].concat());
    });
}

#[test]
fn an_out_of_order_queue_obeys_the_wait_lists() {
    each_route(|stack| {
        let ((buffer, shared), (subject, image)) = (stack.buffer(25), stack.texture());
        let queue = stack
            .cl
            .queue_with(stack.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
            .unwrap();
        let slow = SlowKernel::new(stack);
        for seed in 1..3 {
            let acquired = queue.acquire(&[&shared, &image], &[]).unwrap();
            queue.barrier(&[&acquired]).unwrap();
            let ran = slow.start(&queue, &shared, &image, seed);
            queue
                .release(&[&shared, &image], &[&ran])
                .unwrap()
                .wait()
                .unwrap();
            SlowKernel::assert_seen_by_gl(&buffer, &subject, seed);
        }
    });
}
