//! A checked part of a memory object, and the commands that move one.

use super::buffer::check_range;
use super::command::Call;
use super::flags::check_host_access;
use crate::cl::sys::*;
use crate::cl::{Result, ensure};
use crate::runtime::objects::memory::{Extent, HostRows, Pitches, Place};
use crate::runtime::objects::queue::Transfer;
use crate::runtime::objects::{Mem, Object};

pub struct Region<'a> {
    pub mem: &'a Object<Mem>,
    pub place: Place,
    pub extent: Extent,
}

impl<'a> Region<'a> {
    /// `extent` may be a single row of no bytes.
    pub fn of_buffer(
        mem: &'a Object<Mem>,
        offset: usize,
        pitches: Pitches,
        extent: Extent,
    ) -> Result<Self> {
        ensure!(
            mem.image.is_none(),
            CL_INVALID_MEM_OBJECT,
            "the object is an image, not a buffer"
        );
        check_range(mem, offset, extent.span(pitches).unwrap_or(usize::MAX))?;
        Ok(Self {
            mem,
            place: mem.place().with_pitches(offset, pitches),
            extent,
        })
    }

    pub fn of_bytes(mem: &'a Object<Mem>, offset: usize, size: usize) -> Result<Self> {
        Self::of_buffer(mem, offset, Pitches::default(), Extent::bytes(size))
    }

    /// `host` may be written over the region's extent until the command is complete.
    pub unsafe fn read_into(
        self,
        host: HostRows,
        call: Call,
        command_type: cl_command_type,
        blocking: cl_bool,
    ) -> Result<()> {
        let blocks = blocking != CL_FALSE;
        let transfer = Transfer::download(&self.mem.context, self.place, host, self.extent, blocks);
        check_host_access(self.mem.flags, CL_MAP_READ)?;
        call.run(command_type, transfer.using(self.mem), blocks)
    }

    /// `host` may be read over the region's extent until the command is complete.
    pub unsafe fn write_from(
        self,
        host: HostRows,
        call: Call,
        command_type: cl_command_type,
        blocking: cl_bool,
    ) -> Result<()> {
        let blocks = blocking != CL_FALSE;
        let transfer = Transfer::upload(&self.mem.context, host, self.place, self.extent, blocks);
        check_host_access(self.mem.flags, CL_MAP_WRITE)?;
        call.run(command_type, transfer.using(self.mem), blocks)
    }

    /// The two have the same extent.
    pub fn copy_to(self, target: Self, call: Call, command_type: cl_command_type) -> Result<()> {
        ensure!(
            !self.overlaps(&target),
            CL_MEM_COPY_OVERLAP,
            "the source and the destination overlap"
        );
        let transfer = Transfer::copy(self.place, target.place, self.extent);
        call.submit(
            command_type,
            transfer.using(self.mem).using(target.mem).into(),
        )
    }

    pub fn fill(self, pattern: Vec<u8>, call: Call, command_type: cl_command_type) -> Result<()> {
        call.submit(
            command_type,
            Transfer::fill(self.place, pattern, self.extent)
                .using(self.mem)
                .into(),
        )
    }

    fn overlaps(&self, other: &Self) -> bool {
        std::ptr::eq(self.mem.root().0, other.mem.root().0)
            && match (&self.place, &other.place) {
                (Place::Memory(a), Place::Memory(b)) => self
                    .extent
                    .overlaps((a.address(), a.pitches), (b.address(), b.pitches)),
                (Place::Image(_, a), Place::Image(_, b)) => {
                    (0..3).all(|axis| a[axis].abs_diff(b[axis]) < self.extent.size[axis])
                }
                _ => false,
            }
    }
}
