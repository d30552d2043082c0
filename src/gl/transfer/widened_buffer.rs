//! Copies of buffer textures whose texels are shown with more channels than they have.

use super::pixels::host_bytes;
use crate::gl::error::fault;
use crate::gl::{BaseFormat, BufferRange, Component, Hidden, Result};

/// The whole texels that hold a part of what is shown.
pub struct WidenedRange {
    stored: BufferRange,
    base: BaseFormat,
    component: Component,
    /// The bytes of the first shown texel that come before the part.
    skipped: usize,
}

impl WidenedRange {
    /// For `size` bytes from `offset`, both counted in the four-channel texels that are shown.
    pub fn new(
        whole: &BufferRange,
        base: BaseFormat,
        component: Component,
        offset: usize,
        size: usize,
    ) -> Result<Self> {
        let (shown_size, stored_size) = (4 * component.size(), base.channels() * component.size());
        let first = offset / shown_size;
        let count = offset.saturating_add(size).div_ceil(shown_size) - first;
        let stored = whole.part(first * stored_size, count * stored_size);
        Ok(Self {
            stored: stored
                .ok_or_else(|| fault!(Operation, "the bytes are outside the buffer texture"))?,
            base,
            component,
            skipped: offset % shown_size,
        })
    }

    fn widen(&self, stored: &[u8]) -> Result<Vec<u8>> {
        let (size, one) = (self.component.size(), self.component.one().to_le_bytes());
        let texels = stored.chunks(self.base.channels() * size);
        let mut shown = host_bytes(texels.len() * 4 * size)?;
        for (shown, stored) in shown.chunks_mut(4 * size).zip(texels) {
            shown[3 * size..].copy_from_slice(&one[..size]);
            for (channel, source) in shown.chunks_mut(size).zip(self.base.sources()) {
                if let Some(source) = source {
                    channel.copy_from_slice(&stored[source * size..][..size]);
                }
            }
        }
        Ok(shown)
    }

    /// Of the channels that repeat a stored one, the first counts.
    fn narrow(&self, shown: &[u8], stored: &mut [u8]) {
        let size = self.component.size();
        let texels = stored.chunks_mut(self.base.channels() * size);
        for (stored, shown) in texels.zip(shown.chunks(4 * size)) {
            for (channel, source) in shown.chunks(size).zip(self.base.sources()).rev() {
                if let Some(source) = source {
                    stored[source * size..][..size].copy_from_slice(channel);
                }
            }
        }
    }
}

impl Hidden<'_> {
    /// `bytes` is as long as the part.
    pub fn read_widened_range(&self, range: &WidenedRange, bytes: &mut [u8]) -> Result<()> {
        let mut stored = host_bytes(range.stored.size)?;
        self.read_range(&range.stored, &mut stored)?;
        bytes.copy_from_slice(&range.widen(&stored)?[range.skipped..][..bytes.len()]);
        Ok(())
    }

    /// `bytes` is as long as the part, which may start or end inside a texel.
    pub fn write_widened_range(&self, range: &WidenedRange, bytes: &[u8]) -> Result<()> {
        let mut stored = host_bytes(range.stored.size)?;
        if range.skipped == 0 && bytes.len().is_multiple_of(4 * range.component.size()) {
            range.narrow(bytes, &mut stored);
        } else {
            self.read_range(&range.stored, &mut stored)?;
            let mut shown = range.widen(&stored)?;
            shown[range.skipped..][..bytes.len()].copy_from_slice(bytes);
            range.narrow(&shown, &mut stored);
        }
        self.write_range(&range.stored, &stored)
    }
}
