//! Contexts with two devices.

use support::{Process, assert_same};

use crate::fixture::test_in;

#[test]
fn two_devices_take_turns_on_one_buffer() {
    test_in(Process::new().env("SOFTZE_DEVICES", "2"), |on| {
        assert_eq!(on.context.devices()?.len(), 2);
        let source = "kernel void grow(global uint *all) { all[get_global_id(0)] *= 3; }";
        let kernel = on.context.build(source, "")?.kernel("grow")?;
        let (first, buffer) = (on.queue_with(0)?, on.context.buffer_from(&[1u32; 100])?);
        let mut last = first.run(&kernel, &[&buffer], &[100])?;
        for queue in [&on.queue, &first, &on.queue] {
            last = queue.launch(&kernel, &[100], None, &[&last])?;
        }
        assert_same(&on.queue.read::<u32>(&buffer)?, &[81; 100]);
        Ok(())
    });
}
