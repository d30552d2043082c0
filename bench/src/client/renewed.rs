//! Frames that make something anew each time: a memory object, a texture, an EGL fence or image.

use std::time::Duration;

use anyhow::{Result, anyhow};
use harness::cl::{Mem, sys::*};
use harness::gl::{self, EglFence, EglImage, Transfer, raw};

use super::frames::Touch;
use super::scene::{GlObject, Scene, open_gl};
use super::{Job, memory, timed};
use crate::protocol::{Access, EglObject, Object};

/// One lasting texture of the unsized format `GL_RGBA`, with a memory object for each frame.
pub struct SharedAnew {
    touch: Touch,
    object: GlObject,
    scene: Scene,
    _gl: gl::Context,
}

impl SharedAnew {
    pub fn new(width: usize, height: usize) -> Result<Self> {
        let gl = open_gl()?;
        let scene = Scene::new(Some(&gl))?;
        let (texture, size) = (gl::Texture::empty(raw::TEXTURE_2D), [width, height, 1]);
        let texels = vec![0x5a5a_5a5a_u32; width * height];
        texture.define(0, raw::RGBA, size, Transfer::RGBA8, &texels);
        Ok(Self {
            touch: Touch::new(&scene, Object::Texture(width, height), Access::ReadWrite)?,
            object: GlObject::Texture(texture, size),
            scene,
            _gl: gl,
        })
    }
}

impl Job for SharedAnew {
    fn step(&mut self) -> Result<Duration> {
        timed(|| {
            let shared = self.scene.share(&self.object, Access::ReadWrite)?;
            self.touch.frame(&self.scene, &shared)
        })
    }

    fn check(&mut self) -> Result<()> {
        self.touch.check(&self.scene, &self.object)
    }
}

/// A texture of a size that has not been seen yet, as while a window is being resized.
pub struct Resized {
    is_shared: bool,
    steps: usize,
    touch: Touch,
    scene: Scene,
    _gl: gl::Context,
}

impl Resized {
    const NEAR: [usize; 2] = [1600, 900];

    pub fn new(is_shared: bool) -> Result<Self> {
        let gl = open_gl()?;
        let scene = Scene::new(Some(&gl))?;
        Ok(Self {
            is_shared,
            steps: 0,
            touch: Touch::new(&scene, Object::Texture(1, 1), Access::ReadWrite)?,
            scene,
            _gl: gl,
        })
    }

    fn cleared_texture(&mut self) -> GlObject {
        self.steps += 1;
        let [width, height] = Self::NEAR;
        let size = [width + self.steps % 61, height + self.steps % 59, 1];
        let texture = gl::Texture::with_storage(raw::TEXTURE_2D, raw::RGBA8, size, 1);
        let colour = 0x5a5a_5a5a_u32;
        // SAFETY: the colour is one texel of the format that is named.
        unsafe {
            let colour = (&raw const colour).cast();
            raw::ClearTexImage(texture.name, 0, raw::RGBA, raw::UNSIGNED_BYTE, colour);
        }
        gl::finish();
        GlObject::Texture(texture, size)
    }

    fn use_once(&mut self, object: &GlObject) -> Result<()> {
        let shared = self.scene.share(object, Access::ReadWrite)?;
        self.touch.frame(&self.scene, &shared)
    }

    /// In images: the most memory that sharing and using the next texture takes at any time.
    pub fn peak(&mut self) -> Result<f64> {
        let object = self.cleared_texture();
        let bytes = memory::peak_during(|| self.use_once(&object))?;
        self.touch.check(&self.scene, &object)?;
        let [width, height] = Self::NEAR;
        Ok(bytes / Object::Texture(width, height).bytes() as f64)
    }
}

impl Job for Resized {
    fn step(&mut self) -> Result<Duration> {
        timed(|| {
            let object = self.cleared_texture();
            if self.is_shared {
                self.use_once(&object)?;
            }
            object.delete();
            Ok(())
        })
    }

    fn check(&mut self) -> Result<()> {
        let object = self.cleared_texture();
        self.use_once(&object)?;
        self.touch.check(&self.scene, &object)
    }
}

/// An event from a new EGL fence, or a memory object from a lasting EGL image, in each frame.
pub struct EglFrames {
    made: EglObject,
    touch: Touch,
    buffer: (Mem, GlObject),
    image: (EglImage, GlObject),
    /// Of an unrelated image.
    _other: Option<(Mem, EglImage)>,
    scene: Scene,
    gl: gl::Context,
}

impl EglFrames {
    const IMAGE: Object = Object::Texture(640, 480);
    const BUFFER: Object = Object::Buffer(4096);

    pub fn new(made: EglObject, keeps_another: bool) -> Result<Self> {
        let gl = open_gl()?;
        let scene = Scene::new(Some(&gl))?;
        let image = || {
            let object = GlObject::new(Self::IMAGE);
            let image = EglImage::of_texture(&gl, object.name(), 0);
            Ok::<_, anyhow::Error>((image.map_err(anyhow::Error::from_boxed)?, object))
        };
        let mut other = None;
        if keeps_another {
            let (image, _) = image()?;
            let shared = scene.context.share_egl_image(CL_MEM_READ_ONLY, &image)?;
            other = Some((shared, image));
        }
        let buffer = GlObject::new(Self::BUFFER);
        let touched = match made {
            EglObject::Fence => Self::BUFFER,
            EglObject::Image => Self::IMAGE,
        };
        Ok(Self {
            made,
            touch: Touch::new(&scene, touched, Access::ReadWrite)?,
            buffer: (scene.share(&buffer, Access::ReadWrite)?, buffer),
            image: image()?,
            _other: other,
            scene,
            gl,
        })
    }

    fn frame_after_fence(&mut self) -> Result<()> {
        let (Scene { queue, context, .. }, shared) = (&self.scene, &self.buffer.0);
        let fence = EglFence::new(self.gl.display()).map_err(|error| anyhow!(error))?;
        gl::flush();
        queue.acquire(&[shared], &[&context.event_from_egl_fence(&fence)?])?;
        self.touch.launch(&self.scene, shared)?;
        queue.release(&[shared], &[])?;
        Ok(queue.finish()?)
    }

    fn frame_on_image(&mut self) -> Result<()> {
        let Scene { queue, context, .. } = &self.scene;
        let shared = context.share_egl_image(CL_MEM_READ_WRITE, &self.image.0)?;
        queue.acquire_egl(&[&shared], &[])?;
        self.touch.launch(&self.scene, &shared)?;
        queue.release_egl(&[&shared], &[])?;
        Ok(queue.finish()?)
    }
}

impl Job for EglFrames {
    fn step(&mut self) -> Result<Duration> {
        timed(|| match self.made {
            EglObject::Fence => self.frame_after_fence(),
            EglObject::Image => self.frame_on_image(),
        })
    }

    fn check(&mut self) -> Result<()> {
        let object = match self.made {
            EglObject::Fence => &self.buffer.1,
            EglObject::Image => &self.image.1,
        };
        self.touch.check(&self.scene, object)
    }
}
