use std::cell::Cell;
use std::rc::Rc;

use super::*;

type Command = Rc<Cell<Status>>;

impl Tracked for Command {
    fn status(&self) -> Status {
        self.get()
    }
}

const QUEUE: u8 = 1;
const OTHER_QUEUE: u8 = 2;

fn low() -> Region {
    Region::bytes(0, 8)
}

fn high() -> Region {
    Region::bytes(16, 8)
}

/// Runs acquires and releases as a step does.
#[derive(Default)]
struct Storage(Ownership<u8, Command>);

impl Storage {
    fn copy(&mut self) -> MemberId {
        let member = self.0.join();
        self.0.set_copy(member, true);
        member
    }

    fn run(&mut self, member: MemberId, acquire: Acquire) -> AcquirePlan {
        self.0.settle(member);
        let plan = self.0.plan_acquire(acquire);
        self.0.finish_acquire(acquire, &plan, true);
        plan
    }

    fn acquire(&mut self, member: MemberId, queue: u8) -> AcquirePlan {
        let acquire = self.0.acquire(member, queue, Purpose::Acquire);
        self.run(member, acquire)
    }

    fn refresh(&mut self, member: MemberId, queue: u8, purpose: Purpose) -> AcquirePlan {
        let acquire = self.0.acquire(member, queue, purpose);
        self.0.release(member, queue);
        self.run(member, acquire)
    }

    fn write(&mut self, member: MemberId, queue: u8, region: Region, status: Status) -> Command {
        let command = Rc::new(Cell::new(status));
        self.0.write(member, queue, region, Rc::clone(&command));
        command
    }

    /// What a release that has been enqueued writes back. `None` if it has to fail.
    fn run_release(&mut self, member: MemberId) -> Option<Vec<Region>> {
        self.0.settle(member);
        let plan = self.0.plan_release(member);
        self.0.finish_release();
        match plan {
            ReleasePlan::WriteBack(regions) => Some(regions.as_slice().to_vec()),
            ReleasePlan::NotLoaded => None,
        }
    }

    fn release(&mut self, member: MemberId, queue: u8) -> Vec<Region> {
        self.0.release(member, queue);
        self.run_release(member).unwrap()
    }
}

#[test]
fn only_what_finished_commands_wrote_is_written_back() {
    let storage = &mut Storage::default();
    let member = storage.copy();
    assert!(storage.acquire(member, QUEUE).loads);
    assert_eq!(storage.release(member, QUEUE), []);

    assert!(storage.acquire(member, QUEUE).loads);
    storage.write(member, QUEUE, low(), Status::Done);
    storage.write(member, QUEUE, high(), Status::Failed);
    assert_eq!(storage.release(member, QUEUE), [low()]);
    assert!(storage.0.is_idle(member));
}

#[test]
fn frames_that_are_queued_ahead_each_load_and_write_back_their_own() {
    let storage = &mut Storage::default();
    let member = storage.copy();
    let frames = [low(), high()].map(|region| {
        let acquire = storage.0.acquire(member, QUEUE, Purpose::Acquire);
        let command = storage.write(member, QUEUE, region, Status::Pending);
        storage.0.release(member, QUEUE);
        (acquire, command, region)
    });
    for (acquire, command, region) in frames {
        assert!(storage.run(member, acquire).loads);
        command.set(Status::Done);
        assert_eq!(storage.run_release(member).unwrap(), [region]);
    }
}

#[test]
fn a_frame_may_overtake_one_that_was_enqueued_before_it() {
    let storage = &mut Storage::default();
    let member = storage.copy();
    let late = storage.0.acquire(member, OTHER_QUEUE, Purpose::Acquire);
    let command = storage.write(member, OTHER_QUEUE, high(), Status::Pending);
    storage.0.release(member, OTHER_QUEUE);

    assert!(storage.acquire(member, QUEUE).loads);
    storage.write(member, QUEUE, low(), Status::Done);
    assert_eq!(storage.release(member, QUEUE), [low()]);

    assert!(storage.run(member, late).loads);
    command.set(Status::Done);
    assert_eq!(storage.run_release(member).unwrap(), [high()]);
}

#[test]
fn a_second_acquire_overwrites_neither_a_running_nor_a_finished_write() {
    for status in [Status::Pending, Status::Done] {
        let storage = &mut Storage::default();
        let member = storage.copy();
        storage.acquire(member, QUEUE);
        let command = storage.write(member, QUEUE, low(), status);
        assert!(!storage.acquire(member, OTHER_QUEUE).loads);
        command.set(Status::Done);
        assert_eq!(storage.release(member, QUEUE), [low()]);
        storage.write(member, OTHER_QUEUE, high(), Status::Done);
        assert_eq!(storage.release(member, OTHER_QUEUE), [high()]);
    }
}

#[test]
fn a_write_that_outlasts_one_release_is_written_back_by_the_next() {
    let storage = &mut Storage::default();
    let member = storage.copy();
    storage.acquire(member, QUEUE);
    storage.acquire(member, OTHER_QUEUE);
    let command = storage.write(member, OTHER_QUEUE, high(), Status::Pending);
    storage.release(member, QUEUE);
    command.set(Status::Done);
    assert_eq!(storage.release(member, OTHER_QUEUE), [high()]);
}

#[test]
fn a_write_that_outlasts_its_frame_does_not_hide_later_contents() {
    for status in [Status::Pending, Status::Done] {
        let storage = &mut Storage::default();
        let member = storage.copy();
        storage.acquire(member, QUEUE);
        let command = storage.write(member, OTHER_QUEUE, low(), Status::Pending);
        storage.release(member, QUEUE);
        command.set(status);
        assert!(storage.acquire(member, QUEUE).loads);
        command.set(Status::Done);
        let written = storage.release(member, QUEUE);
        assert_eq!(written.is_empty(), status == Status::Done);
    }
}

