//! Imports through a driver's own GL sharing, which takes a GL name in place of a DMA-BUF.

use crate::cl::handle::{Context, Handle, Mem, Queue};
use crate::cl::sys::*;
use crate::cl::{ImageFormat, ImageShape, Result, ensure};
use crate::sharing::driver::{Driver, DriverQuirks, GlSource, NativeKind, Owned};

const GL_TEXTURE_2D: cl_GLenum = 0x0DE1;
const CUBE_FACES: std::ops::RangeInclusive<cl_GLenum> = 0x8515..=0x851A;

/// The sharing of a driver that has made its context from a GL context.
pub struct Native {
    driver: &'static Driver,
    context: Handle<'static, Context>,
    quirks: DriverQuirks,
}

impl Native {
    pub fn new(driver: &'static Driver, context: Handle<'static, Context>) -> Result<Self> {
        Ok(Self {
            driver,
            context,
            quirks: driver.quirks(driver.first_device_of(context)?)?,
        })
    }

    /// Whether nothing is known of the driver. It then has the application's GL context, and is
    /// offered each object as the application names it. Its own acquire and release stand round
    /// each use.
    ///
    /// Any other has the hidden context, and is only given objects on that context's thread. A
    /// flush of ours stands for its acquire.
    pub fn is_opaque(&self) -> bool {
        self.quirks.native == NativeKind::Opaque
    }

    pub fn takes_buffers(&self) -> bool {
        !self.quirks.shares_only_2d_textures
    }

    /// Whether it is worth a try. rusticl has a face only as a copy, which its acquire makes.
    pub fn takes(&self, source: GlSource) -> bool {
        match source {
            GlSource::Texture { target, .. } if target == GL_TEXTURE_2D => true,
            GlSource::Texture { target, .. } if CUBE_FACES.contains(&target) => false,
            _ => !self.quirks.shares_only_2d_textures,
        }
    }

    /// The first `size` bytes of a buffer, or all of an opaque driver's, which is only copied.
    pub fn import_buffer(
        &self,
        name: cl_GLuint,
        size: usize,
        flags: cl_mem_flags,
    ) -> Result<Owned<Mem>> {
        let buffer = self.share(GlSource::Buffer(name), flags)?;
        match self.is_opaque() {
            true => Ok(buffer),
            false => self.driver.trim(buffer, size),
        }
    }

    /// Fails unless the driver takes the object for an image of this shape.
    pub fn import_image(
        &self,
        source: GlSource,
        shape: &ImageShape,
        flags: cl_mem_flags,
    ) -> Result<Owned<Mem>> {
        let image = self.share(source, flags)?;
        let (driver, handle) = (self.driver, image.handle());
        let [order, data_type]: [cl_uint; 2] = driver.image_value(handle, CL_IMAGE_FORMAT)?;
        let length = |name| driver.image_value(handle, name).map(|it: usize| it.max(1));
        let size = match shape.kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [CL_IMAGE_WIDTH, CL_IMAGE_ARRAY_SIZE, CL_IMAGE_DEPTH],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_ARRAY_SIZE],
            _ => [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH],
        };
        let seen = ImageShape {
            kind: driver.value(handle, CL_MEM_TYPE)?,
            format: ImageFormat::new(order, data_type),
            size: [length(size[0])?, length(size[1])?, length(size[2])?],
        };
        ensure!(
            seen == *shape,
            CL_INVALID_OPERATION,
            "the driver's own sharing takes it for a {} image of {:?}",
            seen.format,
            seen.size
        );
        Ok(image)
    }

    fn share(&self, source: GlSource, flags: cl_mem_flags) -> Result<Owned<Mem>> {
        self.driver.create_from_gl(self.context, flags, source)
    }

    /// Has the device hold `mem` for the commands that `work` enqueues.
    pub fn holding<T>(
        &self,
        queue: Handle<Queue>,
        mem: Handle<Mem>,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if !self.is_opaque() {
            return work();
        }
        self.driver.enqueue_gl_acquire(queue, mem)?;
        let outcome = work();
        let released = self.driver.enqueue_gl_release(queue, mem);
        outcome.and_then(|value| released.map(|()| value))
    }
}
