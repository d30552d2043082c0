//! Reads the signatures of kernels from `.ze_info`, the YAML in Intel's native binaries.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::{Yaml, YamlLoader};

use super::super::il::{Access, Argument, ArgumentKind, Effects, ImageType, Signature};

/// The longest description, in bytes. Its tree takes many times as much.
const MAX_SIZE: usize = 64 << 20;
const MAX_DEPTH: usize = 16;
/// How many of a kernel's arguments may go unmentioned.
const MAX_GAPS: usize = 16;

/// The compiler adds this kernel to a program that has variables or functions of its own.
const SYMBOL_TABLE: &str = "Intel_Symbol_Table_Void_Program";

pub struct Described {
    pub kernels: Vec<Arc<Signature>>,
    pub takes_large_buffers: bool,
}

pub fn read(bytes: &[u8]) -> Result<Described, String> {
    let root = parse(bytes).map_err(|why| format!("the native binary's .ze_info {why}"))?;
    let declarations: HashMap<_, _> = items(&root["kernels_misc_info"])
        .filter_map(|kernel| Some((kernel["name"].as_str()?, &kernel["args_info"])))
        .collect();
    let mut described = Described {
        kernels: Vec::new(),
        takes_large_buffers: true,
    };
    let mut names = HashSet::new();
    for kernel in items(&root["kernels"]) {
        let name = kernel["name"].as_str().filter(|name| names.insert(*name));
        let name = name.ok_or("a kernel of the native binary has no name of its own")?;
        if name == SYMBOL_TABLE {
            continue;
        }
        let declared = declarations.get(name).copied().unwrap_or(&Yaml::BadValue);
        let signature = signature(name, kernel, declared).ok_or_else(|| {
            format!("the native binary's description of the kernel {name:.200} is malformed")
        })?;
        described.kernels.push(Arc::new(signature));
        described.takes_large_buffers &= is_true(&kernel["execution_env"]["has_4gb_buffers"]);
    }
    Ok(described)
}

fn parse(bytes: &[u8]) -> Result<Yaml, String> {
    if bytes.len() > MAX_SIZE {
        let size = bytes.len();
        return Err(format!("has {size} bytes, and the limit is {MAX_SIZE}"));
    }
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_end_matches('\0');
    let not_yaml = |error| format!("is not YAML: {error}");
    // No compiler writes what would make the tree larger than the text, or exhaust the stack.
    let (mut parser, mut depth) = (Parser::new_from_str(text), 0);
    loop {
        match parser.next_token().map_err(not_yaml)?.0 {
            Event::StreamEnd => break,
            Event::Alias(_) => return Err("has an alias".into()),
            Event::SequenceStart(..) | Event::MappingStart(..) if depth == MAX_DEPTH => {
                return Err(format!("is nested more than {MAX_DEPTH} deep"));
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => depth -= 1,
            _ => {}
        }
    }
    let documents = YamlLoader::load_from_str(text).map_err(not_yaml)?;
    let root = documents.into_iter().next().filter(Yaml::is_hash);
    root.ok_or_else(|| "describes nothing".into())
}

fn items(list: &Yaml) -> impl Iterator<Item = &Yaml> {
    list.as_vec().into_iter().flatten()
}

fn number(value: &Yaml) -> Option<u32> {
    value.as_i64()?.try_into().ok()
}

fn is_true(value: &Yaml) -> bool {
    value.as_bool() == Some(true)
}

fn signature(name: &str, kernel: &Yaml, declared: &Yaml) -> Option<Signature> {
    let environment = &kernel["execution_env"];
    let payload = || items(&kernel["payload_arguments"]);
    let takes = |what| payload().any(|entry| entry["arg_type"].as_str() == Some(what));
    let required: Option<Vec<_>> = items(&environment["required_work_group_size"])
        .map(number)
        .collect();
    let required = <[u32; 3]>::try_from(required?).ok();
    let has_atomics = is_true(&environment["has_global_atomics"]);
    Some(Signature {
        name: name.into(),
        arguments: arguments(payload(), declared)?,
        required_size: required.filter(|size| !size.contains(&0)),
        required_sub_groups: None,
        attributes: "".into(),
        effects: Effects {
            reads_work_dim: takes("work_dimensions"),
            reads_range: true,
            sees_groups: true,
            prints: takes("printf_buffer") || is_true(&environment["has_printf_calls"]),
            has_atomics,
            has_stray_atomics: has_atomics,
            ..Effects::default()
        },
    })
}

/// `payload` says how the arguments are passed, some in several pieces. `declared` says how the
/// source had them, and may be missing.
fn arguments<'a>(
    payload: impl Iterator<Item = &'a Yaml>,
    declared: &Yaml,
) -> Option<Arc<[Argument]>> {
    let mut pieces = BTreeMap::<u32, Vec<&Yaml>>::new();
    for entry in payload {
        if let Some("arg_byvalue" | "arg_bypointer") = entry["arg_type"].as_str() {
            let index = number(&entry["arg_index"])?;
            pieces.entry(index).or_default().push(entry);
        }
    }
    let count = pieces.keys().last().map_or(0, |last| *last as usize + 1);
    if count > pieces.len() + MAX_GAPS {
        return None;
    }
    let declared: HashMap<_, _> = items(declared)
        .filter_map(|entry| Some((number(&entry["index"])?, entry)))
        .collect();
    let argument = |index| {
        let pieces = pieces.get(&index).map_or(&[][..], Vec::as_slice);
        argument(pieces, declared.get(&index).unwrap_or(&&Yaml::BadValue))
    };
    (0..count as u32).map(argument).collect()
}

