//! Takes the names of the user, the host and the user's directories out of a report.

use std::cmp::Reverse;
use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::{env, mem, ptr};

use serde_json::Value;

use crate::library;

/// Their values are words of zeglass's own, which a host may well be named after.
const FIXED_FIELDS: [&str; 9] = [
    "door", "format", "id", "kind", "route", "severity", "system", "target", "verdict",
];

/// Paths under these are the same on everybody's machine.
const SYSTEM_DIRECTORIES: [&str; 6] = ["/dev", "/etc", "/lib", "/lib64", "/sys", "/usr"];

/// Each name with what stands for it, the longest first.
pub struct Names(Vec<(String, &'static str)>);

impl Names {
    pub fn of_this_machine() -> Self {
        let home = env::home_dir();
        let library = library::find().ok();
        let directories = [
            (home.clone(), "~"),
            (
                library.as_deref().and_then(Path::parent).map(PathBuf::from),
                "<zeglass>",
            ),
            (Some(env::temp_dir()), "<TMPDIR>"),
            (env::current_dir().ok(), "<directory>"),
        ];
        let mut names = Vec::new();
        for (directory, stand_in) in directories {
            let directory = directory.filter(|directory| is_personal(directory));
            let text = directory.map(|it| it.components().as_path().to_string_lossy().into_owned());
            names.extend(text.map(|text| (text, stand_in)));
        }

        let variable = |name| env::var(name).ok();
        let users = ["USER", "LOGNAME", "SUDO_USER"]
            .map(variable)
            .into_iter()
            .chain([account()]);
        names.extend(users.flatten().map(|user| (user, "<user>")));
        let host = rustix::system::uname()
            .nodename()
            .to_string_lossy()
            .into_owned();
        // A forwarded display is named after its host.
        let display = variable("DISPLAY").and_then(|it| Some(it.rsplit_once(':')?.0.to_owned()));
        for host in [Some(host), variable("HOSTNAME"), display]
            .into_iter()
            .flatten()
        {
            let first_label = host
                .split('.')
                .next()
                .filter(|it| it.parse::<u8>().is_err());
            names.extend(first_label.map(|label| (label.to_owned(), "<host>")));
            names.push((host, "<host>"));
        }
        Self::new(names)
    }

    fn new(mut names: Vec<(String, &'static str)>) -> Self {
        names.retain(|(name, _)| !name.is_empty());
        names.sort_by_key(|(name, _)| Reverse(name.len()));
        Self(names)
    }

    pub fn remove_from(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.replace_in(text),
            Value::Array(values) => values.iter_mut().for_each(|value| self.remove_from(value)),
            Value::Object(fields) => {
                for (key, value) in fields {
                    if !FIXED_FIELDS.contains(&key.as_str()) {
                        self.remove_from(value);
                    }
                }
            }
            _ => {}
        }
    }

    /// A name counts only as a whole word: a user called `al` leaves "valid" alone.
    fn replace_in(&self, text: &str) -> String {
        let (mut result, mut rest) = (String::new(), text);
        while let Some(next) = rest.chars().next() {
            let starts_word = !result.ends_with(char::is_alphanumeric);
            let found = self.0.iter().find_map(|(name, stand_in)| {
                let after = rest.strip_prefix(name.as_str())?;
                (starts_word && !after.starts_with(char::is_alphanumeric))
                    .then_some((*stand_in, after))
            });
            let (kept, after) = found.unwrap_or(rest.split_at(next.len_utf8()));
            result += kept;
            rest = after;
        }
        result
    }
}

fn is_personal(directory: &Path) -> bool {
    let is_common = ["/", "/tmp"]
        .iter()
        .any(|common| directory == Path::new(common));
    directory.is_absolute()
        && !is_common
        && !SYSTEM_DIRECTORIES
            .iter()
            .any(|it| directory.starts_with(it))
}

/// The user's name in the system's database.
fn account() -> Option<String> {
    let mut strings = vec![0; 16384];
    let mut found = ptr::null_mut();
    // SAFETY: zeros are a valid entry, and `strings` has the room stated. A name lies in it.
    unsafe {
        let mut entry: libc::passwd = mem::zeroed();
        libc::getpwuid_r(
            libc::getuid(),
            &mut entry,
            strings.as_mut_ptr(),
            strings.len(),
            &mut found,
        );
        (!found.is_null()).then(|| CStr::from_ptr(entry.pw_name).to_string_lossy().into_owned())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn whole_names_go_and_zeglasss_own_words_stay() {
        let names = [("al", "<user>"), ("/home/al", "~"), ("copy", "<host>")];
        let names = Names::new(names.map(|(name, to)| (name.to_owned(), to)).into());
        let mut report = json!([{
            "route": "zero-copy",
            "cause": "/home/al/a.so, /home/alan, /data/al/b.so: invalid on 6.1-copy for al",
        }]);
        names.remove_from(&mut report);
        let expected = json!([{
            "route": "zero-copy",
            "cause": "~/a.so, /home/alan, /data/<user>/b.so: invalid on 6.1-<host> for <user>",
        }]);
        assert_eq!(report, expected);
    }
}
