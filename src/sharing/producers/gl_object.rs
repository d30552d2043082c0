//! A buffer, texture or renderbuffer as a producer.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::objections::{NO_ATOMICS, Situation, lacks_atomics, objection};
use super::private::Private;
use super::recent::{Kept, Recent};
use super::{
    Description, Direction, Export, GlName, Group, HostRegion, Place, Producer, Staging,
    StorageKey, Twin, Usage, formats, layout,
};
use crate::cl::sys::*;
use crate::cl::{Error, Result, bail};
use crate::dmabuf::PciAddress;
use crate::gl::{
    self, BufferRange, Current, Hidden, Image, Kind, Pixels, ShareGroup, ShownFormat, WidenedRange,
    Widening,
};
use crate::sharing::policy::Route;
use crate::sharing::region::Region;

pub struct GlObject {
    pub(super) group: Arc<ShareGroup>,
    pub(super) object: gl::Object,
    /// As it was when it was shared.
    pub(super) description: gl::Description,
    /// Its storage has been exported for kernels to write, and the GL driver has yet to be told.
    pub(super) has_unseen_writer: AtomicBool,
    /// Set for the canary's image, which the device has imported.
    twin: Option<Private>,
    /// Set for an object of the application's.
    recent: Option<Arc<Recent>>,
}

impl GlObject {
    /// Makes every check that OpenCL asks for.
    pub fn new(group: &Group, object: gl::Object) -> Result<Self> {
        let Group {
            share_group,
            recent,
        } = group;
        let current = share_group.current();
        if let Some(current) = &current {
            // The hidden context sees only what this one has really done.
            current.finish()?;
        }
        let inspected = match recent.unchanged_texture(current.as_ref(), object) {
            Some(kept) => Self::described(share_group, object, kept.description),
            None => Self::inspect(share_group, object)?,
        };
        Ok(Self {
            recent: Some(Arc::clone(recent)),
            ..inspected
        })
    }

    pub(super) fn of_twin(group: &Arc<ShareGroup>, image: Private) -> Result<Self> {
        let inspected = Self::inspect(group, image.object)?;
        Ok(Self {
            twin: Some(image),
            ..inspected
        })
    }

    pub(super) fn inspect(group: &Arc<ShareGroup>, object: gl::Object) -> Result<Self> {
        let description = group.call(|hidden| hidden.inspect(object))?;
        Ok(Self::described(group, object, description))
    }

    fn described(
        group: &Arc<ShareGroup>,
        object: gl::Object,
        description: gl::Description,
    ) -> Self {
        Self {
            group: Arc::clone(group),
            object,
            description,
            has_unseen_writer: AtomicBool::new(false),
            twin: None,
            recent: None,
        }
    }

    /// Fails if it has been deleted, or has lost its shape.
    pub(super) fn describe_again(&self, hidden: &Hidden) -> gl::Result<gl::Description> {
        hidden.describe_again(self.object, &self.description)
    }

    /// `now` is what the object was when it was exported.
    pub(super) fn interpret(
        &self,
        export: gl::Export,
        now: &gl::Description,
        usage: Usage,
    ) -> Result<Export> {
        if lacks_atomics(now, self.group.quirks(), usage) {
            bail!(CL_INVALID_OPERATION, "{NO_ATOMICS}");
        }
        match now {
            gl::Description::Bytes(range, _) => {
                let is_at_risk = usage.is_writable && self.group.quirks().drops_unwritten_bytes();
                self.has_unseen_writer.store(is_at_risk, Relaxed);
                Export::of_buffer(export, range.size)
            }
            gl::Description::Image(image) => {
                Export::of_image(export, &self.group, self.object, image)
            }
        }
    }

    /// Runs `job` on the hidden context with what the object is now.
    fn with_hidden(
        &self,
        job: impl FnOnce(&Hidden, gl::Description) -> Result<()> + Send,
    ) -> Result<()> {
        self.group
            .call(|hidden| Ok(job(hidden, self.describe_again(hidden)?)))?
    }

