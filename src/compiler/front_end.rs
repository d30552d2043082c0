//! OpenCL C to SPIR-V, from the cache if it can be.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::cache::{self, Key, KeyBuilder};
use super::options::Options;
use super::{Compiled, il, includes, ocloc, source, toolchain};

/// A header that `clCompileProgram` was given in memory.
pub struct Header<'a> {
    pub name: &'a Path,
    pub text: &'a [u8],
}

/// Everything that one compilation depends on, apart from the files that it includes.
pub struct Unit<'a> {
    pub source: &'a [u8],
    pub headers: &'a [Header<'a>],
    pub options: &'a Options,
    /// The extensions and OpenCL C features that the device advertises.
    pub macros: &'a [&'a str],
    pub device_is_3_1: bool,
}

#[derive(Debug)]
pub enum Failure {
    /// There is no compiler that can be run, for this reason.
    Unavailable(String),
    /// The host lacks something, such as room for a file.
    Host(String),
    /// The compiler's log.
    Rejected(String),
}

pub fn compile(unit: &Unit) -> Result<Compiled, Failure> {
    let program = toolchain::ocloc().map_err(|why| Failure::Unavailable(why.into()))?;
    let mut text = source::version_prelude(unit.options, unit.device_is_3_1).into_bytes();
    text.extend(source::prepare(unit.source, unit.options, unit.macros));
    let cached = cache::get().and_then(|cache| Some((cache, key(unit, &text)?)));
    if let Some(compiled) = cached.and_then(|(cache, key)| cache.load(&key)) {
        log::debug!("the SPIR-V of a program came from the cache");
        return Ok(compiled);
    }
    let compiled = ocloc::run(program, unit, &text)?;
    if let Err(why) = il::scan(&compiled.code) {
        let log = compiled.log;
        return Err(Failure::Rejected(format!("{log}error: {why}\n")));
    }
    // An included file that changed meanwhile would leave this result under the wrong key.
    if let Some((cache, key)) = cached.filter(|(_, before)| Some(*before) == key(unit, &text)) {
        cache.store(&key, &compiled);
    }
    Ok(compiled)
}

/// `None` if the result depends on something that cannot be known beforehand.
fn key(unit: &Unit, text: &[u8]) -> Option<Key> {
    let mut key = KeyBuilder::new("spir-v");
    key.add(toolchain::revision())
        .add(text)
        .add(unit.options.front_end.join(" "));
    for header in unit.headers {
        key.add(header.name.as_os_str().as_bytes()).add(header.text);
    }
    let directories = &unit.options.include_directories;
    key.add(format!("{directories:?}"));
    let texts = unit.headers.iter().map(|header| header.text).chain([text]);
    includes::visit(texts, directories, |path, contents| {
        key.add(path.as_os_str().as_bytes()).add(contents);
    })?;
    Some(key.finish())
}
