//! Contexts that do nothing but wait for fences, each with a thread and a GPU timeline of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::gl::context::own::OwnContext;
use crate::gl::context::worker::enter_gl;
use crate::gl::error::require;
use crate::gl::winsys::Binding;
use crate::gl::{Handle, Result};
use crate::lock::{Condvar, Mutex};

/// With more fences pending than this, some share a waiter and may be held up by each other.
const MOST_WAITERS: usize = 8;

/// How long a caller waits for a new waiter that needs a display which may be locked.
const PATIENCE: Duration = Duration::from_millis(250);

/// The waiters of one share group. They are made on first need, and last as long as the group.
pub struct Waiters {
    binding: Arc<Binding>,
    hidden: Arc<OwnContext>,
    hidden_handle: Handle,
    pool: Mutex<Pool>,
    started: Condvar,
}

struct Pool {
    ready: Vec<Arc<Waiter>>,
    /// One whose thread is making its context, and since when.
    starting: Option<(Arc<OwnContext>, Instant)>,
    can_grow: bool,
}

struct Waiter {
    context: Arc<OwnContext>,
    leases: AtomicUsize,
}

/// The use of a waiter for one fence.
pub struct Lease(Arc<Waiter>);

impl Lease {
    fn new(waiter: &Arc<Waiter>) -> Self {
        waiter.leases.fetch_add(1, SeqCst);
        Self(Arc::clone(waiter))
    }

    pub fn context(&self) -> &Arc<OwnContext> {
        &self.0.context
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.leases.fetch_sub(1, SeqCst);
    }
}

#[derive(Debug, PartialEq, Eq)]
enum Choice {
    Idle(usize),
    Shared(usize),
    New,
    Nobody,
}

/// Who takes the next fence, given how many each waiter has.
fn choose(loads: impl ExactSizeIterator<Item = usize>, can_grow: bool) -> Choice {
    let has_room = can_grow && loads.len() < MOST_WAITERS;
    match loads.enumerate().min_by_key(|(_, load)| *load) {
        Some((index, 0)) => Choice::Idle(index),
        _ if has_room => Choice::New,
        Some((index, _)) => Choice::Shared(index),
        None => Choice::Nobody,
    }
}

impl Pool {
    fn choose(&self) -> Choice {
        let loads = self.ready.iter().map(|waiter| waiter.leases.load(SeqCst));
        choose(loads, self.can_grow)
    }
}

impl Waiters {
    pub fn new(binding: &Arc<Binding>, hidden: &Arc<OwnContext>, handle: Handle) -> Arc<Self> {
        Arc::new(Self {
            binding: Arc::clone(binding),
            hidden: Arc::clone(hidden),
            hidden_handle: handle,
            pool: Mutex::new(Pool {
                ready: Vec::new(),
                starting: None,
                can_grow: binding.window_system.is_thread_safe(),
            }),
            started: Condvar::new(),
        })
    }

    pub fn lease_idle(&self) -> Option<Lease> {
        let pool = self.pool.lock();
        match pool.choose() {
            Choice::Idle(index) => Some(Lease::new(&pool.ready[index])),
            _ => None,
        }
    }

    /// The least busy waiter. `None` if there can be none, or if a locked display holds it up.
    pub fn lease(self: &Arc<Self>) -> Option<Lease> {
        self.lease_within(self.patience())
    }

    /// The same, without a wait for a new one.
    pub fn lease_at_once(self: &Arc<Self>) -> Option<Lease> {
        // A context that was made behind the application's back could meet its lock halfway.
        match self.binding.window_system.can_be_locked() {
            true => self.lease_idle(),
            false => self.lease_within(Duration::ZERO),
        }
    }

    fn patience(&self) -> Duration {
        match self.binding.window_system.can_be_locked() {
            true => PATIENCE,
            false => Duration::MAX,
        }
    }

