//! The host's part of an acquire or release. It is the same whichever thread runs it.

use std::sync::Arc;

use smallvec::SmallVec;

use super::object::RetainedStore;
use super::ownership::{Acquire, AcquirePlan, MemberId, ReleasePlan};
use super::storage::Ownership;
use super::{SharedObject, SharedQueue, merge};
use crate::cl::Result;
use crate::cl::handle::{Handle, Mem};
use crate::dmabuf::CpuAccess;
use crate::sharing::producers::Direction;
use crate::sharing::region::Regions;
use crate::sharing::routes::Ends;
use crate::thread::{self, Role};

#[derive(Default)]
pub struct Step {
    jobs: SmallVec<[Job; 2]>,
    /// Keeps the stores alive if the step outlasts the call.
    retained: Vec<RetainedStore>,
}

struct Job {
    object: Arc<SharedObject>,
    work: Work,
}

#[derive(Clone, Copy)]
enum Work {
    Load(Acquire),
    WriteBack,
    EndImplicitFrame,
    /// Begins or ends a CPU device's use of an import.
    Bracket(CpuAccess),
}

/// The objects that a step has copied into GL.
pub type WrittenBack = Vec<Arc<SharedObject>>;

impl Step {
    /// The acquire is abandoned if the step never runs.
    pub fn add_load(&mut self, object: &Arc<SharedObject>, acquire: Acquire) {
        self.add(object, Work::Load(acquire));
    }

    pub fn add_write_back(&mut self, object: &Arc<SharedObject>) {
        self.add(object, Work::WriteBack);
    }

    /// The frame ends even if the step never runs.
    pub fn add_end_of_implicit_frame(&mut self, object: &Arc<SharedObject>) {
        self.add(object, Work::EndImplicitFrame);
    }

    pub fn add_bracket(&mut self, object: &Arc<SharedObject>, access: CpuAccess) {
        self.add(object, Work::Bracket(access));
    }

    fn add(&mut self, object: &Arc<SharedObject>, work: Work) {
        let object = Arc::clone(object);
        self.jobs.push(Job { object, work });
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    pub fn may_copy(&self) -> bool {
        self.jobs
            .iter()
            .any(|job| !matches!(job.work, Work::Bracket(_)))
    }

    /// Called while the application's call still keeps the objects alive.
    pub fn retain_stores(&mut self) -> Result<()> {
        for Job { object, .. } in &self.jobs {
            self.retained.push(object.retain_named_store()?);
        }
        Ok(())
    }

    /// Every object gets its turn, and the first failure is returned.
    pub fn run_and_wait(
        mut self,
        queue: &SharedQueue,
        written_back: &mut WrittenBack,
    ) -> Result<()> {
        let mut outcome = Ok(());
        for Job { object, work } in std::mem::take(&mut self.jobs) {
            let mut turn = Turn {
                queue,
                object: &object,
                written_back,
            };
            let result = match work {
                Work::Load(acquire) => turn.acquire(acquire),
                Work::WriteBack => turn.release(Ownership::plan_release),
                Work::EndImplicitFrame => turn.release(Ownership::plan_implicit_release),
                Work::Bracket(access) => turn.bracket(access),
            };
            outcome = outcome.and(result);
        }
        outcome
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        for Job { object, work } in &self.jobs {
            let ownership = &object.storage.ownership;
            match work {
                Work::Load(acquire) => ownership.lock().abandon_acquire(*acquire),
                Work::EndImplicitFrame => ownership.lock().end_implicit_frame(object.member),
                Work::WriteBack | Work::Bracket(_) => {}
            }
        }
    }
}

/// One object's part of a step.
struct Turn<'a> {
    queue: &'a SharedQueue,
    object: &'a Arc<SharedObject>,
    written_back: &'a mut WrittenBack,
}

