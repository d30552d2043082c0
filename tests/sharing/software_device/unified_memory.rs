//! The ICD's unified shared memory, beside shared objects.

use harness::cl::usm::{Kind, Usm};

use crate::fixture::*;

const COUNT: usize = 64;
const SOURCE: &str = "
    kernel void exchange(global uint *first, global uint *second) {
        size_t i = get_global_id(0);
        uint kept = first[i];
        first[i] = second[i];
        second[i] = kept;
    }";

#[test]
fn a_kernel_exchanges_a_gl_buffer_with_every_kind_of_allocation() {
    each_route(|stack| {
        let usm = Usm::new(&stack.cl, &stack.queue).unwrap();
        let kernel = stack
            .cl
            .build(SOURCE, "")
            .unwrap()
            .kernel("exchange")
            .unwrap();
        for kind in Kind::ALL {
            let ((buffer, shared), queue) = (stack.buffer(COUNT), &stack.queue);
            let address = usm.allocate_from(kind, &words(COUNT, 1)).unwrap();
            usm.set_argument(&kernel, 1, address).unwrap();
            queue.acquire(&[&shared], &[]).unwrap();
            queue.run(&kernel, &[&shared], &[COUNT]).unwrap();
            queue.release(&[&shared], &[]).unwrap();
            assert_same(&buffer.read(), &words(COUNT, 1));
            assert_same(&usm.read(address, COUNT).unwrap(), &words(COUNT, 0));
        }
    });
}

#[test]
fn an_object_that_a_pointer_has_replaced_as_an_argument_is_not_copied_back() {
    each_route(|stack| {
        let usm = Usm::new(&stack.cl, &stack.queue).unwrap();
        let kernel = stack
            .cl
            .build(SOURCE, "")
            .unwrap()
            .kernel("exchange")
            .unwrap();
        let ((buffer, shared), queue) = (stack.buffer(COUNT), &stack.queue);
        kernel.set_all(&[&shared, &shared]).unwrap();
        let address = usm.allocate(Kind::Device, 8).unwrap();
        usm.set_argument(&kernel, 0, address).unwrap();
        // SAFETY: the kernel is live.
        let code = unsafe { clSetKernelArgSVMPointer(kernel.raw(), 1, (address + 4) as _) };
        assert_eq!(code, CL_SUCCESS);
        queue.acquire(&[&shared], &[]).unwrap().wait().unwrap();
        buffer.write(0, &words(COUNT, 1));
        gl::finish();
        queue.launch(&kernel, &[1], None, &[]).unwrap();
        queue.release(&[&shared], &[]).unwrap();
        assert_same(&buffer.read(), &words(COUNT, 1));
    });
}

#[test]
fn a_release_does_not_wait_for_a_fill_that_a_user_event_holds() {
    each_route(|stack| {
        let (usm, queue) = (Usm::new(&stack.cl, &stack.queue).unwrap(), &stack.queue);
        let kernel = stack
            .cl
            .build(SOURCE, "")
            .unwrap()
            .kernel("exchange")
            .unwrap();
        let ((buffer, shared), gate) = (stack.buffer(COUNT), stack.cl.user_event().unwrap());
        let address = usm.allocate(Kind::Device, 4 * COUNT).unwrap();
        usm.set_argument(&kernel, 1, address).unwrap();
        queue.acquire(&[&shared], &[]).unwrap();
        usm.fill(address, 7u32, 4 * COUNT, &[&gate]).unwrap();
        queue.run(&kernel, &[&shared], &[COUNT]).unwrap();
        let released = queue.release(&[&shared], &[]).unwrap();
        gate.set_status(CL_COMPLETE).unwrap();
        released.wait().unwrap();
        assert_same(&buffer.read(), &[7u32; COUNT]);
    });
}