    fn copy_pixels(
        &self,
        hidden: &Hidden,
        direction: Direction,
        now: &Image,
        pixels: Pixels,
    ) -> gl::Result<()> {
        match direction {
            Direction::ToOpenCl => hidden.read_image(self.object, now, pixels),
            Direction::ToGl => hidden.write_image(self.object, now, pixels),
        }
    }

    /// Whether a CPU can use its export as it does its own memory.
    pub fn exports_host_memory(&self) -> bool {
        self.group.quirks().exports_host_memory()
    }

    /// Has the application's context show what was copied, when it is next seen.
    pub fn note_copy_by_other_thread(&self) {
        self.group.note_copy_by_other_thread(self.object);
    }
}

fn in_gl_terms(Region { origin, size }: Region) -> gl::Region {
    gl::Region { origin, size }
}

fn part_of(range: &BufferRange, region: Region) -> Result<BufferRange> {
    let part = range.part(region.origin[0], region.size[0]);
    part.ok_or_else(|| {
        Error::new(
            CL_INVALID_VALUE,
            format!("{region:?} is outside the buffer"),
        )
    })
}

impl fmt::Display for GlObject {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.object.fmt(out)
    }
}

impl Producer for GlObject {
    fn describe(&self) -> Description {
        formats::describe(self.object.target.kind, &self.description)
    }

    fn gl_name(&self) -> Option<GlName> {
        let gl::Object {
            target,
            name,
            level,
        } = self.object;
        let is_texture = !matches!(target.kind, Kind::Buffer | Kind::Renderbuffer);
        Some(GlName {
            kind: formats::object_types(target.kind).1,
            name,
            texture: is_texture.then_some((target.name, level)),
            samples: (self.describe().shown.multisample()).map_or(1, |shown| shown.samples as _),
        })
    }

    fn storage_key(&self) -> StorageKey {
        match self.description {
            gl::Description::Bytes(range, _) => StorageKey::Buffer(range.buffer),
            gl::Description::Image(_) => StorageKey::Image {
                target: self.object.target.name,
                name: self.object.name,
                level: self.object.level,
            },
        }
    }

