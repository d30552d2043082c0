//! The text that the compiler is given: a prelude of macros, then the cleaned source.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use memchr::memmem;

use super::options::{Macro, Options};

/// The most source text that one program may have, in bytes.
pub const MAX_SIZE: usize = 1 << 30;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// The compiler's built-in headers define these for any SPIR-V target, whatever it has.
const PRESUMED: &str = "\
    __opencl_c_3d_image_writes __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst \
    __opencl_c_atomic_scope_all_devices __opencl_c_atomic_scope_device __opencl_c_device_enqueue \
    __opencl_c_ext_fp16_global_atomic_add __opencl_c_ext_fp16_global_atomic_load_store \
    __opencl_c_ext_fp16_global_atomic_min_max __opencl_c_ext_fp16_local_atomic_add \
    __opencl_c_ext_fp16_local_atomic_load_store __opencl_c_ext_fp16_local_atomic_min_max \
    __opencl_c_ext_fp32_global_atomic_add __opencl_c_ext_fp32_global_atomic_min_max \
    __opencl_c_ext_fp32_local_atomic_add __opencl_c_ext_fp32_local_atomic_min_max \
    __opencl_c_ext_fp64_global_atomic_add __opencl_c_ext_fp64_global_atomic_min_max \
    __opencl_c_ext_fp64_local_atomic_add __opencl_c_ext_fp64_local_atomic_min_max \
    __opencl_c_ext_image_raw10_raw12 __opencl_c_ext_image_unorm_int_2_101010 \
    __opencl_c_generic_address_space __opencl_c_images __opencl_c_integer_dot_product_input_4x8bit \
    __opencl_c_integer_dot_product_input_4x8bit_packed __opencl_c_kernel_clock_scope_device \
    __opencl_c_kernel_clock_scope_sub_group __opencl_c_kernel_clock_scope_work_group \
    __opencl_c_pipes __opencl_c_program_scope_global_variables __opencl_c_read_write_images \
    __opencl_c_subgroups __opencl_c_work_group_collective_functions __IMAGE_SUPPORT__ \
    cl_ext_float_atomics cl_intel_device_side_vme_enable cl_intel_packed_yuv cl_intel_planar_yuv \
    cl_intel_required_subgroup_size cl_intel_subgroups cl_khr_3d_image_writes cl_khr_depth_images \
    cl_khr_extended_bit_ops cl_khr_integer_dot_product cl_khr_kernel_clock cl_khr_subgroup_ballot \
    cl_khr_subgroup_clustered_reduce cl_khr_subgroup_extended_types \
    cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_non_uniform_vote \
    cl_khr_subgroup_rotate cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative";

/// Joins the strings of `clCreateProgramWithSource`. Applications often count the zero that ends a
/// string in its length, which would hide the later strings from the compiler.
pub fn join(strings: &[&[u8]]) -> Result<Vec<u8>, String> {
    let size = strings
        .iter()
        .fold(0, |sum: usize, s| sum.saturating_add(s.len()));
    if size > MAX_SIZE {
        return Err(format!(
            "the source has {size} bytes, and the limit is {MAX_SIZE}"
        ));
    }
    let mut joined = Vec::with_capacity(size);
    for string in strings {
        let (text, rest) = string.split_at(memchr::memchr(0, string).unwrap_or(string.len()));
        if rest.iter().any(|byte| *byte != 0) {
            log::warn!(
                "a source string ends at a zero byte after {} bytes, and the rest is ignored",
                text.len()
            );
        }
        joined.extend(text);
    }
    Ok(joined)
}

/// Drops byte-order marks, also those of files that were joined, and makes every line end `\n`.
pub fn clean(mut text: &[u8]) -> Vec<u8> {
    let mut cleaned = Vec::with_capacity(text.len() + 1);
    while let Some(at) = memchr::memchr2(b'\r', BYTE_ORDER_MARK[0], text) {
        cleaned.extend(&text[..at]);
        text = &text[at..];
        // Inside a string the same bytes are data.
        let may_be_mark = matches!(cleaned.last(), None | Some(b'\n' | b'}' | b';'));
        let (kept, length): (&[u8], _) = match text {
            [b'\r', b'\n', ..] => (b"\n", 2),
            [b'\r', ..] => (b"\n", 1),
            _ if may_be_mark && text.starts_with(BYTE_ORDER_MARK) => (b"", BYTE_ORDER_MARK.len()),
            _ => (&text[..1], 1),
        };
        cleaned.extend(kept);
        text = &text[length..];
    }
    cleaned.extend(text);
    cleaned
}

