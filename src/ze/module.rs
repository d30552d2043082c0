//! Modules and kernels.

use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use super::loader::{Owned, call, create};
use super::sys::*;
use super::{Device, Result};

/// The log is there whether or not the build worked.
pub struct Built {
    pub module: Result<Module>,
    pub log: String,
}

pub struct Module(Owned);

impl Module {
    /// Builds one SPIR-V module, or links several (`ZE_experimental_module_program`).
    pub fn from_spirv(device: &Device, inputs: &[&[u8]], options: &CStr) -> Built {
        let sizes: Vec<_> = inputs.iter().map(|input| input.len()).collect();
        let codes: Vec<_> = inputs.iter().map(|input| input.as_ptr()).collect();
        let flags = vec![options.as_ptr(); inputs.len()];
        let program = ze_module_program_exp_desc_t {
            count: inputs.len() as u32,
            inputSizes: sizes.as_ptr(),
            pInputModules: codes.as_ptr(),
            pBuildFlags: flags.as_ptr(),
            ..Tagged::new()
        };
        let first = inputs.first().copied().unwrap_or_default();
        let mut desc = Self::describe(ZE_MODULE_FORMAT_IL_SPIRV, first, options);
        if inputs.len() > 1 {
            desc.pNext = (&raw const program).cast();
        }
        // SAFETY: everything that the descriptor points to is alive until this returns.
        unsafe { Self::build(device, &desc) }
    }

    pub fn from_native(device: &Device, code: &[u8], options: &CStr) -> Built {
        // SAFETY: the descriptor points to the arguments.
        unsafe {
            Self::build(
                device,
                &Self::describe(ZE_MODULE_FORMAT_NATIVE, code, options),
            )
        }
    }

    fn describe(format: u32, code: &[u8], options: &CStr) -> ze_module_desc_t {
        ze_module_desc_t {
            format,
            inputSize: code.len(),
            pInputModule: code.as_ptr(),
            pBuildFlags: options.as_ptr(),
            ..Tagged::new()
        }
    }

    /// # Safety
    /// The pointers in `desc` are valid.
    unsafe fn build(device: &Device, desc: &ze_module_desc_t) -> Built {
        let (mut raw, mut log) = (Handle::NULL, Handle::NULL);
        // SAFETY: the caller's promise, and each handle is destroyed once.
        unsafe {
            let made = call!(zeModuleCreate(
                device.driver.context(),
                device.raw,
                desc,
                &mut raw,
                &mut log
            ));
            let log = (log != Handle::NULL)
                .then(|| Owned::new(log, |log| call!(zeModuleBuildLogDestroy(log))))
                .and_then(|log| {
                    bytes(|size, to| call!(zeModuleBuildLogGetString(log.raw(), size, to.cast())))
                        .ok()
                });
            Built {
                module: made.map(|()| Self(Owned::new(raw, |raw| call!(zeModuleDestroy(raw))))),
                log: String::from_utf8_lossy(&log.unwrap_or_default()).replace('\0', ""),
            }
        }
    }

    pub fn native_binary(&self) -> Result<Vec<u8>> {
        // SAFETY: the pointers come from `bytes`.
        bytes(|size, to| unsafe { call!(zeModuleGetNativeBinary(self.0.raw(), size, to)) })
    }
}

/// Runs the two calls of a query that first measures and then fills.
fn bytes(query: impl Fn(&mut usize, *mut u8) -> Result<()>) -> Result<Vec<u8>> {
    let mut size = 0;
    query(&mut size, null_mut())?;
    let mut bytes = vec![0; size];
    if size > 0 {
        query(&mut size, bytes.as_mut_ptr())?;
    }
    Ok(bytes)
}

/// A launch takes a copy of the arguments and sizes that are set when it is appended.
pub struct Kernel {
    raw: Owned,
    _module: Arc<Module>,
}

impl Kernel {
    pub fn new(module: &Arc<Module>, name: &CStr) -> Result<Self> {
        let desc = ze_kernel_desc_t {
            pKernelName: name.as_ptr(),
            ..Tagged::new()
        };
        // SAFETY: the descriptor outlives the call, and the module outlives the kernel.
        let raw = unsafe { create!(zeKernelCreate(module.0.raw(), &desc), zeKernelDestroy) }?;
        Ok(Self {
            raw,
            _module: module.clone(),
        })
    }

    /// With the preferred multiple of the group size, which is 0 if the driver does not tell.
    pub fn properties(&self) -> Result<(ze_kernel_properties_t, u32)> {
        let mut preferred = ze_kernel_preferred_group_size_properties_t::new();
        let mut properties = ze_kernel_properties_t::new();
        properties.pNext = (&raw mut preferred).cast();
        // SAFETY: the pointers are to locals.
        unsafe { call!(zeKernelGetProperties(self.raw(), &mut properties)) }?;
        properties.pNext = null_mut();
        Ok((properties, preferred.preferredMultiple))
    }

    /// Sets a value: its bytes, an address, or the handle of an image or sampler.
    ///
    /// # Safety
    /// `value` has the kind and size that the kernel declares, which the driver does not check.
    pub unsafe fn set_argument<T: ?Sized>(&mut self, index: u32, value: &T) -> Result<()> {
        let (size, value) = (size_of_val(value), std::ptr::from_ref(value).cast());
        // SAFETY: the caller's promise.
        unsafe { call!(zeKernelSetArgumentValue(self.raw(), index, size, value)) }
    }

    /// Gives a `local` pointer `size` bytes, or makes a global one null.
    pub fn set_unbacked_argument(&mut self, index: u32, size: usize) -> Result<()> {
        // SAFETY: there is no value to read.
        unsafe { call!(zeKernelSetArgumentValue(self.raw(), index, size, null())) }
    }

    pub fn set_group_size(&mut self, [x, y, z]: [u32; 3]) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { call!(zeKernelSetGroupSize(self.raw(), x, y, z)) }
    }

    pub fn set_global_offset(&mut self, [x, y, z]: [u32; 3]) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { call!(zeKernelSetGlobalOffsetExp(self.raw(), x, y, z)) }
    }

    /// `flags` are `ZE_KERNEL_INDIRECT_ACCESS_FLAG_*`: the kinds of memory to keep resident.
    pub fn set_indirect_access(&mut self, flags: u32) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { call!(zeKernelSetIndirectAccess(self.raw(), flags)) }
    }

    pub(super) fn raw(&self) -> Handle {
        self.raw.raw()
    }
}
