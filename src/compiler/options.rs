//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

/// The longest option string, in bytes.
pub const MAX_SIZE: usize = 1 << 20;

pub const ROUNDED_DIVISION: &str = "-cl-fp32-correctly-rounded-divide-sqrt";

const UNIFORM_GROUPS: &str = "-cl-uniform-work-group-size";

/// The call that the options were given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Build,
    Compile,
    Link,
}

/// `-D` with its value, or `-U`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Macro {
    pub name: Vec<u8>,
    pub value: Option<Vec<u8>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub macros: Vec<Macro>,
    pub include_directories: Vec<PathBuf>,
    /// What the log and debugging information call the source.
    pub source_name: Option<PathBuf>,
    /// Flags for the step from OpenCL C to SPIR-V.
    pub front_end: Vec<&'static str>,
    /// Options for the Level Zero driver, each with its operand if it has one.
    pub back_end: BTreeSet<String>,
    pub create_library: bool,
    /// The language is OpenCL C 3.1, of which the front end is not told.
    pub is_3_1: bool,
}

/// Which compilers hear of a flag.
#[derive(Clone, Copy)]
enum Audience {
    Front,
    Both,
    /// Both, and it allows other results.
    Relaxing,
    /// The front end as it is, and the driver under this name.
    BothAs(&'static str),
    Back,
    /// It permits something, and nothing is lost by declining.
    Neither,
}

const FLAGS: &[(&str, Audience)] = &[
    ("-w", Audience::Front),
    ("-Werror", Audience::Front),
    ("-g", Audience::Both),
    ("-cl-opt-disable", Audience::BothAs("-ze-opt-disable")),
    ("-cl-single-precision-constant", Audience::Front),
    (UNIFORM_GROUPS, Audience::Front),
    ("-cl-denorms-are-zero", Audience::Relaxing),
    (ROUNDED_DIVISION, Audience::Both),
    ("-cl-mad-enable", Audience::Relaxing),
    ("-cl-no-signed-zeros", Audience::Relaxing),
    ("-cl-unsafe-math-optimizations", Audience::Relaxing),
    ("-cl-finite-math-only", Audience::Relaxing),
    ("-cl-fast-relaxed-math", Audience::Relaxing),
    ("-cl-no-subgroup-ifp", Audience::Back),
    ("-cl-no-signed-zeroes", Audience::Neither),
    ("-cl-strict-aliasing", Audience::Neither),
    // Argument information is always kept.
    ("-cl-kernel-arg-info", Audience::Neither),
    // The rest are those of Intel's OpenCL driver.
    ("-gline-tables-only", Audience::Front),
    ("-cl-match-sincospi", Audience::Back),
    ("-cl-force-global-mem-allocation", Audience::Back),
    ("-cl-no-local-to-generic", Audience::Back),
    ("-cl-fp64-gen-emu", Audience::Back),
    ("-cl-fp64-gen-conv-emu", Audience::Back),
    ("-cl-poison-unsupported-fp64-kernels", Audience::Back),
    // The parts of a launch with non-uniform groups have offsets of ours.
    ("-cl-replace-global-offsets-by-zero", Audience::Neither),
    ("-cl-kernel-debug-enable", Audience::Neither),
    ("-cl-include-sip-csr", Audience::Neither),
    ("-cl-include-sip-kernel-debug", Audience::Neither),
    ("-cl-include-sip-kernel-local-debug", Audience::Neither),
    ("-dwarf-column-info", Audience::Neither),
    ("-profiler", Audience::Neither),
    ("-Wno-recompiled-from-ir", Audience::Neither),
];

/// Each language version, and the flag that selects it. OpenCL C 1.1 contains all of 1.0, and
/// OpenCL 2.1 kept the language of 2.0. OpenCL C 3.1 is 3.0 with some extensions required.
const VERSIONS: &[(&str, &str)] = &[
    ("CL1.0", "-cl-std=CL1.1"),
    ("CL1.1", "-cl-std=CL1.1"),
    ("CL1.2", "-cl-std=CL1.2"),
    ("CL2.0", "-cl-std=CL2.0"),
    ("CL2.1", "-cl-std=CL2.0"),
    ("CL3.0", "-cl-std=CL3.0"),
    ("CL3.1", "-cl-std=CL3.0"),
];

/// Options that start like this are the driver's own, and go to it as they are.
const DRIVER_PREFIXES: [&str; 2] = ["-ze-", "-cl-intel-"];

/// The driver's options that take the next word.
const DRIVER_OPTIONS_WITH_OPERAND: [&str; 10] = [
    "-igc_opts",
    "-Xfinalizer",
    "-cl-intel-num-thread-per-eu",
    "-cl-intel-reqd-eu-thread-count",
    "-cl-intel-large-grf-kernel",
    "-cl-intel-regular-grf-kernel",
    "-ze-opt-large-grf-kernel",
    "-ze-opt-regular-grf-kernel",
    "-ze-exp-register-file-size",
    "-ze-gtpin-scratch-area-size",
];

/// Intel's driver takes any option that starts like this, as `-spir-std=1.2` and `-std=c99` do.
const IGNORED_PREFIXES: [&str; 2] = ["-s", "-dump-opt-llvm"];

pub fn parse(text: &[u8], step: Step) -> Result<Options, String> {
    if text.len() > MAX_SIZE {
        let size = text.len();
        return Err(format!(
            "the options have {size} bytes, and the limit is {MAX_SIZE}"
        ));
    }
    let mut options = Options::default();
    let mut link_options_enabled = false;
    let mut words = split(text)?.into_iter();
    while let Some(word) = words.next() {
        match &word[..] {
            [b'-', letter @ (b'D' | b'U' | b'I'), attached @ ..] => {
                let operand = match attached {
                    [] => words.next().unwrap_or_default(),
                    _ => attached.to_vec(),
                };
                options.add_preprocessor_option(*letter, operand)?;
            }
            b"-create-library" if step == Step::Link => options.create_library = true,
            b"-enable-link-options" if step == Step::Link => link_options_enabled = true,
            b"-s" => {
                let name = OsString::from_vec(operand_of("-s", &mut words)?);
                options.source_name = Some(name.into());
            }
            b"-x" | b"-triple" => {
                let option = String::from_utf8_lossy(&word);
                if !matches!(&operand_of(&option, &mut words)?[..], b"spir" | b"spir64") {
                    return Err(format!("{option} takes only spir or spir64"));
                }
            }
            _ => match &*String::from_utf8_lossy(&word) {
                option if DRIVER_OPTIONS_WITH_OPERAND.contains(&option) => {
                    options.add_driver_option(option, &operand_of(option, &mut words)?)?;
                }
                flag => options.add_flag(flag)?,
            },
        }
    }
    // The files beside a named source come first, as they do for any compiler.
    let beside = options.source_name.as_deref().and_then(Path::parent);
    if let Some(directory) = beside.filter(|path| !path.as_os_str().is_empty()) {
        options.include_directories.insert(0, directory.into());
    }
    if link_options_enabled && !options.create_library {
        return Err("-enable-link-options needs -create-library".into());
    }
    Ok(options)
}

fn operand_of(option: &str, words: &mut impl Iterator<Item = Vec<u8>>) -> Result<Vec<u8>, String> {
    let operand = words.next().filter(|word| !word.is_empty());
    operand.ok_or_else(|| format!("{option} needs something after it"))
}

impl Options {
    /// Whether the chosen language knows the macro. Features are a part of OpenCL C 3.0 alone,
    /// except those of extensions. The types of multisample images need 1.2.
    pub fn knows(&self, name: &str) -> bool {
        if name == "cl_khr_gl_msaa_sharing" {
            return !self.front_end.contains(&"-cl-std=CL1.1");
        }
        let Some(feature) = name.strip_prefix("__opencl_c_") else {
            return true;
        };
        feature.starts_with("ext_")
            || feature.starts_with("integer_dot_product_")
            || self.front_end.contains(&"-cl-std=CL3.0")
    }

