//! GL objects, their OpenCL side, and a frame that checks every value in both directions.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

pub use harness::cl::sys::*;
pub use harness::cl::{self, Result};
use harness::gl::Transfer;
pub use harness::gl::{self, Api, Platform, raw};
use harness::matrix::noise;
pub use support::{Process, Usage, assert_code, assert_same, gl_context, log};

/// Fails on an error, unless it is one that any call may give when something runs out.
#[track_caller]
pub fn assert_right_or_short<T>(outcome: Result<T>) {
    let Err(error) = outcome else { return };
    let is_allowed = match error.code {
        CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY => true,
        CL_MEM_OBJECT_ALLOCATION_FAILURE => !error.call.contains("GL"),
        CL_INVALID_OPERATION => log().has(&[error.call, "ZEGLASS_ROUTE=staged is impossible"]),
        _ => false,
    };
    assert!(is_allowed, "{error}");
}

pub const KERNEL: &str =
    "kernel void invert(global uint *words) { words[get_global_id(0)] ^= ~0u; }";

const SIZE: [usize; 3] = [33, 17, 1];
pub const TEXELS: usize = SIZE[0] * SIZE[1];

pub fn is_icd() -> bool {
    support::rig() == "soft"
}

/// A process for each route that the rig has. `auto` takes `zero-copy`, behind the canary.
pub fn routes() -> impl Iterator<Item = Process> {
    let count = if support::rig() == "stock" { 1 } else { 3 };
    let names = ["auto", "staged", "copy"].into_iter().take(count);
    names.map(|route| Process::new().env("ZEGLASS_ROUTE", route))
}

pub fn each_route(body: impl Fn(&gl::Context)) {
    for process in routes() {
        process.run(|| body(&gl_context()));
    }
}

/// The body owns the GL context, which is current.
pub fn each_route_and_binding(body: impl Fn(gl::Context)) {
    for process in routes() {
        for platform in [Platform::Surfaceless, Platform::Glx] {
            let process = process.clone().label(platform.to_string());
            process.run(|| body(gl::Context::new(platform, Api::Core).unwrap()));
        }
    }
}

pub fn sharing(gl: &gl::Context) -> Result<cl::Context> {
    cl::Context::sharing(cl::Device::first()?, gl)
}

/// A GL buffer and a GL texture of the same size.
pub struct Canvas {
    pub buffer: gl::Buffer,
    pub texture: gl::Texture,
}

/// What one frame carries: texels from GL, and a byte to fill the texture with.
pub struct Contents {
    texels: Vec<u32>,
    fill: u8,
}

impl Canvas {
    pub fn new() -> Self {
        Self {
            buffer: gl::Buffer::new(&[0u32; TEXELS]),
            texture: gl::Texture::rgba8(SIZE[0], SIZE[1], &[0u32; TEXELS]),
        }
    }

    pub fn delete(self) {
        self.buffer.delete();
        self.texture.delete();
    }

    /// Gives the texture texels that no frame has had.
    pub fn draw(&self) -> Contents {
        static SEED: AtomicU32 = AtomicU32::new(1);
        let seed = SEED.fetch_add(1, Ordering::Relaxed);
        let texels: Vec<_> = (0..TEXELS).map(|index| noise(index, seed)).collect();
        self.texture.write(0, Transfer::RGBA8, &texels);
        Contents {
            texels,
            fill: seed as u8,
        }
    }

    #[track_caller]
    pub fn assert_holds(&self, contents: &Contents) {
        assert_same(&self.buffer.read(), &contents.texels);
        let texels = self.texture.read::<u8>(0, Transfer::RGBA8);
        assert_same(&texels, &[contents.fill; 4 * TEXELS]);
    }
}

/// A canvas as OpenCL has it.
pub struct Scene {
    pub buffer: cl::Mem,
    pub image: cl::Mem,
    pub kernel: Option<cl::Kernel>,
    pub queue: cl::Queue,
    pub context: cl::Context,
}

impl Scene {
    pub fn new(gl: &gl::Context, canvas: &Canvas) -> Result<Self> {
        Self::within(&sharing(gl)?, canvas)
    }

    pub fn within(context: &cl::Context, canvas: &Canvas) -> Result<Self> {
        Ok(Self {
            queue: context.queue()?,
            buffer: context.share_buffer(0, canvas.buffer.name)?,
            image: context.share_texture(0, raw::TEXTURE_2D, 0, canvas.texture.name)?,
            kernel: None,
            context: context.clone(),
        })
    }

    /// `program` is built from [`KERNEL`]. Frames then launch it too.
    pub fn launching(self, program: &cl::Program) -> Result<Self> {
        let kernel = Some(program.kernel("invert")?);
        Ok(Self { kernel, ..self })
    }

