//! How commands reach the GPU: a system call for each would be slow.

use crate::journal::{Entry, Journal};
use crate::scene::Scene;
use crate::stack::is_xe2;

const LAUNCHES: usize = 50;

/// DG2 and Meteor Lake have a ring on xe too, but there only a regular list empties the sampler's
/// cache.
#[test]
fn launches_go_at_once_to_the_ring_of_xe2_and_else_together() {
    support::isolated(|| {
        let scene = Scene::new();
        let words = scene.context.buffer(0, 64).unwrap();
        scene.launch(&words).unwrap().wait().unwrap();
        Journal::take();
        for _ in 0..LAUNCHES {
            scene.start("touch", &[&words], 1);
        }
        if is_xe2() {
            let mut dispatches = 0;
            support::eventually("every launch has run, with no flush", || {
                dispatches += Journal::take().dispatches();
                dispatches == LAUNCHES
            });
        } else {
            assert_eq!(Journal::take().dispatches(), 0);
            let journal = Journal::during(|| scene.queue.finish().unwrap());
            let is_submission = |entry: &&Entry| matches!(entry, Entry::Submission(_));
            assert!(journal.0.iter().filter(is_submission).count() <= 2);
            assert_eq!(journal.dispatches(), LAUNCHES);
        }
        scene.queue.finish().unwrap();
    });
}