    pub fn requires_uniform_groups(&self) -> bool {
        self.front_end.contains(&UNIFORM_GROUPS)
    }

    /// Whether the chosen language has non-uniform work-groups, which came with OpenCL C 2.0.
    pub fn language_has_non_uniform_groups(&self) -> bool {
        let mut versions = (self.front_end.iter()).filter_map(|flag| flag.strip_prefix("-cl-std="));
        versions.any(|version| !version.starts_with("CL1."))
    }

    fn add_preprocessor_option(&mut self, letter: u8, operand: Vec<u8>) -> Result<(), String> {
        if operand.is_empty() {
            return Err(format!("-{} needs something after it", char::from(letter)));
        }
        if letter == b'I' {
            self.include_directories
                .push(OsString::from_vec(operand).into());
            return Ok(());
        }
        // A macro ends with its line.
        let operand: Vec<_> = operand
            .into_iter()
            .map(|byte| {
                if matches!(byte, b'\n' | b'\r') {
                    b' '
                } else {
                    byte
                }
            })
            .collect();
        let mut parts = operand.splitn(2, |&byte| byte == b'=');
        let name = parts.next().unwrap_or_default().to_vec();
        let starts_name = |&byte: &u8| byte.is_ascii_alphabetic() || byte == b'_' || byte > 127;
        if !name.first().is_some_and(starts_name) {
            let operand = String::from_utf8_lossy(&operand);
            return Err(format!(
                "\"{operand:.64}\" does not start with the name of a macro"
            ));
        }
        let value = (letter == b'D').then(|| parts.next().unwrap_or(b"1").to_vec());
        self.macros.push(Macro { name, value });
        Ok(())
    }

