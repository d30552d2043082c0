//! The ELF files in which Intel's drivers keep native code, as a list of sections.

use std::borrow::Cow;

use object::LittleEndian as LE;
use object::elf::{ELFMAG, FileHeader64, SHN_LORESERVE, SHT_NOBITS, SHT_NULL, SectionHeader64};
use object::pod::bytes_of;
use object::read::elf::{FileHeader, SectionHeader};

/// The file type of runtime 22.43, whose code is described by patch tokens. Later ones write
/// "zebin", a relocatable file with a description in YAML.
const ET_OPENCL_EXECUTABLE: u16 = 0xFF04;

// Intel's section types.
const SHT_LLVM: u32 = 0xFF00_0003;
pub const SHT_PATCH_TOKENS: u32 = 0xFF00_0005;
pub const SHT_SPIRV: u32 = 0xFF00_0009;
pub const SHT_ZE_INFO: u32 = 0xFF00_0011;
const SHT_MISC: u32 = 0xFF00_0014;
const SHT_PISA: u32 = 0xFF00_0015;

const OWN_NAME: &[u8] = b".zeglass\0";
/// In the `sh_info` of our section.
const OWN_MARK: u32 = u32::from_le_bytes(*b"ZGLS");

const ALIGNMENT: usize = 16;

pub struct Elf<'a> {
    header: FileHeader64<LE>,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    header: SectionHeader64<LE>,
    data: Cow<'a, [u8]>,
}

pub fn is_elf(bytes: &[u8]) -> bool {
    bytes.starts_with(&ELFMAG)
}

impl<'a> Elf<'a> {
    /// `None` unless it is a whole file that consists of named sections alone.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let header = *FileHeader64::<LE>::parse(bytes).ok()?;
        header.endian().ok()?;
        let section = |header: &SectionHeader64<LE>| {
            let data = header.data(LE, bytes).ok()?.into();
            let header = *header;
            Some(Section { header, data })
        };
        let table = header.section_headers(LE, bytes).ok()?;
        let sections: Vec<_> = table.iter().map(section).collect::<Option<_>>()?;
        let names = &sections.get(usize::from(header.e_shstrndx(LE)))?.data;
        let is_named = |entry: &SectionHeader64<LE>| (entry.sh_name(LE) as usize) < names.len();
        // Sections may overlap, but not so that writing them multiplies the file.
        let total: usize = sections.iter().map(|section| section.data.len()).sum();
        let is_sound = header.e_phnum(LE) == 0
            && table.len() == usize::from(header.e_shnum(LE))
            && table.len() < usize::from(SHN_LORESERVE)
            && table.iter().all(is_named)
            && total <= 2 * bytes.len();
        is_sound.then_some(Self { header, sections })
    }

    /// The section table comes first, and the sections follow in its order. oneDNN counts on that
    /// when it replaces a kernel's code.
    pub fn write(&self) -> Vec<u8> {
        let mut header = self.header;
        let table_start = size_of_val(&header);
        header.e_shoff.set(LE, table_start as u64);
        header.e_shnum.set(LE, self.sections.len() as u16);
        let mut head = bytes_of(&header).to_vec();
        let mut bytes =
            vec![0; table_start + self.sections.len() * size_of::<SectionHeader64<LE>>()];
        for Section { header, data } in &self.sections {
            bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
            let mut header = *header;
            header.sh_offset.set(LE, bytes.len() as u64);
            if header.sh_type(LE) != SHT_NOBITS {
                header.sh_size.set(LE, data.len() as u64);
            }
            head.extend(bytes_of(&header));
            bytes.extend(&**data);
        }
        bytes[..head.len()].copy_from_slice(&head);
        bytes
    }

    /// The first section of this type.
    pub fn section(&self, of_type: u32) -> Option<&[u8]> {
        let mut sections = self.sections.iter();
        let found = sections.find(|section| section.header.sh_type(LE) == of_type);
        found.map(|section| &*section.data)
    }

    /// The size in memory of the sections that kernels may write.
    pub fn writable_size(&self) -> u64 {
        let headers = self.sections.iter().map(|section| &section.header);
        headers
            .filter(|header| header.sh_flags(LE) & u64::from(object::elf::SHF_WRITE) != 0)
            .fold(0, |sum, header| sum.saturating_add(header.sh_size(LE)))
    }

    /// Takes out what the driver would compile in place of code that is for another device.
    pub fn drop_intermediate_code(&mut self) {
        for section in &mut self.sections {
            if [SHT_SPIRV, SHT_LLVM, SHT_PISA].contains(&section.header.sh_type(LE)) {
                section.header.sh_type.set(LE, SHT_NULL);
                section.data = Cow::default();
            }
        }
    }

    /// Where in the file our section starts and ends, if it has one.
    pub fn own_section(&self) -> Option<(usize, usize)> {
        let Section { header, data } = self.sections.last()?;
        let start = header.sh_offset(LE) as usize;
        (header.sh_info(LE) == OWN_MARK).then(|| (start, start.saturating_add(data.len())))
    }

    /// Adds it as the last, with a type that Intel's drivers pass over. `None` if there is no room.
    pub fn with_own_section(mut self, data: Vec<u8>) -> Option<Self> {
        if self.sections.len() + 1 >= usize::from(SHN_LORESERVE) {
            return None;
        }
        let of_type = match self.header.e_type(LE) {
            ET_OPENCL_EXECUTABLE => SHT_NULL,
            _ => SHT_MISC,
        };
        let mut header: SectionHeader64<LE> = *object::pod::from_bytes(&[0; 64]).ok()?.0;
        let names = self.names()?;
        header.sh_name.set(LE, names.len().try_into().ok()?);
        names.extend(OWN_NAME);
        header.sh_type.set(LE, of_type);
        header.sh_info.set(LE, OWN_MARK);
        let data = data.into();
        self.sections.push(Section { header, data });
        Some(self)
    }

    /// Undoes [`Self::with_own_section`].
    pub fn without_own_section(mut self) -> Option<Self> {
        self.sections.pop();
        let names = self.names()?;
        names.truncate(names.strip_suffix(OWN_NAME)?.len());
        Some(self)
    }

    fn names(&mut self) -> Option<&mut Vec<u8>> {
        let section = (self.sections).get_mut(usize::from(self.header.e_shstrndx(LE)))?;
        (section.header.sh_type(LE) != SHT_NOBITS).then(|| section.data.to_mut())
    }
}
