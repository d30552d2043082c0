//! What is counted once and not timed: memory, and waits for the device.

use std::ffi::{CStr, c_char, c_long};
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use harness::cl::{self, Mem, check, sys::*};
use libloading::Library;

use super::frames::{self, Touch};
use super::renewed::Resized;
use super::scene::{GlObject, Scene, open_gl};
use super::{Job, memory};
use crate::protocol::{Access, Amount, Object};

const MIB: f64 = (1 << 20) as f64;

pub fn take(amount: Amount) -> Result<f64> {
    match amount {
        Amount::Shared(object) => Ok(frames::weigh(object)? / object.bytes() as f64),
        Amount::ResizedPeak => warm_resized()?.peak(),
        Amount::ResizedWaits => {
            let mut resized = warm_resized()?;
            let before = device_waits()?;
            resized.step()?;
            Ok(device_waits()? - before)
        }
        Amount::Mapped(size) => Ok(mapped(size)? / size as f64),
        Amount::HostPointer(size) => Ok(host_pointer(size)? / size as f64),
        Amount::QueuedFrames(count) => Ok(queued_frames(count)? / MIB),
        Amount::QueuedWrites(count) => Ok(queued_writes(count)? / MIB),
    }
}

fn warm_resized() -> Result<Resized> {
    let mut resized = Resized::new(true)?;
    (0..3).try_for_each(|_| resized.step().map(drop))?;
    Ok(resized)
}

/// As the software device has counted them.
fn device_waits() -> Result<f64> {
    const WAIT: &CStr = c"zeEventHostSynchronize";
    let path = std::env::var_os("ZE_ENABLE_ALT_DRIVERS").context("no software device")?;
    // SAFETY: the library is loaded already, and has a function of this type.
    unsafe {
        let library = Library::new(path)?;
        let count = library.get::<extern "C" fn(*const c_char) -> c_long>(b"softze_count")?;
        Ok(count(WAIT.as_ptr()) as f64)
    }
}

/// Launches a kernel on a buffer, then maps it, and gives the memory held while it is mapped.
fn held_while_mapped(scene: &Scene, buffer: &Mem) -> Result<f64> {
    let size = buffer.size()?;
    Touch::new(scene, Object::Buffer(size), Access::ReadWrite)?.launch(scene, buffer)?;
    let flags = CL_MAP_READ | CL_MAP_WRITE;
    let held = scene.queue.map(buffer, flags, 0, size, |bytes| {
        bytes.fill(1);
        memory::held()
    })??;
    scene.queue.finish()?;
    Ok(held as f64)
}

/// With all brought in that does not depend on a buffer's size.
fn warm_scene() -> Result<Scene> {
    let scene = Scene::new(None)?;
    held_while_mapped(&scene, &scene.context.buffer_from(&[0_u32])?)?;
    Ok(scene)
}

/// The bytes that a buffer and its mapping take, besides the contents.
fn mapped(size: usize) -> Result<f64> {
    let scene = warm_scene()?;
    let before = memory::held()? as f64;
    let buffer = scene.context.buffer(CL_MEM_READ_WRITE, size)?;
    Ok(held_while_mapped(&scene, &buffer)? - before - size as f64)
}

/// The bytes that a buffer takes, besides the application's memory.
fn host_pointer(size: usize) -> Result<f64> {
    const PAGE: usize = 4096;
    let mut bytes = vec![1_u8; size + PAGE];
    let scene = warm_scene()?;
    let before = memory::held()? as f64;
    let skipped = bytes.as_ptr().align_offset(PAGE);
    let start = bytes[skipped..].as_mut_ptr().cast();
    // SAFETY: the memory outlives the buffer, and the reference is new.
    let buffer = unsafe {
        Mem::from_raw(cl::created("clCreateBuffer", |code| {
            clCreateBuffer(scene.context.raw(), CL_MEM_USE_HOST_PTR, size, start, code)
        })?)
    };
    Ok(held_while_mapped(&scene, &buffer)? - before)
}

/// The peak of `enqueue`, whose commands are all held until it returns, and of running them.
fn peak_of_held(scene: &Scene, enqueue: impl FnOnce() -> Result<()>) -> Result<f64> {
    memory::peak_during(|| {
        let gate = scene.context.user_event()?;
        scene.queue.barrier(&[&gate])?;
        enqueue()?;
        gate.set_status(CL_COMPLETE)?;
        Ok(scene.queue.finish()?)
    })
}

fn queued_frames(count: usize) -> Result<f64> {
    let (gl, shape) = (open_gl()?, Object::Texture(1920, 1080));
    let (scene, object) = (Scene::new(Some(&gl))?, GlObject::new(shape));
    let mut touch = Touch::new(&scene, shape, Access::ReadWrite)?;
    let shared = scene.share(&object, Access::ReadWrite)?;
    touch.frame(&scene, &shared)?;
    gl.clear_current().map_err(anyhow::Error::from_boxed)?;
    let peak = peak_of_held(&scene, || {
        for _ in 0..count {
            scene.queue.acquire(&[&shared], &[])?;
            touch.launch(&scene, &shared)?;
            scene.queue.release(&[&shared], &[])?;
        }
        Ok(())
    })?;
    gl.make_current().map_err(anyhow::Error::from_boxed)?;
    touch.check(&scene, &object)?;
    Ok(peak)
}

fn queued_writes(count: usize) -> Result<f64> {
    let scene = warm_scene()?;
    let words = Vec::from_iter(1..=count as u32);
    let buffer = scene.context.buffer(CL_MEM_READ_WRITE, 4 * count)?;
    let peak = peak_of_held(&scene, || {
        let (queue, buffer) = (scene.queue.raw(), buffer.raw());
        for (index, word) in words.iter().enumerate() {
            let (at, word) = (4 * index, std::ptr::from_ref(word).cast());
            // SAFETY: the words outlive the commands.
            check("clEnqueueWriteBuffer", unsafe {
                clEnqueueWriteBuffer(queue, buffer, CL_FALSE, at, 4, word, 0, null(), null_mut())
            })?;
        }
        Ok(())
    })?;
    ensure!(
        scene.queue.read::<u32>(&buffer)? == words,
        "a write was lost"
    );
    Ok(peak)
}
