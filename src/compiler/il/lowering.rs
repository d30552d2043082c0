//! Puts a module in a form that the device's driver takes.
//!
//! `ocloc` writes the newest SPIR-V that it knows, and a program binary outlives the runtime that
//! made it. Intel's drivers end the process over a version or an extension that they do not list,
//! but they check only those declarations, and then read every instruction that they know.

use std::ops::RangeInclusive;

use spirv::{Capability, Decoration, ImageOperands, Op, OpenclStd100Op};

use super::words::{Id, Instruction, Words, emit, literal, string};

/// Runtime 22.43 reports SPIR-V 1.2 and 24.35 reports 1.3, but both read a module that says 1.4.
const ALWAYS_READ: u32 = 4;

/// The newest version of which it is known what it adds for kernels.
pub const NEWEST_MINOR: u32 = 6;

const OPENCL_STD: &str = "OpenCL.std";

/// Runtimes 22.43 or 24.35 write these extensions, and 26.27 refuses them.
const DROPPED_EXTENSIONS: [&str; 3] = [
    // Its instruction is replaced.
    "SPV_KHR_fma",
    // Its decorations are hints, from `__attribute__((annotate))`, and are dropped too.
    "SPV_INTEL_fpga_memory_attributes",
    // Only the name has changed, and no driver needs to be told it.
    "SPV_INTEL_long_constant_composite",
];
const DROPPED_CAPABILITIES: [u32; 2] = [
    Capability::FMAKHR as u32,
    Capability::FPGAMemoryAttributesINTEL as u32,
];
const FPGA_HINTS: RangeInclusive<u32> =
    Decoration::RegisterINTEL as u32..=Decoration::ForcePow2DepthINTEL as u32;

/// The newest SPIR-V 1.x that a module may claim to be, for a device that reports `reported`.
pub fn readable_minor(reported: u32) -> u32 {
    reported.max(ALWAYS_READ)
}

/// Whether the module has one of the things for which Intel's front end goes beyond SPIR-V 1.4:
/// relaxed arithmetic, a sub-group broadcast from a variable id, or an integer dot product.
pub fn has_reason_for_version(bytes: &[u8]) -> bool {
    let is_reason = |instruction: Instruction| match (instruction.op, instruction.operands) {
        (Some(Op::Decorate), &[_, kind, ..]) => kind == Decoration::FPFastMathMode as u32,
        (Some(Op::Capability), &[capability]) => capability == Capability::DotProduct as u32,
        (op, _) => op == Some(Op::GroupNonUniformBroadcast),
    };
    Words::read(bytes).is_ok_and(|words| words.instructions().any(is_reason))
}

/// The module for a device that reports SPIR-V 1.`reported`. Its kernels give the same results.
pub fn lower(bytes: &[u8], reported: u32) -> Result<Vec<u8>, String> {
    let mut words = Words::read(bytes)?;
    if words.minor_version() > Some(readable_minor(reported)) {
        words.set_minor_version(readable_minor(reported));
    }
    let mut lowering = Lowering {
        lacks_spirv_1_4: reported < 3,
        bound: words.bound(),
        ..Lowering::default()
    };
    for instruction in words.instructions() {
        lowering.add(instruction)?;
    }
    let sections = [
        lowering.capabilities,
        lowering.imports,
        lowering.declarations,
        lowering.functions,
    ];
    Ok(words.rebuilt(lowering.bound, &sections.concat()))
}

#[derive(Default)]
struct Lowering {
    /// Runtime 22.43 fails a build that compares pointers or says how to extend a texel that is
    /// read without a sampler, as 26.27 writes them. 24.35 reads both.
    lacks_spirv_1_4: bool,
    bound: Id,
    opencl_std: Option<Id>,
    address_type: Option<Id>,
    // The sections of the new module, in order.
    capabilities: Vec<u32>,
    imports: Vec<u32>,
    declarations: Vec<u32>,
    functions: Vec<u32>,
}

