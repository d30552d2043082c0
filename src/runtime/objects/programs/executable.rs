//! A program's native code on one device, and the variants of it that some launches need.

use std::collections::HashSet;
use std::ffi::CString;
use std::sync::Arc;

use super::build::Failure;
use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};
use crate::compiler::binary::{Binary, BinaryType, Native};
use crate::compiler::cache::{self, Key, KeyBuilder};
use crate::compiler::il::{self, DepthFormat, Geometry, Interface};
use crate::compiler::{self, Compiled};
use crate::lock::Mutex;
use crate::ze::{self, sys::*};

/// By default the compiler addresses a buffer with 32 bits, and at most this much of it.
pub const LARGEST_SMALL_BUFFER: u64 = (4 << 30) - (8 << 10);
const LARGE_BUFFERS_FLAG: &str = "-ze-opt-greater-than-4GB-buffer-required";

/// The sample count that a program is first built for.
pub const USUAL_SAMPLES: u32 = 4;

/// What a launch needs of the native code. Each costs speed, so it is built only on demand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    pub large_buffers: bool,
    pub geometry: Geometry,
    pub depth_format: DepthFormat,
    /// Of the multisample arrays, unless it is [`USUAL_SAMPLES`].
    pub array_samples: Option<u32>,
}

pub struct Executable {
    pub device: &'static ze::Device,
    pub binary: Arc<Binary>,
    pub interface: Interface,
    /// What was built first.
    pub base: Variant,
    modules: Mutex<Vec<(Variant, Arc<ze::Module>)>>,
}

impl Executable {
    pub fn new(
        device: &'static ze::Device,
        mut binary: Binary,
        log: &mut String,
    ) -> Result<Self, Failure> {
        let interface = interface(&binary).map_err(Failure::rejected)?;
        check_version(interface.minor_version, il::NEWEST_MINOR, device)
            .map_err(Failure::rejected)?;
        check_parameters(&interface, device).map_err(Failure::rejected)?;
        // A second module would have its own copy of the variables, so the first must do for all.
        let base = Variant {
            large_buffers: interface.has_state
                && device.properties.max_allocation > LARGEST_SMALL_BUFFER,
            ..Variant::default()
        };
        let (module, native) = Job::new(device, &binary, &interface, base)?.run(log)?;
        (binary.kind, binary.native) = (BinaryType::Executable, native);
        Ok(Self {
            device,
            binary: Arc::new(binary),
            interface,
            base,
            modules: Mutex::new(vec![(base, module)]),
        })
    }

    pub fn module(&self, variant: Variant) -> Result<Arc<ze::Module>> {
        let mut modules = self.modules.lock();
        if let Some((_, module)) = modules.iter().find(|(built, _)| *built == variant) {
            return Ok(module.clone());
        }
        ensure!(
            !self.interface.has_state,
            CL_OUT_OF_RESOURCES,
            "this launch needs the program rebuilt (for global ids above 2^31, get_work_dim with a \
             last dimension of size 1, the format of a depth image, or the samples of a \
             multisample array), which would split its program-scope variables"
        );
        log::info!("rebuilding a program for {variant:?}");
        let (module, _) = Job::new(self.device, &self.binary, &self.interface, variant)
            .and_then(|job| job.run(&mut String::new()))
            .map_err(|failure| failure.into_error(CL_OUT_OF_RESOURCES))?;
        modules.push((variant, module.clone()));
        Ok(module)
    }
}

/// What the binary's modules offer together.
pub fn interface(binary: &Binary) -> Result<Interface, String> {
    let mut all = Interface::default();
    let mut names = HashSet::new();
    for module in &binary.modules {
        let one = il::scan(module)?;
        if let Some(twice) = one
            .kernels
            .iter()
            .find(|kernel| !names.insert(kernel.name.clone()))
        {
            return Err(format!(
                "the kernel {} is defined more than once",
                twice.name
            ));
        }
        all.kernels.extend(one.kernels);
        let sizes = all.global_variables.into_iter().chain(one.global_variables);
        all.global_variables = sizes.reduce(u64::saturating_add);
        all.has_state |= one.has_state;
        all.has_multisample_images |= one.has_multisample_images;
        all.effects = all.effects.with(one.effects);
        all.minor_version = all.minor_version.max(one.minor_version);
    }
    Ok(all)
}

/// Fails for a version that the driver does not read, unless it is at most 1.`lowerable`.
pub(super) fn check_version(minor: u32, lowerable: u32, device: &ze::Device) -> Result<(), String> {
    let reported = device.newest_spirv_minor();
    if minor > il::readable_minor(reported).max(lowerable) {
        return Err(format!(
            "the program is SPIR-V 1.{minor}, and the device takes up to 1.{reported} \
             (CL_DEVICE_IL_VERSION)"
        ));
    }
    Ok(())
}

/// The compiler's own check can be switched off, but the hardware's limit cannot.
fn check_parameters(interface: &Interface, device: &ze::Device) -> Result<(), String> {
    let limit = u64::from(device.properties.module.maxArgumentsSize);
    match interface
        .kernels
        .iter()
        .find(|kernel| kernel.parameter_size() > limit)
    {
        None => Ok(()),
        Some(kernel) => Err(format!(
            "the arguments of the kernel {} take {} bytes, and the device allows {limit} \
             (CL_DEVICE_MAX_PARAMETER_SIZE): pass the large ones in a buffer",
            kernel.name,
            kernel.parameter_size()
        )),
    }
}

/// One run of the driver's compiler, unless its result can be found.
struct Job<'a> {
    device: &'a ze::Device,
    modules: Vec<Arc<[u8]>>,
    flags: CString,
    given: Option<&'a Native>,
    interface: &'a Interface,
}

