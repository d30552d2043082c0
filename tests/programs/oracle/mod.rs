//! Intel's OpenCL driver as the oracle: what it builds on a node, zeglass builds, to the same
//! native code. These tests need the `intel` rig with `SIM_OPENCL=intel`.

mod exchange;
mod native;
mod packages;

use std::fs;

use native::{Code, Kernels};
use packages::{Case, DARKTABLE, HASHCAT, SILX, UFO};

use crate::common::*;

/// Every language version and option that OpenCL 3.0 has for a build.
const OPTIONS: [&str; 21] = [
    "-cl-std=CL1.1",
    "-cl-std=CL1.2",
    "-cl-std=CL2.0",
    "-cl-std=CL3.0",
    "-cl-single-precision-constant",
    "-cl-denorms-are-zero",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-no-subgroup-ifp",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-w",
    "-Werror",
    "-cl-kernel-arg-info",
    "-g",
    "-cl-std=CL3.0 -cl-fast-relaxed-math -g -cl-opt-disable",
];

/// One of each kind of option that only Intel's driver has, in 26.27.
const INTELS_OPTIONS: [&str; 6] = [
    "-g -s \"/no such/directory/a.cl\"",
    "-gline-tables-only -dwarf-column-info -profiler -Wno-recompiled-from-ir",
    "-x spir -spir-std=1.2 -triple spir64 -std=c99",
    "-cl-match-sincospi -cl-no-local-to-generic -cl-force-global-mem-allocation",
    "-igc_opts 'VISAOptions=-nocompaction' -cl-intel-regular-grf-kernel none",
    "-Xfinalizer -nocompaction -cl-fp64-gen-conv-emu",
];

/// The kernels of a program, or why it did not build.
type Outcome = std::result::Result<Kernels, String>;

fn build_each(platform: &str, cases: &[Case]) -> Vec<Outcome> {
    let name = Platform::first()
        .unwrap()
        .info_text(CL_PLATFORM_NAME)
        .unwrap();
    assert!(name.contains(platform), "the platform is {name}");
    let context = Context::new(Device::first().unwrap()).unwrap();
    let build = |case: &Case| {
        let program = context.program(fs::read(&case.path).unwrap()).unwrap();
        program.build(&case.options).map_err(|error| error.log)?;
        Ok(native::kernels(&binary_of(&program)))
    };
    cases.iter().map(build).collect()
}

fn is_alike(ours: &Code, intels: &Code) -> bool {
    ours.simd_width == intels.simd_width
        && ours.addressing == intels.addressing
        && ours.size.abs_diff(intels.size) * 100 <= intels.size
}

/// Builds the cases with both drivers, of which Intel's must take at least `least`.
fn compare(cases: &[Case], least: usize) {
    compare_in(&Scratch::new(), cases, least);
}

fn compare_in(scratch: &Scratch, cases: &[Case], least: usize) {
    let process = scratch.process().seconds(3600);
    process.run(|| {
        let outcomes = build_each("Intel", cases);
        scratch.write("intel", serde_json::to_vec(&outcomes).unwrap());
    });
    let zeglass = process.env("OCL_ICD_VENDORS", support::library());
    zeglass.without("ZEGLASS_LOG").uncached().run(|| {
        let intels: Vec<Outcome> = serde_json::from_slice(&scratch.read("intel")).unwrap();
        judge(cases, &build_each("zeglass", cases), &intels);
        let built = intels.iter().flatten().count();
        assert!(built >= least, "{intels:#?}");
    });
}

/// Prints the figures of `docs/programs.md`, which `--nocapture` shows.
fn judge(cases: &[Case], ours: &[Outcome], intels: &[Outcome]) {
    let mut faults = Vec::new();
    let (mut count, mut same_width, mut our_size, mut intels_size) = (0, 0, 0, 0);
    for (Case { path, options }, outcomes) in cases.iter().zip(ours.iter().zip(intels)) {
        let case = format!("{} with {options}", path.display());
        match outcomes {
            (_, Err(_)) => {}
            (Err(log), Ok(_)) => faults.push(format!("{case} does not build:\n{log}")),
            (Ok(ours), Ok(intels)) => {
                assert!(ours.keys().eq(intels.keys()), "{case} has other kernels");
                for ((name, ours), intels) in ours.iter().zip(intels.values()) {
                    assert!(ours.simd_width > 0 && ours.size > 0, "{ours:?}");
                    count += 1;
                    same_width += usize::from(ours.simd_width == intels.simd_width);
                    our_size += ours.size;
                    intels_size += intels.size;
                    if !is_alike(ours, intels) {
                        faults.push(format!("{name} in {case} is {ours:?}, not {intels:?}"));
                    }
                }
            }
        }
    }
    assert!(count > 0, "no kernel was compared");
    let built = |outcomes: &[Outcome]| outcomes.iter().flatten().count();
    println!(
        "Of {} programs Intel's driver builds {} and zeglass {}. Of {count} kernels {same_width} \
         have the same SIMD width. Intel's have {intels_size} bytes and zeglass's {our_size}.",
        cases.len(),
        built(intels),
        built(ours),
    );
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Intel's driver must build each case.
fn compare_all(cases: &[Case]) {
    compare(cases, cases.len());
}

#[test]
fn a_sample_builds_as_with_intels_driver() {
    let mut cases = Vec::from_iter([DARKTABLE, UFO, SILX].iter().flat_map(|of| of.few()));
    cases.extend(SILX.few_with(&OPTIONS[OPTIONS.len() - 1..]));
    compare_all(&cases);
}

#[test]
fn a_sample_of_intels_own_options_has_the_same_effect() {
    let scratch = Scratch::new();
    let source = "kernel void k(global float *x) { x[get_global_id(0)] *= sin(x[0]); }";
    let path = scratch.write("a.cl", source);
    let case = |options: &str| Case {
        path: path.clone(),
        options: options.into(),
    };
    compare_in(&scratch, &INTELS_OPTIONS.map(case), INTELS_OPTIONS.len());
}

mod sweep {
    use super::*;

    #[test]
    fn all_of_darktable_builds_as_with_intels_driver() {
        let cases = DARKTABLE.all();
        assert_eq!(cases.len(), 36);
        compare_all(&cases);
    }

    #[test]
    fn the_other_packages_build_as_with_intels_driver() {
        let packages = [UFO, SILX, HASHCAT];
        compare_all(&Vec::from_iter(packages.iter().flat_map(|of| of.all())));
    }

    /// Some programs have warnings, or are not OpenCL C 1.1.
    #[test]
    fn every_option_builds_as_with_intels_driver() {
        let packages = [DARKTABLE, UFO, SILX, HASHCAT];
        let cases = Vec::from_iter(packages.iter().flat_map(|of| of.few_with(&OPTIONS)));
        compare(&cases, cases.len() * 9 / 10);
    }
}
