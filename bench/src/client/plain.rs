//! OpenCL without GL.

use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use harness::cl::{self, Kernel, Mem, sys::*};

use super::scene::{SOURCE, Scene};
use super::{Job, timed};
use crate::protocol::{Access, Object};

pub struct Launches {
    count: u32,
    kernel: Kernel,
    scene: Scene,
}

impl Launches {
    pub fn new(count: u32) -> Result<Self> {
        let scene = Scene::new(None)?;
        let kernel = scene.program.kernel("nothing")?;
        Ok(Self {
            count,
            kernel,
            scene,
        })
    }
}

impl Job for Launches {
    fn step(&mut self) -> Result<Duration> {
        timed(|| {
            (0..self.count).try_for_each(|_| self.scene.launch(&self.kernel))?;
            Ok(self.scene.queue.finish()?)
        })
    }
}

pub struct Calls {
    kernel: Kernel,
    scene: Scene,
}

impl Calls {
    pub fn new() -> Result<Self> {
        let scene = Scene::new(None)?;
        let kernel = scene.program.kernel("put_word")?;
        Ok(Self { kernel, scene })
    }

    fn use_buffer(&self, buffer: &Mem, shape: Object) -> Result<()> {
        let (scene, mut bytes) = (&self.scene, [0; 4]);
        scene.write(buffer, shape, &bytes)?;
        let launch = scene.queue.run(&self.kernel, &[buffer, &7_u32], &[1])?;
        scene.read(buffer, shape, &mut bytes)?;
        ensure!(launch.status()? == CL_COMPLETE && u32::from_ne_bytes(bytes) == 7);
        Ok(scene.queue.finish()?)
    }
}

impl Job for Calls {
    fn step(&mut self) -> Result<Duration> {
        let shape = Object::Buffer(4);
        timed(|| self.use_buffer(&self.scene.allocate(shape, Access::ReadWrite)?, shape))
    }
}

pub struct Build {
    is_cached: bool,
    context: cl::Context,
}

impl Build {
    pub fn new(is_cached: bool) -> Result<Self> {
        let context = cl::Context::new(cl::Device::first()?)?;
        Ok(Self { is_cached, context })
    }
}

impl Job for Build {
    fn step(&mut self) -> Result<Duration> {
        // In the code and not a comment, so that no cache further down knows it either.
        let number = match self.is_cached {
            true => 0,
            false => SystemTime::UNIX_EPOCH.elapsed()?.as_micros(),
        };
        let source = format!("{SOURCE} kernel void mark(global ulong *out) {{ *out = {number}; }}");
        timed(|| Ok(self.context.build(&source, "")?.kernel("mark").map(drop)?))
    }
}
