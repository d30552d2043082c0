//! Contexts.

use std::ptr;

use super::handle::{call, create, handle, list};
use super::sys::{self, cl_device_type, cl_mem_flags, cl_mem_object_type};
use super::{Device, Format, Info, Platform, Result};

handle!(
    Context,
    cl_context,
    clGetContextInfo,
    clRetainContext,
    clReleaseContext
);

/// A whole property list: the platform, the pairs in `more`, and the closing zero.
pub(super) fn properties(platform: Platform, more: &[isize]) -> Vec<isize> {
    [
        &[sys::CL_CONTEXT_PLATFORM as isize, platform.0 as isize],
        more,
        &[0],
    ]
    .concat()
}

impl Context {
    pub fn new(device: Device) -> Result<Self> {
        Self::with_properties(&[device], &[])
    }

    /// `more` holds names and values in turn; the platform and the closing zero are added.
    pub fn with_properties(devices: &[Device], more: &[isize]) -> Result<Self> {
        let properties = properties(devices[0].platform()?, more);
        let (count, devices) = list(devices);
        // SAFETY: both lists are well formed, and `Device` is a transparent handle.
        unsafe {
            create!(clCreateContext(
                properties.as_ptr(),
                count,
                devices.cast(),
                None,
                ptr::null_mut()
            ))
        }
        .map(Self)
    }

    pub fn from_type(platform: Platform, kind: cl_device_type, more: &[isize]) -> Result<Self> {
        let properties = properties(platform, more);
        // SAFETY: the list is well formed.
        unsafe {
            create!(clCreateContextFromType(
                properties.as_ptr(),
                kind,
                None,
                ptr::null_mut()
            ))
        }
        .map(Self)
    }

    pub fn devices(&self) -> Result<Vec<Device>> {
        let handles = self.info_list::<usize>(sys::CL_CONTEXT_DEVICES)?;
        Ok(handles.into_iter().map(|raw| Device(raw as _)).collect())
    }

    /// The first device.
    pub fn device(&self) -> Result<Device> {
        Ok(self.devices()?[0])
    }

    pub fn image_formats(
        &self,
        flags: cl_mem_flags,
        kind: cl_mem_object_type,
    ) -> Result<Vec<Format>> {
        let mut count = 0;
        // SAFETY: only the count is asked for.
        unsafe {
            call!(clGetSupportedImageFormats(
                self.0,
                flags,
                kind,
                0,
                ptr::null_mut(),
                &raw mut count
            ))
        }?;
        let mut formats = vec![Format::new(0, 0); count as usize];
        if count > 0 {
            let out = formats.as_mut_ptr().cast();
            // SAFETY: there is room for `count` formats, laid out as `cl_image_format`.
            unsafe {
                call!(clGetSupportedImageFormats(
                    self.0,
                    flags,
                    kind,
                    count,
                    out,
                    ptr::null_mut()
                ))
            }?;
        }
        Ok(formats)
    }
}
