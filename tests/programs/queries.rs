//! What programs and kernels say about themselves, and what the compiler says about the device.

use std::collections::BTreeSet;
use std::process::Command;
use std::ptr;

use crate::common::*;

const SOURCE: &str = "
    typedef struct { int a; } pair;
    __attribute__((vec_type_hint(uint4))) __attribute__((reqd_work_group_size(8, 2, 1)))
    kernel void first(global const uint *restrict in, local volatile float *scratch, pair p,
                      write_only image2d_t out, constant char *table) {}
    kernel void second(global int *out, local long *more) {
        local int tile[256];
        tile[get_local_id(0)] = more[get_local_id(0)] = *out;
        barrier(CLK_LOCAL_MEM_FENCE);
        *out = tile[out[1]] + more[out[2]];
    }";

#[test]
fn a_program_gives_its_kernels_options_and_state() {
    isolated(|| {
        let gpu = Gpu::new();
        let program = gpu.context.program(SOURCE).unwrap();
        let state = |name| program.build_info::<cl_int>(name).unwrap()[0];
        assert_eq!(state(CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE as cl_int);
        assert_code(
            program.info::<usize>(CL_PROGRAM_NUM_KERNELS),
            CL_INVALID_PROGRAM_EXECUTABLE,
        );
        program.build("-w  -DA").unwrap();
        assert_eq!(state(CL_PROGRAM_BUILD_STATUS), CL_BUILD_SUCCESS as cl_int);
        assert_eq!(
            state(CL_PROGRAM_BINARY_TYPE),
            CL_PROGRAM_BINARY_TYPE_EXECUTABLE as cl_int
        );
        assert_eq!(
            program.info_text(CL_PROGRAM_KERNEL_NAMES).unwrap(),
            "first;second"
        );
        assert_eq!(
            program.build_info::<u8>(CL_PROGRAM_BUILD_OPTIONS).unwrap(),
            b"-w  -DA\0"
        );

        let (mut kernels, mut count) = ([ptr::null_mut(); 2], 0);
        // SAFETY: the array has room for two, and the kernels that come back are ours.
        let kernels = unsafe {
            let mut create = |capacity| {
                clCreateKernelsInProgram(program.raw(), capacity, kernels.as_mut_ptr(), &mut count)
            };
            assert_eq!([create(1), create(2)], [CL_INVALID_VALUE, CL_SUCCESS]);
            kernels.map(|kernel| Kernel::from_raw(kernel))
        };
        assert_eq!(
            kernels.map(|k| k.info_text(CL_KERNEL_FUNCTION_NAME).unwrap()),
            ["first", "second"]
        );
        assert_eq!(count, 2);
    });
}

#[test]
fn a_kernel_describes_its_arguments_and_attributes() {
    isolated(|| {
        let kernel = Gpu::new().build(SOURCE, "").kernel("first").unwrap();
        let describe = |index| {
            let ask = |name| -> Vec<u8> {
                // SAFETY: `query` passes a buffer of the size it states.
                let call = |size, to, given| unsafe {
                    clGetKernelArgInfo(kernel.raw(), index, name, size, to, given)
                };
                query("clGetKernelArgInfo", call).unwrap()
            };
            let number = |name| bytemuck::pod_read_unaligned::<cl_uint>(&ask(name));
            let text = [ask(CL_KERNEL_ARG_TYPE_NAME), ask(CL_KERNEL_ARG_NAME)].concat();
            (
                String::from_utf8(text).unwrap().replace('\0', " "),
                number(CL_KERNEL_ARG_ADDRESS_QUALIFIER),
                number(CL_KERNEL_ARG_ACCESS_QUALIFIER),
                bytemuck::pod_read_unaligned::<cl_bitfield>(&ask(CL_KERNEL_ARG_TYPE_QUALIFIER)),
            )
        };
        let (none, constant) = (CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_TYPE_CONST);
        let expected = [
            (
                "uint* in ",
                CL_KERNEL_ARG_ADDRESS_GLOBAL,
                none,
                constant | CL_KERNEL_ARG_TYPE_RESTRICT,
            ),
            (
                "float* scratch ",
                CL_KERNEL_ARG_ADDRESS_LOCAL,
                none,
                CL_KERNEL_ARG_TYPE_VOLATILE,
            ),
            ("pair p ", CL_KERNEL_ARG_ADDRESS_PRIVATE, none, 0),
            (
                "image2d_t out ",
                CL_KERNEL_ARG_ADDRESS_GLOBAL,
                CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                0,
            ),
            (
                "char* table ",
                CL_KERNEL_ARG_ADDRESS_CONSTANT,
                none,
                constant,
            ),
        ];
        for (index, (text, address, access, qualifiers)) in (0..).zip(expected) {
            assert_eq!(describe(index), (text.into(), address, access, qualifiers));
        }
        let attributes = kernel.info_text(CL_KERNEL_ATTRIBUTES).unwrap();
        assert_eq!(
            attributes,
            "reqd_work_group_size(8,2,1) vec_type_hint(uint4)"
        );
    });
}

#[test]
fn work_group_and_sub_group_queries_agree_with_each_other() {
    isolated(|| {
        let gpu = Gpu::new();
        let program = gpu.build(SOURCE, "");
        let (first, second) = (
            program.kernel("first").unwrap(),
            program.kernel("second").unwrap(),
        );
        let group = |kernel: &Kernel, name| -> Vec<usize> {
            // SAFETY: `query` passes a buffer of the size it states.
            let call = |size, to, given| unsafe {
                clGetKernelWorkGroupInfo(kernel.raw(), ptr::null_mut(), name, size, to, given)
            };
            query("clGetKernelWorkGroupInfo", call).unwrap()
        };
        let sub_group = |name, input: &[usize]| -> Vec<usize> {
            let (device, length, input) =
                (gpu.device.raw(), size_of_val(input), input.as_ptr().cast());
            // SAFETY: as above, and the input has its size.
            let call = |size, to, given| unsafe {
                clGetKernelSubGroupInfo(second.raw(), device, name, length, input, size, to, given)
            };
            query("clGetKernelSubGroupInfo", call).unwrap()
        };
        assert_eq!(group(&first, CL_KERNEL_COMPILE_WORK_GROUP_SIZE), [8, 2, 1]);
        let own = group(&second, CL_KERNEL_LOCAL_MEM_SIZE)[0];
        assert!(own >= 1024, "{own}");
        second.set(1, &Local(800)).unwrap();
        assert_eq!(group(&second, CL_KERNEL_LOCAL_MEM_SIZE), [own + 800]);

        let most = group(&second, CL_KERNEL_WORK_GROUP_SIZE)[0];
        let size = sub_group(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, &[most])[0];
        assert_eq!(sub_group(CL_KERNEL_MAX_NUM_SUB_GROUPS, &[]), [most / size]);
        assert_eq!(
            sub_group(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, &[size + 1, 1]),
            [2]
        );
        assert_eq!(
            sub_group(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[3]),
            [3 * size, 1, 1]
        );
        assert_eq!(
            sub_group(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[most + 1]),
            [0; 3]
        );
    });
}

/// Every word in these bytes that could name an extension or a feature.
fn macro_names(bytes: &[u8]) -> impl Iterator<Item = String> {
    let prefixes: [&[u8]; 4] = [b"cl_khr_", b"cl_ext_", b"cl_intel_", b"__opencl_c_"];
    let words = bytes.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    let names = words.filter(move |word| prefixes.iter().any(|prefix| word.starts_with(prefix)));
    names.map(|name| String::from_utf8_lossy(name).into())
}

/// The compiler's headers are inside these libraries, so this finds every macro they could define.
fn names_in_the_compiler() -> BTreeSet<String> {
    let mut grep = Command::new("grep");
    grep.env("LC_ALL", "C")
        .args(["-raohP", r"\b(cl_(khr|ext|intel)|__opencl_c)_\w+"])
        .args(["--include=libopencl-clang*", "--include=libigdfcl*"]);
    macro_names(&output_of(grep.arg("/usr/lib/x86_64-linux-gnu"))).collect()
}

#[test]
fn the_compilers_macros_are_the_advertised_extensions_and_features() {
    const CL_DEVICE_OPENCL_C_FEATURES: cl_uint = 0x106F;
    /// The built-in header's own note of which overloads it has declared.
    const INTERNAL: &str = "__opencl_c_named_address_space_builtins";
    isolated(|| {
        let gpu = Gpu::new();
        let extensions = gpu.device.info_list(CL_DEVICE_EXTENSIONS).unwrap();
        let features = gpu
            .device
            .info_list::<[u8; 4]>(CL_DEVICE_OPENCL_C_FEATURES)
            .unwrap();
        // Each entry is a version and 64 bytes of name.
        let features: Vec<_> = features
            .chunks(17)
            .flat_map(|entry| entry[1..].concat())
            .collect();
        let advertised: BTreeSet<_> = macro_names(&extensions)
            .chain(macro_names(&features))
            .collect();
        let mut candidates = names_in_the_compiler();
        assert!(
            candidates.contains("cl_khr_subgroup_ballot"),
            "the compiler's headers were not found"
        );
        candidates.extend(advertised.iter().cloned());
        candidates.remove(INTERNAL);

        let probe = |name| format!("#ifdef {name}\nkernel void has_{name}() {{}}\n#endif\n");
        let source: String = candidates.iter().map(probe).collect();
        for (options, with_features) in [("", false), ("-cl-std=CL3.0", true)] {
            let kernels = gpu
                .build(&source, options)
                .info_text(CL_PROGRAM_KERNEL_NAMES)
                .unwrap();
            let defined: BTreeSet<_> = kernels
                .split(';')
                .map(|name| name["has_".len()..].into())
                .collect();
            let differences = defined.symmetric_difference(&advertised);
            let wrong: Vec<_> = differences
                .filter(|name| with_features || name.starts_with("cl_"))
                .collect();
            assert!(
                wrong.is_empty(),
                "with {options:?}, either only defined or only advertised: {wrong:?}"
            );
        }
    });
}
