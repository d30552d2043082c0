//! Prints each parser's time and peak memory on a large input, and on one ten times as large.
//! The inputs are made of whatever costs that parser most.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::OsStr;
use std::hint::black_box;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use spirv::Op;
use zeglass_fuzz::binary::{Binary, BinaryType};
use zeglass_fuzz::options::{self, Options, Step};
use zeglass_fuzz::{il, includes, settings::Settings, source};

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            IN_USE.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the same contract.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Unlike the time of day, this does not grow on a busy machine.
fn processor_ms() -> f64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

/// `start`, and then pieces up to `size` bytes.
fn repeated(start: &[u8], size: usize, piece: impl Fn(u32) -> Vec<u8>) -> Vec<u8> {
    let pieces = (1000..).map(piece);
    let mut bytes = start.to_vec();
    for piece in pieces {
        if bytes.len() + piece.len() > size {
            break;
        }
        bytes.extend(piece);
    }
    bytes
}

/// Structures nested as deeply as they fit, each with a name.
fn module(size: usize) -> Vec<u8> {
    let start = include_bytes!("../../src/compiler/fixtures/arguments.spv");
    let first = |op: Op| 3 << 16 | op as u32;
    repeated(start, size, |id| {
        let members = if id == 1000 {
            [first(Op::TypeFloat), id, 32]
        } else {
            [first(Op::TypeStruct), id, id - 1]
        };
        let words = [members, [first(Op::Name), id, u32::from(b'a')]].concat();
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    })
}

fn binary(size: usize) -> Vec<u8> {
    let binary = Binary {
        kind: BinaryType::Library,
        modules: vec![[0; 20].into(); size / 32],
        flags: Default::default(),
        allows_non_uniform_groups: false,
        native: None,
    };
    binary.encode()
}

fn report(
    name: &str,
    size: usize,
    make: impl Fn(usize) -> Vec<u8>,
    accepts: impl Fn(&[u8]) -> bool,
) {
    let [(small_time, small_peak), (time, peak)] = [size, 10 * size].map(|size| {
        let input = make(size);
        let before = IN_USE.load(Relaxed);
        PEAK.store(before, Relaxed);
        let once = |_| {
            let start = processor_ms();
            assert!(accepts(black_box(&input)), "{name} is refused");
            processor_ms() - start
        };
        let fastest = (0..3).map(once).fold(f64::MAX, f64::min);
        (fastest, (PEAK.load(Relaxed) - before) as f64 / 1e6)
    });
    println!(
        "{name:9} {size:8} bytes: {small_time:8.3} ms {small_peak:7.3} MB; ten times that: \
         {time:8.3} ms {peak:7.3} MB"
    );
}

fn main() {
    report("SPIR-V", 2_000_000, module, |bytes| il::scan(bytes).is_ok());
    report("binary", 2_000_000, binary, |bytes| {
        Binary::decode(bytes).is_ok()
    });
    let text = |size| {
        repeated(b"", size, |id| {
            format!("#include \"{id}.h\" \\\r\n// é\r\n").into()
        })
    };
    report("source", 2_000_000, text, |text| {
        includes::names(&source::prepare(text, &Options::default(), &[])).is_some()
    });
    let flags = |size| {
        repeated(b"", size, |id| {
            format!("-DM{id}=\"a b\" -I d{id} -w ").into()
        })
    };
    report("options", 100_000, flags, |text| {
        options::parse(text, Step::Build).is_ok()
    });
    report(
        "settings",
        400,
        |size| vec![b'9'; size],
        |value| {
            let settings = Settings::read(&|_| Some(OsStr::from_bytes(value).into()), false);
            settings.ocloc.is_some()
        },
    );
}