/// The compiler's input. `macros` are the advertised extensions and features.
///
/// The application's own macros are here too, rather than on the command line, where their size
/// and their quoting would be at the mercy of two more parsers.
pub fn prepare(source: &[u8], options: &Options, macros: &[&str]) -> Vec<u8> {
    let mut text = language_prelude(options, macros).into_bytes();
    text.extend(b"#line 1 \"<options>\"\n");
    for Macro { name, value } in &options.macros {
        let bare = name.split(|&byte| byte == b'(').next().unwrap_or(name);
        text.extend([b"#undef ", bare, b"\n"].concat());
        if let Some(value) = value {
            // The comment keeps a final backslash from taking in the next line.
            text.extend([b"#define ", &name[..], b" ", value, b" /**/\n"].concat());
        }
    }
    let name = options.source_name.as_deref().map(Path::as_os_str);
    text.extend(line_directive(name.map_or(b"program.cl", OsStr::as_bytes)).bytes());
    text.extend(clean(source));
    text.push(b'\n');
    hide_raw_string_marks(&text)
}

/// Says that line 1 of the file `name` follows.
fn line_directive(name: &[u8]) -> String {
    let escaped = |&byte: &u8| match byte {
        b'"' | b'\\' | b'?' | ..b' ' | 127.. => format!("\\{byte:03o}"),
        _ => char::from(byte).into(),
    };
    format!(
        "#line 1 \"{}\"\n",
        String::from_iter(name.iter().map(escaped))
    )
}

fn language_prelude(options: &Options, macros: &[&str]) -> String {
    let applies = |name: &&str| options.knows(name);
    let images = macros
        .contains(&"__opencl_c_images")
        .then_some("__IMAGE_SUPPORT__");
    let mut prelude = String::new();
    // OpenCL C 2.0 defines its own features, also those that the device lacks.
    let is_unwanted = |name: &&str| applies(name) || !macros.contains(name);
    for name in PRESUMED.split(' ').filter(is_unwanted) {
        prelude += &format!("#undef {name}\n");
    }
    for name in macros.iter().copied().chain(images).filter(applies) {
        prelude += &format!("#ifndef {name}\n#define {name} 1\n#endif\n");
    }
    prelude
}

/// What goes before the compiler's input, since the compiler knows nothing of the device and need not
/// know any version after 3.0.
pub fn version_prelude(options: &Options, device_is_3_1: bool) -> String {
    let define = |name, value| format!("#undef {name}\n#define {name} {value}\n");
    let mut prelude = define("__OPENCL_VERSION__", if device_is_3_1 { 310 } else { 300 });
    if device_is_3_1 {
        prelude += &define("CL_VERSION_3_1", 310);
    } else {
        prelude += "#undef CL_VERSION_3_1\n";
    }
    if options.is_3_1 && device_is_3_1 {
        prelude += &define("__OPENCL_C_VERSION__", 310);
    } else if options.is_3_1 {
        prelude += "#error the device has no OpenCL C 3.1 (CL_DEVICE_OPENCL_C_ALL_VERSIONS)\n";
    }
    prelude
}

/// `ocloc` compiles only what follows this mark if a file has one, even in a comment. A line splice
/// hides it from `ocloc` and means nothing to the compiler.
fn hide_raw_string_marks(text: &[u8]) -> Vec<u8> {
    let mut hidden = Vec::with_capacity(text.len());
    let mut copied = 0;
    for at in memmem::find_iter(text, b"R\"===(") {
        hidden.extend(&text[copied..=at]);
        hidden.extend(b"\\\n");
        copied = at + 1;
    }
    hidden.extend(&text[copied..]);
    hidden
}

/// A kernel's attributes as `source` spells them. SPIR-V drops the sign from a type hint, so it is
/// put back if the source has only the unsigned spelling.
pub fn as_written(attributes: &str, source: &[u8]) -> String {
    let compact: Vec<_> = source
        .iter()
        .copied()
        .filter(|b| !b.is_ascii_whitespace())
        .collect();
    let is_written = |text: &str| memmem::find(&compact, text.as_bytes()).is_some();
    let respell = |attribute: &str| {
        let unsigned = attribute.replace("vec_type_hint(", "vec_type_hint(u");
        if is_written(&unsigned) && !is_written(attribute) {
            unsigned
        } else {
            attribute.into()
        }
    };
    attributes
        .split(' ')
        .map(respell)
        .collect::<Vec<_>>()
        .join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::seeded;
    use super::*;

    #[test]
    fn a_counted_zero_does_not_hide_later_strings() {
        assert_eq!(join(&[b"int a;\0", b"int b;"]).unwrap(), b"int a;int b;");
    }

    #[test]
    fn source_over_the_limit_is_refused_before_it_is_copied() {
        let megabyte = vec![b' '; 1 << 20];
        let refusal = join(&vec![&megabyte[..]; (MAX_SIZE >> 20) + 1]).unwrap_err();
        assert!(refusal.contains("the limit is 1073741824"), "{refusal}");
    }

    #[test]
    fn a_mark_inside_a_string_is_kept() {
        let text = "\"\u{feff}\"".as_bytes();
        assert_eq!(clean(text), text);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_line_ends_and_marks_give_the_same_text(
            lines in prop::collection::vec("[ -~éш漢ｶ]{1,12}", 1..8),
            end in "\n|\r\n|\r|\r\n\u{feff}",
        ) {
            let text = format!("\u{feff}{}", lines.join(&end));
            prop_assert_eq!(clean(text.as_bytes()), lines.join("\n").into_bytes());
        }
    }
}
