//! What the tests of this suite share.

use std::ffi::CString;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, ptr};

use bytemuck::Pod;
pub use harness::cl::sys::*;
pub use harness::cl::{
    Context, Device, Error, Format, Info, Kernel, Local, Mem, Platform, Program, Queue, Result,
    check, created, query,
};
use object::{Object, ObjectSection};
pub use support::{Process, assert_code, assert_same, device_count, isolated, log};

/// A kernel that leaves the value of the macro `ANSWER`.
pub const ANSWER: &str = "kernel void answer(global int *out) { *out = ANSWER; }";

/// A context and a queue on the first device.
pub struct Gpu {
    pub device: Device,
    pub context: Context,
    pub queue: Queue,
}

impl Gpu {
    pub fn new() -> Self {
        let device = Device::first().unwrap();
        let context = Context::new(device).unwrap();
        let queue = context.queue().unwrap();
        Self {
            device,
            context,
            queue,
        }
    }

    #[track_caller]
    pub fn build(&self, source: &str, options: &str) -> Program {
        self.context.build(source, options).unwrap()
    }

    pub fn zeros<T: Pod>(&self, count: usize) -> Mem {
        self.context.buffer_from(&vec![T::zeroed(); count]).unwrap()
    }

    pub fn read<T: Pod>(&self, buffer: &Mem) -> Vec<T> {
        self.queue.read(buffer).unwrap()
    }

    /// What one item of the program's kernel `answer` leaves in its only argument.
    #[track_caller]
    pub fn answer(&self, program: &Program) -> i32 {
        let out = self.zeros::<i32>(1);
        self.queue
            .run(&program.kernel("answer").unwrap(), &[&out], &[1])
            .unwrap();
        self.read(&out)[0]
    }

    /// A program built from `binary`, with no options.
    #[track_caller]
    pub fn load(&self, binary: &[u8]) -> Program {
        let program = self
            .context
            .program_from_binary(self.device, binary)
            .unwrap();
        program.build("").unwrap();
        program
    }

    /// `headers` are names and texts.
    pub fn compile(
        &self,
        source: &str,
        options: &str,
        headers: &[(&str, &str)],
    ) -> Result<Program> {
        let program = self.context.program(source)?;
        let texts: Vec<_> = headers
            .iter()
            .map(|(_, text)| self.context.program(text).unwrap())
            .collect();
        let names: Vec<_> = headers
            .iter()
            .map(|(name, _)| CString::new(*name).unwrap())
            .collect();
        let texts: Vec<_> = texts.iter().map(Program::raw).collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let (options, count) = (CString::new(options).unwrap(), headers.len() as cl_uint);
        let (texts, names, none) = (start(&texts), start(&names), ptr::null_mut());
        // SAFETY: both lists have `count` items.
        let code = unsafe {
            clCompileProgram(
                program.raw(),
                0,
                ptr::null(),
                options.as_ptr(),
                count,
                texts,
                names,
                None,
                none,
            )
        };
        with_log(check("clCompileProgram", code), program)
    }

    pub fn link(&self, inputs: &[&Program], options: &str) -> Result<Program> {
        let inputs: Vec<_> = inputs.iter().map(|input| input.raw()).collect();
        let (options, mut code) = (CString::new(options).unwrap(), 0);
        let (context, count, none) = (self.context.raw(), inputs.len() as cl_uint, ptr::null_mut());
        // SAFETY: the list has `count` items, and the program that comes back is ours.
        unsafe {
            let raw = clLinkProgram(
                context,
                0,
                ptr::null(),
                options.as_ptr(),
                count,
                start(&inputs),
                None,
                none,
                &mut code,
            );
            if raw.is_null() {
                return Err(Error::new("clLinkProgram", code));
            }
            with_log(check("clLinkProgram", code), Program::from_raw(raw))
        }
    }

    pub fn launch_at(
        &self,
        kernel: &Kernel,
        offset: &[usize],
        global: &[usize],
        local: &[usize],
    ) -> Result<()> {
        let (queue, dimensions) = (self.queue.raw(), global.len() as cl_uint);
        let (offset, global, local) = (start(offset), start(global), start(local));
        // SAFETY: each list is null or has a value for each dimension.
        check("clEnqueueNDRangeKernel", unsafe {
            clEnqueueNDRangeKernel(
                queue,
                kernel.raw(),
                dimensions,
                offset,
                global,
                local,
                0,
                ptr::null(),
                ptr::null_mut(),
            )
        })
    }
}

/// Null for an empty list.
fn start<T>(items: &[T]) -> *const T {
    if items.is_empty() {
        ptr::null()
    } else {
        items.as_ptr()
    }
}

fn with_log(outcome: Result<()>, program: Program) -> Result<Program> {
    outcome.map_err(|error| Error {
        log: program.log().unwrap(),
        ..error
    })?;
    Ok(program)
}

/// Asserts that a build failed with `code`, and that its log has each of `parts`.
#[track_caller]
pub fn assert_fails<T>(result: Result<T>, code: cl_int, parts: &[&str]) {
    let log = result
        .as_ref()
        .err()
        .map(|error| error.log.clone())
        .unwrap_or_default();
    assert_code(result, code);
    for part in parts {
        assert!(log.contains(part), "no {part:?} in the build log:\n{log}");
    }
}

pub fn binary_of(program: &Program) -> Vec<u8> {
    program.binaries().unwrap().swap_remove(0)
}

/// zeglass's record in a program's binary, found as `docs/programs.md` describes it.
pub fn record_in(binary: &[u8]) -> &[u8] {
    object::File::parse(binary).map_or(binary, |elf| {
        elf.section_by_name(".zeglass").unwrap().data().unwrap()
    })
}

/// The program's first module.
pub fn spirv_of(program: &Program) -> Vec<u8> {
    const SPIRV: [u8; 4] = 1u32.to_le_bytes();
    let binary = binary_of(program);
    let mut rest = &record_in(&binary)[16..];
    loop {
        let (section, after) = rest[12..].split_at(bytemuck::pod_read_unaligned(&rest[4..12]));
        if rest[..4] == SPIRV {
            return section.to_vec();
        }
        rest = after;
    }
}

pub fn fixture(name: &str) -> PathBuf {
    support::repository()
        .join("tests/programs/fixtures")
        .join(name)
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn output_of(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{command:?} ended with {}:\n{errors}",
        output.status
    );
    output.stdout
}

/// An empty directory that all the processes of one test share.
pub struct Scratch {
    path: PathBuf,
    _owner: Option<tempfile::TempDir>,
}

impl Scratch {
    const VARIABLE: &str = "ZEGLASS_TEST_SCRATCH";

    pub fn new() -> Self {
        if let Some(path) = env::var_os(Self::VARIABLE) {
            return Self {
                path: path.into(),
                _owner: None,
            };
        }
        let owner = tempfile::TempDir::with_prefix("with spaces ").unwrap();
        Self {
            path: owner.path().into(),
            _owner: Some(owner),
        }
    }

    /// A process that logs where its code came from, and whose cache is `cache` in this directory.
    pub fn process(&self) -> Process {
        let process = Process::new()
            .env(Self::VARIABLE, &self.path)
            .env("ZEGLASS_LOG", "debug");
        process.env("ZEGLASS_CACHE_DIR", self.join("cache"))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.join(name)).unwrap()
    }

    /// The files in one of its directories.
    pub fn list(&self, name: &str) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(self.join(name)).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }
}

impl Deref for Scratch {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}
