//! What Intel's native binaries say about each kernel.

use std::collections::BTreeMap;

use object::{Object, ObjectSection};
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Code {
    pub simd_width: u32,
    /// How each argument is reached, as pairs of its index and a mode such as `stateless`.
    pub addressing: Vec<(u32, String)>,
    /// In bytes.
    pub size: u64,
}

/// By name.
pub type Kernels = BTreeMap<String, Code>;

pub fn kernels(binary: &[u8]) -> Kernels {
    let elf = object::File::parse(binary).unwrap();
    match elf.section_by_name("Intel(R) OpenCL Device Binary") {
        Some(section) => from_patch_tokens(section.data().unwrap()),
        None => from_ze_info(&elf),
    }
}

#[derive(Deserialize)]
struct ZeInfo {
    #[serde(default)]
    kernels: Vec<KernelInfo>,
}

#[derive(Deserialize)]
struct KernelInfo {
    name: String,
    execution_env: Environment,
    #[serde(default)]
    payload_arguments: Vec<Payload>,
}

#[derive(Deserialize)]
struct Environment {
    simd_size: u32,
}

#[derive(Deserialize)]
struct Payload {
    arg_index: Option<u32>,
    addrmode: Option<String>,
}

/// The format of runtimes 24.35 and 26.27: a section for each kernel, and a description in YAML.
fn from_ze_info(elf: &object::File) -> Kernels {
    // A program without kernels has none.
    let Some(yaml) = elf.section_by_name(".ze_info") else {
        return Kernels::new();
    };
    let info: ZeInfo = serde_norway::from_slice(yaml.data().unwrap()).unwrap();
    let section = |name: &str| elf.section_by_name(name).expect(name);
    let describe = |kernel: KernelInfo| {
        let arguments = kernel.payload_arguments.into_iter();
        let modes = arguments.filter_map(|argument| argument.arg_index.zip(argument.addrmode));
        let code = Code {
            simd_width: kernel.execution_env.simd_size,
            addressing: modes.collect(),
            size: section(&format!(".text.{}", kernel.name)).size(),
        };
        (kernel.name, code)
    };
    // The compiler adds this one to a program that has variables.
    let is_own = |kernel: &KernelInfo| kernel.name != "Intel_Symbol_Table_Void_Program";
    info.kernels
        .into_iter()
        .filter(is_own)
        .map(describe)
        .collect()
}

fn take<'a>(bytes: &mut &'a [u8], count: u32) -> &'a [u8] {
    bytes.split_off(..count as usize).unwrap()
}

fn words<const N: usize>(bytes: &mut &[u8]) -> [u32; N] {
    std::array::from_fn(|_| bytemuck::pod_read_unaligned(take(bytes, 4)))
}

/// The format of runtime 22.43: for each kernel a header, its name, four heaps and its tokens.
fn from_patch_tokens(mut bytes: &[u8]) -> Kernels {
    let bytes = &mut bytes;
    let [_, _, _, _, count, _, tokens_size] = words(bytes);
    take(bytes, tokens_size);
    let describe = |_| {
        let [_, _, _, name_size, tokens_size] = words(bytes);
        let heap_sizes: [u32; 4] = words(bytes);
        let [unpadded_size] = words(bytes);
        let name = String::from_utf8_lossy(take(bytes, name_size)).replace('\0', "");
        take(bytes, heap_sizes.iter().sum());
        let mut code = Code {
            size: unpadded_size.into(),
            ..Code::default()
        };
        read_tokens(take(bytes, tokens_size), &mut code);
        (name, code)
    };
    (0..count).map(describe).collect()
}

fn read_tokens(mut tokens: &[u8], code: &mut Code) {
    const DATA_PARAMETER: u32 = 17;
    const EXECUTION_ENVIRONMENT: u32 = 23;
    const BUFFER_IS_STATEFUL: u32 = 43;
    while !tokens.is_empty() {
        let [token, size] = words(&mut tokens);
        let mut fields = take(&mut tokens, size - 8);
        match token {
            EXECUTION_ENVIRONMENT => [_, _, _, code.simd_width] = words(&mut fields),
            DATA_PARAMETER => {
                if let [BUFFER_IS_STATEFUL, index] = words(&mut fields) {
                    code.addressing.push((index, "stateful".into()));
                }
            }
            _ => {}
        }
    }
}
