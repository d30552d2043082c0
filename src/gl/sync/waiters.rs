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

    /// The least busy waiter. Waits for a new one until `patience` after that was started, and
    /// gives `None` if it is not ready by then.
    pub fn lease(self: &Arc<Self>, patience: Duration) -> Option<Lease> {
        let mut pool = self.pool.lock();
        loop {
            match (pool.choose(), &pool.starting) {
                (Choice::Idle(index) | Choice::Shared(index), _) => {
                    return Some(Lease::new(&pool.ready[index]));
                }
                (Choice::Nobody, _) => return None,
                (Choice::New, None) => match self.start() {
                    Ok(context) => pool.starting = Some((context, Instant::now())),
                    Err(_) => pool.can_grow = false,
                },
                (Choice::New, Some((_, since))) => {
                    let left = patience.checked_sub(since.elapsed())?;
                    pool = self.started.wait_timeout(pool, left);
                }
            }
        }
    }

    /// The new thread makes the context, so that nobody else waits for a locked display.
    fn start(self: &Arc<Self>) -> Result<Arc<OwnContext>> {
        let context = Arc::new(OwnContext::start(&self.binding, "zeglass-fence")?);
        if self.hidden.stays_current() {
            context.keep_current();
        }
        let waiters = Arc::clone(self);
        context.post(move |context| {
            let outcome = waiters.prepare(context);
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
        Ok(context)
    }

    fn prepare(&self, context: &OwnContext) -> Result<()> {
        let _hold = enter_gl()?;
        context.create(Some(self.hidden_handle))?;
        let guard = context.enter()?;
        require!(
            self.hidden.shares_with(guard.gl()),
            Object,
            "the GL share group is gone"
        );
        Ok(())
    }

    /// Destroys every waiter's context, and waits for that. Their fences fail.
    pub fn close(&self) {
        let mut pool = self.pool.lock();
        pool.can_grow = false;
        let ready = std::mem::take(&mut pool.ready);
        let starting = pool.starting.take();
        drop(pool);
        for waiter in ready {
            waiter.context.close();
        }
        if let Some((context, _)) = starting {
            context.close();
        }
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
