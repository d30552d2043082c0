//! Every setting, read once from the environment. `docs/settings.md` is the reference.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;

use log::LevelFilter;

/// How the contents of a GL object reach OpenCL, fastest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    ZeroCopy,
    Staged,
    Copy,
}

impl Route {
    pub const ALL: [Self; 3] = [Self::ZeroCopy, Self::Staged, Self::Copy];

    pub const fn name(self) -> &'static str {
        match self {
            Self::ZeroCopy => "zero-copy",
            Self::Staged => "staged",
            Self::Copy => "copy",
        }
    }
}

#[derive(Debug)]
pub struct Settings {
    /// `None` when the user has said nothing.
    pub log: Option<LevelFilter>,
    pub route: Option<Route>,
    /// Whether the layer lets a driver use its own sharing.
    pub native: bool,
    pub implicit_sync: bool,
    /// Whether the platform has the GPU maker's name in its vendor and name.
    pub vendor_name: bool,
    pub cache: bool,
    pub cache_dir: Option<PathBuf>,
    pub cache_size: u64,
    pub ocloc: Option<PathBuf>,
    pub ze_loader: Option<PathBuf>,
    /// A message for each value that was not understood.
    pub complaints: Vec<String>,
}

pub fn get() -> &'static Settings {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    SETTINGS.get_or_init(|| Settings::read(&|name| std::env::var_os(name), is_privileged()))
}

/// True in a set-uid or set-gid process, whose environment comes from somebody less trusted.
pub fn is_privileged() -> bool {
    // SAFETY: `getauxval` only reads the process's auxiliary vector.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// The most bytes in a value: as many as in a path.
const MAX_SIZE: usize = 4096;

const SWITCH: &[(&str, bool)] = &[
    ("on", true),
    ("off", false),
    ("1", true),
    ("0", false),
    ("true", true),
    ("false", false),
    ("yes", true),
    ("no", false),
];

impl Settings {
    pub fn read(lookup: &dyn Fn(&str) -> Option<OsString>, privileged: bool) -> Self {
        let mut from = Reader {
            lookup,
            privileged,
            complaints: Vec::new(),
        };
        let levels = [
            ("off", LevelFilter::Off),
            ("error", LevelFilter::Error),
            ("warn", LevelFilter::Warn),
            ("info", LevelFilter::Info),
            ("debug", LevelFilter::Debug),
            ("trace", LevelFilter::Trace),
        ];
        let routes = Route::ALL.map(|route| (route.name(), Some(route)));
        let routes = [&[("auto", None)][..], &routes].concat();
        Self {
            log: from.choice("ZEGLASS_LOG", &levels),
            route: from.choice("ZEGLASS_ROUTE", &routes).flatten(),
            native: from
                .choice("ZEGLASS_NATIVE", &[("auto", true), ("never", false)])
                .unwrap_or(true),
            implicit_sync: from.choice("ZEGLASS_IMPLICIT_SYNC", SWITCH).unwrap_or(true),
            vendor_name: from.choice("ZEGLASS_VENDOR_NAME", SWITCH).unwrap_or(false),
            cache: from.choice("ZEGLASS_CACHE", SWITCH).unwrap_or(true),
            cache_dir: from.path("ZEGLASS_CACHE_DIR"),
            cache_size: from.size("ZEGLASS_CACHE_SIZE").unwrap_or(512 << 20),
            ocloc: from.path("ZEGLASS_OCLOC"),
            ze_loader: from.path("ZEGLASS_ZE_LOADER"),
            complaints: from.complaints,
        }
    }
}

struct Reader<'a> {
    lookup: &'a dyn Fn(&str) -> Option<OsString>,
    privileged: bool,
    complaints: Vec<String>,
}

