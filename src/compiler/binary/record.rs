//! zeglass's own part of a program binary: tagged sections, and a checksum.
//!
//! A new kind of section needs no new version, because readers skip those that they do not know.

use std::collections::BTreeSet;

use super::{Binary, BinaryType, DAMAGED};

pub const MAGIC: &[u8; 8] = b"ZEGLASS\0";

pub const SPIRV_SECTION: u32 = 1;
const FLAGS_SECTION: u32 = 2;
const NATIVE_SECTION: u32 = 3;
const NON_UNIFORM_SECTION: u32 = 4;
const OPTION_SECTION: u32 = 5;

/// The binary without its native code, and `native` as the section for that.
pub fn write(binary: &Binary, version: u32, native: Option<&[&[u8]]>) -> Vec<u8> {
    let kind = binary.kind as u32;
    let mut bytes = [&MAGIC[..], &version.to_le_bytes(), &kind.to_le_bytes()].concat();
    for module in &binary.modules {
        put_section(&mut bytes, SPIRV_SECTION, &[module]);
    }
    let (options, flags): (Vec<_>, Vec<_>) = (binary.flags.iter())
        .map(String::as_str)
        .partition(|flag| flag.contains(' '));
    put_section(&mut bytes, FLAGS_SECTION, &[flags.join(" ").as_bytes()]);
    for option in options {
        put_section(&mut bytes, OPTION_SECTION, &[option.as_bytes()]);
    }
    if binary.allows_non_uniform_groups {
        put_section(&mut bytes, NON_UNIFORM_SECTION, &[]);
    }
    if let Some(parts) = native {
        put_section(&mut bytes, NATIVE_SECTION, parts);
    }
    bytes.extend(blake3::hash(&bytes).as_bytes());
    bytes
}

/// The binary without native code, and the section for that.
pub fn read(bytes: &[u8], version: u32) -> Result<(Binary, Option<&[u8]>), String> {
    let body = checked_body(bytes, version)?;
    read_sections(body).ok_or_else(|| "the binary's sections are malformed".into())
}

fn read_sections(mut rest: &[u8]) -> Option<(Binary, Option<&[u8]>)> {
    let number = u32::from_le_bytes(take(&mut rest)?);
    let kinds = [
        BinaryType::Object,
        BinaryType::Library,
        BinaryType::Executable,
    ];
    let mut binary = Binary {
        kind: kinds.into_iter().find(|&kind| kind as u32 == number)?,
        modules: Vec::new(),
        flags: BTreeSet::new(),
        allows_non_uniform_groups: false,
        native: None,
    };
    let mut native = None;
    while !rest.is_empty() {
        let tag = u32::from_le_bytes(take(&mut rest)?);
        let length: usize = u64::from_le_bytes(take(&mut rest)?).try_into().ok()?;
        let section = rest.split_off(..length)?;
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
            NATIVE_SECTION => native = Some(section),
            _ => {}
        }
    }
    (!binary.modules.is_empty()).then_some((binary, native))
}

/// What lies between the version and the checksum.
fn checked_body(bytes: &[u8], expected: u32) -> Result<&[u8], String> {
    let mut rest = bytes
        .strip_prefix(MAGIC)
        .ok_or("the binary was not made by zeglass, and is not an ELF file")?;
    let version = u32::from_le_bytes(take(&mut rest).ok_or(DAMAGED)?);
    if version != expected {
        return Err(format!(
            "the binary has format version {version}, and this zeglass reads version 1, and \
             version 2 in an ELF file"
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

pub fn put_section(bytes: &mut Vec<u8>, tag: u32, parts: &[&[u8]]) {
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

pub fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}
