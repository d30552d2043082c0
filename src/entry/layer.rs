//! The layer: sharing over whatever the loader has beneath, and the symbols of a layer.
#![allow(non_snake_case)]

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use opencl_sys::cl_layer::*;

use super::sharing_table::{self, EMPTY, FrontEnd};
use super::shim::status;
use crate::cl::barrier::InChild;
use crate::cl::sys::*;
use crate::cl::{Info, Result, bail, barrier, ensure};
use crate::sharing::{Driver, SharingState, importers};
use crate::{exit, logging};

const SLOTS: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();
/// A table that ends before this lacks a part of OpenCL 1.2.
const FEWEST_SLOTS: usize =
    std::mem::offset_of!(cl_icd_dispatch, clCreateEventFromEGLSyncKHR) / size_of::<usize>() + 1;

static STATE: AtomicPtr<SharingState> = AtomicPtr::new((&raw const CLOSED).cast_mut());
static CLOSED: SharingState =
    SharingState::new(Driver::foreign(&EMPTY), importers::for_foreign_context);

struct Layer;

impl FrontEnd for Layer {
    #[inline]
    fn sharing() -> &'static SharingState {
        // SAFETY: the state is never freed.
        unsafe { &*STATE.load(Ordering::Acquire) }
    }

    unsafe fn driver_function(
        platform: Option<cl_platform_id>,
        name: &CStr,
    ) -> Result<*mut c_void> {
        let driver = Self::sharing().driver.table;
        // SAFETY: the same contract.
        unsafe {
            match platform {
                Some(platform) => {
                    driver.get_extension_function_address_for_platform(platform, name.as_ptr())
                }
                None => driver.get_extension_function_address(name.as_ptr()),
            }
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(
    name: cl_layer_info,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the loader passes what a query asks for.
    let out = unsafe { Info::new(capacity, value, size) };
    status(barrier::entry(
        "clGetLayerInfo",
        InChild::Refuses,
        |_| (),
        || match name {
            CL_LAYER_API_VERSION => out.value(CL_LAYER_API_VERSION_100),
            CL_LAYER_NAME => out.text("zeglass"),
            _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a query about a layer"),
        },
    ))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    count: cl_uint,
    target: *const cl_icd_dispatch,
    our_count: *mut cl_uint,
    ours: *mut *const cl_icd_dispatch,
) -> cl_int {
    // SAFETY: the same contract.
    unsafe { clInitLayerWithProperties(count, target, our_count, ours, std::ptr::null()) }
}

/// The loader must not be called from here: it is still starting.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayerWithProperties(
    count: cl_uint,
    target: *const cl_icd_dispatch,
    our_count: *mut cl_uint,
    ours: *mut *const cl_icd_dispatch,
    _properties: *const cl_layer_properties,
) -> cl_int {
    status(barrier::entry(
        "clInitLayer",
        InChild::Refuses,
        |_| (),
        || {
            logging::start();
            ensure!(
                !target.is_null() && !our_count.is_null() && !ours.is_null(),
                CL_INVALID_VALUE,
                "an argument is null"
            );
            let count = (count as usize).min(SLOTS);
            ensure!(
                count >= FEWEST_SLOTS,
                CL_INVALID_VALUE,
                "the loader's table has only {count} entries"
            );
            let mut beneath = EMPTY;
            // SAFETY: the loader's table has `count` slots, each null or a function of its type.
            unsafe {
                (&raw mut beneath)
                    .cast::<usize>()
                    .copy_from(target.cast(), count)
            };
            let table = open(beneath)?;
            // SAFETY: both are writable.
            unsafe {
                our_count.write(count as cl_uint);
                ours.write(table);
            }
            Ok(())
        },
    ))
}

/// The loader is about to unload its drivers, so no thread of ours may call them again.
#[unsafe(no_mangle)]
extern "C" fn clDeinitLayer() -> cl_int {
    status(
        barrier::contain(|| {
            exit::wait_for_threads();
            Ok(())
        })
        .map_err(|error| error.code()),
    )
}

/// Our C functions carry no state, so they can lie over one table only.
fn open(beneath: cl_icd_dispatch) -> Result<&'static cl_icd_dispatch> {
    static TABLE: OnceLock<cl_icd_dispatch> = OnceLock::new();
    let mut is_first = false;
    let table = TABLE.get_or_init(|| {
        is_first = true;
        sharing_table::over::<Layer>(&beneath)
    });
    ensure!(
        is_first,
        CL_INVALID_VALUE,
        "the layer is listed twice, or the process has a second OpenCL loader"
    );
    // SAFETY: every slot is null or the address of a function.
    let slots = unsafe { std::mem::transmute::<cl_icd_dispatch, [*const c_void; SLOTS]>(beneath) };
    keep_loaded(&slots);
    let sharing = SharingState::new(
        Driver::foreign(Box::leak(Box::new(beneath))),
        importers::for_foreign_context,
    );
    STATE.store(Box::into_raw(Box::new(sharing)), Ordering::Release);
    Ok(table)
}

/// Our callbacks and threads call the loader, and the layers beneath, also after a `dlclose`.
fn keep_loaded(functions: &[*const c_void]) {
    let mut last = std::ptr::null_mut();
    for &function in functions.iter().filter(|function| !function.is_null()) {
        // SAFETY: zeros are a valid answer, which `dladdr` fills with the name of a loaded library.
        // `RTLD_NOLOAD` runs no initialiser.
        unsafe {
            let mut place: libc::Dl_info = std::mem::zeroed();
            if libc::dladdr(function, &mut place) != 0 && place.dli_fbase != last {
                last = place.dli_fbase;
                libc::dlopen(place.dli_fname, libc::RTLD_NOLOAD | libc::RTLD_LAZY);
            }
        }
    }
}
