//! The program binary: SPIR-V, with native code beside it. `docs/programs.md` gives the layout.
//!
//! Applications keep binaries for years. A release must open every earlier version, and a new kind
//! of section needs no new version, because readers skip sections that they do not know.

use std::collections::BTreeSet;
use std::sync::Arc;

/// The largest binary, in bytes.
pub const MAX_SIZE: usize = 1 << 32;

const MAGIC: &[u8; 8] = b"ZEGLASS\0";
const VERSION: u32 = 1;

const SPIRV_SECTION: u32 = 1;
const FLAGS_SECTION: u32 = 2;
const NATIVE_SECTION: u32 = 3;
const NON_UNIFORM_SECTION: u32 = 4;
const OPTION_SECTION: u32 = 5;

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
    /// Several after a link: the driver joins them.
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

    pub fn encode(&self) -> Vec<u8> {
        let kind = self.kind as u32;
        let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes(), &kind.to_le_bytes()].concat();
        for module in &self.modules {
            put_section(&mut bytes, SPIRV_SECTION, &[module]);
        }
        let (options, flags): (Vec<_>, Vec<_>) = (self.flags.iter())
            .map(String::as_str)
            .partition(|flag| flag.contains(' '));
        for option in options {
            put_section(&mut bytes, OPTION_SECTION, &[option.as_bytes()]);
        }
        put_section(&mut bytes, FLAGS_SECTION, &[flags.join(" ").as_bytes()]);
        if self.allows_non_uniform_groups {
            put_section(&mut bytes, NON_UNIFORM_SECTION, &[]);
        }
        if let Some(Native { origin, code }) = &self.native {
            put_section(&mut bytes, NATIVE_SECTION, &[origin, code]);
        }
        bytes.extend(blake3::hash(&bytes).as_bytes());
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let body = checked_body(bytes)?;
        Self::read(body).ok_or_else(|| "the binary's sections are malformed".into())
    }

    fn read(mut rest: &[u8]) -> Option<Self> {
        let number = u32::from_le_bytes(take(&mut rest)?);
        let kinds = [
            BinaryType::Object,
            BinaryType::Library,
            BinaryType::Executable,
        ];
        let mut binary = Self {
            kind: kinds.into_iter().find(|&kind| kind as u32 == number)?,
            modules: Vec::new(),
            flags: BTreeSet::new(),
            allows_non_uniform_groups: false,
            native: None,
        };
        while !rest.is_empty() {
            let tag = u32::from_le_bytes(take(&mut rest)?);
            let length: usize = u64::from_le_bytes(take(&mut rest)?).try_into().ok()?;
            let mut section = rest.split_off(..length)?;
            match tag {
                SPIRV_SECTION => binary.modules.push(section.into()),
                FLAGS_SECTION => {
                    let flags = text(section)?.split_whitespace();
                    binary.flags.extend(flags.map(String::from));
                }
                OPTION_SECTION => {
                    let option = text(section).filter(|option| option.contains(' '))?;
                    binary.flags.insert(option.into());
                }
                NON_UNIFORM_SECTION => binary.allows_non_uniform_groups = true,
                NATIVE_SECTION => {
                    let origin = take(&mut section)?;
                    let code = section.into();
                    binary.native = Some(Native { origin, code });
                }
                _ => {}
            }
        }
        (!binary.modules.is_empty()).then_some(binary)
    }
}

/// What lies between the version and the checksum.
fn checked_body(bytes: &[u8]) -> Result<&[u8], String> {
    const DAMAGED: &str = "the binary is truncated or damaged: its checksum does not match";
    if bytes.len() > MAX_SIZE {
        let size = bytes.len();
        return Err(format!(
            "the binary has {size} bytes, and the limit is {MAX_SIZE}"
        ));
    }
    let mut rest = bytes
        .strip_prefix(MAGIC)
        .ok_or("the binary was not made by zeglass")?;
    let version = u32::from_le_bytes(take(&mut rest).ok_or(DAMAGED)?);
    if version != VERSION {
        return Err(format!(
            "the binary has format version {version}, and this zeglass reads version {VERSION}"
        ));
    }
    let (body, checksum) = rest
        .split_last_chunk::<{ blake3::OUT_LEN }>()
        .ok_or(DAMAGED)?;
    if blake3::hash(&bytes[..bytes.len() - checksum.len()]) != *checksum {
        return Err(DAMAGED.into());
    }
    Ok(body)
}

fn put_section(bytes: &mut Vec<u8>, tag: u32, parts: &[&[u8]]) {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    bytes.extend(tag.to_le_bytes());
    bytes.extend((length as u64).to_le_bytes());
    parts.iter().for_each(|part| bytes.extend(*part));
}

fn text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'))
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;

    use super::super::seeded;
    use super::*;

    fn binaries() -> impl Strategy<Value = Binary> {
        let bytes = || vec(any::<u8>(), 0..40).prop_map(Arc::from);
        let native = (any::<[u8; 32]>(), bytes());
        (
            prop::sample::select(
                &[
                    BinaryType::Object,
                    BinaryType::Library,
                    BinaryType::Executable,
                ][..],
            ),
            vec(bytes(), 1..4),
            btree_set("-[a-z=-]{1,9}( [a-z ]{1,4})?", 0..4),
            any::<bool>(),
            prop::option::of(native.prop_map(|(origin, code)| Native { origin, code })),
        )
            .prop_map(
                |(kind, modules, flags, allows_non_uniform_groups, native)| Binary {
                    kind,
                    modules,
                    flags,
                    allows_non_uniform_groups,
                    native,
                },
            )
    }

    /// `binary` with `more` after its sections, and a checksum that matches.
    fn extended(binary: &Binary, more: &[u8]) -> Vec<u8> {
        let mut bytes = binary.encode();
        bytes.splice(bytes.len() - blake3::OUT_LEN.., more.iter().copied());
        bytes.extend(blake3::hash(&bytes).as_bytes());
        bytes
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_binary_reads_back_as_it_was_written(binary in binaries()) {
            prop_assert_eq!(Binary::decode(&binary.encode()), Ok(binary));
        }

        #[test]
        fn any_cut_or_changed_bit_is_refused(
            binary in binaries(), at: prop::sample::Index, bit in 0..8u8,
        ) {
            let mut bytes = binary.encode();
            let at = at.index(bytes.len());
            prop_assert!(Binary::decode(&bytes[..at]).is_err());
            bytes[at] ^= 1u8 << bit;
            prop_assert!(Binary::decode(&bytes).is_err());
        }

        #[test]
        fn an_unknown_section_is_skipped(binary in binaries(), tag in 16u32.., data: Vec<u8>) {
            let mut section = Vec::new();
            put_section(&mut section, tag, &[&data]);
            prop_assert_eq!(Binary::decode(&extended(&binary, &section)), Ok(binary));
        }

        #[test]
        fn a_section_longer_than_the_binary_is_refused(binary in binaries(), length in 1u64..) {
            let section = [&SPIRV_SECTION.to_le_bytes()[..], &length.to_le_bytes()].concat();
            prop_assert!(Binary::decode(&extended(&binary, &section)).is_err());
        }
    }
}
