//! What runs when a memory object or a context is destroyed.

use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;

use super::{Object, Ref};
use crate::callbacks;
use crate::cl::scheduler::Hook;
use crate::lock::Mutex;
use crate::thread::{self, Role};

thread_local! {
    /// The handle whose last reference the application is giving up on this thread.
    static RELEASING: Cell<usize> = const { Cell::new(0) };
}

/// Hooks and callbacks run, last first, when this is dropped, so it is declared after whatever must
/// be gone by then.
#[derive(Default)]
pub struct Destructors(Mutex<Lists>);

#[derive(Default)]
struct Lists {
    hooks: Vec<Hook>,
    callbacks: Vec<Box<dyn FnOnce() + Send>>,
    handle: usize,
    /// What has to outlast the callbacks.
    kept: Option<Box<dyn Any + Send>>,
}

impl Destructors {
    pub fn add_hook(&self, hook: Hook) {
        self.0.lock().hooks.push(hook);
    }

    /// Adds a callback of the application's for `object`. Until it has run, the handle is not
    /// reused and `owners` live, so that their own callbacks come later.
    pub fn add_callback<T: Send + Sync + 'static>(
        &self,
        object: &Object<T>,
        owners: impl Any + Send,
        callback: impl FnOnce() + Send + 'static,
    ) {
        let allocation = Arc::downgrade(&object.share());
        let mut lists = self.0.lock();
        lists.handle = object.handle() as usize;
        lists.kept = Some(Box::new((allocation, owners)));
        lists.callbacks.push(Box::new(callback));
    }

    pub fn is_empty(&self) -> bool {
        let lists = self.0.lock();
        lists.hooks.is_empty() && lists.callbacks.is_empty()
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        let lists = std::mem::take(&mut *self.0.lock());
        lists.hooks.into_iter().rev().for_each(run_hook);
        if lists.callbacks.is_empty() {
            return;
        }
        let call_all = move || {
            lists.callbacks.into_iter().rev().for_each(|call| call());
            drop(lists.kept);
        };
        if RELEASING.get() == lists.handle {
            callbacks::run_unless_on_our_thread(call_all);
        } else {
            callbacks::post(call_all);
        }
    }
}

/// Drops the reference that the application has released. If it is the last of all, the object's
/// callbacks run inside this call, as programs expect.
pub fn drop_released<T>(object: Ref<T>) {
    let outer = RELEASING.replace(object.handle() as usize);
    drop(object);
    RELEASING.set(outer);
}

/// Runs a hook behind the panic barrier. What it releases calls nobody back on this thread.
pub fn run_hook(hook: impl FnOnce()) {
    let _ = crate::cl::barrier::contain(|| {
        thread::run_as(Role::Internal, hook);
        Ok(())
    });
}
