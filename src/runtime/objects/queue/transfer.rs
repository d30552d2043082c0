//! Copies and fills as commands.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use smallvec::SmallVec;

use super::super::memory::{Extent, HostRows, Place, Rows, is_private_memory};
use super::super::{Context, Mem, Object, Ref};
use super::encoder::Encoder;
use super::host_access::{HostAccess, HostAccessKind};
use crate::cl::Result;
use crate::ze;

/// Up to this size Intel's driver may copy pageable memory with the CPU, waiting for the device
/// first, so a transfer that must not block goes through pinned memory. Above it, pinning the
/// application's pages is cheaper than another copy.
const STAGING_LIMIT: usize = 4 << 20;

pub struct Transfer {
    operation: Operation,
    extent: Extent,
    pub(super) host_access: Option<HostAccess>,
    /// The pinned memory that a staged download lands in.
    staging: Option<Rows>,
    /// The pinned memory that a mapping was in.
    _window: Option<Arc<Rows>>,
    objects: SmallVec<[Ref<Mem>; 2]>,
    opens: Option<Latch>,
    needs: Option<Latch>,
}

/// Tells one transfer whether another has reached the device.
#[derive(Clone, Default)]
pub struct Latch(Arc<AtomicBool>);

impl Latch {
    fn is_open(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

enum Operation {
    Nothing,
    Copy {
        from: Place,
        to: Place,
    },
    Fill {
        to: Place,
        pattern: Vec<u8>,
    },
    WithinHost {
        from: HostRows,
        to: HostRows,
    },
    Upload {
        from: HostRows,
        to: Place,
        is_staged: bool,
    },
    Download {
        from: Place,
        to: HostRows,
        is_staged: bool,
    },
}

impl Transfer {
    fn new(operation: Operation, extent: Extent) -> Self {
        Self {
            operation,
            extent,
            host_access: None,
            staging: None,
            _window: None,
            objects: SmallVec::new(),
            opens: None,
            needs: None,
        }
    }

    pub fn nothing(extent: Extent) -> Self {
        Self::new(Operation::Nothing, extent)
    }

    /// Here and below, every place has room for `extent`.
    pub fn copy(from: Place, to: Place, extent: Extent) -> Self {
        Self::new(Operation::Copy { from, to }, extent)
    }

    /// A row is a whole number of patterns.
    pub fn fill(to: Place, pattern: Vec<u8>, extent: Extent) -> Self {
        Self::new(Operation::Fill { to, pattern }, extent)
    }

    /// `blocks` says that the caller will wait for the command.
    ///
    /// # Safety
    /// `from` is valid over `extent` until the command is complete.
    pub unsafe fn upload(
        context: &Context,
        from: HostRows,
        to: Place,
        extent: Extent,
        blocks: bool,
    ) -> Self {
        if is_same_memory(from, &to, extent) {
            return Self::nothing(extent).reading_host(from);
        }
        if let Some(svm) = in_svm(context, from, extent) {
            return Self::copy(svm, to, extent);
        }
        let is_staged = needs_staging(context, from, &to, extent, blocks);
        // Intel's driver may stage it too: on Xe2, and whenever it cannot pin the memory.
        let access = HostAccessKind::ReadOnSubmission;
        Self::new(
            Operation::Upload {
                from,
                to,
                is_staged,
            },
            extent,
        )
        .accessing(from, access)
    }

    /// # Safety
    /// As for [`Self::upload`].
    pub unsafe fn download(
        context: &Context,
        from: Place,
        to: HostRows,
        extent: Extent,
        blocks: bool,
    ) -> Self {
        if is_same_memory(to, &from, extent) {
            return Self::nothing(extent).writing_host(to);
        }
        if let Some(svm) = in_svm(context, to, extent) {
            return Self::copy(from, svm, extent);
        }
        let is_staged = needs_staging(context, to, &from, extent, blocks)
            || may_abort(context, to.range(extent));
        let access = if is_staged {
            HostAccessKind::WrittenOnCompletion
        } else {
            HostAccessKind::WrittenByDevice
        };
        Self::new(
            Operation::Download {
                from,
                to,
                is_staged,
            },
            extent,
        )
        .accessing(to, access)
    }

    /// # Safety
    /// Both are valid over `extent` until the command is complete, and apart.
    pub unsafe fn within_host(from: HostRows, to: HostRows, extent: Extent) -> Self {
        Self::new(Operation::WithinHost { from, to }, extent).accessing_all()
    }

    pub fn reading_host(self, rows: HostRows) -> Self {
        self.accessing(rows, HostAccessKind::ReadByDevice)
    }

    pub fn writing_host(self, rows: HostRows) -> Self {
        self.accessing(rows, HostAccessKind::WrittenByDevice)
    }

    /// Keeps `mem` alive until the command is complete.
    pub fn using(mut self, mem: &Object<Mem>) -> Self {
        self.objects.push(mem.share());
        self
    }

    pub fn keeping(self, window: &Arc<Rows>) -> Self {
        Self {
            _window: Some(window.clone()),
            ..self
        }
    }

    pub fn opening(self, latch: Latch) -> Self {
        Self {
            opens: Some(latch),
            ..self
        }
    }

    /// The transfer moves nothing unless `latch` has been opened when its turn comes.
    pub fn only_after(self, latch: Latch) -> Self {
        Self {
            needs: Some(latch),
            ..self
        }
    }

    pub(super) fn is_unmap(&self) -> bool {
        self.needs.is_some()
    }

    /// One range cannot name two places, so it names every address.
    fn accessing_all(self) -> Self {
        Self {
            host_access: Some(HostAccess {
                range: 0..usize::MAX,
                kind: HostAccessKind::WrittenOnCompletion,
            }),
            ..self
        }
    }

    fn accessing(self, rows: HostRows, kind: HostAccessKind) -> Self {
        Self {
            host_access: Some(HostAccess {
                range: rows.range(self.extent),
                kind,
            }),
            ..self
        }
    }

    pub(super) fn encode(&mut self, encoder: &mut Encoder) -> Result<()> {
        let extent = self.extent;
        let is_void = self.needs.as_ref().is_some_and(|latch| !latch.is_open());
        // SAFETY: the command keeps its places until it is complete, and the application its
        // memory.
        unsafe {
            match &self.operation {
                _ if extent.volume() == 0 || is_void => {}
                Operation::Nothing | Operation::WithinHost { .. } => {}
                Operation::Copy { from, to } => encoder.copy(from, to, extent)?,
                Operation::Fill { to, pattern } => encoder.fill(to, pattern, extent)?,
                Operation::Upload {
                    from,
                    to: Place::Memory(to),
                    is_staged: false,
                } => {
                    encoder
                        .stream
                        .copy(to.address(), from.address, extent.volume())?;
                }
                Operation::Download {
                    from: Place::Memory(from),
                    to,
                    is_staged: false,
                } => match (encoder.stream).copy(to.address, from.address(), extent.volume()) {
                    Err(error) if error.is_out_of_device_memory() => {
                        log::debug!("a read is staged, since its memory cannot be pinned");
                        self.stage_download();
                        return self.encode(encoder);
                    }
                    outcome => outcome?,
                },
                Operation::Upload { from, to, .. } => {
                    let staging = encoder.scratch(extent)?;
                    staging.on_host().copy_from(*from, extent);
                    encoder.copy(&Place::Memory(staging), to, extent)?;
                }
                Operation::Download { from, .. } => {
                    let staging = encoder.scratch(extent)?;
                    encoder.copy(from, &Place::Memory(staging.clone()), extent)?;
                    self.staging = Some(staging);
                }
            }
        }
        if let Some(latch) = &self.opens {
            latch.0.store(true, Ordering::Release);
        }
        Ok(())
    }

    /// For memory that the driver cannot pin, such as a mapping of a GL buffer. An upload needs
    /// nothing like it: there the driver makes a copy by itself.
    fn stage_download(&mut self) {
        if let Operation::Download { is_staged, .. } = &mut self.operation {
            *is_staged = true;
        }
        if let Some(host_access) = &mut self.host_access {
            host_access.kind = HostAccessKind::WrittenOnCompletion;
        }
    }

    /// Does what is left for the host once the device has finished.
    pub(super) fn complete(&self) {
        let (from, to) = match (&self.operation, &self.staging) {
            (Operation::Download { to, .. }, Some(staging)) => (staging.on_host(), to),
            (Operation::WithinHost { from, to }, _) => (*from, to),
            _ => return,
        };
        // SAFETY: promised when the transfer was made.
        unsafe { to.copy_from(from, self.extent) };
    }
}

/// A program may read a buffer into the memory that it gave with `CL_MEM_USE_HOST_PTR`, or write it
/// from there. If the buffer lies in that memory, a staged copy would undo what kernels write.
fn is_same_memory(host: HostRows, place: &Place, extent: Extent) -> bool {
    matches!(place, Place::Memory(rows) if rows.memory.is_on_host()
        && rows.address() == host.address
        && extent.rows(rows.pitches).eq(extent.rows(host.pitches)))
}

/// Kernels write to SVM, so it can only be read in the device's order.
fn in_svm(context: &Context, rows: HostRows, extent: Extent) -> Option<Place> {
    context
        .svm
        .rows(rows.address, rows.range(extent).len(), rows.pitches)
        .map(Place::Memory)
}

/// Level Zero's image copies take no pitch, and runtime 22.43 pins too little for an array's. Where
/// the driver's copies clip, ours are used, and those take pinned memory only.
fn needs_staging(
    context: &Context,
    host: HostRows,
    place: &Place,
    extent: Extent,
    blocks: bool,
) -> bool {
    let Place::Memory(rows) = place else {
        return true;
    };
    let is_plain = extent.is_tight(rows.pitches) && extent.is_tight(host.pitches);
    let is_clipped =
        (context.devices.iter()).any(|device| device.ze.quirks.clips(rows.memory.size()));
    !is_plain
        || is_clipped
        || !blocks && extent.volume() <= STAGING_LIMIT
        // The driver would take the memory for that allocation, which the transfer does not keep.
        || ze::Memory::is_any_adopted(host.range(extent))
}

/// Whether the driver might end the process over a copy to `target`. A small copy is quicker to
/// stage than to ask the kernel about.
fn may_abort(context: &Context, target: Range<usize>) -> bool {
    context.devices[0].ze.quirks.aborts_on_unpinnable_memory
        && (target.len() <= STAGING_LIMIT || !is_private_memory(target))
}
