//! The disk cache: a file per compiler result, named after a hash of all that went into it.
//!
//! The cache only ever saves time. Whatever goes wrong with it is logged and treated as a miss.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use super::Compiled;
use crate::lock::Mutex;
use crate::settings;

pub type Key = [u8; blake3::OUT_LEN];

/// Hashes a sequence of fields, so that no two sequences run together.
pub struct KeyBuilder(blake3::Hasher);

impl KeyBuilder {
    pub fn new(purpose: &str) -> Self {
        let mut key = Self(blake3::Hasher::new());
        key.add(env!("CARGO_PKG_VERSION")).add(purpose);
        key
    }

    pub fn add(&mut self, field: impl AsRef<[u8]>) -> &mut Self {
        let field = field.as_ref();
        self.0.update(&field.len().to_le_bytes()).update(field);
        self
    }

    pub fn finish(&self) -> Key {
        self.0.finalize().into()
    }
}

const UNFINISHED: &str = ".zeglass-unfinished-";

/// An unfinished file of this age was left by a process that died.
const ABANDONED: Duration = Duration::from_secs(3600);

/// Reading a full directory takes longer than many a build, so a process makes room for this share
/// of the limit at a time.
const SHARES: u64 = 32;

pub struct Cache {
    directory: PathBuf,
    limit: u64,
    /// The bytes that this process may still write before it looks at the directory again.
    allowance: Mutex<u64>,
}

/// The user's cache, unless it is switched off or cannot be used.
pub fn get() -> Option<&'static Cache> {
    static CACHE: OnceLock<Option<Cache>> = OnceLock::new();
    let open = || {
        let settings = settings::get();
        if !settings.cache || settings::is_privileged() {
            return None;
        }
        let directory = settings.cache_dir.clone().or_else(default_directory)?;
        Cache::open(&directory, settings.cache_size)
            .inspect_err(|why| log::warn!("no cache in {}: {why}", directory.display()))
            .ok()
    };
    CACHE.get_or_init(open).as_ref()
}

fn default_directory() -> Option<PathBuf> {
    let absolute = |name| Some(PathBuf::from(std::env::var_os(name)?)).filter(|p| p.is_absolute());
    let base = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?;
    Some(base.join("zeglass"))
}

impl Cache {
    fn open(directory: &Path, limit: u64) -> io::Result<Self> {
        let directory = std::path::absolute(directory)?;
        let cache = Self {
            directory,
            limit,
            allowance: Mutex::new(0),
        };
        cache.prepare_directory()?;
        Ok(cache)
    }