    fn exporting_gpu(&self) -> Result<Option<PciAddress>, &'static str> {
        match self.group.has_interop() {
            true if self.group.quirks().exports_buffers() => Ok(self.group.pci_address()),
            true => Err("this GL driver is not known to survive an export"),
            false => {
                Err("the GL driver has no MESA_gl_interop (Mesa is too old, or it is not Mesa)")
            }
        }
    }

    fn objection(&self, route: Route, usage: Usage) -> Option<&'static str> {
        let situation = Situation {
            description: self.description,
            level: self.object.level,
            has_unknown_layers: matches!(&self.description, gl::Description::Image(image)
                if layout::has_unknown_layers(self.object.target, image, self.group.quirks())),
            quirks: self.group.quirks(),
            is_es: self.group.is_es(),
            can_convert_on_gpu: matches!(&self.description, gl::Description::Image(image)
                if self.group.can_convert_on_gpu(image)),
            app_context_is_current: self.group.current().is_some_and(|gl| gl.is_app_context()),
        };
        objection(&situation, route, usage)
    }

    fn export(&self, usage: Usage) -> Result<Export> {
        // An export may move the storage or end its compression, here for nothing.
        if let gl::Description::Image(image) = &self.description
            && image.is_unsized
            && image.is_order_in_doubt(self.object.target)
            && (self.group).call(|hidden| Ok(hidden.is_stored_swapped(self.object, image)))?
        {
            bail!(
                CL_INVALID_OPERATION,
                "GL stores red and blue in each other's place"
            );
        }
        let current = self.group.current();
        let current = current.as_ref();
        let may_move =
            !usage.policy.protects_bindings || current.is_some_and(Current::is_app_context);
        let export = self
            .group
            .call_on(current, |gl| gl.first_export(self.object, may_move))?;
        self.interpret(export, &self.description, usage)
    }

    fn export_or_reuse(&self, usage: Usage) -> Result<Arc<Export>> {
        let Some(recent) = &self.recent else {
            return self.export(usage).map(Arc::new);
        };
        let description = self.description;
        let export = match recent.unchanged_texture(self.group.current().as_ref(), self.object) {
            Some(kept) if kept.description == description => kept.export,
            _ => Arc::new(self.export(usage)?),
        };
        let now = Kept {
            description,
            export,
        };
        Ok(recent.note(&self.group, self.object, now))
    }

    fn create_twin(&self, export: &Export) -> Result<Twin> {
        match export.place {
            Place::Image { class, layout, .. } => Twin::new(&self.group, class, &layout),
            Place::Buffer { .. } => bail!(CL_INVALID_OPERATION, "only an image has a twin"),
        }
    }

    /// OpenGL ES cannot read every level and format back, nor every GL the samples of a texture.
    /// That is better said at once.
    fn check_copies(&self) -> Result<()> {
        let gl::Description::Image(image) = self.description else {
            return Ok(());
        };
        let is_in_doubt = self.group.is_es() && !image.widening.has_stencil();
        if !is_in_doubt && image.samples.is_none() {
            return Ok(());
        }
        let texel = HostRegion {
            region: Region::whole([1; 3]),
            bytes: &mut vec![0; image.format.texel_size()],
            pitches: None,
        };
        match self.copy_on_host(Direction::ToOpenCl, &mut [texel]) {
            Err(error)
                if error.code() == CL_INVALID_OPERATION
                    && self.group.is_es()
                    && image.widening != Widening::None =>
            {
                bail!(
                    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                    "a driver without desktop GL cannot widen the format of {self}: {error}"
                )
            }
            outcome => outcome,
        }
    }

    fn copy_on_host(&self, direction: Direction, parts: &mut [HostRegion]) -> Result<()> {
        self.with_hidden(|hidden, now| {
            for part in parts {
                match (now, direction) {
                    (
                        gl::Description::Bytes(
                            range,
                            Some(ShownFormat {
                                format,
                                widening: Widening::Converted(base),
                            }),
                        ),
                        _,
                    ) => {
                        let (offset, size) = (part.region.origin[0], part.bytes.len());
                        let range =
                            WidenedRange::new(&range, base, format.component, offset, size)?;
                        match direction {
                            Direction::ToOpenCl => hidden.read_widened_range(&range, part.bytes)?,
                            Direction::ToGl => hidden.write_widened_range(&range, part.bytes)?,
                        }
                    }
                    (gl::Description::Bytes(range, _), Direction::ToOpenCl) => {
                        hidden.read_range(&part_of(&range, part.region)?, part.bytes)?;
                    }
                    (gl::Description::Bytes(range, _), Direction::ToGl) => {
                        hidden.write_range(&part_of(&range, part.region)?, part.bytes)?;
                    }
                    (gl::Description::Image(image), _) => {
                        let (format, region) = (image.format, in_gl_terms(part.region));
                        let pixels = match part.pitches {
                            Some(pitches) => Pixels::pitched(part.bytes, pitches, format, region),
                            None => Pixels::in_bytes(part.bytes, format, region),
                        };
                        self.copy_pixels(hidden, direction, &image, pixels?)?;
                    }
                }
            }
            if self.twin.is_some() {
                hidden.finish_for_export([self.object].into_iter())?;
            } else if direction == Direction::ToGl {
                hidden.finish()?;
            }
            Ok(())
        })
    }

    fn copy_staged(&self, direction: Direction, region: Region, staging: &Staging) -> Result<()> {
        let (buffer, offset) = (staging.buffer.object, region.origin[0]);
        self.with_hidden(|hidden, now| {
            match (now, direction) {
                (gl::Description::Bytes(range, _), Direction::ToOpenCl) => {
                    hidden.copy_from_range(&part_of(&range, region)?, buffer, offset)?;
                }
                (gl::Description::Bytes(range, _), Direction::ToGl) => {
                    hidden.copy_to_range(buffer, &part_of(&range, region)?, offset)?;
                }
                (gl::Description::Image(image), _) => {
                    let copy = |pixels| self.copy_pixels(hidden, direction, &image, pixels);
                    staging.copy_pixels(
                        hidden,
                        direction,
                        image.format,
                        in_gl_terms(region),
                        copy,
                    )?;
                }
            }
            staging.wait_for_copies(hidden)
        })
    }

    fn gl_object(&self) -> &GlObject {
        self
    }
}
