//! What is kept of the objects that a program shares anew in each frame, as OpenCV does.
//!
//! An object's export is kept once the same storage has been shared twice, and goes soon after the
//! last time. It serves again only when a new export has shown that the name still has that storage.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Export, Identity};
use crate::gl::{self, Current, Kind, ShareGroup};
use crate::lock::Mutex;

/// How long an export outlasts the last sharing of its object. It keeps GL's memory alive.
const KEPT_FOR: Duration = Duration::from_secs(1);

/// Each may hold a descriptor.
const MOST_OBJECTS: usize = 16;
/// Of all kept exports together.
const MOST_BYTES: u64 = 256 << 20;

/// The objects of one OpenCL context that were shared last.
#[derive(Default)]
pub(super) struct Recent(Mutex<State>);

#[derive(Default)]
struct State {
    /// The oldest comes first.
    entries: Vec<Entry>,
    /// The hidden context's thread will look for entries that have expired.
    is_watched: bool,
}

struct Entry {
    object: gl::Object,
    /// Until an export is kept, its inode may pass to other memory. So this is only a hint.
    identity: Identity,
    expires: Instant,
    kept: Option<Kept>,
}

#[derive(Clone)]
pub(super) struct Kept {
    pub description: gl::Description,
    pub export: Arc<Export>,
}

impl Recent {
    /// What was kept of a texture, if the application's context is here and shows that it still
    /// holds. That spares every call of the hidden context.
    pub fn unchanged_texture(&self, current: Option<&Current>, object: gl::Object) -> Option<Kept> {
        let current = current.filter(|gl| gl.is_app_context() && gl.has_direct_state_access())?;
        if object.target.kind == Kind::Renderbuffer {
            return None;
        }
        let is_named = |entry: &&Entry| entry.object == object;
        let kept = self.0.lock().entries.iter().find(is_named)?.kept.clone()?;
        let gl::Description::Image(image) = &kept.description else {
            return None;
        };
        // Mesa gives a sized format to a texture on a DMA-BUF, and the same memory may come again
        // with its channels in another order.
        if image.is_order_in_doubt(object.target) && !image.is_unsized {
            return None;
        }
        let identity = kept.export.identity;
        let is_same = |export: &gl::Export| Identity::of(export) == identity;
        if current.is_unchanged_texture(object, image, identity.internal_format(), is_same) {
            return Some(kept);
        }
        self.0.lock().entries.retain(|entry| entry.object != object);
        None
    }

    /// Notes that `object` is being shared as `now` says. Gives the export to use, which is the
    /// kept one if nothing has changed.
    pub fn note(
        self: &Arc<Self>,
        group: &ShareGroup,
        object: gl::Object,
        now: Kept,
    ) -> Arc<Export> {
        let identity = now.export.identity;
        let mut state = self.0.lock();
        let same_name = state.entries.iter().position(|it| it.object == object);
        let oldest = (state.entries.len() == MOST_OBJECTS).then_some(0);
        let replaced = same_name.or(oldest).map(|at| state.entries.remove(at));
        let is_repeat = |before: &&Entry| before.object == object && before.identity == identity;
        let others = state.entries.iter().filter_map(|entry| entry.kept.as_ref());
        let sizes = others.chain([&now]).map(|kept| kept.export.memory.size());
        let has_room = sizes.sum::<u64>() <= MOST_BYTES;
        let before = replaced.as_ref().filter(is_repeat).filter(|_| has_room);
        let kept = before.map(|before| {
            let is_unchanged = |kept: &Kept| kept.description == now.description;
            let unchanged = before.kept.clone().filter(is_unchanged);
            unchanged.unwrap_or_else(|| now.clone())
        });
        state.entries.push(Entry {
            object,
            identity,
            expires: Instant::now() + KEPT_FOR,
            kept: kept.clone(),
        });
        if kept.is_some() && !state.is_watched {
            state.is_watched = true;
            let recent = Arc::downgrade(self);
            group.set_timer(KEPT_FOR, move || recent.upgrade()?.drop_expired());
        }
        kept.unwrap_or(now).export
    }

    /// Gives the time until the next kept export expires.
    fn drop_expired(&self) -> Option<Duration> {
        let now = Instant::now();
        let mut state = self.0.lock();
        let count = state.entries.partition_point(|entry| entry.expires <= now);
        // Under the lock, so that the end of an import cannot overtake the next of the same memory.
        state.entries.drain(..count);
        let next = state.entries.iter().find(|entry| entry.kept.is_some());
        let wait = next.map(|entry| entry.expires - now);
        state.is_watched = wait.is_some();
        wait
    }
}
