//! A module as a sequence of instructions.

use spirv::Op;

/// The largest module, in bytes.
pub const MAX_SIZE: usize = 1 << 30;

pub type Id = u32;

const HEADER_WORDS: usize = 5;
const VERSION_WORD: usize = 1;
const BOUND_WORD: usize = 3;

/// A module whose header and instruction lengths have been checked.
pub struct Words(Vec<u32>);

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// `None` for one that is newer than our tables.
    pub op: Option<Op>,
    pub operands: &'a [u32],
    pub words: &'a [u32],
}

impl Words {
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        let size = bytes.len();
        if size > MAX_SIZE {
            return Err(format!(
                "the SPIR-V has {size} bytes, and the limit is {MAX_SIZE}"
            ));
        }
        if !bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes()) {
            return Err("the module does not start as little-endian SPIR-V does".into());
        }
        let (words, []) = bytes.as_chunks() else {
            return Err(format!(
                "the SPIR-V has {size} bytes, which is no whole number of words"
            ));
        };
        let words: Vec<_> = words.iter().map(|word| u32::from_le_bytes(*word)).collect();
        let mut at = HEADER_WORDS;
        while let Some(length @ 1..) = words.get(at).map(|first| length(*first)) {
            at += length;
        }
        if at != words.len() {
            return Err(
                "the SPIR-V is truncated or damaged: its instructions do not fill it".into(),
            );
        }
        Ok(Self(words))
    }

    /// `None` unless the major version is 1.
    pub fn minor_version(&self) -> Option<u32> {
        let [0, minor, 1, 0] = self.0[VERSION_WORD].to_le_bytes() else {
            return None;
        };
        Some(minor.into())
    }

    pub fn set_minor_version(&mut self, minor: u32) {
        self.0[VERSION_WORD] = 1 << 16 | minor << 8;
    }

    /// Greater than every id in the module.
    pub fn bound(&self) -> Id {
        self.0[BOUND_WORD]
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        let mut rest = &self.0[HEADER_WORDS..];
        std::iter::from_fn(move || {
            let first = *rest.first()?;
            let words = rest.split_off(..length(first))?;
            Some(Instruction {
                op: Op::from_u32(first & 0xFFFF),
                operands: &words[1..],
                words,
            })
        })
    }

    /// A module with this one's header, and other instructions.
    pub fn rebuilt(&self, bound: Id, instructions: &[u32]) -> Vec<u8> {
        let mut header = self.0[..HEADER_WORDS].to_vec();
        header[BOUND_WORD] = bound;
        let words = header.iter().chain(instructions);
        words.flat_map(|word| word.to_le_bytes()).collect()
    }
}

fn length(first_word: u32) -> usize {
    (first_word >> 16) as usize
}

pub fn emit(out: &mut Vec<u32>, op: Op, operands: &[u32]) {
    out.push((operands.len() as u32 + 1) << 16 | op as u32);
    out.extend(operands);
}

/// As [`emit`], for an instruction that may have grown too long.
pub fn emit_checked(out: &mut Vec<u32>, op: Op, operands: &[u32]) -> Result<(), String> {
    if operands.len() >= usize::from(u16::MAX) {
        return Err(format!("an Op{op:?} of the SPIR-V has too many operands"));
    }
    emit(out, op, operands);
    Ok(())
}

/// The literal string that `words` start with.
pub fn string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into()
}

pub fn literal(text: &str) -> Vec<u32> {
    let padded = [text.as_bytes(), &[0; 4]].concat();
    let (words, _) = padded.as_chunks();
    words.iter().map(|word| u32::from_le_bytes(*word)).collect()
}
