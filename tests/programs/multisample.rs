//! Kernels that take multisample images. Only GL makes such images, so the values that kernels read
//! from them are checked in the `sharing` suite.

use crate::common::*;

/// Each type, and a coordinate in it.
const TYPES: [(&str, &str); 4] = [
    ("image2d_msaa_t", "(int2)(1,2)"),
    ("image2d_msaa_depth_t", "(int2)(1,2)"),
    ("image2d_array_msaa_t", "(int4)(1,2,3,0)"),
    ("image2d_array_msaa_depth_t", "(int4)(1,2,3,0)"),
];

const SOURCE: &str = "
    #pragma OPENCL EXTENSION cl_khr_gl_msaa_sharing : enable
    __attribute__((noinline)) float4 fetch(TYPE image, int sample) {
        return read_imagef(image, AT, sample);
    }
    kernel void resolve(TYPE image, image2d_array_t plain, global float4 *sum, global int4 *facts) {
        for (int sample = 0; sample < get_image_num_samples(image); sample++)
            *sum += fetch(image, sample) + read_imagef(plain, (int4)(0));
        *facts = (int4)(get_image_dim(image), get_image_width(image), get_image_channel_order(image));
    }";

#[test]
fn each_type_builds_and_takes_no_plain_image() {
    isolated(|| {
        let gpu = Gpu::new();
        let plain = [CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY].map(|kind| {
            let image = gpu
                .context
                .image(CL_MEM_READ_ONLY, kind, Format::RGBA8, [4, 4, 4]);
            image.unwrap()
        });
        let options = ["", "-cl-opt-disable", "-cl-std=CL3.0", "-cl-std=CL2.0 -g"];
        for ((of_type, at), options) in TYPES.into_iter().zip(options) {
            let options = format!("-DTYPE={of_type} -DAT={at} {options}");
            let kernel = gpu.build(SOURCE, &options).kernel("resolve").unwrap();
            for image in &plain {
                assert_code(kernel.set(0, image), CL_INVALID_MEM_OBJECT);
            }
            log().assert_has(&[&format!("({of_type} image)"), "takes a multisample image"]);
            kernel.set(1, &plain[1]).unwrap();
        }
    });
}
