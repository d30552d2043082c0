//! The OpenCL C programs in Debian's packages, and the options to build them with.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::common::output_of;

/// One program with one set of options.
pub struct Case {
    pub path: PathBuf,
    pub options: String,
}

pub struct Package {
    directory: &'static str,
    programs: Programs,
    /// What its programs do not compile without. `DIRECTORY` stands for its directory.
    macros: &'static str,
    /// What the application adds to those.
    options: &'static str,
    /// Programs that are quick to build, for the sweep of options.
    few: &'static [&'static str],
}

enum Programs {
    AllBut(&'static [&'static str]),
    Only(&'static [&'static str]),
}

pub const DARKTABLE: Package = Package {
    directory: "usr/share/darktable/kernels",
    programs: Programs::AllBut(&[]),
    macros: "-DINTEL=1",
    options: "-w -cl-fast-relaxed-math",
    few: &["sharpen", "bilateral", "hazeremoval"],
};

pub const UFO: Package = Package {
    directory: "usr/share/ufo",
    // This one is a format string for `printf`.
    programs: Programs::AllBut(&["ocl-1liner-skel"]),
    macros: "-DEDGE=2 -DBOXSIZE=3 -DMEDIAN_BOX_SIZE=3",
    options: "-cl-mad-enable",
    few: &["phase-retrieval", "histthreshold"],
};

/// Its other files are parts that silx joins before it builds them.
pub const SILX: Package = Package {
    directory: "usr/lib/python3/dist-packages/silx/resources/opencl",
    programs: Programs::Only(&[
        "addition",
        "array_utils",
        "backproj",
        "backproj_helper",
        "bitonic",
        "codec/byte_offset",
        "convolution",
        "image/cast",
        "image/histogram",
        "image/map",
        "image/max_min",
        "linalg",
        "proj",
    ]),
    macros: "-DNIMAGE=4096 -DWORKGROUP_SIZE=64",
    options: "",
    few: &["image/histogram", "linalg"],
};

/// It has more than a thousand programs, and most take many seconds to build.
pub const HASHCAT: Package = Package {
    directory: "usr/share/hashcat/OpenCL",
    programs: Programs::Only(&["markov_le", "shared", "m00000_a3-optimized"]),
    macros: "-D KERNEL_STATIC -D INCLUDE_PATH=DIRECTORY -D XM2S(x)=#x -D M2S(x)=XM2S(x) \
        -D LOCAL_MEM_TYPE=1 -D VENDOR_ID=8 -D VECT_SIZE=1 -D DEVICE_TYPE=4 -D DGST_R0=0 \
        -D DGST_R1=3 -D DGST_R2=2 -D DGST_R3=1 -D DGST_ELEM=4 -D KERN_TYPE=0 -D ATTACK_EXEC=11 \
        -D ATTACK_KERN=3 -D ATTACK_MODE=3",
    options: "-w -cl-std=CL1.2",
    few: &["markov_le"],
};

impl Package {
    /// Every program, as its application builds it.
    pub fn all(&self) -> Vec<Case> {
        let names = match self.programs {
            Programs::Only(names) => names.iter().map(|name| name.to_string()).collect(),
            Programs::AllBut(left_out) => {
                let mut names = self.file_names();
                names.retain(|name| !left_out.contains(&name.as_str()));
                names
            }
        };
        self.cases(&names, &[self.options])
    }

    /// A few programs, as their application builds them.
    pub fn few(&self) -> Vec<Case> {
        self.few_with(&[self.options])
    }

    /// A few programs, with each of `options` in turn.
    pub fn few_with(&self, options: &[&str]) -> Vec<Case> {
        self.cases(self.few, options)
    }

    fn cases(&self, names: &[impl AsRef<str>], options: &[&str]) -> Vec<Case> {
        let directory = self.directory();
        let shown = directory.to_str().unwrap();
        let macros = self.macros.replace("DIRECTORY", shown);
        let mut cases = Vec::new();
        for name in names {
            cases.extend(options.iter().map(|options| Case {
                path: directory.join(format!("{}.cl", name.as_ref())),
                options: format!("{options} {macros} -I {shown}"),
            }));
        }
        cases
    }

    fn file_names(&self) -> Vec<String> {
        let files = fs::read_dir(self.directory()).unwrap();
        let mut names: Vec<_> = files
            .map(|file| file.unwrap().file_name().into_string().unwrap())
            .filter_map(|name| name.strip_suffix(".cl").map(String::from))
            .collect();
        names.sort();
        names
    }

    fn directory(&self) -> PathBuf {
        let mut unpack = Command::new(support::repository().join("tests/programs/oracle/unpack"));
        // The rig's libraries are not for apt.
        unpack
            .env_remove("LD_PRELOAD")
            .env_remove("LD_LIBRARY_PATH");
        let root = String::from_utf8(output_of(&mut unpack)).unwrap();
        PathBuf::from(root.trim_end()).join(self.directory)
    }
}
