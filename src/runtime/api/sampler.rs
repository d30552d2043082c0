//! Samplers.

use super::arguments::{properties_named, retain, unknown_query};
use super::image::context_with_images;
use crate::cl::sys::*;
use crate::cl::{Info, Result, ensure, property_list};
use crate::runtime::objects::{Object, Sampler, Sampling};

pub unsafe fn create_sampler(
    context: cl_context,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<cl_sampler> {
    let context = context_with_images(context)?;
    Ok(Sampler::new(context, sampling(normalized, addressing, filter)?, &[])?.hand_out())
}

pub unsafe fn create_sampler_with_properties(
    context: cl_context,
    properties: *const cl_sampler_properties,
) -> Result<cl_sampler> {
    let context = context_with_images(context)?;
    let properties = property_list(properties);
    let names = [
        CL_SAMPLER_NORMALIZED_COORDS,
        CL_SAMPLER_ADDRESSING_MODE,
        CL_SAMPLER_FILTER_MODE,
    ];
    let [normalized, addressing, filter] =
        properties_named(properties, names.map(Into::into), CL_INVALID_VALUE)?
            .map(|value| value.map(|value| value.try_into().unwrap_or(cl_uint::MAX)));
    let sampling = sampling(
        normalized.unwrap_or(CL_TRUE),
        addressing.unwrap_or(CL_ADDRESS_CLAMP),
        filter.unwrap_or(CL_FILTER_NEAREST),
    )?;
    Ok(Sampler::new(context, sampling, properties)?.hand_out())
}

fn sampling(
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Sampling> {
    ensure!(
        normalized <= CL_TRUE,
        CL_INVALID_VALUE,
        "{normalized} is neither true nor false"
    );
    Ok(Sampling {
        normalized: normalized == CL_TRUE,
        addressing,
        filter,
    })
}

pub unsafe fn retain_sampler(sampler: cl_sampler) -> Result<()> {
    retain::<Sampler>(sampler)
}

pub unsafe fn release_sampler(sampler: cl_sampler) -> Result<()> {
    Object::<Sampler>::release(sampler).map(drop)
}

pub unsafe fn get_sampler_info(
    sampler: cl_sampler,
    name: cl_sampler_info,
    info: Info,
) -> Result<()> {
    let sampler = Object::<Sampler>::get(sampler)?;
    match name {
        CL_SAMPLER_REFERENCE_COUNT => info.value(sampler.reference_count()),
        CL_SAMPLER_CONTEXT => info.value(sampler.context.handle()),
        CL_SAMPLER_NORMALIZED_COORDS => info.flag(sampler.sampling.normalized),
        CL_SAMPLER_ADDRESSING_MODE => info.value(sampler.sampling.addressing),
        CL_SAMPLER_FILTER_MODE => info.value(sampler.sampling.filter),
        CL_SAMPLER_PROPERTIES => info.slice(&sampler.properties),
        _ => unknown_query(name),
    }
}
