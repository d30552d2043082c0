//! Checks and conversions that several entry points need.

use std::ffi::c_void;
use std::fmt::LowerHex;

use crate::cl::sys::*;
use crate::cl::{Error, Info, Result, ensure, list, name_version};
use crate::runtime::objects::{Extension, HandleType, Object};

pub fn unknown_query<T>(name: cl_uint) -> Result<T> {
    Err(Error::new(
        CL_INVALID_VALUE,
        format!("{name:#x} is not a query that this object answers"),
    ))
}

pub unsafe fn retain<T: HandleType>(handle: *mut c_void) -> Result<()> {
    Object::<T>::get(handle)?.hand_out();
    Ok(())
}

/// Writes a result that the caller may not want.
pub unsafe fn give<T>(to: *mut T, value: T) {
    if !to.is_null() {
        to.write(value);
    }
}

/// Writes as many `items` as there is room for, and how many there are.
pub unsafe fn give_list<T: Copy>(
    items: &[T],
    capacity: cl_uint,
    to: *mut T,
    count: *mut cl_uint,
) -> Result<()> {
    ensure!(
        to.is_null() || capacity > 0,
        CL_INVALID_VALUE,
        "the list has room for no entries"
    );
    if !to.is_null() {
        to.copy_from(items.as_ptr(), items.len().min(capacity as usize));
    }
    give(count, items.len() as cl_uint);
    Ok(())
}

/// A counted array that must have something in it.
pub unsafe fn filled_list<'a, T>(count: cl_uint, items: *const T, what: &str) -> Result<&'a [T]> {
    let items = list(count, items).filter(|items| !items.is_empty());
    items.ok_or_else(|| {
        Error::new(
            CL_INVALID_VALUE,
            format!("the list of {what} is null or empty"),
        )
    })
}

pub unsafe fn triple(values: *const usize, what: &str) -> Result<[usize; 3]> {
    ensure!(!values.is_null(), CL_INVALID_VALUE, "the {what} is null");
    Ok(values.cast::<[usize; 3]>().read())
}

pub fn address_of(pointer: *const c_void, what: &str) -> Result<usize> {
    ensure!(!pointer.is_null(), CL_INVALID_VALUE, "the {what} is null");
    Ok(pointer as usize)
}

/// The value of each of `names` in a property list. Any other name, or one twice, gives `code`.
pub fn properties_named<T: Copy + PartialEq + LowerHex, const N: usize>(
    properties: &[T],
    names: [T; N],
    code: cl_int,
) -> Result<[Option<T>; N]> {
    let mut values = [None; N];
    for pair in properties.chunks_exact(2) {
        let slot = names.iter().position(|name| *name == pair[0]);
        let slot =
            slot.ok_or_else(|| Error::new(code, format!("property {:#x} is unknown", pair[0])))?;
        ensure!(
            values[slot].replace(pair[1]).is_none(),
            code,
            "property {:#x} is given twice",
            pair[0]
        );
    }
    Ok(values)
}

pub fn answer_names(info: Info, entries: &[Extension]) -> Result<()> {
    info.text(
        entries
            .iter()
            .map(|(name, _)| *name)
            .collect::<Vec<_>>()
            .join(" "),
    )
}

pub fn answer_versions(info: Info, entries: &[Extension]) -> Result<()> {
    info.slice(
        &entries
            .iter()
            .map(|(name, version)| name_version(name, *version))
            .collect::<Vec<_>>(),
    )
}

/// Binds a destructor callback to its arguments.
pub unsafe fn destructor_callback(
    handle: *mut c_void,
    callback: ObjectCallback,
    user_data: *mut c_void,
) -> Result<impl FnOnce() + Send + 'static> {
    let callback = callback.ok_or_else(|| Error::new(CL_INVALID_VALUE, "the callback is null"))?;
    let (handle, user_data) = (handle as usize, user_data as usize);
    Ok(move || callback(handle as _, user_data as _))
}
