//! What a native binary that zeglass did not make says about its kernels.

use std::sync::Arc;

use super::super::il::{self, Effects, Interface, Signature};
use super::elf::{Elf, SHT_PATCH_TOKENS, SHT_SPIRV, SHT_ZE_INFO};
use super::{ELF_VERSION, MALFORMED_ELF, record, ze_info};

/// It can only be launched as it is.
pub struct ForeignCode {
    pub interface: Interface,
    /// Whether every kernel addresses its buffers with 64 bits.
    pub takes_large_buffers: bool,
    /// For the driver, which can then only load the code or refuse it.
    pub loadable: Vec<u8>,
}

impl ForeignCode {
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        let mut elf = Elf::read(bytes).ok_or(MALFORMED_ELF)?;
        let (interface, takes_large_buffers) = if let Some(text) = elf.section(SHT_ZE_INFO) {
            let described = ze_info::read(text)?;
            let interface = Interface {
                kernels: described.kernels,
                global_variables: Some(elf.writable_size()),
                ..Interface::default()
            };
            (interface, described.takes_large_buffers)
        } else {
            (beside_patch_tokens(&elf, bytes)?, false)
        };
        elf.drop_intermediate_code();
        Ok(Self {
            interface,
            takes_large_buffers,
            loadable: elf.write(),
        })
    }
}

/// The SPIR-V in our section, which a library has left in a file whose code it changed.
fn own_module(elf: &Elf, bytes: &[u8]) -> Option<Arc<[u8]>> {
    let (start, end) = elf.own_section()?;
    let section = bytes.get(start..end)?.strip_suffix(record::MAGIC)?;
    let (binary, _) = record::read(section, ELF_VERSION).ok()?;
    let [module] = binary.modules.try_into().ok()?;
    Some(module)
}

/// Runtime 22.43's OpenCL driver and `ocloc` keep the SPIR-V that the code was made from.
fn beside_patch_tokens(elf: &Elf, bytes: &[u8]) -> Result<Interface, String> {
    let own = own_module(elf, bytes);
    let spirv = elf.section(SHT_SPIRV).or(own.as_deref());
    let spirv = elf.section(SHT_PATCH_TOKENS).and(spirv);
    let spirv = spirv.ok_or("the ELF file is no GPU program with a description of its kernels")?;
    let mut interface = il::scan(spirv)?;
    if interface.has_multisample_images {
        return Err("the native binary takes multisample images of the device's own".into());
    }
    // The code may have been replaced since, as oneDNN does.
    let unknown = Effects {
        sees_groups: true,
        ..Effects::default()
    };
    for kernel in &mut interface.kernels {
        *kernel = Arc::new(Signature {
            name: kernel.name.clone(),
            arguments: kernel.arguments.clone(),
            attributes: kernel.attributes.clone(),
            effects: kernel.effects.with(unknown),
            ..**kernel
        });
    }
    Ok(interface)
}
