//! GL's part of an acquire: flushing the objects, and checking that they are what was shared.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Caller, Export, GlObject, Identity, Producer, Usage};
use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};
pub use crate::gl::SyncPoint;
use crate::gl::{self, Current, Description};
use crate::sharing::Few;

/// One object of an acquire.
pub struct Check<'a> {
    pub producer: &'a dyn Producer,
    pub usage: Usage,
    /// The storage that the device uses in place. `None` for an object that is copied.
    pub imported: Option<Identity>,
}

/// An object whose export is not, or is not known to be, the imported one.
pub struct Finding {
    /// Its place among the checks.
    pub index: usize,
    pub export: Result<Export>,
}

/// Readies the objects for another driver. They are ready, with all the GL work of `caller`, at
/// the point that is returned. Fails if an object has been deleted or has lost its shape.
pub fn synchronise(caller: Option<&Caller>, checks: &[Check]) -> Result<(Vec<Finding>, SyncPoint)> {
    let current = caller.map(|caller| &caller.0);
    if let Some(current) = current {
        current.forget_read_pixels();
    }
    let (mut findings, mut ready) = (Vec::new(), SyncPoint::Signalled);
    let mut start = 0;
    // The images of several EGL displays are in several groups.
    for checks in checks.chunk_by(|a, b| Arc::ptr_eq(&a.object().group, &b.object().group)) {
        ready.wait()?;
        ready = synchronise_group(current, checks, |index, export| {
            findings.push(Finding {
                index: start + index,
                export,
            });
        })?;
        start += checks.len();
    }
    Ok((findings, ready))
}

impl Check<'_> {
    #[inline]
    fn object(&self) -> &GlObject {
        self.producer.gl_object()
    }
}

fn synchronise_group(
    current: Option<&Current>,
    checks: &[Check],
    mut found: impl FnMut(usize, Result<Export>),
) -> Result<SyncPoint> {
    let group = &checks[0].object().group;
    let mut imported = Few::new();
    for (index, check) in checks.iter().enumerate() {
        if check.imported.is_some() {
            imported.push(index);
        }
    }
    let mut ready = SyncPoint::Signalled;
    if current.is_some() || !imported.is_empty() {
        let moved;
        (moved, ready) = group.call_on(current, |gl| Ok(export_again(gl, checks, &imported)))??;
        for (place, export) in moved {
            let check = &checks[imported[place]];
            let now = group.call(|hidden| check.object().describe_again(hidden))?;
            let export = export.map_err(Error::from);
            let interpret = |export| check.object().interpret(export, &now, check.usage);
            found(imported[place], export.and_then(interpret));
        }
    }
    if imported.len() < checks.len() {
        group.call(|hidden| {
            let mut copied = checks.iter().filter(|check| check.imported.is_none());
            copied.try_for_each(|check| check.object().describe_again(hidden).map(drop))
        })?;
    }
    for object in checks.iter().map(Check::object) {
        if object.has_unseen_writer.load(Relaxed) {
            std::mem::replace(&mut ready, SyncPoint::Signalled).wait()?;
            announce_writer(object)?;
        }
    }
    Ok(ready)
}

type Moved = Vec<(usize, gl::Result<gl::Export>)>;

/// Gives the new export of each imported object whose storage has moved, by its place in
/// `imported`.
fn export_again(gl: &Current, checks: &[Check], imported: &[usize]) -> Result<(Moved, SyncPoint)> {
    let mut objects = Few::new();
    for object in imported.iter().map(|index| checks[*index].object()) {
        // New storage would be moved by its export, from under the mapping.
        let is_at_risk = matches!(object.description, Description::Bytes(range, None)
            if !range.immutable && gl.is_mapped(range.buffer));
        ensure!(
            !is_at_risk,
            CL_INVALID_GL_OBJECT,
            "{object} is mapped by GL"
        );
        objects.push(object.object);
    }
    let is_immutable = |place: usize| checks[imported[place]].object().description.is_immutable();
    Ok(gl.export_again(
        &objects,
        gl.is_app_context(),
        is_immutable,
        |place, export| checks[imported[place]].imported == Some(Identity::of(export)),
    )?)
}

/// Has the GL driver count all of a buffer as written, now that OpenCL owns it.
fn announce_writer(object: &GlObject) -> Result<()> {
    object
        .group
        .call(|hidden| match object.describe_again(hidden)? {
            Description::Bytes(range, _) => hidden.mark_written(&range),
            Description::Image(_) => Ok(()),
        })?;
    object.has_unseen_writer.store(false, Relaxed);
    Ok(())
}