impl Turn<'_> {
    fn bracket(&self, access: CpuAccess) -> Result<()> {
        let importer = self.object.transfers.consumer.importer()?;
        importer.bracket(self.object.store(), access)
    }

    fn acquire(&mut self, acquire: Acquire) -> Result<()> {
        let object = self.object;
        let (storage, member) = (&object.storage, object.member);
        let _copying = storage.copying.lock();
        storage.settle(object.transfers.driver(), member);
        if storage.ownership.lock().is_unacquired(acquire) {
            object.transfers.misuse.note_unacquired(&object.producer);
        }
        let plan = storage.ownership.lock().plan_acquire(acquire);
        let outcome = self.carry_out(&plan);
        if plan.loads {
            object.state.lock().load_failure = outcome.clone().err();
        }
        let succeeded = outcome.is_ok();
        storage
            .ownership
            .lock()
            .finish_acquire(acquire, &plan, succeeded);
        outcome
    }

    fn carry_out(&mut self, plan: &AcquirePlan) -> Result<()> {
        let object = self.object;
        for (member, regions) in &plan.write_back {
            if *member == object.member {
                self.write_back(object, object.store(), regions)?;
            } else if let Some(sibling) = object.storage.object(*member)
                && let Some(store) = sibling.retain_store()
            {
                let outcome = self.write_back(&sibling, store.handle(), regions);
                // If that was the last reference, its destructor must not run inside this call.
                thread::run_as(Role::Internal, || drop(store));
                outcome?;
            }
        }
        for member in &plan.baselines_from_gl {
            if let Some(written) = object.storage.object(*member)
                && let baseline @ None = &mut *written.baseline.lock()
            {
                let whole = written.description.stored.whole();
                *baseline = Some(merge::read_gl(&*written.producer, whole)?);
            }
        }
        if plan.loads {
            *object.baseline.lock() = None;
            let whole = object.description.stored.whole();
            let ends = self.ends(object, object.store())?;
            object
                .link()
                .copy_and_wait(ends, Direction::ToOpenCl, whole)?;
        }
        if plan.takes_baseline {
            let contents = merge::read_store(&object.link(), self.ends(object, object.store())?)?;
            *object.baseline.lock() = Some(contents);
        }
        Ok(())
    }

    fn release(&mut self, plan: fn(&mut Ownership, MemberId) -> ReleasePlan) -> Result<()> {
        let object = self.object;
        let (storage, member) = (&object.storage, object.member);
        let _copying = storage.copying.lock();
        storage.settle(object.transfers.driver(), member);
        let plan = plan(&mut storage.ownership.lock(), member);
        let outcome = match plan {
            ReleasePlan::WriteBack(regions) if regions.is_empty() => Ok(()),
            ReleasePlan::WriteBack(regions) => self.write_back(object, object.store(), &regions),
            ReleasePlan::NotLoaded => object.state.lock().load_failure.clone().map_or(Ok(()), Err),
        };
        let mut ownership = storage.ownership.lock();
        ownership.finish_release();
        let is_idle = ownership.is_idle(member);
        drop(ownership);
        if is_idle {
            *object.baseline.lock() = None;
        }
        outcome
    }

    fn write_back(
        &mut self,
        object: &Arc<SharedObject>,
        store: Handle<Mem>,
        regions: &Regions,
    ) -> Result<()> {
        self.written_back.push(Arc::clone(object));
        let (link, ends) = (object.link(), self.ends(object, store)?);
        if let Some(baseline) = &mut *object.baseline.lock() {
            let is_written_in_place = object.storage.ownership.lock().is_written_in_place();
            return merge::write_changes(&link, ends, baseline, is_written_in_place);
        }
        let copy = |region: &_| link.copy_and_wait(ends, Direction::ToGl, *region);
        regions.as_slice().iter().try_for_each(copy)
    }

    fn ends<'a>(&'a self, object: &'a SharedObject, store: Handle<'a, Mem>) -> Result<Ends<'a>> {
        let consumer = &object.transfers.consumer;
        Ok(Ends {
            producer: &*object.producer,
            consumer,
            store,
            is_mapped: !object.mappings.is_empty(),
            queue: self.queue.private(consumer)?,
        })
    }
}
