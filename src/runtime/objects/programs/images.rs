//! What a launch's kernel must be told of its images. The answers are built into the program, so
//! they must hold for every such image of the launch.

use super::argument::{Setting, Value};
use super::variant::USUAL_SAMPLES;
use crate::cl::sys::*;
use crate::cl::{ImageFormat, Result, ensure};
use crate::compiler::il::DepthFormat;
use crate::runtime::objects::{Mem, Ref};

fn memory_objects(settings: &[Option<Setting>]) -> impl Iterator<Item = Ref<Mem>> {
    let values = settings.iter().flatten().map(|setting| &setting.value);
    values.filter_map(|value| match value {
        Value::Memory(memory) => memory.upgrade(),
        _ => None,
    })
}

/// The sample count of the multisample arrays, unless it is the usual one.
pub(super) fn array_samples(settings: &[Option<Setting>]) -> Result<Option<u32>> {
    let mut counts = memory_objects(settings)
        .filter_map(|image| image.multisample())
        .filter(|multisample| multisample.is_array)
        .map(|multisample| multisample.samples);
    let first = counts.next().unwrap_or(USUAL_SAMPLES);
    ensure!(
        counts.all(|count| count == first),
        CL_OUT_OF_RESOURCES,
        "the multisample arrays of one launch must have the same number of samples"
    );
    Ok((first != USUAL_SAMPLES).then_some(first))
}

pub(super) fn depth_format(settings: &[Option<Setting>]) -> Result<DepthFormat> {
    let depths: Vec<ImageFormat> = memory_objects(settings)
        .filter_map(|image| image.presented_format())
        .filter(|format| [CL_DEPTH, CL_DEPTH_STENCIL].contains(&format.order))
        .collect();
    let has_stencil = depths.iter().any(|format| format.order == CL_DEPTH_STENCIL);
    ensure!(
        !has_stencil || depths.iter().all(|format| *format == depths[0]),
        CL_OUT_OF_RESOURCES,
        "the program asks for the format of depth images, so an image with stencil cannot be given \
         beside a depth image of another format"
    );
    Ok(DepthFormat {
        order: depths.first().map(|format| format.order),
        data_type: depths
            .first()
            .filter(|_| has_stencil)
            .map(|format| format.data_type),
    })
}