    fn add_driver_option(&mut self, option: &str, operand: &[u8]) -> Result<(), String> {
        let operand = String::from_utf8_lossy(operand);
        if operand.contains('"') {
            return Err(format!("what follows {option} has a double quote in it"));
        }
        let is_one_word = operand.starts_with('\'') || !operand.contains(char::is_whitespace);
        let quote = if is_one_word { "" } else { "\"" };
        self.back_end
            .insert(format!("{option} {quote}{operand}{quote}"));
        Ok(())
    }

    fn add_flag(&mut self, word: &str) -> Result<(), String> {
        if let Some(version) = word.strip_prefix("-cl-std=") {
            let known = VERSIONS
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(version));
            let (name, flag) = known.ok_or_else(|| {
                let names: Vec<_> = VERSIONS.iter().map(|(name, _)| *name).collect();
                format!("{word:.64} is not one of {}", names.join(", "))
            })?;
            self.front_end
                .retain(|earlier| !earlier.starts_with("-cl-std="));
            self.front_end.push(flag);
            self.is_3_1 = *name == "CL3.1";
        } else if let Some(&(flag, audience)) = FLAGS.iter().find(|(flag, _)| *flag == word) {
            let (front, back) = match audience {
                Audience::Front => (true, None),
                Audience::Both | Audience::Relaxing => (true, Some(flag)),
                Audience::BothAs(name) => (true, Some(name)),
                Audience::Back => (false, Some(flag)),
                Audience::Neither => (false, None),
            };
            if front && !self.front_end.contains(&flag) {
                self.front_end.push(flag);
            }
            self.back_end.extend(back.map(String::from));
        } else if is_driver_flag(word) {
            self.back_end.insert(word.into());
        } else if !IGNORED_PREFIXES.iter().any(|start| word.starts_with(start)) {
            return Err(format!("the option \"{word:.64}\" is unknown"));
        }
        Ok(())
    }
}

/// Whether a flag allows results that would be wrong without it.
pub fn relaxes(flag: &str) -> bool {
    FLAGS
        .iter()
        .any(|(name, audience)| *name == flag && matches!(audience, Audience::Relaxing))
}

fn is_driver_flag(word: &str) -> bool {
    DRIVER_PREFIXES
        .iter()
        .any(|prefix| word.starts_with(prefix))
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_=.,".contains(&byte))
}

