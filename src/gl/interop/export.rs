//! Exports objects without disturbing the context that draws with them.

use std::ffi::c_int;
use std::os::fd::{FromRawFd, OwnedFd};
use std::ptr::null_mut;

use smallvec::SmallVec;

use super::{Export, Interop, Placement};
use crate::dmabuf::{DmaBuf, Modifier};
use crate::gl::error::{fault, require};
use crate::gl::sys::*;
use crate::gl::{Current, Fault, Image, Kind, Object, Result, SyncPoint};

/// The index and the export of each object that has new storage.
pub type NewStorage = Vec<(usize, Result<Export>)>;

/// Only level 0 is ever asked for. Mesa answers for a raised base level with an error, where a
/// higher level of a texture that has no level 0 would crash it.
fn request(object: Object) -> mesa_glinterop_export_in {
    mesa_glinterop_export_in {
        version: 2,
        target: object.target.name,
        obj: object.name,
        miplevel: 0,
        access: MESA_GLINTEROP_ACCESS_READ_WRITE,
        out_driver_data_size: 0,
        out_driver_data: null_mut(),
    }
}

/// Makes an interop call, whose failure is a [`Fault::Resources`] only if it may pass.
fn checked(action: &str, call: impl FnOnce() -> c_int) -> Result<()> {
    // SAFETY: the address is that of this thread's `errno`.
    unsafe { *libc::__errno_location() = 0 };
    let status = call();
    if status == MESA_GLINTEROP_SUCCESS {
        return Ok(());
    }
    let cause = std::io::Error::last_os_error();
    Err(match fault_of(status, cause.raw_os_error().unwrap_or(0)) {
        Fault::Object => fault!(
            Object,
            "a shared GL object was deleted or has lost its storage"
        ),
        Fault::Resources => fault!(
            Resources,
            "Mesa could not {action} the object for lack of memory or descriptors (interop status \
             {status})"
        ),
        _ => fault!(
            Operation,
            "Mesa could not {action} the object (interop status {status})"
        ),
    })
}

/// Mesa says "out of host memory" whenever the driver does not export, but leaves `errno` as the
/// system call that failed has set it.
fn fault_of(status: c_int, errno: c_int) -> Fault {
    let is_shortage = matches!(
        errno,
        libc::EMFILE | libc::ENFILE | libc::ENOMEM | libc::ENOSPC
    );
    match status {
        MESA_GLINTEROP_INVALID_OBJECT | MESA_GLINTEROP_INVALID_MIP_LEVEL => Fault::Object,
        MESA_GLINTEROP_OUT_OF_RESOURCES => Fault::Resources,
        MESA_GLINTEROP_OUT_OF_HOST_MEMORY if is_shortage => Fault::Resources,
        _ => Fault::Operation,
    }
}