    /// Waits for a new waiter until `patience` after that was started.
    fn lease_within(self: &Arc<Self>, patience: Duration) -> Option<Lease> {
        let mut pool = self.pool.lock();
        loop {
            match (pool.choose(), &pool.starting) {
                (Choice::Idle(index) | Choice::Shared(index), _) => {
                    return Some(Lease::new(&pool.ready[index]));
                }
                (Choice::Nobody, _) => return None,
                (Choice::New, None) => match OwnContext::start(&self.binding, "zeglass-fence") {
                    Ok(context) => {
                        let context = Arc::new(context);
                        pool.starting = Some((Arc::clone(&context), Instant::now()));
                        drop(pool);
                        self.start(&context);
                        pool = self.pool.lock();
                    }
                    Err(_) => pool.can_grow = false,
                },
                (Choice::New, Some((_, since))) => {
                    let left = patience.checked_sub(since.elapsed())?;
                    pool = self.started.wait_timeout(pool, left);
                }
            }
        }
    }

    /// A caller with a context of a display that can be locked makes the new one itself, as it may hold
    /// the lock. For any other the new thread does, so that nobody else waits for the display.
    fn start(self: &Arc<Self>, context: &Arc<OwnContext>) {
        let window_system = &self.binding.window_system;
        let is_made_here = window_system.can_be_locked() && window_system.current().is_some();
        let made = is_made_here.then(|| self.create(context));
        if self.hidden.stays_current() {
            context.keep_current();
        }
        let waiters = Arc::clone(self);
        context.post(move |context| {
            let made = made.unwrap_or_else(|| waiters.create(context));
            let outcome = made.and_then(|()| waiters.check(context));
            if let Err(error) = &outcome {
                log::debug!("no further context can wait for GL's fences: {error}");
                context.close();
            }
            let mut pool = waiters.pool.lock();
            match (pool.starting.take(), outcome) {
                (Some((context, _)), Ok(())) => pool.ready.push(Arc::new(Waiter {
                    context,
                    leases: AtomicUsize::new(0),
                })),
                _ => pool.can_grow = false,
            }
            waiters.started.notify_all();
        });
    }

    fn create(&self, context: &OwnContext) -> Result<()> {
        let _hold = enter_gl()?;
        context.create(Some(self.hidden_handle)).map(drop)
    }

    fn check(&self, context: &OwnContext) -> Result<()> {
        let guard = context.enter()?;
        require!(
            self.hidden.shares_with(guard.gl()),
            Object,
            "the GL share group is gone"
        );
        Ok(())
    }

    /// Destroys every waiter's context, and waits for that. Their fences fail. Leaves one that a locked
    /// display holds up in the making, and gives it.
    pub fn close(&self) -> Option<Arc<OwnContext>> {
        let mut pool = self.pool.lock();
        pool.can_grow = false;
        let left = |(_, since): &(_, Instant)| self.patience().checked_sub(since.elapsed());
        while let Some(left) = pool.starting.as_ref().and_then(left) {
            pool = self.started.wait_timeout(pool, left);
        }
        let ready = std::mem::take(&mut pool.ready);
        let starting = pool.starting.take();
        drop(pool);
        for waiter in ready {
            waiter.context.close();
        }
        starting.map(|(context, _)| context)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn growing(loads: &[usize]) -> Choice {
        let can_grow = true;
        choose(loads.iter().copied(), can_grow)
    }

    fn fixed(loads: &[usize]) -> Choice {
        let can_grow = false;
        choose(loads.iter().copied(), can_grow)
    }

    #[test]
    fn a_fence_gets_a_waiter_to_itself_while_there_is_room() {
        assert_eq!(growing(&[]), Choice::New);
        assert_eq!(growing(&[1, 1]), Choice::New);
        assert_eq!(growing(&[1, 0, 2]), Choice::Idle(1));
        assert_eq!(fixed(&[1, 0, 2]), Choice::Idle(1));
    }

    #[test]
    fn a_pool_that_cannot_grow_shares_its_least_busy_waiter() {
        let mut loads = [2; MOST_WAITERS];
        loads[3] = 1;
        assert_eq!(growing(&loads), Choice::Shared(3));
        assert_eq!(fixed(&[3, 2]), Choice::Shared(1));
        assert_eq!(fixed(&[]), Choice::Nobody);
    }
}
