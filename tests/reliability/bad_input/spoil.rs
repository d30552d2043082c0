//! The ways to spoil an argument, with the codes that the specification has for each.

use super::api::{Entry, Owner, Parameter};
use super::world::World;
use crate::raw::leaked;
use crate::scene::*;

pub struct Case {
    pub what: String,
    pub index: usize,
    pub value: usize,
    pub codes: Vec<cl_int>,
}

impl Case {
    pub fn is_null_subject(&self) -> bool {
        // A loader takes a null platform for its default one.
        self.index == 0
            && self.what.ends_with("a null handle")
            && !self.what.starts_with("platform")
    }
}

type Spoilt = (String, usize, Vec<cl_int>);

pub fn cases(world: &World, entry: &Entry) -> Vec<Case> {
    let mut cases = Vec::new();
    for (index, parameter) in entry.parameters().into_iter().enumerate() {
        let values = values(entry, parameter).into_iter();
        let values = values.map(|(what, value, codes)| (what.into(), value, codes.into()));
        for (what, value, codes) in handles(world, entry, parameter).into_iter().chain(values) {
            let codes = match entry.name {
                _ if entry.owner == Owner::Nobody => Vec::new(),
                "clSVMFree" => vec![CL_SUCCESS],
                _ if !entry.has_code() => vec![CL_INVALID_VALUE],
                _ => codes,
            };
            let what = format!("{} as {what}", parameter.0);
            cases.push(Case {
                what,
                index,
                value,
                codes,
            });
        }
    }
    cases
}

/// An object of a driver that refuses every call.
fn foreign_handle() -> usize {
    extern "C" fn refuse() -> cl_int {
        CL_INVALID_VALUE
    }
    leaked(&[leaked(&[refuse as *const () as usize; 256])])
}

/// Null, foreign and of each other type, alone or as the one item of a list.
fn handles(world: &World, entry: &Entry, (name, c_type): Parameter) -> Vec<Spoilt> {
    let (item, all) = (c_type.strip_prefix("*const "), world.handles());
    let Some(&(own, _, code)) = all.iter().find(|(own, ..)| *own == item.unwrap_or(c_type)) else {
        return Vec::new();
    };
    let code = if name == "waits" {
        CL_INVALID_EVENT_WAIT_LIST
    } else {
        code
    };
    // These may leave out their platform, or the device of a kernel that has only one.
    let may_be_null = own == "cl_platform_id" && entry.name != "clUnloadPlatformCompiler"
        || own == "cl_device_id" && entry.name.starts_with("clGetKernel");
    let others = all.iter().filter(|(other, ..)| *other != own);
    others
        .map(|(other, handle, _)| (format!("a {other}"), *handle))
        .chain([("another driver's handle".into(), foreign_handle())])
        .chain((!may_be_null).then(|| ("a null handle".into(), 0)))
        .map(|(what, handle)| (what, item.map_or(handle, |_| leaked(&[handle])), vec![code]))
        .collect()
}

type Codes = &'static [cl_int];

const VALUE: Codes = &[CL_INVALID_VALUE];
const HUGE: usize = usize::MAX;
const UNKNOWN: usize = 0x7777;