    /// Enqueues a frame that moves the texture into the buffer and then fills it, and changes
    /// `contents` to what GL must then hold. Gives the event of the release.
    pub fn enqueue(&self, contents: &mut Contents, after: &[&cl::Event]) -> Result<cl::Event> {
        let (queue, objects) = (&self.queue, [&self.buffer, &self.image]);
        queue.acquire(&objects, after)?;
        let mut work = || {
            queue.copy_image_to_buffer(&self.image, &self.buffer)?;
            if let Some(kernel) = &self.kernel {
                queue.run(kernel, &[&self.buffer], &[TEXELS])?;
                contents
                    .texels
                    .iter_mut()
                    .for_each(|texel| *texel = !*texel);
            }
            // PoCL truncates where it should round.
            let colour = [(f32::from(contents.fill) + 0.25) / 255.0; 4];
            queue.fill_image(&self.image, colour, [0; 3], SIZE)
        };
        let worked = work();
        worked.and(queue.release(&objects, &[]))
    }

    /// An error is the caller's to judge. Wrong values without one fail the test.
    #[track_caller]
    pub fn frame(&self, canvas: &Canvas) -> Result<()> {
        let mut contents = canvas.draw();
        self.enqueue(&mut contents, &[])?;
        canvas.assert_holds(&contents);
        Ok(())
    }
}

/// Starts many frames, waits for none, and leaves everything alive.
pub fn abandon_frames(gl: gl::Context) {
    let canvas = Canvas::new();
    let scene = Scene::new(&gl, &canvas).unwrap();
    scene.frame(&canvas).unwrap();
    let (gate, mut contents) = (scene.context.user_event().unwrap(), canvas.draw());
    for _ in 0..50 {
        scene.enqueue(&mut contents, &[&gate]).unwrap();
    }
    gate.set_status(CL_COMPLETE).unwrap();
    std::mem::forget((scene, gate, gl));
}

/// Makes everything, runs one frame, and releases everything.
pub fn cycle(gl: &gl::Context) -> Result<()> {
    let canvas = Canvas::new();
    let outcome = Scene::new(gl, &canvas).and_then(|scene| {
        let framed = scene.frame(&canvas);
        framed.and(scene.queue.finish())
    });
    canvas.delete();
    outcome
}

/// As [`cycle`], which must succeed, and gives the routes of the buffer and the texture.
pub fn routes_of_a_frame(gl: &gl::Context) -> [String; 2] {
    let canvas = Canvas::new();
    let scene = Scene::new(gl, &canvas).unwrap();
    scene.frame(&canvas).unwrap();
    let routes = [&scene.buffer, &scene.image].map(|mem| mem.routing().unwrap().unwrap().route);
    drop(scene);
    canvas.delete();
    routes
}

/// Waits until no thread of the library is left, and gives the files that are then open.
pub fn at_rest() -> Vec<PathBuf> {
    support::settles(|| {
        let mut names =
            entries("/proc/self/task").flat_map(|task| fs::read_to_string(task.join("comm")));
        names
            .find(|name| name.starts_with("zeglass"))
            .map_or(Ok(()), Err)
    });
    let files = open_files().into_iter();
    files
        .filter(|file| !file.is_llvmpipes())
        .map(|file| file.path)
        .collect()
}

#[derive(Debug, PartialEq)]
pub struct OpenFile {
    descriptor: i32,
    path: PathBuf,
    pub is_inherited: bool,
}

impl OpenFile {
    /// llvmpipe 25 makes the memory of an export without close-on-exec, and leaks it if the export
    /// fails. An export that succeeded has a second descriptor.
    pub fn is_llvmpipes(&self) -> bool {
        self.is_inherited && self.path.to_string_lossy().contains("lp_dma_buf")
    }
}

pub fn open_files() -> Vec<OpenFile> {
    let file = |link: PathBuf| {
        let descriptor = link.file_name()?.to_str()?.parse().ok()?;
        Some(OpenFile {
            descriptor,
            path: fs::read_link(link).ok()?,
            is_inherited: unsafe { libc::fcntl(descriptor, libc::F_GETFD) } == 0,
        })
    };
    entries("/proc/self/fd").filter_map(file).collect()
}

fn entries(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder)
        .unwrap()
        .flatten()
        .map(|entry| entry.path())
}

/// Fails unless the process comes back to no more files than [`at_rest`] gave.
#[track_caller]
pub fn assert_returns_to(before: &[PathBuf]) {
    support::settles(|| match at_rest() {
        now if now.len() <= before.len() => Ok(()),
        now => Err(format!("the open files went from {before:?} to {now:?}")),
    });
}
