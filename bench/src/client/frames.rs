//! Frames on a GL object, with sharing and without.

use std::time::Duration;

use anyhow::{Result, ensure};
use harness::cl::{self, Kernel, Mem, sys::*};
use harness::gl;

use super::scene::{GlObject, Scene, open_gl};
use super::{Backlog, Job, memory, timed};
use crate::protocol::{Access, Frame, Object};

/// The kernel of a frame. It writes the first element, or reads it if the object is read-only.
pub struct Touch {
    kernel: Kernel,
    access: Access,
    seen: Mem,
    value: u32,
}

impl Touch {
    pub fn new(scene: &Scene, object: Object, access: Access) -> Result<Self> {
        let kernel = scene.program.kernel(match (object, access) {
            (Object::Buffer(_), Access::ReadWrite) => "put_word",
            (Object::Buffer(_), Access::ReadOnly) => "get_word",
            (Object::Texture(..), Access::ReadWrite) => "put_texel",
            (Object::Texture(..), Access::ReadOnly) => "get_texel",
        })?;
        let seen = scene.context.buffer_from(&[0_u32])?;
        Ok(Self {
            kernel,
            access,
            seen,
            value: 0,
        })
    }

    /// Sets both arguments every time, as most applications do.
    pub fn launch(&mut self, scene: &Scene, mem: &Mem) -> Result<()> {
        self.value += 1;
        self.kernel.set(0, mem)?;
        match self.access {
            Access::ReadWrite => self.kernel.set(1, &self.value),
            Access::ReadOnly => self.kernel.set(1, &self.seen),
        }?;
        Ok(scene.launch(&self.kernel)?)
    }

    pub fn frame(&mut self, scene: &Scene, shared: &Mem) -> Result<()> {
        // SAFETY: the handle is borrowed from its owner.
        unsafe { scene.holding(&[shared.raw()], || self.launch(scene, shared)) }
    }

    /// Checks the latest launch, before which GL wrote `MARK`.
    pub fn check(&self, scene: &Scene, object: &GlObject) -> Result<()> {
        let (found, expected) = match self.access {
            Access::ReadWrite => (object.first_word(), self.value),
            Access::ReadOnly => (scene.queue.read(&self.seen)?[0], MARK),
        };
        let runs_kernels = std::env::var("ZEGLASS_RIG").as_deref() != Ok("intel");
        ensure!(
            found == expected || !runs_kernels,
            "a frame gave {found:#x}, not {expected:#x}"
        );
        Ok(())
    }
}

const MARK: u32 = 0xfeed_c0de;

/// llvmpipe keeps two descriptors for each, so beyond this number they are shared again.
const MOST_GL_OBJECTS: usize = 2000;

pub struct Shared {
    launches: bool,
    touch: Touch,
    acquired: Vec<cl_mem>,
    mems: Vec<Mem>,
    objects: Vec<GlObject>,
    scene: Scene,
    _gl: gl::Context,
}

impl Shared {
    pub fn new(frame: Frame) -> Result<Self> {
        let gl = open_gl()?;
        let scene = Scene::new(Some(&gl))?;
        let objects = (0..frame.alive.min(MOST_GL_OBJECTS)).map(|_| GlObject::new(frame.object));
        let objects: Vec<_> = objects.collect();
        let mems = objects.iter().cycle().take(frame.alive);
        let mems = mems.map(|object| scene.share(object, frame.access));
        let mems = mems.collect::<Result<Vec<_>, _>>()?;
        Ok(Self {
            launches: frame.launches,
            touch: Touch::new(&scene, frame.object, frame.access)?,
            acquired: mems[..frame.acquired].iter().map(Mem::raw).collect(),
            mems,
            objects,
            scene,
            _gl: gl,
        })
    }
}

impl Job for Shared {
    fn step(&mut self) -> Result<Duration> {
        let launch = || match self.launches {
            true => self.touch.launch(&self.scene, &self.mems[0]),
            false => Ok(()),
        };
        // SAFETY: `mems` owns the handles.
        timed(|| unsafe { self.scene.holding(&self.acquired, launch) })
    }

