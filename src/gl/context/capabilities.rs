//! What a GL driver's contexts can do.

use crate::dmabuf::PciAddress;
use crate::gl::Quirks;
use crate::gl::object::names::Naming;
use crate::gl::quirks::Driver;
use crate::gl::sys::*;

/// The API and version of one context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Version {
    pub es: bool,
    number: [u32; 2],
}

impl Version {
    pub fn of(gl: Gl) -> Self {
        Self::parse(&gl.string(GL_VERSION))
    }

    fn parse(text: &str) -> Self {
        Self {
            es: text.starts_with("OpenGL ES"),
            number: first_two_numbers(text),
        }
    }

    /// Whether it is at least the version that is given for its API.
    pub fn reaches(self, desktop: [u32; 2], es: [u32; 2]) -> bool {
        self.number >= if self.es { es } else { desktop }
    }
}

pub fn first_two_numbers(text: &str) -> [u32; 2] {
    let mut numbers = text
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|number| number.parse().ok());
    std::array::from_fn(|_| numbers.next().unwrap_or(0))
}

/// Of the hidden context. The application's may be OpenGL ES where that is desktop GL.
#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    pub version: Version,
    pub direct_state_access: bool,
    pub texture_sub_image: bool,
    pub copy_image: bool,
    pub copy_pixels: bool,
    pub egl_image: bool,
    pub memory_object_fd: bool,
    /// The bytes of one buffer that our compute shaders can reach. 0 if they do not run.
    pub largest_shader_buffer: usize,
    pub naming: Naming,
    pub quirks: Quirks,
}

impl Capabilities {
    pub fn of(gl: Gl, address: Option<PciAddress>) -> Self {
        let version = Version::of(gl);
        let extensions: Vec<_> = (0..gl.integer(GL_NUM_EXTENSIONS) as u32)
            .map(|index| gl.string_at(GL_EXTENSIONS, index))
            .collect();
        let has = |wanted| extensions.iter().any(|name| name == wanted);
        let driver = Driver {
            vendor: &gl.string(GL_VENDOR),
            renderer: &gl.string(GL_RENDERER),
            version: &gl.string(GL_VERSION),
            kernel_driver: &address.and_then(kernel_driver).unwrap_or_default(),
        };
        Self {
            version,
            direct_state_access: has("GL_ARB_direct_state_access"),
            texture_sub_image: has("GL_ARB_get_texture_sub_image"),
            copy_image: has("GL_ARB_copy_image") || (version.es && version.number >= [3, 2]),
            copy_pixels: has("GL_ARB_compatibility"),
            egl_image: has("GL_OES_EGL_image"),
            memory_object_fd: has("GL_EXT_memory_object_fd"),
            largest_shader_buffer: match !version.es && version.number >= [4, 3] {
                true => gl.integer(GL_MAX_SHADER_STORAGE_BLOCK_SIZE).max(0) as usize,
                false => 0,
            },
            naming: Naming::of(gl, version),
            quirks: Quirks::of(&driver),
        }
    }
}

fn kernel_driver(address: PciAddress) -> Option<String> {
    let link = std::fs::read_link(format!("/sys/bus/pci/devices/{address}/driver")).ok()?;
    Some(link.file_name()?.to_str()?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_held_to_the_number_of_its_own_api() {
        let reaches = |text| Version::parse(text).reaches([4, 3], [3, 1]);
        assert!(reaches("OpenGL ES 3.1 Mesa 25.0.7"));
        assert!(!reaches("OpenGL ES 3.0 Mesa 25.0.7"));
        assert!(reaches("4.6.0 NVIDIA 550.163"));
        assert!(!reaches("3.3 (Core Profile) Mesa 22.3.6"));
        assert!(!reaches(""));
    }
}
