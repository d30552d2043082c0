//! Unified shared memory on Intel's driver, which moves shared allocations itself on a card.

use harness::cl::usm::*;
use harness::cl::{self, sys::*};

use crate::journal::{Entry, Journal};

#[test]
fn every_kind_is_allocated_filled_launched_with_and_freed() {
    support::isolated(|| {
        let context = cl::Context::new(cl::Device::first().unwrap()).unwrap();
        let queue = context.queue().unwrap();
        let usm = Usm::new(&context, &queue).unwrap();
        let source = "kernel void follow(global ulong *link) { *(global int *)*link = 1; }";
        let kernel = context.build(source, "").unwrap().kernel("follow").unwrap();
        for name in CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
            ..=CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL
        {
            kernel.set_exec_info(name, &[CL_TRUE]).unwrap();
        }
        for kind in Kind::ALL {
            let address = usm.allocate_with(kind, &[], 1 << 20, 4096).unwrap();
            assert_eq!(address % 4096, 0);
            usm.fill(address, address, 1 << 20, &[]).unwrap();
            usm.set_argument(&kernel, 0, address + 64).unwrap();
            queue.finish().unwrap();
            let journal = Journal::during(|| {
                let launch = queue.launch(&kernel, &[48], Some(&[16]), &[]);
                launch.unwrap().wait().unwrap();
            });
            assert!(journal.0.contains(&Entry::Dispatch([3, 1, 1])), "{kind:?}");
            if kind != Kind::Device {
                let word = address as *mut u32;
                // SAFETY: the host can address both kinds, and the kernel has ended.
                unsafe {
                    word.write_volatile(7);
                    assert_eq!(word.read_volatile(), 7);
                }
            }
            usm.wait_and_free(address).unwrap();
        }
    });
}
