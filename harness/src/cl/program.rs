//! Programs, kernels and their arguments.

use std::ffi::CString;
use std::ptr;

use bytemuck::Pod;

use super::handle::{call, create, handle, text};
use super::sys::{self, c_void, cl_uint};
use super::{Context, Device, Error, Info, Mem, Result, query};

handle!(
    Program,
    cl_program,
    clGetProgramInfo,
    clRetainProgram,
    clReleaseProgram
);
handle!(
    Kernel,
    cl_kernel,
    clGetKernelInfo,
    clRetainKernel,
    clReleaseKernel
);
handle!(
    Sampler,
    cl_sampler,
    clGetSamplerInfo,
    clRetainSampler,
    clReleaseSampler
);

fn c_string(text: &str) -> CString {
    CString::new(text).expect("names and options hold no NUL")
}

impl Context {
    /// A program built from `source`. An error carries the build log.
    pub fn build(&self, source: &str, options: &str) -> Result<Program> {
        let program = self.program(source)?;
        program.build(options)?;
        Ok(program)
    }

    /// A program that is not built yet.
    pub fn program(&self, source: impl AsRef<[u8]>) -> Result<Program> {
        let source = source.as_ref();
        // A length of zero would mean that the text ends in a NUL.
        let start = if source.is_empty() {
            c"".as_ptr()
        } else {
            source.as_ptr().cast()
        };
        // SAFETY: one string, of the length given.
        unsafe { create!(clCreateProgramWithSource(self.0, 1, &start, &source.len())) }.map(Program)
    }

    pub fn program_from_il(&self, il: &[u8]) -> Result<Program> {
        // SAFETY: the length is the slice's.
        unsafe { create!(clCreateProgramWithIL(self.0, il.as_ptr().cast(), il.len())) }.map(Program)
    }

    pub fn program_from_binary(&self, device: Device, binary: &[u8]) -> Result<Program> {
        let (size, start) = (binary.len(), binary.as_ptr());
        // SAFETY: one device and one binary, of the length given.
        unsafe {
            create!(clCreateProgramWithBinary(
                self.0,
                1,
                &device.0,
                &size,
                &start,
                ptr::null_mut()
            ))
        }
        .map(Program)
    }

    pub fn sampler(
        &self,
        normalised: bool,
        addressing: cl_uint,
        filter: cl_uint,
    ) -> Result<Sampler> {
        // SAFETY: the context is live.
        unsafe {
            create!(clCreateSampler(
                self.0,
                normalised.into(),
                addressing,
                filter
            ))
        }
        .map(Sampler)
    }
}

impl Program {
    /// Builds for every device. An error carries the build log.
    pub fn build(&self, options: &str) -> Result<()> {
        let options = c_string(options);
        // SAFETY: the options end in a NUL, and there is no callback.
        unsafe {
            call!(clBuildProgram(
                self.0,
                0,
                ptr::null(),
                options.as_ptr(),
                None,
                ptr::null_mut()
            ))
        }
        .map_err(|error| Error {
            log: self.log().unwrap_or_default(),
            ..error
        })
    }

    /// `clGetProgramBuildInfo` for the first device.
    pub fn build_info<T: Pod>(&self, name: cl_uint) -> Result<Vec<T>> {
        let device = self.info_list::<usize>(sys::CL_PROGRAM_DEVICES)?[0];
        // SAFETY: `query` passes a buffer of the size it states.
        query("clGetProgramBuildInfo", |size, value, size_ret| unsafe {
            sys::clGetProgramBuildInfo(self.0, device as _, name, size, value, size_ret)
        })
    }

    pub fn log(&self) -> Result<String> {
        Ok(text(&self.build_info(sys::CL_PROGRAM_BUILD_LOG)?))
    }

    /// One binary for each device.
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        let sizes = self.info_list::<usize>(sys::CL_PROGRAM_BINARY_SIZES)?;
        let mut binaries: Vec<_> = sizes.iter().map(|size| vec![0; *size]).collect();
        let mut starts: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        let (size, out) = (size_of_val(&starts[..]), starts.as_mut_ptr().cast());
        // SAFETY: each pointer has the room that the driver asked for.
        unsafe {
            call!(clGetProgramInfo(
                self.0,
                sys::CL_PROGRAM_BINARIES,
                size,
                out,
                ptr::null_mut()
            ))
        }?;
        Ok(binaries)
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = c_string(name);
        // SAFETY: the name ends in a NUL.
        unsafe { create!(clCreateKernel(self.0, name.as_ptr())) }.map(Kernel)
    }
}

/// A kernel argument: a memory object, a sampler, [`Local`], a number or an array of numbers.
pub trait Argument {
    /// The size and the address to give `clSetKernelArg`.
    fn bytes(&self) -> (usize, *const c_void) {
        (size_of_val(self), ptr::from_ref(self).cast())
    }
}

/// So many bytes of local memory.
pub struct Local(pub usize);

impl Argument for Local {
    fn bytes(&self) -> (usize, *const c_void) {
        (self.0, ptr::null())
    }
}

macro_rules! passed_as_they_are {
    ($($kind:ty)*) => { $(impl Argument for $kind {})* };
}
passed_as_they_are!(Mem Sampler u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);
impl<T: Pod, const N: usize> Argument for [T; N] {}
impl<T: Pod> Argument for [T] {}

impl Kernel {
    pub fn set(&self, index: cl_uint, argument: &(impl Argument + ?Sized)) -> Result<()> {
        let (size, value) = argument.bytes();
        // SAFETY: the value has that size, or is null for local memory.
        unsafe { call!(clSetKernelArg(self.0, index, size, value)) }
    }

    /// Sets the arguments from the first on: `kernel.set_all(&[&buffer, &7u32])`.
    pub fn set_all(&self, arguments: &[&dyn Argument]) -> Result<()> {
        (0..)
            .zip(arguments)
            .try_for_each(|(index, argument)| self.set(index, *argument))
    }
}