/// Null pointers, sizes that are zero or overflow, and names, flags and properties that do not
/// exist.
fn values(entry: &Entry, (name, c_type): Parameter) -> Vec<(&'static str, usize, Codes)> {
    let null = |codes: Codes| ("null", 0, codes);
    let zero = |codes: Codes| ("zero", 0, codes);
    let huge = |codes: Codes| ("huge", HUGE, codes);
    let unknown = |codes: Codes| ("unknown", UNKNOWN, codes);
    let triple = |what, value: usize, codes: Codes| (what, leaked(&[value; 3]), codes);
    let call = entry.name;
    match name {
        "num_waits" => vec![zero(&[CL_INVALID_EVENT_WAIT_LIST])],
        "waits" => vec![null(&[CL_INVALID_EVENT_WAIT_LIST])],
        "size" if call.starts_with("clCreateBuffer") => vec![
            zero(&[CL_INVALID_BUFFER_SIZE]),
            huge(&[CL_INVALID_BUFFER_SIZE]),
        ],
        "size" if call == "clEnqueueSVMMemcpy" => {
            vec![huge(&[CL_INVALID_VALUE, CL_MEM_COPY_OVERLAP])]
        }
        // OpenCL 3.0 allows a transfer of nothing.
        "size" if call.starts_with("clEnqueue") && !call.contains("Map") => vec![huge(VALUE)],
        "size" | "pattern_size" | "length" => vec![zero(VALUE), huge(VALUE)],
        "arg_size" => vec![zero(&[CL_INVALID_ARG_SIZE]), huge(&[CL_INVALID_ARG_SIZE])],
        "arg_index" => vec![huge(&[CL_INVALID_ARG_INDEX])],
        "image_width" | "image_height" | "image_depth" => vec![
            zero(&[CL_INVALID_IMAGE_SIZE]),
            huge(&[CL_INVALID_IMAGE_SIZE]),
        ],
        "image_format" => vec![
            null(&[CL_INVALID_IMAGE_FORMAT_DESCRIPTOR]),
            triple("unknown", UNKNOWN, &[CL_INVALID_IMAGE_FORMAT_DESCRIPTOR]),
        ],
        "image_desc" => vec![null(&[CL_INVALID_IMAGE_DESCRIPTOR])],
        "host_ptr" => vec![triple("given without a flag", 0, &[CL_INVALID_HOST_PTR])],
        "region" => vec![
            null(VALUE),
            triple("zero", 0, VALUE),
            triple("huge", HUGE, VALUE),
        ],
        "work_dim" => vec![
            zero(&[CL_INVALID_WORK_DIMENSION]),
            huge(&[CL_INVALID_WORK_DIMENSION]),
        ],
        "global_work_offset" => vec![triple("huge", HUGE, &[CL_INVALID_GLOBAL_OFFSET])],
        "local_work_size" => vec![triple(
            "huge",
            HUGE,
            &[CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE],
        )],
        "device_type" => vec![zero(&[CL_INVALID_DEVICE_TYPE])],
        "texture" | "bufobj" | "renderbuffer" => vec![
            zero(&[CL_INVALID_GL_OBJECT]),
            unknown(&[CL_INVALID_GL_OBJECT]),
        ],
        "miplevel" => vec![
            huge(&[CL_INVALID_MIP_LEVEL]),
            unknown(&[CL_INVALID_MIP_LEVEL]),
        ],
        "sync" if call.contains("EGL") => vec![null(&[CL_INVALID_EGL_OBJECT_KHR])],
        "sync" => vec![
            null(&[CL_INVALID_GL_OBJECT]),
            unknown(&[CL_INVALID_GL_OBJECT]),
        ],
        "eglimage" | "display" => vec![null(&[CL_INVALID_EGL_OBJECT_KHR])],
        "egldisplay" => vec![null(VALUE), unknown(VALUE)],
        "options" => vec![(
            "unknown",
            c"-no-such-option".as_ptr() as usize,
            match call {
                "clCompileProgram" => &[CL_INVALID_COMPILER_OPTIONS],
                "clLinkProgram" => &[CL_INVALID_LINKER_OPTIONS],
                _ => &[CL_INVALID_BUILD_OPTIONS],
            },
        )],
        "properties" | "sampler_properties" if c_type.starts_with('*') => {
            let has_own_code = call.starts_with("clCreateContext") || c_type.contains("cl_mem_");
            let codes = if has_own_code {
                &[CL_INVALID_PROPERTY]
            } else {
                VALUE
            };
            vec![("an unknown name", leaked(&[UNKNOWN, 1, 0]), codes)]
        }
        "properties" | "flags" | "map_flags" => vec![("unknown", 1 << 50, VALUE)],
        "name"
        | "target"
        | "image_type"
        | "addressing_mode"
        | "filter_mode"
        | "buffer_create_type"
        | "command_exec_callback_type"
        | "execution_status" => vec![unknown(VALUE)],
        "capacity" => vec![("too small", 1, VALUE)],
        "notify" if call.starts_with("clSet") => vec![null(VALUE)],
        "image_row_pitch" if c_type.starts_with('*') => vec![null(VALUE)],
        "ptr"
        | "pattern"
        | "fill_color"
        | "strings"
        | "binaries"
        | "il"
        | "kernel_name"
        | "devices"
        | "device_list"
        | "mem_objects"
        | "event_list"
        | "input_programs"
        | "input_headers"
        | "svm_ptr"
        | "svm_pointers"
        | "src_ptr"
        | "dst_ptr"
        | "buffer_create_info"
        | "mapped_ptr"
        | "func_name"
        | "header_include_names"
        | "host_timestamp"
        | "device_timestamp"
        | "param_value"
        | "input_value"
            if call != "clGetDeviceIDs" =>
        {
            vec![null(VALUE)]
        }
        _ if name.ends_with("origin") => vec![null(VALUE), triple("huge", HUGE, VALUE)],
        _ if name.ends_with("offset") => vec![huge(VALUE)],
        _ if c_type == "cl_uint" && (name == "count" || name.starts_with("num_")) => {
            vec![zero(VALUE)]
        }
        _ => Vec::new(),
    }
}
