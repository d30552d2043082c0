//! Finds every file that a source may include, so that the cache notices when one changes.
//!
//! This is no preprocessor, and errs on the safe side. It follows a directive whether or not a
//! condition or a comment hides it, and into every directory of the search path.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;

/// A program that includes more than this is compiled every time.
const MAX_BYTES: u64 = 256 << 20;
const MAX_LOOK_UPS: usize = 100_000;

/// With one of these, the text and the files that it names do not decide the result.
const UNFORESEEABLE: [&str; 7] = [
    "__DATE__",
    "__TIME__",
    "__TIMESTAMP__",
    "__has_include",
    "__has_embed",
    "??=",
    "??/",
];

/// The compiler looks here after the directories that it was given.
const SYSTEM: [&str; 2] = ["/usr/local/include", "/usr/include"];

const DIRECTIVES: [&[u8]; 4] = [b"include", b"include_next", b"import", b"embed"];

/// Gives `found` each file that `texts` may include, directly or not, with its contents. `None` if
/// they cannot all be known.
pub fn visit<'a>(
    texts: impl IntoIterator<Item = &'a [u8]>,
    directories: &[PathBuf],
    mut found: impl FnMut(&Path, &[u8]),
) -> Option<()> {
    let mut pending = Vec::new();
    for text in texts {
        pending.push((PathBuf::new(), names(text)?));
    }
    let directories = &[directories, &SYSTEM.map(PathBuf::from)].concat();
    let mut seen = HashSet::new();
    let (mut look_ups, mut capacity) = (0..MAX_LOOK_UPS, MAX_BYTES);
    while let Some((beside, wanted)) = pending.pop() {
        let own = [beside, PathBuf::new()];
        let search = || own.iter().chain(directories);
        for path in wanted
            .iter()
            .flat_map(|name| search().map(move |at| at.join(name)))
        {
            look_ups.next()?;
            // Only a regular file can be read without taking anything from the compiler.
            match fs::metadata(&path) {
                Ok(file) if file.is_file() => {}
                Ok(file) if !file.is_dir() => return None,
                _ => continue,
            }
            let directory = Path::new(".").join(path.parent()?).canonicalize().ok()?;
            if !seen.insert(directory.join(path.file_name()?)) {
                found(&path, &[]);
                continue;
            }
            let mut contents = Vec::new();
            let file = File::open(&path).ok()?;
            file.take(capacity + 1).read_to_end(&mut contents).ok()?;
            capacity = capacity.checked_sub(contents.len() as u64)?;
            found(&path, &contents);
            pending.push((directory, names(&contents)?));
        }
    }
    Some(())
}

/// The names in the text's include directives. `None` if one is computed, as in `#include NAME`.
pub fn names(text: &[u8]) -> Option<Vec<PathBuf>> {
    let text = splice(text);
    if UNFORESEEABLE
        .iter()
        .any(|word| memmem::find(&text, word.as_bytes()).is_some())
    {
        return None;
    }
    let mut names = Vec::new();
    let mut rest = &text[..];
    while let Some(at) = memchr::memchr2(b'#', b'%', rest) {
        let is_directive = rest[at] == b'#' || rest[at..].starts_with(b"%:");
        rest = &rest[at + 1..];
        if is_directive {
            rest = rest.strip_prefix(b":").unwrap_or(rest);
            rest = directive(skip_blanks(rest), &mut names)?;
        }
    }
    Some(names)
}

/// Reads what follows a `#`, and returns the text after it.
fn directive<'a>(text: &'a [u8], names: &mut Vec<PathBuf>) -> Option<&'a [u8]> {
    if text.starts_with(b"/*") {
        return None;
    }
    let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let (word, rest) = text.split_at(text.iter().take_while(is_letter).count());
    if !DIRECTIVES.contains(&word) {
        return Some(rest);
    }
    let (close, rest) = match skip_blanks(rest) {
        [b'"', rest @ ..] => (b'"', rest),
        [b'<', rest @ ..] => (b'>', rest),
        _ => return None,
    };
    let end = memchr::memchr2(close, b'\n', rest).filter(|&end| rest[end] == close)?;
    names.push(OsStr::from_bytes(&rest[..end]).into());
    Some(&rest[end + 1..])
}

fn skip_blanks(text: &[u8]) -> &[u8] {
    let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'\x0b' | b'\x0c');
    &text[text.iter().take_while(is_blank).count()..]
}

/// Joins the lines that end in a backslash.
fn splice(mut text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(text.len());
    while let Some(at) = memchr::memchr(b'\\', text) {
        let (kept, rest) = match skip_blanks(&text[at + 1..]) {
            [b'\r', b'\n', rest @ ..] | [b'\n' | b'\r', rest @ ..] => (at, rest),
            _ => (at + 1, &text[at + 1..]),
        };
        joined.extend(&text[..kept]);
        text = rest;
    }
    joined.extend(text);
    joined
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::seeded;
    use super::*;

    #[test]
    fn every_spelling_of_a_directive_is_found() {
        let text = b"#include \"a.h\"\n # \tinclude<b/c d.h>\n%:inc\\\r\nlude \"e\"\n#define f 7%2";
        let expected = ["a.h", "b/c d.h", "e"].map(PathBuf::from);
        assert_eq!(names(text).unwrap(), expected);
    }

    #[test]
    fn what_cannot_be_foreseen_gives_no_answer() {
        for text in [
            "#include NAME",
            "#/**/include <a>",
            "__TI\\\nME__",
            "#include <a\n>",
        ] {
            assert_eq!(names(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn files_that_include_each_other_are_read_once() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().to_owned();
        fs::create_dir(root.join("sub")).unwrap();
        fs::write(root.join("sub/a.h"), "#include \"b.h\"").unwrap();
        fs::write(root.join("sub/b.h"), "#include \"../sub/a.h\"").unwrap();
        let mut read = Vec::new();
        let texts = [&b"#include <sub/a.h>\n#include <absent.h>"[..]];
        visit(texts, &[root], |_, contents| {
            read.extend_from_slice(contents)
        })
        .unwrap();
        assert_eq!(read, b"#include \"b.h\"#include \"../sub/a.h\"");
    }

    #[test]
    fn a_header_of_the_system_is_found() {
        let mut found = Vec::new();
        let texts = [&b"#include <sysexits.h>"[..]];
        visit(texts, &[], |path, _| found.push(path.to_owned())).unwrap();
        assert_eq!(found, [Path::new("/usr/include/sysexits.h")]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_text_before_a_directive_hides_it(
            before in r#"(#|%:|include|"|<|>|\\|\n| |/\*|a){0,24}"#,
        ) {
            let found = names(format!("{before};\n#include <real.h>\n").as_bytes());
            prop_assert!(found.is_none_or(|names| names.contains(&"real.h".into())));
        }
    }
}
