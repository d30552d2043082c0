//! Build callbacks that release their program.

use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use crate::common::*;

/// What the context's callback and the build callback have heard, in order.
static HEARD: Mutex<Vec<String>> = Mutex::new(Vec::new());

extern "C" fn notify(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
    // SAFETY: a message ends in a NUL.
    let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
    let call = message.split(':').next().unwrap();
    HEARD.lock().unwrap().push(call.to_owned());
}

extern "C" fn release(program: cl_program, _: *mut c_void) {
    // SAFETY: the test has left its only reference to this callback.
    let program = unsafe { Program::from_raw(program) };
    let status = program
        .build_info::<cl_int>(CL_PROGRAM_BUILD_STATUS)
        .unwrap()[0];
    HEARD.lock().unwrap().push(format!("status {status}"));
}

fn listening_context() -> Context {
    let device = Device::first().unwrap().raw();
    // SAFETY: there is one device, the callback takes no data, and the reference is new.
    unsafe {
        let create = |code| clCreateContext(null(), 1, &device, Some(notify), null_mut(), code);
        Context::from_raw(created("clCreateContext", create).unwrap())
    }
}

fn give_up(context: &Context, source: &str) -> cl_program {
    std::mem::ManuallyDrop::new(context.program(source).unwrap()).raw()
}

#[track_caller]
fn assert_heard(code: cl_int, call: &str, failure: Option<cl_int>) {
    let expected = match failure {
        Some(_) => vec![call.to_owned(), format!("status {CL_BUILD_ERROR}")],
        None => vec![format!("status {CL_BUILD_SUCCESS}")],
    };
    assert_eq!(code, failure.unwrap_or(CL_SUCCESS));
    assert_eq!(std::mem::take(&mut *HEARD.lock().unwrap()), expected);
}

const GOOD: &str = "kernel void k(global int *out) { *out = 1; }";

#[test]
fn a_build_callback_may_release_its_program_and_the_context_with_it() {
    isolated(|| {
        for (source, failure) in [(GOOD, None), ("?", Some(CL_BUILD_PROGRAM_FAILURE))] {
            let program = give_up(&listening_context(), source);
            // SAFETY: the program is live until the callback releases it.
            let code =
                unsafe { clBuildProgram(program, 0, null(), null(), Some(release), null_mut()) };
            assert_heard(code, "clBuildProgram", failure);
        }
    });
}

/// # Safety
/// `program` is live.
unsafe fn compile(
    program: cl_program,
    then: Option<extern "C" fn(cl_program, *mut c_void)>,
) -> cl_int {
    // SAFETY: the caller's promise, and every list is empty.
    unsafe {
        clCompileProgram(
            program,
            0,
            null(),
            null(),
            0,
            null(),
            null(),
            then,
            null_mut(),
        )
    }
}

#[test]
fn a_compile_callback_may_release_its_program() {
    isolated(|| {
        for (source, failure) in [(GOOD, None), ("?", Some(CL_COMPILE_PROGRAM_FAILURE))] {
            // SAFETY: the program is live until the callback releases it.
            let code = unsafe { compile(give_up(&listening_context(), source), Some(release)) };
            assert_heard(code, "clCompileProgram", failure);
        }
    });
}

#[test]
fn a_link_callback_may_release_its_program() {
    const UNRESOLVED: &str =
        "int missing(void); kernel void k(global int *out) { *out = missing(); }";
    isolated(|| {
        let context = listening_context();
        for (source, failure) in [(GOOD, None), (UNRESOLVED, Some(CL_LINK_PROGRAM_FAILURE))] {
            let (object, mut code) = (context.program(source).unwrap(), 1);
            // SAFETY: there is one live input, and the result is not used.
            unsafe {
                assert_eq!(compile(object.raw(), None), CL_SUCCESS);
                let (context, input) = (context.raw(), object.raw());
                clLinkProgram(
                    context,
                    0,
                    null(),
                    null(),
                    1,
                    &input,
                    Some(release),
                    null_mut(),
                    &mut code,
                );
            }
            assert_heard(code, "clLinkProgram", failure);
        }
    });
}