fn argument(pieces: &[&Yaml], declared: &Yaml) -> Option<Argument> {
    // As in `float4*;8`.
    let of_type = declared["type_name"].as_str();
    let (type_name, size) = of_type.and_then(|text| text.rsplit_once(';')).unzip();
    let kind = match pieces.first() {
        Some(first) if first["arg_type"].as_str() == Some("arg_bypointer") => pointer(first)?,
        Some(_) => value(pieces, size.and_then(|size| size.parse().ok()))?,
        // oneDNN's assembler leaves out a pointer that the code does not use.
        None => ArgumentKind::Global,
    };
    let qualifiers = declared["type_qualifiers"].as_str().unwrap_or_default();
    Some(Argument {
        kind,
        name: declared["name"].as_str().map(String::from),
        type_name: type_name.map(String::from),
        is_const: qualifiers.contains("const") || kind == ArgumentKind::Constant,
        is_restrict: qualifiers.contains("restrict"),
        is_volatile: qualifiers.contains("volatile"),
        is_atomic: false,
    })
}

fn value(pieces: &[&Yaml], declared_size: Option<u64>) -> Option<ArgumentKind> {
    let end = |piece: &&Yaml| {
        let start = number(&piece["source_offset"]).unwrap_or(0);
        Some(u64::from(start) + u64::from(number(&piece["size"])?))
    };
    let ends: Option<Vec<_>> = pieces.iter().map(end).collect();
    let passed = ends?.into_iter().max()?;
    Some(match declared_size {
        Some(size) => ArgumentKind::Value { size },
        None if passed == 4 => ArgumentKind::Word,
        None => ArgumentKind::Value { size: passed },
    })
}

fn pointer(entry: &Yaml) -> Option<ArgumentKind> {
    let access = match entry["access_type"].as_str() {
        Some("readonly") => Access::Read,
        Some("writeonly") => Access::Write,
        _ => Access::ReadWrite,
    };
    let image = |of| ArgumentKind::Image { of, access };
    Some(match entry["addrspace"].as_str().unwrap_or("global") {
        "global" => ArgumentKind::Global,
        "constant" => ArgumentKind::Constant,
        "local" => ArgumentKind::Local {
            alignment: number(&entry["slm_alignment"]).unwrap_or(16).max(1).into(),
        },
        "sampler" => ArgumentKind::Sampler,
        "image" => match entry["image_type"].as_str().unwrap_or_default() {
            "image_buffer" => image(ImageType::Buffer),
            "image_1d" => image(ImageType::Image1d),
            "image_1d_array" => image(ImageType::Image1dArray),
            "image_2d" | "image_2d_depth" | "image_2d_media_block" => image(ImageType::Image2d),
            "image_2d_array" | "image_2d_array_depth" => image(ImageType::Image2dArray),
            "image_3d" => image(ImageType::Image3d),
            _ => ArgumentKind::Unsupported("such image for native code"),
        },
        _ => return None,
    })
}