impl Lowering {
    fn add(&mut self, instruction: Instruction) -> Result<(), String> {
        const EXTENDS: u32 = ImageOperands::SIGN_EXTEND.bits() | ImageOperands::ZERO_EXTEND.bits();
        match (instruction.op, instruction.operands) {
            (Some(Op::Capability), [capability]) if DROPPED_CAPABILITIES.contains(capability) => {}
            (Some(Op::Extension), name) if DROPPED_EXTENSIONS.contains(&&*string(name)) => {}
            (Some(Op::Decorate | Op::DecorateString), [_, kind, ..])
            | (Some(Op::MemberDecorate | Op::MemberDecorateString), [_, _, kind, ..])
                if FPGA_HINTS.contains(kind) => {}
            (Some(Op::Capability), _) => self.capabilities.extend(instruction.words),
            (Some(Op::Extension), _) => self.imports.extend(instruction.words),
            (Some(Op::ExtInstImport), &[id, ref name @ ..]) => {
                if string(name) == OPENCL_STD {
                    self.opencl_std = Some(id);
                }
                self.imports.extend(instruction.words);
            }
            (Some(Op::TypeInt), &[id, 64, _]) => {
                self.address_type = Some(id);
                self.declarations.extend(instruction.words);
            }
            // Runtime 24.35 writes `fma` so, and neither 22.43 nor 26.27 takes it.
            (Some(Op::FmaKHR), &[of_type, id, a, b, c]) => {
                let (set, fma) = (self.opencl_std()?, OpenclStd100Op::fma as u32);
                let operands = [of_type, id, set, fma, a, b, c];
                emit(&mut self.functions, Op::ExtInst, &operands);
            }
            (Some(Op::PtrEqual), &[of_type, id, a, b]) if self.lacks_spirv_1_4 => {
                let operands = [of_type, id, self.address_of(a)?, self.address_of(b)?];
                emit(&mut self.functions, Op::IEqual, &operands);
            }
            (Some(Op::PtrNotEqual), &[of_type, id, a, b]) if self.lacks_spirv_1_4 => {
                let operands = [of_type, id, self.address_of(a)?, self.address_of(b)?];
                emit(&mut self.functions, Op::INotEqual, &operands);
            }
            // The image's format says the same.
            (Some(Op::ImageRead), &[of_type, id, image, at, mask])
                if self.lacks_spirv_1_4 && mask & !EXTENDS == 0 =>
            {
                let operands = [of_type, id, image, at];
                emit(&mut self.functions, Op::ImageRead, &operands);
            }
            (op, _) if self.functions.is_empty() && op != Some(Op::Function) => {
                self.declarations.extend(instruction.words);
            }
            _ => self.functions.extend(instruction.words),
        }
        Ok(())
    }

    fn new_id(&mut self) -> Result<Id, String> {
        let id = self.bound;
        self.bound = id.checked_add(1).ok_or("the module has no id left")?;
        Ok(id)
    }

    fn opencl_std(&mut self) -> Result<Id, String> {
        if let Some(id) = self.opencl_std {
            return Ok(id);
        }
        let id = self.new_id()?;
        let operands = [vec![id], literal(OPENCL_STD)].concat();
        emit(&mut self.imports, Op::ExtInstImport, &operands);
        Ok(*self.opencl_std.insert(id))
    }

    fn address_type(&mut self) -> Result<Id, String> {
        if let Some(id) = self.address_type {
            return Ok(id);
        }
        let id = self.new_id()?;
        let capability = Capability::Int64 as u32;
        emit(&mut self.capabilities, Op::Capability, &[capability]);
        emit(&mut self.declarations, Op::TypeInt, &[id, 64, 0]);
        Ok(*self.address_type.insert(id))
    }

    /// Adds an instruction that turns `pointer` into an integer.
    fn address_of(&mut self, pointer: Id) -> Result<Id, String> {
        let (of_type, id) = (self.address_type()?, self.new_id()?);
        let operands = [of_type, id, pointer];
        emit(&mut self.functions, Op::ConvertPtrToU, &operands);
        Ok(id)
    }
}