impl Reader<'_> {
    fn value(&mut self, name: &str) -> Option<OsString> {
        let value = (self.lookup)(name)?;
        if value.len() > MAX_SIZE {
            self.complaints.push(format!(
                "{name} is ignored: it has {} bytes, and the limit is {MAX_SIZE}",
                value.len()
            ));
            return None;
        }
        Some(value)
    }

    /// An empty value counts as unset. One that `parse` refuses is reported and ignored.
    fn parsed<T>(
        &mut self,
        name: &str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let value = self.value(name)?;
        let value = value.to_string_lossy();
        let value = Some(value.trim()).filter(|value| !value.is_empty())?;
        let parsed = parse(&value.to_ascii_lowercase());
        if parsed.is_none() {
            let shown = value.escape_debug().to_string();
            self.complaints.push(format!(
                "{name}={shown:.64} is unknown and ignored: use {expected}"
            ));
        }
        parsed
    }

    fn choice<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> Option<T> {
        let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
        self.parsed(name, &format!("one of {}", words.join(", ")), |value| {
            choices
                .iter()
                .find(|(word, _)| *word == value)
                .map(|(_, choice)| *choice)
        })
    }

    fn size(&mut self, name: &str) -> Option<u64> {
        self.parsed(
            name,
            "a number of bytes, with K, M or G after it if you like",
            |value| {
                let (digits, unit) = value.split_at(
                    value
                        .find(|c: char| !c.is_ascii_digit())
                        .unwrap_or(value.len()),
                );
                let shift = match unit.trim_start() {
                    "" | "b" => 0,
                    "k" | "kb" | "kib" => 10,
                    "m" | "mb" | "mib" => 20,
                    "g" | "gb" | "gib" => 30,
                    _ => return None,
                };
                digits.parse::<u64>().ok()?.checked_mul(1 << shift)
            },
        )
    }

    fn path(&mut self, name: &str) -> Option<PathBuf> {
        self.value(name)
            .filter(|value| !value.is_empty() && !self.privileged)
            .map(PathBuf::from)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStringExt;

    use proptest::prelude::*;

    use super::*;

    fn with(name: &str, value: &str, privileged: bool) -> Settings {
        Settings::read(&|asked| (asked == name).then(|| value.into()), privileged)
    }

    #[test]
    fn values_are_read_in_any_letter_case() {
        assert_eq!(
            with("ZEGLASS_ROUTE", " Zero-COPY\r", false).route,
            Some(Route::ZeroCopy)
        );
        assert!(!with("ZEGLASS_NATIVE", "NEVER", false).native);
        assert_eq!(
            with("ZEGLASS_CACHE_SIZE", "3 MiB", false).cache_size,
            3 << 20
        );
    }

    #[test]
    fn an_unknown_value_is_reported_and_ignored() {
        let settings = with("ZEGLASS_ROUTE", "fast", false);
        assert_eq!(settings.route, None);
        assert_eq!(
            settings.complaints,
            ["ZEGLASS_ROUTE=fast is unknown and ignored: use one of auto, zero-copy, staged, copy"]
        );
    }

    #[test]
    fn a_privileged_process_ignores_settings_that_name_files() {
        assert_eq!(with("ZEGLASS_OCLOC", "/x", false).ocloc, Some("/x".into()));
        assert_eq!(with("ZEGLASS_OCLOC", "/x", true).ocloc, None);
    }

    #[test]
    fn a_value_over_the_limit_is_reported_and_ignored() {
        let path = "x".repeat(MAX_SIZE);
        assert!(with("ZEGLASS_OCLOC", &path, false).ocloc.is_some());
        let settings = with("ZEGLASS_OCLOC", &(path + "x"), false);
        assert_eq!(settings.ocloc, None);
        assert!(settings.complaints[0].ends_with("4097 bytes, and the limit is 4096"));
    }

    proptest! {
        #![proptest_config(crate::compiler::seeded())]

        #[test]
        fn a_route_is_read_however_it_is_typed(
            text in r"[ \t]*(?i-u:zero-copy|staged|copy)[ \r\n]*",
        ) {
            let route = with("ZEGLASS_ROUTE", &text, false).route.map(Route::name);
            prop_assert_eq!(route, Some(&*text.trim().to_lowercase()));
        }

        #[test]
        fn a_size_is_exact_or_reported(number: u64, cut in 0..64, unit in 0..4usize) {
            let text = format!("{}{}", number >> cut, ["", "K", " mb", "GiB"][unit]);
            let exact = u64::try_from(u128::from(number >> cut) << (10 * unit));
            let settings = with("ZEGLASS_CACHE_SIZE", &text, false);
            prop_assert_eq!(settings.cache_size, exact.unwrap_or(512 << 20));
            prop_assert_eq!(settings.complaints.len(), usize::from(exact.is_err()));
        }

        #[test]
        fn any_bytes_give_short_complaints_of_one_line(bytes: Vec<u8>) {
            let settings = Settings::read(&|_| Some(OsString::from_vec(bytes.clone())), true);
            prop_assert_eq!(settings.cache_dir.or(settings.ocloc).or(settings.ze_loader), None);
            for complaint in settings.complaints {
                prop_assert!(complaint.chars().count() < 200);
                prop_assert!(!complaint.contains(char::is_control));
            }
        }
    }
}