/// Splits at white space. Double quotes group and are dropped; single quotes group and stay, as
/// they may be a character constant. A backslash protects a double quote, a space or a backslash.
fn split(text: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let last_single_quote = text.iter().rposition(|&byte| byte == b'\'');
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied().enumerate().peekable();
    while let Some((at, mut byte)) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (byte, quote) {
            (b'"', None | Some(b'"')) => {
                quote = quote.xor(Some(byte));
                continue;
            }
            // One that nothing closes is an apostrophe, as in a path.
            (b'\'', None) if Some(at) < last_single_quote => quote = Some(byte),
            (b'\'', Some(b'\'')) => quote = None,
            (b'\\', None | Some(b'"')) => {
                let protected = bytes.next_if(|(_, next)| b"\"\\ ".contains(next));
                byte = protected.map_or(byte, |(_, next)| next);
            }
            _ => {}
        }
        word.push(byte);
    }
    if quote.is_some() {
        return Err("a double quote in the options is not closed".into());
    }
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::seeded;
    use super::*;

    fn build(text: &str) -> Result<Options, String> {
        parse(text.as_bytes(), Step::Build)
    }

    #[test]
    fn macros_keep_their_values() {
        let options = build(r#"-DA -D B=2 -DC="x y" -DD=\"s\" -DE=' ' -DF(x)=x= -DG= -UA"#);
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let shown: Vec<_> = (options.unwrap().macros.into_iter())
            .map(|m| format!("{}:{}", text(m.name), m.value.map_or("none".into(), text)))
            .collect();
        let expected = [
            "A:1", "B:2", "C:x y", "D:\"s\"", "E:' '", "F(x):x=", "G:", "A:none",
        ];
        assert_eq!(shown, expected);
    }

    #[test]
    fn each_flag_reaches_the_compilers_that_know_it() {
        let text = "-cl-std=CL1.2 -w -w -cl-opt-disable -ze-opt-level=1 -cl-std=cl3.0";
        let options = build(text).unwrap();
        assert_eq!(
            options.front_end,
            ["-w", "-cl-opt-disable", "-cl-std=CL3.0"]
        );
        assert!(
            options
                .back_end
                .iter()
                .eq(["-ze-opt-disable", "-ze-opt-level=1"])
        );
    }

    #[test]
    fn an_operand_stays_with_its_option() {
        let text =
            r#"-Xfinalizer "-a -b" -igc_opts 'A=1 B=2' -ze-opt-large-grf-kernel k -s d/a.cl"#;
        let options = build(text).unwrap();
        let expected = [
            r#"-Xfinalizer "-a -b""#,
            "-igc_opts 'A=1 B=2'",
            "-ze-opt-large-grf-kernel k",
        ];
        assert!(options.back_end.iter().eq(expected));
        assert_eq!(options.include_directories, [Path::new("d")]);
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (text, cause) in [
            ("-fast", "\"-fast\" is unknown"),
            ("-create-library", "is unknown"),
            ("-I", "-I needs something"),
            ("-s", "-s needs something"),
            ("-igc_opts", "-igc_opts needs something"),
            ("-x c++", "only spir or spir64"),
            ("-D=3", "name of a macro"),
            ("-I \"a b", "not closed"),
            ("-cl-std=CL9.9", "not one of CL1.0"),
            (&" ".repeat(MAX_SIZE + 1), "the limit is 1048576"),
        ] {
            let refusal = build(text).unwrap_err();
            assert!(refusal.contains(cause), "{refusal}");
        }
        assert!(parse(b"-enable-link-options", Step::Link).is_err());
        assert!(parse(b"-enable-link-options -create-library", Step::Link).is_ok());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_quoted_path_arrives_whole(paths in prop::collection::vec("[ -~é\t]{1,16}", 0..5)) {
            let quoted = |path: &String| path.replace('\\', "\\\\").replace('"', "\\\"");
            let words: Vec<_> = paths.iter().map(|p| format!("-I \"{}\"", quoted(p))).collect();
            let options = build(&words.join("\r\n")).unwrap();
            let found = options.include_directories.iter().map(|path| path.to_str().unwrap());
            prop_assert!(found.eq(&paths));
        }

        #[test]
        fn no_macro_spans_lines(text in r#"(-D|-U|a|=|"|'|\\|\n|\r| ){0,24}"#) {
            for Macro { name, value } in build(&text).map(|o| o.macros).unwrap_or_default() {
                let bytes = [name, value.unwrap_or_default()].concat();
                prop_assert!(!bytes.contains(&b'\n') && !bytes.contains(&b'\r'));
            }
        }
    }
}
