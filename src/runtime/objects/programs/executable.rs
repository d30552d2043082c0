//! A program's native code on one device, and the variants of it that some launches need.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::build::Failure;
use super::instance::driver_kernel;
use super::job::Job;
use super::variant::{LARGEST_SMALL_BUFFER, Variant};
use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};
use crate::compiler::binary::{Binary, BinaryType, ForeignCode};
use crate::compiler::il::{self, GeometryArgument, Interface, Signature};
use crate::lock::Mutex;
use crate::ze;

pub struct Executable {
    pub device: &'static ze::Device,
    pub binary: Arc<Binary>,
    pub interface: Interface,
    /// What was built first.
    pub base: Variant,
    /// The first is that of `base`.
    modules: Mutex<Vec<(Variant, Arc<ze::Module>)>>,
    geometry_verdict: OnceLock<Result<(), String>>,
}

impl Executable {
    pub fn new(
        device: &'static ze::Device,
        mut binary: Binary,
        log: &mut String,
    ) -> Result<Self, Failure> {
        if binary.foreign_code().is_some() {
            return Self::of_foreign_code(device, Arc::new(binary)).map_err(Failure::Other);
        }
        let interface = interface(&binary).map_err(Failure::rejected)?;
        check_version(interface.minor_version, il::NEWEST_MINOR, device)
            .map_err(Failure::rejected)?;
        check_parameters(&interface, device).map_err(Failure::rejected)?;
        let mut build = |variant: Variant| {
            let modules = variant
                .rewrite(&binary.modules, &interface, &BTreeMap::new())
                .map_err(Failure::rejected)?;
            Job::new(device, &binary, &interface, variant, modules)?.run(log)
        };
        // A second module would have its own copy of the variables, so the first must do for all.
        let mut base = Variant {
            large_buffers: interface.has_state
                && device.properties.max_allocation > LARGEST_SMALL_BUFFER,
            geometry: interface.has_state && check_geometry(&binary, device).is_ok(),
            ..Variant::default()
        };
        let geometry_verdict = OnceLock::new();
        let (module, native) = match build(base) {
            // The device's registers may hold fewer arguments than its stated limit.
            Err(Failure::Rejected(_)) if base.geometry => {
                base.geometry = false;
                geometry_verdict.get_or_init(|| Err("the driver takes no more arguments".into()));
                build(base)?
            }
            built => built?,
        };
        (binary.kind, binary.native) = (BinaryType::Executable, native);
        Ok(Self {
            device,
            binary: Arc::new(binary),
            interface,
            base,
            modules: Mutex::new(vec![(base, module)]),
            geometry_verdict,
        })
    }

    /// For a binary that has [foreign code](Binary::foreign_code).
    pub fn of_foreign_code(device: &'static ze::Device, binary: Arc<Binary>) -> Result<Self> {
        let invalid = |why| Error::new(CL_INVALID_BINARY, why);
        let code = ForeignCode::read(binary.foreign_code().unwrap_or_default()).map_err(invalid)?;
        check_parameters(&code.interface, device).map_err(invalid)?;
        let ze::Built { module, log } = ze::Module::from_native(device, &code.loadable, c"");
        let module = module.map_err(|error| match Error::from(error) {
            error if error.code() == CL_OUT_OF_HOST_MEMORY => error,
            error => invalid(format!(
                "the native binary is for another device or driver, or damaged: {error} {log}"
            )),
        })?;
        let names = Vec::from_iter(code.interface.kernels.iter().map(|kernel| &*kernel.name));
        log::debug!("loaded a native binary with {:.500}", names.join(", "));
        let base = Variant {
            large_buffers: code.takes_large_buffers,
            ..Variant::default()
        };
        Ok(Self {
            device,
            binary,
            interface: code.interface,
            base,
            modules: Mutex::new(vec![(base, Arc::new(module))]),
            geometry_verdict: OnceLock::new(),
        })
    }

    /// Says why the program's kernels cannot be given a [`il::Geometry`].
    pub fn check_geometry(&self) -> Result<(), &str> {
        let verdict =
            (self.geometry_verdict).get_or_init(|| check_geometry(&self.binary, self.device));
        verdict.as_ref().copied().map_err(String::as_str)
    }

    pub fn module(&self, variant: Variant) -> Result<Arc<ze::Module>> {
        let mut modules = self.modules.lock();
        if let Some((_, module)) = modules.iter().find(|(built, _)| *built == variant) {
            return Ok(module.clone());
        }
        ensure!(
            self.binary.foreign_code().is_none(),
            CL_OUT_OF_RESOURCES,
            "this launch needs the program rebuilt (for a buffer above 4 GiB, global ids above 2^31, \
             or get_work_dim with a last dimension of size 1), and it is a native binary"
        );
        if variant.geometry {
            self.check_geometry().map_err(|why| {
                let message = format!("the kernel cannot be told this launch's range: {why}");
                Error::new(CL_OUT_OF_RESOURCES, message)
            })?;
        }
        ensure!(
            !self.interface.has_state,
            CL_OUT_OF_RESOURCES,
            "this launch needs the program rebuilt (for a work-group that is smaller than the \
             required size, the format of a depth image, or the samples of a multisample array), \
             which would split its program-scope variables"
        );
        log::info!("rebuilding a program for {variant:?}");
        let sub_group_sizes = self.sub_group_sizes(&modules[0].1)?;
        let (module, _) = variant
            .rewrite(&self.binary.modules, &self.interface, &sub_group_sizes)
            .map_err(Failure::rejected)
            .and_then(|code| Job::new(self.device, &self.binary, &self.interface, variant, code))
            .and_then(|job| job.run(&mut String::new()))
            .map_err(|failure| failure.into_error(CL_OUT_OF_RESOURCES))?;
        modules.push((variant, module.clone()));
        Ok(module)
    }

    /// Those that a rebuild must keep. The application may have asked for them, and a narrower
    /// sub-group allows fewer items in a work-group.
    fn sub_group_sizes(&self, base: &Arc<ze::Module>) -> Result<BTreeMap<&str, u32>> {
        let offered = &self.device.properties.compute.subGroupSizes;
        let mut sizes = BTreeMap::new();
        for kernel in &self.interface.kernels {
            if self.interface.effects_of(kernel).uses_sub_groups || kernel.required_size.is_some() {
                let size = driver_kernel(base, kernel)?.properties()?.0.maxSubgroupSize;
                if size > 0 && offered.contains(&size) {
                    sizes.insert(&*kernel.name, size);
                }
            }
        }
        Ok(sizes)
    }
}

fn check_geometry(binary: &Binary, device: &ze::Device) -> Result<(), String> {
    let limit = u64::from(device.properties.module.maxArgumentsSize);
    let is_full = |kernel: &&Arc<Signature>| kernel.parameter_size() > limit;
    for module in il::with_geometry(&binary.modules)? {
        if let Some(kernel) = il::scan(&module)?.kernels.iter().find(is_full) {
            return Err(format!(
                "the arguments of the kernel {} leave less than {} of the device's {limit} bytes",
                kernel.name,
                size_of::<GeometryArgument>()
            ));
        }
    }
    Ok(())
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