    /// Entries are code that will run, so nobody else may be able to put one there.
    fn prepare_directory(&self) -> io::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.directory)?;
        if !is_private(&fs::metadata(&self.directory)?) {
            return Err(io::Error::other("another user owns it or may write to it"));
        }
        Ok(())
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.directory
            .join(blake3::Hash::from(*key).to_hex().as_str())
    }

    pub fn load(&self, key: &Key) -> Option<Compiled> {
        let path = self.path(key);
        let mut file = File::open(&path).ok()?;
        let metadata = file.metadata().ok()?;
        if !is_private(&metadata) || metadata.len() > self.limit {
            return None;
        }
        let mut entry = Vec::new();
        file.read_to_end(&mut entry).ok()?;
        let compiled = decode(key, &entry);
        match compiled {
            // The time says which entries were used last.
            Some(_) => drop(file.set_modified(SystemTime::now())),
            None => log::warn!("{} is damaged, and will be rebuilt", path.display()),
        }
        compiled
    }

    pub fn store(&self, key: &Key, compiled: &Compiled) {
        if let Err(why) = self.write(key, &encode(key, compiled)) {
            log::warn!(
                "a program was not cached in {}: {why}",
                self.directory.display()
            );
        }
    }

    fn write(&self, key: &Key, entry: &[u8]) -> io::Result<()> {
        self.prepare_directory()?;
        self.make_room(entry.len() as u64)?;
        // Readers see the whole entry or none. After a power cut, the checksum tells.
        let mut file = tempfile::NamedTempFile::with_prefix_in(UNFINISHED, &self.directory)?;
        file.write_all(entry)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    fn make_room(&self, size: u64) -> io::Result<()> {
        let mut allowance = self.allowance.lock();
        if size > *allowance {
            let wanted = size.max(self.limit / SHARES);
            let capacity = self.limit.checked_sub(wanted);
            self.shrink_to(
                capacity.ok_or_else(|| io::Error::other("it is larger than ZEGLASS_CACHE_SIZE"))?,
            )?;
            *allowance = wanted;
        }
        *allowance -= size;
        Ok(())
    }

    /// Removes the entries that were used longest ago. Files that are not ours are left alone.
    fn shrink_to(&self, capacity: u64) -> io::Result<()> {
        let mut entries = Vec::new();
        for file in fs::read_dir(&self.directory)?.flatten() {
            let (name, Ok(metadata)) = (file.file_name(), file.metadata()) else {
                continue;
            };
            let (name, used) = (name.to_string_lossy(), metadata.modified()?);
            if blake3::Hash::from_hex(&*name).is_ok() {
                entries.push((used, metadata.len(), file.path()));
            } else if name.starts_with(UNFINISHED) && used.elapsed().is_ok_and(|t| t > ABANDONED) {
                let _ = fs::remove_file(file.path());
            }
        }
        entries.sort();
        let mut kept = 0u64;
        for (_, size, path) in entries.iter().rev() {
            kept = kept.saturating_add(*size);
            if kept > capacity {
                // Another process may have been quicker.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn is_private(file: &fs::Metadata) -> bool {
    file.uid() == rustix::process::geteuid().as_raw() && file.mode() & 0o022 == 0
}

/// The log's length, the log, the code, and a checksum that also depends on the key.
fn encode(key: &Key, Compiled { code, log }: &Compiled) -> Vec<u8> {
    let mut entry = [&(log.len() as u64).to_le_bytes(), log.as_bytes(), code].concat();
    entry.extend(blake3::keyed_hash(key, &entry).as_bytes());
    entry
}

fn decode(key: &Key, entry: &[u8]) -> Option<Compiled> {
    let (body, checksum) = entry.split_last_chunk::<{ blake3::OUT_LEN }>()?;
    if blake3::keyed_hash(key, body) != *checksum {
        return None;
    }
    let (length, rest) = body.split_first_chunk()?;
    let (log, code) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    Some(Compiled {
        code: code.into(),
        log: String::from_utf8(log.into()).ok()?,
    })
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn compiled(byte: u8) -> Compiled {
        Compiled {
            code: vec![byte; 1000],
            log: "a warning".into(),
        }
    }

    fn cache(limit: u64) -> (tempfile::TempDir, Cache) {
        let directory = tempfile::tempdir().unwrap();
        let cache = Cache::open(&directory.path().join("a b"), limit).unwrap();
        (directory, cache)
    }

    #[test]
    fn the_entry_used_longest_ago_makes_room() {
        let (_directory, cache) = cache(2500);
        let foreign = cache.directory.join("notes");
        fs::write(&foreign, [0; 5000]).unwrap();
        for byte in [1, 2] {
            cache.store(&[byte; 32], &compiled(byte));
            let file = File::open(cache.path(&[byte; 32])).unwrap();
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(byte.into());
            file.set_modified(long_ago).unwrap();
        }
        assert_eq!(cache.load(&[1; 32]), Some(compiled(1)));
        cache.store(&[3; 32], &compiled(3));
        let kept = [1, 2, 3].map(|byte| cache.load(&[byte; 32]).is_some());
        assert_eq!(kept, [true, false, true]);
        assert!(foreign.exists());
    }

    #[test]
    fn many_small_entries_fill_the_cache_and_never_exceed_it() {
        const LIMIT: u64 = 100_000;
        let (_directory, cache) = cache(LIMIT);
        let size = || -> u64 {
            let files = fs::read_dir(&cache.directory).unwrap().flatten();
            files.map(|file| file.metadata().unwrap().len()).sum()
        };
        for byte in 0..200 {
            cache.store(&[byte; 32], &compiled(byte));
            assert!(size() <= LIMIT);
        }
        assert!(size() > LIMIT * 9 / 10);
    }

    #[test]
    fn a_reader_never_sees_part_of_an_entry() {
        let (_directory, cache) = cache(1 << 30);
        let large = |byte| Compiled {
            code: vec![byte; 1 << 20],
            log: String::new(),
        };
        cache.store(&[1; 32], &large(0));
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| (1..30).for_each(|n| cache.store(&[1; 32], &large(n))));
            while !writer.is_finished() {
                let found = cache.load(&[1; 32]).unwrap();
                assert!(found == large(found.code[0]));
            }
        });
        assert_eq!(fs::read_dir(&cache.directory).unwrap().count(), 1);
    }

    #[test]
    fn an_entry_over_the_limit_is_not_written() {
        let (_directory, cache) = cache(500);
        cache.store(&[1; 32], &compiled(1));
        assert_eq!(fs::read_dir(&cache.directory).unwrap().count(), 0);
    }

    #[test]
    fn a_changed_cut_or_misplaced_entry_is_a_miss() {
        let entry = encode(&[1; 32], &compiled(1));
        assert_eq!(decode(&[2; 32], &entry), None);
        for at in 0..entry.len() {
            let mut damaged = entry.clone();
            damaged[at] ^= 1;
            assert_eq!(decode(&[1; 32], &damaged), None);
            assert_eq!(decode(&[1; 32], &entry[..at]), None);
        }
    }

    #[test]
    fn the_cache_is_private_and_a_shared_directory_is_refused() {
        let (_directory, cache) = cache(5000);
        cache.store(&[1; 32], &compiled(1));
        let mode = |path: &Path| fs::metadata(path).unwrap().mode() & 0o777;
        assert_eq!(mode(&cache.directory), 0o700);
        assert_eq!(mode(&cache.path(&[1; 32])), 0o600);
        fs::set_permissions(&cache.directory, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(Cache::open(&cache.directory, 5000).is_err());
    }
}
