//! The share groups through which one OpenCL context uses the images and fences of EGL displays.

use std::sync::{Arc, Weak};
use std::time::Duration;

use super::{Group, SyncPoint};
use crate::cl::Result;
use crate::gl::{self, ShareGroup};
use crate::lock::Mutex;

/// How long a group is kept after it was last asked for. A GL context holds on to the last images
/// that it worked on.
const KEPT_FOR: Duration = Duration::from_secs(1);

/// Each lasts while an image or fence is in use, and a little longer, since a program may make new
/// ones in each frame.
#[derive(Default)]
pub struct EglGroups(Mutex<Vec<Entry>>);

struct Entry {
    display: gl::Handle,
    group: Weak<ShareGroup>,
    /// Emptied by the group's own thread, when its time is up.
    kept: Arc<Mutex<Option<Arc<ShareGroup>>>>,
}

impl EglGroups {
    pub fn of(&self, display: gl::Handle) -> Result<Group> {
        let group = self.find_or_start(display)?;
        match group.is_alive() {
            true => Ok(Group::new(group)),
            false => self.replace(display, &group).map(Group::new),
        }
    }

    /// The application may destroy its fence once this has returned.
    pub fn follow_sync(&self, display: gl::Handle, sync: gl::Handle) -> Result<SyncPoint> {
        let group = self.find_or_start(display)?;
        match group.follow_egl_sync(sync) {
            Err(_) if !group.is_alive() => {
                Ok(self.replace(display, &group)?.follow_egl_sync(sync)?)
            }
            outcome => Ok(outcome?),
        }
    }

    /// For a display that has been terminated, and perhaps initialised again.
    fn replace(&self, display: gl::Handle, dead: &Arc<ShareGroup>) -> Result<Arc<ShareGroup>> {
        let is_dead = |entry: &Entry| entry.group.as_ptr() == Arc::as_ptr(dead);
        self.0.lock().retain(|entry| !is_dead(entry));
        self.find_or_start(display)
    }

    fn find_or_start(&self, display: gl::Handle) -> Result<Arc<ShareGroup>> {
        let mut entries = self.0.lock();
        entries.retain(|entry| entry.group.strong_count() > 0);
        let mut known = entries.iter().filter(|entry| entry.display == display);
        if let Some((entry, group)) = known.find_map(|entry| Some((entry, entry.group.upgrade()?)))
        {
            entry.keep(&group);
            return Ok(group);
        }
        let group = ShareGroup::private(display)?;
        let entry = Entry {
            display,
            group: Arc::downgrade(&group),
            kept: Arc::default(),
        };
        entry.keep(&group);
        entries.push(entry);
        Ok(group)
    }
}

impl Entry {
    fn keep(&self, group: &Arc<ShareGroup>) {
        *self.kept.lock() = Some(Arc::clone(group));
        let kept = Arc::downgrade(&self.kept);
        group.set_timer(KEPT_FOR, move || {
            let group = kept.upgrade()?.lock().take();
            drop(group);
            None
        });
    }
}
