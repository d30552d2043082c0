//! Who has the newest contents of one GL storage. Pure.
//!
//! GL's storage is the home of the contents. Each memory object made from it is a member, which
//! either lies on that storage or has a copy. Acquires and writes are noted as they are enqueued,
//! but what to copy is planned only as an acquire or release runs, from the writes that have really
//! finished. So it does not matter in which order queues run, nor which commands fail.
//!
//! - An acquire loads the member from GL, unless that would overwrite what a command has written.
//! - A release writes back what has been written, and nothing else.
//! - A member that is used after another was written gets a refresh first.
//! - Members that are written at the same time get a baseline, and write back only their changes.
//! - A command on a copy that is not acquired gets an implicit frame: a load before it and a
//!   write-back after it. Neither copies if the member turns out to be acquired when they run.

mod member;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use member::Member;
pub use member::{Status, Tracked};
use smallvec::SmallVec;

use crate::sharing::region::{Region, Regions};

pub type MemberId = u64;
type AcquireId = u64;

/// One that has been enqueued.
#[derive(Clone, Copy)]
pub struct Acquire {
    member: MemberId,
    id: AcquireId,
    purpose: Purpose,
}

/// `Q` names a queue, and `T` is how far a command has come.
pub struct Ownership<Q, T> {
    members: BTreeMap<MemberId, Member<Q, T>>,
    /// The members with writes that the others have not seen.
    writers: SmallVec<[MemberId; 2]>,
    copies: usize,
    /// How many members a queue holds.
    held: usize,
    /// Counts the changes to GL's storage that members have made.
    version: u64,
    activity: Activity,
    next_id: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Activity {
    None,
    Loading(MemberId),
    WritingBack(MemberId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// GL may have written anything.
    Acquire,
    /// Only what other members wrote is wanted.
    Refresh,
    /// A refresh for a command that may write through several members.
    RefreshForSeveral,
    /// For a command that reads a member for which no acquire has been enqueued.
    ImplicitRead,
    /// The same for one that may write. [`Ownership::plan_implicit_release`] ends its frame.
    ImplicitWrite,
}

impl Purpose {
    pub fn is_implicit(self) -> bool {
        matches!(self, Self::ImplicitRead | Self::ImplicitWrite)
    }
}

/// What an acquire has to do, in this order.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct AcquirePlan {
    pub write_back: Vec<(MemberId, Regions)>,
    /// Members that a running command writes to, whose contents before that are still GL's.
    pub baselines_from_gl: Vec<MemberId>,
    pub loads: bool,
    /// Whether the member's own contents, once loaded, become its baseline.
    pub takes_baseline: bool,
    version: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub enum ReleasePlan {
    WriteBack(Regions),
    /// The load failed, and what it left must not overwrite GL's contents.
    NotLoaded,
}

impl<Q, T> Default for Ownership<Q, T> {
    fn default() -> Self {
        Self {
            members: BTreeMap::new(),
            writers: SmallVec::new(),
            copies: 0,
            held: 0,
            version: 0,
            activity: Activity::None,
            next_id: 0,
        }
    }
}

impl<Q: Copy + Eq, T: Tracked> Ownership<Q, T> {
    /// Adds a member that lies on GL's storage.
    pub fn join(&mut self) -> MemberId {
        let id = self.new_id();
        self.members.insert(id, Member::default());
        id
    }

    /// Gives back what the member held, to be dropped by the caller.
    pub fn leave(&mut self, id: MemberId) -> impl Sized + use<Q, T> {
        // Its commands have ended by now, whether or not anybody has looked.
        if !self.is_copy(id) && self.writers.contains(&id) {
            self.version += 1;
        }
        self.set_copy(id, false);
        self.held -= usize::from(self.is_held(id));
        self.writers.retain(|writer| *writer != id);
        self.members.remove(&id)
    }

    /// Says whether the member has a copy, which is then yet to be loaded.
    pub fn set_copy(&mut self, id: MemberId, is_copy: bool) {
        let member = self.member(id);
        let was_copy = std::mem::replace(&mut member.is_copy, is_copy);
        member.loaded = None;
        self.copies = self.copies + usize::from(is_copy) - usize::from(was_copy);
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// While no member has a copy, nothing needs to be noted.
    pub fn has_copies(&self) -> bool {
        self.copies > 0
    }

    pub fn is_held(&self, id: MemberId) -> bool {
        self.members[&id].is_held()
    }

    pub fn is_copy(&self, id: MemberId) -> bool {
        self.members[&id].is_copy
    }

    /// Whether nothing that has been enqueued still concerns the member.
    pub fn is_idle(&self, id: MemberId) -> bool {
        self.members[&id].is_idle()
    }

    /// Whether a command may be writing to GL's storage itself. None begins to during a copy.
    pub fn is_written_in_place(&self) -> bool {
        let mut writers = self.writers.iter().map(|writer| &self.members[writer]);
        writers.any(|member| !member.is_copy && member.is_being_written())
    }

    /// Whether a command on the member might miss what was written through another.
    pub fn needs_refresh(&self, id: MemberId) -> bool {
        let member = &self.members[&id];
        if member.is_copy && !member.is_held() {
            return false;
        }
        let is_unseen =
            |writer: &MemberId| *writer != id && (member.is_copy || self.members[writer].is_copy);
        let another_is_busy = matches!(self.activity,
            Activity::Loading(busy) | Activity::WritingBack(busy) if busy != id);
        let is_stale = member.is_copy && member.loaded.is_some_and(|at| at != self.version);
        // Events may put a write that is yet to be enqueued before this command.
        let another_is_held = self.held > usize::from(member.is_held());
        is_stale || another_is_busy || another_is_held || self.writers.iter().any(is_unseen)
    }

    /// Whether it is unclear which acquire or refresh a write on the queue would follow. A refresh
    /// of its own then tells when the write may begin.
    pub fn write_needs_refresh(&self, id: MemberId, queue: Q) -> bool {
        self.members[&id].may_be_overtaken(queue)
    }

    // What is noted as commands are enqueued.

    pub fn acquire(&mut self, id: MemberId, queue: Q, purpose: Purpose) -> Acquire {
        let acquire = Acquire {
            member: id,
            id: self.new_id(),
            purpose,
        };
        self.held += usize::from(!self.is_held(id));
        self.member(id).acquire(queue, acquire);
        acquire
    }

    pub fn release(&mut self, id: MemberId, queue: Q) {
        let was_held = self.is_held(id);
        self.member(id).release(queue);
        self.held -= usize::from(was_held && !self.is_held(id));
    }

    /// Called before the command is given to the driver. True if the member is being loaded and the
    /// command would not wait for that, so the caller must.
    pub fn write(&mut self, id: MemberId, queue: Q, region: Region, command: T) -> bool {
        let may_run_now = self.member(id).write(queue, region, command);
        self.update_writer(id);
        may_run_now && self.activity == Activity::Loading(id)
    }

    // What is learnt of commands.

    /// The commands whose status a plan for this member depends on.
    pub fn commands(&self, id: MemberId) -> Vec<T> {
        let others = self.writers.iter().filter(|writer| **writer != id);
        let running = others.flat_map(|writer| self.members[writer].running());
        running
            .chain(self.members[&id].running())
            .cloned()
            .collect()
    }

    /// Whether so many commands have gathered that they should be settled to free them.
    pub fn is_crowded(&self, id: MemberId) -> bool {
        self.members[&id].is_crowded()
    }

    /// Takes note of those [`Self::commands`] that have ended.
    pub fn settle(&mut self, id: MemberId) {
        let mut concerned = self.writers.clone();
        concerned.extend((!concerned.contains(&id)).then_some(id));
        for id in concerned {
            let member = self.member(id);
            member.settle();
            if !member.is_copy && !member.take_written().is_empty() {
                self.version += 1;
            }
            self.update_writer(id);
        }
    }

    // What is done as acquires and releases run, one at a time.

    /// Whether it begins an implicit frame outside every frame of the application's.
    pub fn is_unacquired(&self, acquire: Acquire) -> bool {
        acquire.purpose.is_implicit() && !self.members[&acquire.member].is_acquired()
    }

    /// [`Self::finish_acquire`] must follow.
    pub fn plan_acquire(&mut self, acquire: Acquire) -> AcquirePlan {
        let (id, purpose) = (acquire.member, acquire.purpose);
        let mut plan = AcquirePlan::default();
        let is_unacquired = self.is_unacquired(acquire);
        let gl_may_have_written = purpose == Purpose::Acquire || is_unacquired;
        // GL has not given up a member that is not acquired, and may write to other parts of it.
        let mut is_contested = purpose == Purpose::RefreshForSeveral
            || purpose == Purpose::ImplicitWrite && (is_unacquired || self.members.len() > 1);
        for other in self
            .writers
            .clone()
            .into_iter()
            .filter(|other| *other != id)
        {
            self.plan_write_back(other, &mut plan);
            if self.members[&other].is_being_written() {
                is_contested = true;
                plan.baselines_from_gl
                    .extend(self.members[&other].is_copy.then_some(other));
            }
        }
        let member = &self.members[&id];
        if member.is_copy {
            let is_stale = member.loaded != Some(self.version);
            let is_being_written = member.is_being_written() && member.loaded.is_some();
            let has_news = member.has_written() && !is_stale;
            plan.loads = !is_being_written && (is_stale || gl_may_have_written && !has_news);
            if is_stale || is_contested {
                self.plan_write_back(id, &mut plan);
            }
            if is_contested && is_being_written {
                plan.baselines_from_gl.push(id);
            }
            plan.takes_baseline = is_contested && !is_being_written;
        }
        plan.version = self.version;
        self.activity = Activity::Loading(id);
        plan
    }

    /// The writes behind the acquire may now run.
    pub fn finish_acquire(&mut self, acquire: Acquire, plan: &AcquirePlan, succeeded: bool) {
        self.activity = Activity::None;
        if plan.loads {
            self.member(acquire.member).loaded = succeeded.then_some(plan.version);
        }
        self.start(acquire);
    }

    /// For an acquire that will never run. Unless the member has writes to keep, it counts as not
    /// loaded.
    pub fn abandon_acquire(&mut self, acquire: Acquire) {
        let member = self.member(acquire.member);
        if !member.is_being_written() && !member.has_written() {
            member.loaded = None;
        }
        self.start(acquire);
    }

    fn start(&mut self, acquire: Acquire) {
        let member = self.member(acquire.member);
        match acquire.purpose {
            Purpose::Acquire if member.is_copy => member.begin_hold(),
            Purpose::ImplicitWrite => member.implicit_holds += 1,
            _ => {}
        }
        member.start(acquire.id);
        self.update_writer(acquire.member);
    }

    /// Undoes an acquire that has run or been abandoned, and whose call has failed.
    pub fn cancel_acquire(&mut self, id: MemberId, queue: Q) {
        self.release(id, queue);
        self.member(id).end_hold();
        self.update_writer(id);
    }

    /// [`Self::finish_release`] must follow.
    pub fn plan_release(&mut self, id: MemberId) -> ReleasePlan {
        self.plan_end_of_hold(id, Member::end_hold)
    }

    /// Begins an implicit frame without a load, for the writes to a mapping that is already there.
    pub fn begin_implicit_frame(&mut self, id: MemberId) {
        self.member(id).implicit_holds += 1;
        self.update_writer(id);
    }

    /// Ends an implicit frame without a write-back.
    pub fn end_implicit_frame(&mut self, id: MemberId) {
        self.member(id).end_implicit_hold();
        self.update_writer(id);
    }

    /// [`Self::finish_release`] must follow.
    pub fn plan_implicit_release(&mut self, id: MemberId) -> ReleasePlan {
        if self.members[&id].is_acquired() {
            self.end_implicit_frame(id);
            return ReleasePlan::WriteBack(Regions::default());
        }
        self.plan_end_of_hold(id, Member::end_implicit_hold)
    }

    fn plan_end_of_hold(&mut self, id: MemberId, end: fn(&mut Member<Q, T>)) -> ReleasePlan {
        self.activity = Activity::WritingBack(id);
        let member = self.member(id);
        let regions = member.take_for_release();
        let is_loaded = member.loaded.is_some();
        end(member);
        self.update_writer(id);
        if !is_loaded {
            return ReleasePlan::NotLoaded;
        }
        if !regions.is_empty() {
            self.note_write_back(id);
        }
        ReleasePlan::WriteBack(regions)
    }

    pub fn finish_release(&mut self) {
        self.activity = Activity::None;
    }

    fn plan_write_back(&mut self, id: MemberId, plan: &mut AcquirePlan) {
        let member = self.member(id);
        let regions = member.take_written();
        if member.loaded.is_some() && !regions.is_empty() {
            plan.write_back.push((id, regions));
            self.note_write_back(id);
        }
        self.update_writer(id);
    }

    /// A member that had all of GL's contents still has.
    fn note_write_back(&mut self, id: MemberId) {
        let before = self.version;
        self.version += 1;
        let member = self.member(id);
        if member.loaded == Some(before) {
            member.loaded = Some(before + 1);
        }
    }

    fn update_writer(&mut self, id: MemberId) {
        self.writers.retain(|writer| *writer != id);
        if self.members[&id].has_writes() {
            self.writers.push(id);
        }
    }

    fn member(&mut self, id: MemberId) -> &mut Member<Q, T> {
        self.members
            .get_mut(&id)
            .expect("a member leaves last of all")
    }

    fn new_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id
    }
}