#[test]
fn an_acquire_that_is_never_released_does_not_hide_later_contents() {
    let storage = &mut Storage::default();
    let member = storage.copy();
    storage.acquire(member, OTHER_QUEUE);
    storage.write(member, OTHER_QUEUE, low(), Status::Done);
    storage.acquire(member, QUEUE);
    assert_eq!(storage.release(member, QUEUE), [low()]);
    assert!(storage.acquire(member, QUEUE).loads);
}

#[test]
fn a_failed_load_spoils_its_own_frame_only() {
    let storage = &mut Storage::default();
    let member = storage.copy();
    let acquire = storage.0.acquire(member, QUEUE, Purpose::Acquire);
    storage.write(member, QUEUE, low(), Status::Done);
    let plan = storage.0.plan_acquire(acquire);
    storage.0.finish_acquire(acquire, &plan, false);
    storage.0.release(member, QUEUE);
    assert_eq!(storage.run_release(member), None);

    assert!(storage.acquire(member, QUEUE).loads);
    storage.write(member, QUEUE, high(), Status::Done);
    assert_eq!(storage.release(member, QUEUE), [high()]);
}

#[test]
fn a_write_that_events_order_into_a_frame_is_not_lost() {
    let storage = &mut Storage::default();
    let member = storage.copy();
    let before_the_acquire = storage.write(member, OTHER_QUEUE, low(), Status::Pending);
    assert!(storage.acquire(member, QUEUE).loads);
    storage.0.release(member, QUEUE);
    before_the_acquire.set(Status::Done);
    storage.write(member, OTHER_QUEUE, high(), Status::Done);
    assert_eq!(storage.run_release(member).unwrap(), [low(), high()]);
}

#[test]
fn a_write_must_wait_for_a_load_that_it_is_not_behind() {
    let storage = &mut Storage::default();
    let member = storage.copy();
    storage.acquire(member, QUEUE);
    let acquire = storage.0.acquire(member, OTHER_QUEUE, Purpose::Acquire);
    storage.0.plan_acquire(acquire);
    let command = || Rc::new(Cell::new(Status::Pending));
    assert!(storage.0.write(member, QUEUE, low(), command()));
    assert!(!storage.0.write(member, OTHER_QUEUE, high(), command()));
}

#[test]
fn a_member_sees_what_another_wrote_and_does_not_undo_it() {
    let storage = &mut Storage::default();
    let [writer, reader] = [storage.copy(), storage.copy()];
    storage.acquire(writer, QUEUE);
    assert!(!storage.0.needs_refresh(writer));
    storage.acquire(reader, QUEUE);
    storage.write(writer, QUEUE, low(), Status::Done);
    assert!(storage.0.needs_refresh(reader));

    let plan = storage.refresh(reader, QUEUE, Purpose::Refresh);
    assert_eq!(plan.write_back[0].0, writer);
    assert!(plan.loads && !plan.takes_baseline);
    assert!(!storage.refresh(writer, QUEUE, Purpose::Refresh).loads);
    assert_eq!(storage.release(writer, QUEUE), []);
    assert_eq!(storage.release(reader, QUEUE), []);
}

#[test]
fn a_copy_is_refreshed_after_a_write_to_the_storage_itself() {
    let storage = &mut Storage::default();
    let (in_place, copy) = (storage.0.join(), storage.copy());
    storage.acquire(copy, QUEUE);
    storage.write(in_place, QUEUE, low(), Status::Done);
    assert!(storage.0.needs_refresh(copy));
    let plan = storage.refresh(copy, QUEUE, Purpose::Refresh);
    assert!(plan.loads && plan.write_back.is_empty());
    assert!(!storage.refresh(copy, QUEUE, Purpose::Refresh).loads);
}

#[test]
fn a_write_relies_only_on_the_acquires_of_its_own_queue() {
    for purpose in [Purpose::Acquire, Purpose::Refresh] {
        let storage = &mut Storage::default();
        let member = storage.copy();
        storage.acquire(member, QUEUE);
        let waiting = storage.0.acquire(member, QUEUE, purpose);
        storage.0.release(member, QUEUE);
        let needs = |storage: &Storage| {
            [QUEUE, OTHER_QUEUE].map(|queue| storage.0.write_needs_refresh(member, queue))
        };
        assert_eq!(needs(storage), [purpose == Purpose::Refresh, true]);
        storage.run(member, waiting);
        assert_eq!(needs(storage), [false, false]);
    }
}

#[test]
fn members_that_are_written_at_the_same_time_get_baselines() {
    let storage = &mut Storage::default();
    let [first, second] = [storage.copy(), storage.copy()];
    storage.acquire(first, QUEUE);
    storage.acquire(second, OTHER_QUEUE);
    assert!(
        storage
            .refresh(first, QUEUE, Purpose::RefreshForSeveral)
            .takes_baseline
    );

    storage.write(first, QUEUE, low(), Status::Pending);
    let plan = storage.refresh(second, OTHER_QUEUE, Purpose::Refresh);
    assert_eq!(plan.baselines_from_gl, [first]);
    assert!(plan.takes_baseline && !plan.loads);
}

#[test]
fn commands_that_pile_up_are_settled_a_bounded_number_of_times() {
    let storage = &mut Storage::default();
    let member = storage.copy();
    storage.acquire(member, QUEUE);
    let mut looked_at = 0;
    for _ in 0..10_000 {
        storage.write(member, QUEUE, low(), Status::Pending);
        if storage.0.is_crowded(member) {
            looked_at += storage.0.commands(member).len();
            storage.0.settle(member);
        }
    }
    assert!((10_000..20_000).contains(&looked_at), "{looked_at}");
}
