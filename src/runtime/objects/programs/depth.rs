//! What a launch's kernel must be told of the format of its depth images.

use super::argument::{Setting, Value};
use crate::cl::sys::*;
use crate::cl::{ImageFormat, Result, ensure};
use crate::compiler::il::DepthFormat;

/// The answers are built into the program, so they must hold for every depth image of the launch.
pub(super) fn format_of(settings: &[Option<Setting>]) -> Result<DepthFormat> {
    let formats = settings
        .iter()
        .flatten()
        .filter_map(|setting| match &setting.value {
            Value::Memory(memory) => memory.upgrade()?.presented_format(),
            _ => None,
        });
    let depths: Vec<ImageFormat> = formats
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
