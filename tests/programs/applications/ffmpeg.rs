//! Each of ffmpeg's OpenCL filters, against the same filter on another driver.

use std::collections::BTreeSet;
use std::env;
use std::process::Command;

use crate::common::*;

/// The filters' inputs. A graph gets those whose labels it uses.
const INPUTS: [(&str, &str); 8] = [
    ("[rgb]", "testsrc2=162x90:4,format=rgba"),
    ("[negative]", "testsrc2=162x90:4,format=rgba,negate"),
    ("[even]", "testsrc2=160x96:4,format=rgba"),
    ("[yuv]", "testsrc2=160x96:4,format=yuv420p"),
    ("[small]", "testsrc=64x48:4,format=rgba"),
    ("[x]", "nullsrc=162x90:4,format=gray16,geq=(W-X)*0.75+3"),
    ("[y]", "nullsrc=162x90:4,format=gray16,geq=Y*0.5+2"),
    (
        "[hdr]",
        "testsrc2=160x96:4,format=p010,\
         setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc:range=tv",
    ),
];

const KERNELS: &str = "
    #define AT (int2)(get_global_id(0), get_global_id(1))
    kernel void swap(write_only image2d_t out, uint frame, read_only image2d_t in)
        { write_imagef(out, AT, read_imagef(in, AT).zxyw); }
    kernel void ramp(write_only image2d_t out, uint frame)
        { write_imagef(out, AT, (float4)(convert_float2(AT) / 255, frame / 4.0f, 1)); }";

const ON_POCL: [&str; 19] = [
    "[rgb]avgblur_opencl=3",
    "[rgb]boxblur_opencl=2:2",
    "[rgb]colorkey_opencl=red:0.3:0.1",
    "[rgb]convolution_opencl=0 -1 0 -1 5 -1 0 -1 0",
    // Unless its size is a multiple of 8, this one writes past the end of its own buffer.
    "[even]deshake_opencl",
    "[rgb]dilation_opencl",
    "[rgb]erosion_opencl",
    "[yuv]nlmeans_opencl=s=8:p=3:r=5",
    "[rgb][small]overlay_opencl=10:20",
    "[rgb]pad_opencl=200:100:9:5:blue",
    "[rgb]prewitt_opencl",
    "[rgb]program_opencl=source=kernels.cl:kernel=swap",
    "[rgb][x][y]remap_opencl",
    "[rgb]roberts_opencl",
    "[rgb]sobel_opencl",
    "[rgb]transpose_opencl",
    "[rgb]unsharp_opencl",
    "[rgb][negative]xfade_opencl=fade:duration=1",
    "openclsrc=source=kernels.cl:kernel=ramp:size=162x90:format=rgba",
];

const TONEMAP: &str = "[hdr]tonemap_opencl=hable:t=bt709:m=bt709:p=bt709:format=nv12";

/// The first `frames` frames that `filter` gives on the rig's driver, or on `peer`.
fn filtered(filter: &str, frames: usize, peer: Option<&str>) -> Vec<u8> {
    let directory = Scratch::new();
    directory.write("kernels.cl", KERNELS);
    let used = INPUTS.iter().filter(|(label, _)| filter.contains(label));
    let inputs: String = used
        .map(|(label, source)| format!("{source},hwupload{label};"))
        .collect();
    let format = match filter {
        TONEMAP => "nv12",
        _ if filter.contains("[yuv]") => "yuv420p",
        _ => "rgba",
    };
    let mut ffmpeg = Command::new("ffmpeg");
    let device = match peer {
        Some(driver) => {
            ffmpeg.env("OCL_ICD_VENDORS", driver);
            "opencl=cl:0.0"
        }
        None => "opencl=cl:,platform_name=zeglass",
    };
    // `tonemap` counts on a new buffer being zeros, and a CPU driver's comes from `malloc`.
    ffmpeg
        .env("MALLOC_PERTURB_", "255")
        .env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
        .current_dir(&*directory)
        .args(["-v", "error", "-nostdin", "-filter_complex"])
        .arg(format!("{inputs}{filter},hwdownload,format={format}"))
        .args(["-init_hw_device", device, "-filter_hw_device", "cl"])
        .args(["-frames:v", &frames.to_string(), "-f", "rawvideo", "-"]);
    output_of(&mut ffmpeg)
}

fn assert_as_on(peer: &str, filter: &str, frames: usize) {
    let ours = filtered(filter, frames, None);
    let theirs = filtered(filter, frames, Some(peer));
    assert_eq!(ours.len(), theirs.len(), "{filter}");
    assert!(
        BTreeSet::from_iter(&ours).len() > 16,
        "{filter} gave a blank picture"
    );
    let worst = ours.iter().zip(&theirs).map(|(a, b)| a.abs_diff(*b)).max();
    assert!(worst <= Some(1), "{filter} differs by up to {worst:?}");
}

#[test]
fn filters_give_what_they_give_on_pocl() {
    for filter in ON_POCL {
        assert_as_on("/etc/OpenCL/vendors/pocl.icd", filter, 2);
    }
}

/// PoCL 3.1 lacks the `CL_RG` images that it needs. Later frames differ from run to run on one driver.
#[test]
fn tonemap_gives_what_it_gives_on_the_cpu_runtime() {
    assert_as_on(&env::var("SOFTZE_RUNTIME").unwrap(), TONEMAP, 1);
}

#[test]
fn no_filter_is_left_out() {
    let list = output_of(Command::new("ffmpeg").args(["-v", "error", "-filters"]));
    let list = String::from_utf8(list).unwrap();
    let mut names: Vec<_> = list.split_whitespace().collect();
    names.retain(|name| name.contains("opencl"));
    assert!(names.len() > ON_POCL.len(), "{names:?}");
    names.retain(|name| !TONEMAP.contains(name) && !ON_POCL.iter().any(|it| it.contains(name)));
    assert_eq!(names, [""; 0]);
}
