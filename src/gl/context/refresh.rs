//! Decides when a context of the application's must look at its bindings anew.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use crate::gl::{Current, Handle, Object, Result, ShareGroup};
use crate::lock::Mutex;

/// An application that makes ever more contexts only has some refreshed twice.
const MOST_CONTEXTS: usize = 64;

/// No context has this handle.
const NO_CONTEXT: usize = usize::MAX;

/// The kinds of object that have been copied to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Copied {
    buffers: bool,
    images: bool,
}

impl Copied {
    fn with(self, object: &Object) -> Self {
        let is_buffer = object.target.kind.is_in_buffer();
        Self {
            buffers: self.buffers || is_buffer,
            images: self.images || !is_buffer,
        }
    }
}

/// The copies that were made with no context of the application's at hand.
#[derive(Default)]
struct Unseen {
    copied: Copied,
    /// The contexts that have been refreshed since the latest.
    seen_by: Vec<Handle>,
}

impl Unseen {
    fn add(&mut self, object: &Object) {
        self.copied = self.copied.with(object);
        self.seen_by.clear();
    }

    /// What `context` has to be refreshed for. From now on it counts as refreshed.
    fn take(&mut self, context: Handle) -> Option<Copied> {
        if self.seen_by.contains(&context) {
            return None;
        }
        if self.seen_by.len() == MOST_CONTEXTS {
            self.seen_by.clear();
        }
        self.seen_by.push(context);
        Some(self.copied)
    }
}

#[derive(Default)]
pub struct Refresher {
    /// Storage has moved while the named context was out of reach.
    has_moved_storage: AtomicBool,
    /// The contexts that have been refreshed since an image last moved.
    after_moved_image: Mutex<Vec<Handle>>,
    /// The last of them, which need not take the lock. Zero until an image has moved.
    last_after_moved_image: AtomicUsize,
    /// A context other than the named one has been current for a call.
    has_other_context: AtomicBool,
    /// Spares the lock to groups that never have any.
    has_unseen_copies: AtomicBool,
    unseen: Mutex<Unseen>,
    /// For [`Current::refresh_render_targets`].
    scratch: Mutex<Option<Object>>,
}

impl Refresher {
    pub fn note_moved_storage(&self) {
        self.has_moved_storage.store(true, SeqCst);
    }

    pub fn has_seen_other_context(&self) -> bool {
        self.has_other_context.load(SeqCst)
    }

    pub(super) fn note_moved_image(&self) {
        let mut refreshed = self.after_moved_image.lock();
        refreshed.clear();
        self.last_after_moved_image.store(NO_CONTEXT, SeqCst);
    }

    fn scratch(&self, group: &ShareGroup) -> Option<Object> {
        let mut scratch = self.scratch.lock();
        if scratch.is_none() {
            let size = super::bindings::SCRATCH_SIZE;
            *scratch = group.call(|hidden| hidden.create_buffer(size)).ok();
        }
        *scratch
    }

    pub fn close(&self, group: &ShareGroup) {
        let scratch = self.scratch.lock().take();
        if let Some(scratch) = scratch {
            let _ = group.call(|hidden| {
                hidden.delete(scratch);
                Ok(())
            });
        }
    }
}

impl ShareGroup {
    /// Has each context of the application's refreshed for a finished copy into `object`, when it
    /// is next found [current](Self::current).
    pub fn note_copy_by_other_thread(&self, object: Object) {
        let quirks = self.quirks();
        if quirks.reads_state_when_bound || quirks.caches_read_pixels() {
            self.refresher.unseen.lock().add(&object);
            self.refresher.has_unseen_copies.store(true, SeqCst);
        }
    }
}

impl Current<'_> {
    /// Makes this context's bindings show what the hidden context has copied into `objects`.
    pub fn refresh_after_copy(&self, objects: &[Object]) {
        self.refresh_for(objects.iter().fold(Copied::default(), Copied::with));
    }

    /// Refreshes what went stale while this context was out of reach.
    pub(super) fn catch_up(&self) {
        let refresher = &self.group.refresher;
        if !self.is_app_context() {
            refresher.has_other_context.store(true, SeqCst);
        }
        if refresher.has_moved_storage.load(SeqCst)
            && self.is_app_context()
            && refresher.has_moved_storage.swap(false, SeqCst)
        {
            self.refresh_bindings();
        }
        let last = refresher.last_after_moved_image.load(SeqCst);
        if last != 0 && last != self.context.0 {
            // After a failure the context is still due, and is tried again.
            let _ = self.catch_up_with_moved_images();
        }
        if refresher.has_unseen_copies.load(SeqCst) {
            let copied = refresher.unseen.lock().take(self.context);
            self.refresh_for(copied.unwrap_or_default());
        }
    }

    pub(super) fn catch_up_with_moved_images(&self) -> Result<()> {
        let refresher = &self.group.refresher;
        {
            let mut refreshed = refresher.after_moved_image.lock();
            let last = &refresher.last_after_moved_image;
            last.store(self.context.0, SeqCst);
            if refreshed.contains(&self.context) {
                return Ok(());
            }
            if refreshed.len() == MOST_CONTEXTS {
                refreshed.clear();
            }
            refreshed.push(self.context);
        }
        // The lock is not held here, since the hidden context's thread takes it too.
        self.refresh_textures();
        self.refresh_framebuffer()
            .inspect_err(|_| refresher.note_moved_image())
    }

    fn refresh_for(&self, copied: Copied) {
        let quirks = self.group.quirks();
        if copied.images {
            self.forget_read_pixels();
        }
        if quirks.reads_state_when_bound {
            if copied.buffers {
                self.refresh_bindings();
            } else if copied.images {
                self.refresh_textures();
            }
        }
        if copied.images
            && quirks.caches_render_target_state
            && let Some(scratch) = self.group.refresher.scratch(self.group)
        {
            self.refresh_render_targets(scratch);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gl::Target;

    #[test]
    fn each_context_is_refreshed_once_for_the_copies_it_has_not_seen() {
        let (first, second) = (Handle(1), Handle(2));
        let mut unseen = Unseen::default();
        unseen.add(&Object::new(Target::TEXTURE_2D, 1));
        let mut expected = Copied {
            buffers: false,
            images: true,
        };
        assert_eq!(unseen.take(first), Some(expected));
        assert_eq!(unseen.take(first), None);

        unseen.add(&Object::new(Target::BUFFER, 1));
        expected.buffers = true;
        assert_eq!(unseen.take(second), Some(expected));
        assert_eq!(unseen.take(first), Some(expected));
        assert_eq!(unseen.take(second), None);
    }
}
