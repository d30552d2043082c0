//! A kernel that copies a box of bytes with 64-bit addresses, for where the driver's own copies
//! cannot reach. It is assembled here, so that transfers need no OpenCL C compiler.

use std::ffi::CStr;
use std::sync::Arc;

use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, MemoryModel, Op,
    StorageClass, Word,
};

use super::{Block, Device, Kernel, Module, Result};

const NAME: &CStr = c"copy";
/// Without it, Intel's compiler addresses buffers through surfaces too.
const BUILD_FLAGS: &CStr = c"-ze-opt-greater-than-4GB-buffer-required";
const MAX_GROUP_WIDTH: u32 = 256;

pub(super) struct CopyKernel {
    pub kernel: Kernel,
    max_group_width: u32,
}

impl CopyKernel {
    pub fn new(device: &Device) -> Result<Self> {
        let built = Module::from_spirv(device, &[&assemble()], BUILD_FLAGS);
        let module = (built.module)
            .inspect_err(|_| log::error!("the kernel for large copies: {}", built.log))?;
        Ok(Self {
            kernel: Kernel::new(&Arc::new(module), NAME)?,
            max_group_width: MAX_GROUP_WIDTH.min(device.properties.compute.maxGroupSizeX),
        })
    }

    /// Sets the kernel up for one copy, and gives the numbers of groups to launch.
    pub fn prepare(&mut self, to: Block, from: Block, size: [u32; 3]) -> Result<[u32; 3]> {
        let [width, height, depth] = size;
        let sides = [to, from].map(|side| [side.address, side.row_pitch, side.slice_pitch]);
        let arguments = sides.into_iter().flatten().chain([width as usize]);
        for (index, argument) in (0..).zip(arguments) {
            // SAFETY: the parameters are in this order, and each has 64 bits.
            unsafe { self.kernel.set_argument(index, &argument) }?;
        }
        let group_width = width.min(self.max_group_width);
        self.kernel.set_group_size([group_width, 1, 1])?;
        Ok([width.div_ceil(group_width), height, depth])
    }
}

/// The SPIR-V of:
///
/// ```c
/// kernel void copy(global uchar *to, ulong to_row, ulong to_slice,
///                  global uchar *from, ulong from_row, ulong from_slice, ulong width) {
///     size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
///     if (x < width)
///         to[x + y * to_row + z * to_slice] = from[x + y * from_row + z * from_slice];
/// }
/// ```
fn assemble() -> Vec<u8> {
    let mut code = Assembler::default();
    let [function, global_id, inside, end] = [(); 4].map(|()| code.new_id());
    for capability in [
        Capability::Addresses,
        Capability::Kernel,
        Capability::Int64,
        Capability::Int8,
    ] {
        code.emit(Op::Capability, &[capability as Word]);
    }
    let models = [AddressingModel::Physical64 as _, MemoryModel::OpenCL as _];
    code.emit(Op::MemoryModel, &models);
    let entry = [ExecutionModel::Kernel as Word, function];
    code.emit(
        Op::EntryPoint,
        &[&entry[..], &string(NAME), &[global_id]].concat(),
    );
    let built_in = BuiltIn::GlobalInvocationId as _;
    code.emit(
        Op::Decorate,
        &[global_id, Decoration::BuiltIn as _, built_in],
    );

    let (input, global) = (StorageClass::Input as _, StorageClass::CrossWorkgroup as _);
    let void = code.define(Op::TypeVoid, &[]);
    let boolean = code.define(Op::TypeBool, &[]);
    let uchar = code.define(Op::TypeInt, &[8, 0]);
    let ulong = code.define(Op::TypeInt, &[64, 0]);
    let ulong3 = code.define(Op::TypeVector, &[ulong, 3]);
    let id_pointer = code.define(Op::TypePointer, &[input, ulong3]);
    let pointer = code.define(Op::TypePointer, &[global, uchar]);
    let parameters = [pointer, ulong, ulong, pointer, ulong, ulong, ulong];
    let signature = code.define(Op::TypeFunction, &[&[void][..], &parameters].concat());
    code.emit(Op::Variable, &[id_pointer, global_id, input]);

    code.emit(Op::Function, &[void, function, 0, signature]);
    let [to, to_row, to_slice, from, from_row, from_slice, width] =
        parameters.map(|kind| code.compute(Op::FunctionParameter, kind, &[]));
    code.define(Op::Label, &[]);
    let id = code.compute(Op::Load, ulong3, &[global_id]);
    let [x, y, z] = [0, 1, 2].map(|axis| code.compute(Op::CompositeExtract, ulong, &[id, axis]));
    let is_inside = code.compute(Op::ULessThan, boolean, &[x, width]);
    code.emit(Op::BranchConditional, &[is_inside, inside, end]);

    code.emit(Op::Label, &[inside]);
    let sides = [[to, to_row, to_slice], [from, from_row, from_slice]];
    let [target, source] = sides.map(|[start, row_pitch, slice_pitch]| {
        let row = code.compute(Op::IMul, ulong, &[y, row_pitch]);
        let slice = code.compute(Op::IMul, ulong, &[z, slice_pitch]);
        let row_start = code.compute(Op::IAdd, ulong, &[row, slice]);
        let offset = code.compute(Op::IAdd, ulong, &[row_start, x]);
        code.compute(Op::InBoundsPtrAccessChain, pointer, &[start, offset])
    });
    let byte = code.compute(Op::Load, uchar, &[source]);
    code.emit(Op::Store, &[target, byte]);
    code.emit(Op::Branch, &[end]);

    code.emit(Op::Label, &[end]);
    code.emit(Op::Return, &[]);
    code.emit(Op::FunctionEnd, &[]);
    code.finish()
}

#[derive(Default)]
struct Assembler {
    words: Vec<Word>,
    last_id: Word,
}

impl Assembler {
    fn new_id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    fn emit(&mut self, op: Op, operands: &[Word]) {
        let length = 1 + operands.len() as Word;
        self.words.push(length << 16 | op as Word);
        self.words.extend(operands);
    }

    /// Emits an instruction whose result has no type.
    fn define(&mut self, op: Op, operands: &[Word]) -> Word {
        let id = self.new_id();
        self.emit(op, &[&[id], operands].concat());
        id
    }

    fn compute(&mut self, op: Op, result_type: Word, operands: &[Word]) -> Word {
        let id = self.new_id();
        self.emit(op, &[&[result_type, id], operands].concat());
        id
    }

    fn finish(self) -> Vec<u8> {
        const VERSION_1_0: Word = 0x1_0000;
        let header = [spirv::MAGIC_NUMBER, VERSION_1_0, 0, self.last_id + 1, 0];
        let words = header.into_iter().chain(self.words);
        words.flat_map(Word::to_le_bytes).collect()
    }
}

fn string(text: &CStr) -> Vec<Word> {
    let word =
        |bytes: &[u8]| (bytes.iter().rev()).fold(0, |word, byte| word << 8 | Word::from(*byte));
    text.to_bytes_with_nul().chunks(4).map(word).collect()
}
