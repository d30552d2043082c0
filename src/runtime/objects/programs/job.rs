//! Has the driver make native code, unless a binary or the cache has it.

use std::ffi::CString;
use std::sync::Arc;

use super::build::Failure;
use super::variant::Variant;
use crate::cl::Error;
use crate::compiler::binary::{Binary, Native};
use crate::compiler::cache::{self, Key, KeyBuilder};
use crate::compiler::il::{self, Interface};
use crate::compiler::{self, Compiled};
use crate::ze::{self, sys::*};

const LARGE_BUFFERS_FLAG: &str = "-ze-opt-greater-than-4GB-buffer-required";

/// One run of the driver's compiler, unless its result can be found.
pub(super) struct Job<'a> {
    device: &'a ze::Device,
    modules: Vec<Arc<[u8]>>,
    flags: CString,
    given: Option<&'a Native>,
    interface: &'a Interface,
}

impl<'a> Job<'a> {
    /// `modules` are the binary's, rewritten for the variant.
    pub fn new(
        device: &'a ze::Device,
        binary: &'a Binary,
        interface: &'a Interface,
        variant: Variant,
        modules: Vec<Arc<[u8]>>,
    ) -> Result<Self, Failure> {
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

    pub fn run(&self, log: &mut String) -> Result<(Arc<ze::Module>, Option<Native>), Failure> {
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