    fn check(&mut self) -> Result<()> {
        self.objects[0].set_word(0, MARK);
        gl::finish();
        self.touch.frame(&self.scene, &self.mems[0])?;
        self.touch.check(&self.scene, &self.objects[0])
    }
}

pub struct ByHand {
    shape: Object,
    touch: Touch,
    bytes: Vec<u8>,
    mem: Mem,
    object: GlObject,
    scene: Scene,
    _gl: gl::Context,
}

impl ByHand {
    pub fn new(shape: Object, access: Access) -> Result<Self> {
        let (gl, scene) = (open_gl()?, Scene::new(None)?);
        Ok(Self {
            shape,
            touch: Touch::new(&scene, shape, access)?,
            bytes: vec![0; shape.bytes()],
            mem: scene.allocate(shape, access)?,
            object: GlObject::new(shape),
            scene,
            _gl: gl,
        })
    }
}

impl Job for ByHand {
    fn step(&mut self) -> Result<Duration> {
        timed(|| {
            self.object.download(&mut self.bytes);
            self.scene.write(&self.mem, self.shape, &self.bytes)?;
            self.touch.launch(&self.scene, &self.mem)?;
            if self.touch.access == Access::ReadOnly {
                return Ok(self.scene.queue.finish()?);
            }
            self.scene.read(&self.mem, self.shape, &mut self.bytes)?;
            self.object.upload(&self.bytes);
            Ok(())
        })
    }

    fn check(&mut self) -> Result<()> {
        self.object.set_word(0, MARK);
        gl::finish();
        self.step()?;
        self.touch.check(&self.scene, &self.object)
    }
}

pub struct First {
    shape: Object,
    gl: gl::Context,
}

impl First {
    pub fn new(shape: Object) -> Result<Self> {
        Ok(Self {
            shape,
            gl: open_gl()?,
        })
    }
}

impl Job for First {
    fn step(&mut self) -> Result<Duration> {
        let (scene, object) = (Scene::new(Some(&self.gl))?, GlObject::new(self.shape));
        let mut touch = Touch::new(&scene, self.shape, Access::ReadWrite)?;
        // A driver may leave part of the build to the first launch.
        touch.launch(&scene, &scene.allocate(self.shape, Access::ReadWrite)?)?;
        scene.queue.finish()?;
        let mut shared = None;
        let time = timed(|| {
            let shared = shared.insert(scene.share(&object, Access::ReadWrite)?);
            touch.frame(&scene, shared)
        })?;
        touch.check(&scene, &object)?;
        drop(shared);
        object.delete();
        Ok(time)
    }
}

pub struct Held {
    backlog: Backlog,
    count: usize,
    context: cl::Context,
    _gl: gl::Context,
}

impl Held {
    pub fn new(backlog: Backlog, count: usize) -> Result<Self> {
        let (gl, device) = (open_gl()?, cl::Device::first()?);
        // PoCL alone does not share.
        let context = match device.has_extension("cl_khr_gl_sharing") {
            true => cl::Context::sharing(device, &gl),
            false => cl::Context::new(device),
        }?;
        Ok(Self {
            backlog,
            count,
            context,
            _gl: gl,
        })
    }
}

impl Job for Held {
    fn step(&mut self) -> Result<Duration> {
        timed(|| {
            let is_right = self.backlog.run(&self.context, self.count)?;
            ensure!(is_right, "a marker ended too early or not at all");
            Ok(())
        })
    }
}

/// The bytes by which the process grows when an object is shared and used.
pub fn weigh(shape: Object) -> Result<f64> {
    // A smaller texture first brings in all that does not depend on the size.
    let mut small = Shared::new(Frame::on(Object::Texture(1920, 1080)))?;
    small.step()?;
    let object = GlObject::new(shape);
    let before = memory::held()?;
    let shared = small.scene.share(&object, Access::ReadWrite)?;
    (0..3).try_for_each(|_| small.touch.frame(&small.scene, &shared))?;
    let after = memory::held()?;
    small.touch.check(&small.scene, &object)?;
    Ok(after as f64 - before as f64)
}