impl<'a> Job<'a> {
    fn new(
        device: &'a ze::Device,
        binary: &'a Binary,
        interface: &'a Interface,
        variant: Variant,
    ) -> Result<Self, Failure> {
        let mut modules = binary.modules.clone();
        for module in &mut modules {
            if variant.geometry != Geometry::default() {
                *module = il::with_geometry(module, variant.geometry)
                    .map_err(Failure::rejected)?
                    .into();
            }
            if variant.depth_format != DepthFormat::default() {
                *module = il::with_depth_format(module, variant.depth_format)
                    .map_err(Failure::rejected)?
                    .into();
            }
            if interface.has_multisample_images {
                let samples = variant.array_samples.unwrap_or(USUAL_SAMPLES);
                *module = il::with_samples_as_layers(module, samples)
                    .map_err(Failure::rejected)?
                    .into();
            }
        }
        let flags = binary.flags.iter().map(String::as_str);
        let flags = flags.chain(variant.large_buffers.then_some(LARGE_BUFFERS_FLAG));
        // The driver joins the flags of several modules with nothing between them.
        let flags: String = flags.flat_map(|flag| [flag, " "]).collect();
        Ok(Self {
            device,
            modules,
            flags: CString::new(flags).map_err(|why| Failure::rejected(why.to_string()))?,
            given: binary.native.as_ref(),
            interface,
        })
    }

    /// Native code is used only where all of this is the same.
    fn origin(&self) -> Key {
        let (driver, device) = (self.device.driver, &self.device.properties);
        let numbers = [
            driver.version,
            device.core.vendorId,
            device.core.deviceId,
            device.ip_version.unwrap_or(0),
        ];
        let mut key = KeyBuilder::new("native");
        key.add(numbers.map(u32::to_le_bytes).concat())
            .add(&device.name)
            .add(device.module.nativeKernelSupported)
            .add(compiler::revision())
            .add(self.flags.as_bytes());
        for module in &self.modules {
            key.add(module);
        }
        key.finish()
    }

    fn run(&self, log: &mut String) -> Result<(Arc<ze::Module>, Option<Native>), Failure> {
        let origin = self.origin();
        let native = |code| Some(Native { origin, code });
        match self.given {
            Some(given) if given.origin == origin => {
                if let Some(module) = self.load(&given.code, "its binary") {
                    return Ok((module, native(given.code.clone())));
                }
            }
            Some(_) => {
                log::info!("a binary's native code is for another driver, device or options")
            }
            None => {}
        }
        if let Some(found) = cache::get().and_then(|cache| cache.load(&origin))
            && let Some(module) = self.load(&found.code, "the cache")
        {
            *log += &found.log;
            return Ok((module, native(found.code.into())));
        }
        let (module, said) = self.compile()?;
        *log += &said;
        // Without native code a binary still works, from its SPIR-V.
        let Some(code) = module.native_binary().ok().filter(|code| !code.is_empty()) else {
            return Ok((module, None));
        };
        let compiled = Compiled { code, log: said };
        if let Some(cache) = cache::get() {
            cache.store(&origin, &compiled);
        }
        Ok((module, native(compiled.code.into())))
    }

    fn load(&self, code: &[u8], from: &str) -> Option<Arc<ze::Module>> {
        let module = ze::Module::from_native(self.device, code, &self.flags).module;
        match &module {
            Ok(_) => log::debug!("the native code of a program came from {from}"),
            Err(why) => log::warn!("the native code from {from} will be rebuilt: {why}"),
        }
        module.ok().map(Arc::new)
    }

    /// With the compiler's log.
    fn compile(&self) -> Result<(Arc<ze::Module>, String), Failure> {
        log::debug!("the driver compiles a program's SPIR-V");
        let reported = self.device.newest_spirv_minor();
        let lowered = self
            .modules
            .iter()
            .map(|module| il::lower(module, reported));
        let lowered: Vec<_> = lowered
            .collect::<Result<_, _>>()
            .map_err(Failure::rejected)?;
        let inputs: Vec<_> = lowered.iter().map(Vec::as_slice).collect();
        let ze::Built { module, log } = ze::Module::from_spirv(self.device, &inputs, &self.flags);
        let log: String = log.trim().lines().flat_map(|line| [line, "\n"]).collect();
        match module.map(Arc::new).and_then(|module| self.linked(module)) {
            Ok(module) => Ok((module, log)),
            Err(error) => Err(self.failure(error, &inputs, &log)),
        }
    }

    fn failure(&self, error: ze::Error, inputs: &[&[u8]], log: &str) -> Failure {
        let local_memory = self.device.properties.compute.maxSharedLocalMemory;
        let faults = il::diagnose(inputs, local_memory.into());
        let is_rejection = matches!(
            error.code,
            ZE_RESULT_ERROR_MODULE_BUILD_FAILURE
                | ZE_RESULT_ERROR_MODULE_LINK_FAILURE
                | ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED
        );
        // Runtime 26.27 reports too much local memory as a lack of device memory.
        if is_rejection || !faults.is_empty() {
            let faults = String::from_iter(faults.iter().map(|fault| format!("error: {fault}\n")));
            return Failure::Rejected(format!("{faults}{log}error: {error}\n"));
        }
        let message = format!("{error} {log}");
        Failure::Other(Error::new(Error::from(error).code(), message.trim_end()))
    }

    /// Level Zero accepts a module with unresolved symbols, and objects only to its kernels.
    fn linked(&self, module: Arc<ze::Module>) -> ze::Result<Arc<ze::Module>> {
        let name = self
            .interface
            .kernels
            .first()
            .and_then(|k| CString::new(&*k.name).ok());
        match name.map(|name| ze::Kernel::new(&module, &name)) {
            Some(Err(error)) if error.code == ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED => Err(error),
            _ => Ok(module),
        }
    }
}