impl Current<'_> {
    fn interop(&self) -> Result<&Interop> {
        self.group
            .interop
            .as_ref()
            .ok_or_else(|| fault!(Operation, "the GL driver exports nothing"))
    }

    /// Makes the objects fit for another driver to read, and waits until everything asked of this
    /// context is done.
    pub fn finish_for_export(&self, objects: impl Iterator<Item = Object>) -> Result<()> {
        self.flush_for_export(objects)?;
        self.finish()
    }

    /// `glFlush` would not do: only this resolves compression.
    fn flush_for_export(&self, objects: impl Iterator<Item = Object>) -> Result<()> {
        let mut requests: SmallVec<[_; 16]> = objects.map(request).collect();
        if requests.is_empty() {
            return Ok(());
        }
        let interop = self.interop()?;
        // A fence descriptor would leak inside Mesa before 25.2.7, so none is asked for.
        let mut out = mesa_glinterop_flush_out {
            version: 1,
            sync: null_mut(),
            fence_fd: null_mut(),
        };
        // SAFETY: the context is current on this thread, and the array is as long as stated.
        checked("flush", || unsafe {
            (interop.flush_objects)(
                interop.display.raw(),
                self.context.raw(),
                requests.len() as u32,
                requests.as_mut_ptr(),
                &mut out,
            )
        })
    }

    /// Exports an object that may never have been, and keeps this context's bindings to it good.
    /// Where that would move it, `may_move` says whether the contexts that have it bound are within
    /// reach. Waits for this context's work.
    pub fn first_export(&self, object: Object, may_move: bool) -> Result<Export> {
        let quirks = self.group.quirks();
        let must_move = quirks.flush_moves_unexported() && !self.pin(object)?;
        if must_move {
            self.check_move(object, may_move)?;
        }
        let export = self
            .finish_for_export([object].into_iter())
            .and_then(|()| self.export(object));
        if must_move && object.target.kind != Kind::Buffer {
            self.follow_moved_image(object)?;
        } else if must_move || quirks.export_moves_storage() {
            self.refresh_bindings();
        }
        export
    }

    /// Exports one of our own objects, which nothing has bound, as it would the application's.
    pub fn export_private(&self, object: Object) -> Result<Export> {
        let quirks = self.group.quirks();
        let must_move = quirks.flush_moves_unexported() && !self.pin(object)?;
        let export = self
            .finish_for_export([object].into_iter())
            .and_then(|()| self.export(object));
        if must_move || quirks.export_moves_storage() {
            self.refresh_bindings();
        }
        export
    }

    /// Fails if the flush that makes `object` exportable would leave bindings that cannot be mended.
    fn check_move(&self, object: Object, may_move: bool) -> Result<()> {
        let quirks = self.group.quirks();
        let harm = match object.target.kind {
            _ if !may_move => "the bindings of a context that is out of reach",
            Kind::Buffer => return Ok(()),
            Kind::TextureBuffer => "a buffer texture's bindings",
            _ if self.group.refresher.has_seen_other_context() => {
                "the framebuffer that another context last drew to"
            }
            _ if !quirks.framebuffers_follow_moves => "its framebuffers in Mesa before 26.1",
            Kind::Renderbuffer => return Ok(()),
            _ if (self.group).call(|hidden| hidden.views_are_out_of_reach(object))? => {
                "any views of it, which cannot be found among so many textures"
            }
            _ => return Ok(()),
        };
        let why = if quirks.keeps_objects_private {
            "on xe the object is private to GL's address space"
        } else {
            "the object is suballocated"
        };
        Err(fault!(
            Operation,
            "{why}, so GL exports it only after a flush that moves it, which would break {harm}"
        ))
    }

    /// Keeps the storage where it is by exporting it. False if it cannot be exported from there.
    fn pin(&self, object: Object) -> Result<bool> {
        self.interop()?;
        match self.export(object) {
            Ok(_) => Ok(true),
            Err(error) if error.fault == Fault::Operation => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Flushes objects that have been exported before. Gives those whose storage `is_same` does not
    /// know, and the point at which this context's work is done. It waits for that point only if
    /// storage is new, or if the driver cannot be asked about it sooner.
    ///
    /// `is_immutable` says whether an object's storage was so when it was last exported.
    pub fn export_again(
        &self,
        objects: &[Object],
        may_move: bool,
        is_immutable: impl Fn(usize) -> bool,
        is_same: impl Fn(usize, &Export) -> bool,
    ) -> Result<(NewStorage, SyncPoint)> {
        let quirks = self.group.quirks();
        let is_new = |index: &usize| {
            !self
                .export(objects[*index])
                .is_ok_and(|export| is_same(*index, &export))
        };
        let find_new = || (0..objects.len()).filter(is_new).collect::<Vec<_>>();
        let is_in_buffer = |object: &Object| object.target.kind.is_in_buffer();

        let (new, point) = if quirks.flush_moves_unexported() && objects.iter().all(is_in_buffer) {
            // Such a driver has nothing to resolve in a buffer, so one fence does all.
            let point = self.sync_point()?;
            (find_new(), point)
        } else if quirks.flush_moves_unexported() {
            // A buffer's new storage is swapped in by the driver's thread, which an export does not
            // wait for.
            if objects.iter().any(is_in_buffer) {
                self.wait_for_submission()?;
            }
            let new = find_new();
            let pinned = (0..objects.len()).filter(|index| !new.contains(index));
            self.flush_for_export(pinned.map(|index| objects[index]))?;
            (new, self.sync_point()?)
        } else {
            // Here the export that finds new storage may also move it, from under the drawing that
            // is in flight. Only storage that cannot have been replaced needs no such look.
            self.flush_for_export(objects.iter().copied())?;
            let is_fixed = |index: usize| {
                quirks.export_moves_storage()
                    && objects[index].target.kind != Kind::Renderbuffer
                    && is_immutable(index)
            };
            if !(0..objects.len()).all(is_fixed) {
                self.finish()?;
            } else if let pending @ SyncPoint::Pending(_) = self.sync_point()? {
                return Ok((Vec::new(), pending));
            }
            (find_new(), SyncPoint::Signalled)
        };
        if new.is_empty() {
            return Ok((Vec::new(), point));
        }
        point.wait()?;
        if !self.is_app_context() {
            self.group.refresher.note_moved_storage();
        }
        let export = |index| (index, self.first_export(objects[index], may_move));
        Ok((new.into_iter().map(export).collect(), SyncPoint::Signalled))
    }

    /// Whether the name still stands for a texture that `image` describes, with this internal format
    /// and on the storage that `is_same` knows.
    ///
    /// It needs [direct state access](Self::has_direct_state_access). The export vouches for the
    /// target, the size and the base level.
    pub fn is_unchanged_texture(
        &self,
        texture: Object,
        image: &Image,
        internal_format: GLenum,
        is_same: impl FnOnce(&Export) -> bool,
    ) -> bool {
        let (gl, name) = (self.gl, texture.name);
        if gl.glIsTexture(name) == 0 {
            return false;
        }
        // A texture of another format may be one that is never exported.
        let mut format = 0;
        gl.glGetTextureLevelParameteriv(name, 0, GL_TEXTURE_INTERNAL_FORMAT, &mut format);
        if format as GLenum != internal_format {
            return false;
        }
        let would_move = self.group.quirks().export_moves_storage();
        if would_move && self.finish_for_export([texture].into_iter()).is_err() {
            return false;
        }
        let export = self.export(texture);
        if !export.as_ref().is_ok_and(is_same) {
            // New storage is left as its first export would leave it, whichever route it takes.
            let _ = export.and_then(|_| self.finish_for_export([texture].into_iter()));
            if would_move {
                self.refresh_bindings();
            }
            return false;
        }
        let mut levels = 0;
        gl.glGetTextureParameteriv(name, GL_TEXTURE_IMMUTABLE_LEVELS, &mut levels);
        levels as u32 == image.levels.unwrap_or(0)
    }

    fn export(&self, object: Object) -> Result<Export> {
        let interop = self.interop()?;
        let mut out = mesa_glinterop_export_out {
            version: 2,
            dmabuf_fd: -1,
            modifier: Modifier::INVALID.0,
            ..Default::default()
        };
        // SAFETY: the context is current on this thread, and both structures are as they state.
        checked("export", || unsafe {
            (interop.export_object)(
                interop.display.raw(),
                self.context.raw(),
                &mut request(object),
                &mut out,
            )
        })?;
        require!(
            out.dmabuf_fd >= 0,
            Resources,
            "Mesa had no descriptor left to export {object} with"
        );
        // SAFETY: the descriptor is ours to close.
        let memory = DmaBuf::new(unsafe { OwnedFd::from_raw_fd(out.dmabuf_fd) })
            .map_err(|error| fault!(Resources, "the export of {object} is unusable: {error}"))?;
        require!(
            out.version >= 2,
            Operation,
            "this Mesa is too old to describe what it exports"
        );
        let placement = Placement {
            internal_format: out.internal_format,
            buffer_offset: out.buf_offset as usize,
            buffer_size: out.buf_size as usize,
            size: [out.width, out.height, out.depth].map(|size| size as usize),
            row_pitch: out.stride as usize,
            modifier: Modifier(out.modifier),
            first_level: out.view_minlevel as usize,
            first_layer: out.view_minlayer as usize,
        };
        Ok(Export { memory, placement })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_shortage_counts_as_passing() {
        let refused = |errno| fault_of(MESA_GLINTEROP_OUT_OF_HOST_MEMORY, errno);
        for errno in [libc::EMFILE, libc::ENFILE, libc::ENOMEM] {
            assert_eq!(refused(errno), Fault::Resources);
        }
        for errno in [0, libc::ENOENT, libc::EPERM, libc::EINVAL] {
            assert_eq!(refused(errno), Fault::Operation);
        }
        let deleted = fault_of(MESA_GLINTEROP_INVALID_OBJECT, libc::ENOMEM);
        assert_eq!(deleted, Fault::Object);
    }
}
