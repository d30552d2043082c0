//! The program binary: SPIR-V, with native code beside it. `docs/programs.md` gives the layout.
//!
//! Applications keep binaries for years, so a release must open every earlier version. Version 1 is a
//! [record] that holds the native code. Version 2 is the native code's ELF file with the record in it,
//! which is what Intel's libraries expect to be given.

mod elf;
mod foreign;
mod record;
mod ze_info;

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use elf::Elf;
pub use foreign::ForeignCode;
use record::{MAGIC, take};

/// The largest binary, in bytes.
pub const MAX_SIZE: usize = 1 << 32;

const PLAIN_VERSION: u32 = 1;
const ELF_VERSION: u32 = 2;

const DAMAGED: &str = "the binary is truncated or damaged: its checksum does not match";
const MALFORMED_ELF: &str = "the binary is truncated or damaged, or was not made by zeglass or for \
    Intel's driver: it is no whole 64-bit ELF file";

/// The numbers are those of `cl_program_binary_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryType {
    Object = 1,
    Library = 2,
    Executable = 4,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Native {
    /// A hash of the driver, the device, the flags and the SPIR-V that it was made from.
    pub origin: [u8; 32],
    pub code: Arc<[u8]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary {
    pub kind: BinaryType,
    /// Several after a link: the driver joins them. None in a foreign native binary.
    pub modules: Vec<Arc<[u8]>>,
    /// For the Level Zero driver.
    pub flags: BTreeSet<String>,
    pub allows_non_uniform_groups: bool,
    pub native: Option<Native>,
}

impl Binary {
    /// The bytes of code in it.
    pub fn size(&self) -> usize {
        let native = self.native.iter().map(|native| &native.code);
        self.modules
            .iter()
            .chain(native)
            .map(|code| code.len())
            .sum()
    }

    /// The file, if this is a native binary that zeglass did not make.
    pub fn foreign_code(&self) -> Option<&[u8]> {
        let native = self.native.as_ref().filter(|_| self.modules.is_empty());
        native.map(|native| &*native.code)
    }

    pub fn encode(&self) -> Vec<u8> {
        match &self.native {
            None => record::write(self, PLAIN_VERSION, None),
            Some(native) if self.modules.is_empty() => native.code.to_vec(),
            Some(native) => self.encode_elf(native).unwrap_or_else(|| {
                record::write(self, PLAIN_VERSION, Some(&[&native.origin, &native.code]))
            }),
        }
    }

    /// `None` unless the native code is an ELF file.
    fn encode_elf(&self, native: &Native) -> Option<Vec<u8>> {
        let elf = Elf::read(&native.code)?;
        let section = |before: &[u8]| {
            let (length, hash) = ((before.len() as u64).to_le_bytes(), blake3::hash(before));
            let parts = [&native.origin, &length[..], hash.as_bytes()];
            [&record::write(self, ELF_VERSION, Some(&parts))[..], MAGIC].concat()
        };
        // The section's size does not depend on what comes before it.
        let placeholder = section(&[]);
        let size = placeholder.len();
        let mut bytes = elf.with_own_section(placeholder)?.write();
        bytes.truncate(bytes.len() - size);
        bytes.extend(section(&bytes));
        Some(bytes)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > MAX_SIZE {
            let size = bytes.len();
            return Err(format!(
                "the binary has {size} bytes, and the limit is {MAX_SIZE}"
            ));
        }
        if elf::is_elf(bytes) {
            return Self::decode_elf(bytes);
        }
        let (mut binary, native) = record::read(bytes, PLAIN_VERSION)?;
        if let Some(mut section) = native {
            let origin = take(&mut section).ok_or(DAMAGED)?;
            let code = section.into();
            binary.native = Some(Native { origin, code });
        }
        Ok(binary)
    }

    /// Ours is marked at both ends, so that damage to one cannot make it pass for another's.
    fn decode_elf(bytes: &[u8]) -> Result<Self, String> {
        let elf = Elf::read(bytes).ok_or(MALFORMED_ELF)?;
        let start = match (elf.own_section(), bytes.ends_with(MAGIC)) {
            (None, false) => return Self::foreign(bytes),
            (Some((start, end)), true) if end == bytes.len() => start,
            _ => return Err(DAMAGED.into()),
        };
        let (before, section) = bytes.split_at(start);
        let record = section.strip_suffix(MAGIC).ok_or(DAMAGED)?;
        let (mut binary, native) = record::read(record, ELF_VERSION)?;
        let mut native = native.unwrap_or_default();
        let origin = take(&mut native).ok_or(DAMAGED)?;
        let length = u64::from_le_bytes(take(&mut native).ok_or(DAMAGED)?);
        // No accident moves the section and mends the table too. A library has put other code in, as
        // oneDNN does, and our SPIR-V no longer stands for it.
        if length != start as u64 {
            return Self::foreign(bytes);
        }
        if blake3::hash(before) != *native {
            return Err(DAMAGED.into());
        }
        let code = elf.without_own_section().ok_or(DAMAGED)?.write().into();
        binary.native = Some(Native { origin, code });
        Ok(binary)
    }

    fn foreign(bytes: &[u8]) -> Result<Self, String> {
        ForeignCode::read(bytes)?;
        Ok(Self {
            kind: BinaryType::Executable,
            modules: Vec::new(),
            flags: BTreeSet::new(),
            allows_non_uniform_groups: false,
            native: Some(Native {
                origin: [0; 32],
                code: bytes.into(),
            }),
        })
    }
}
