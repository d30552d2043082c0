//! Calls any entry point with arguments that are only words, as all of OpenCL's are.

pub const MOST_ARGUMENTS: usize = 14;

/// # Safety
/// `function` is an entry point, and the arguments are what it takes or what it must refuse.
pub unsafe fn call(function: usize, arguments: &[usize]) -> usize {
    type W = usize;
    type Function = unsafe extern "C" fn(W, W, W, W, W, W, W, W, W, W, W, W, W, W) -> W;
    let mut all = [0; MOST_ARGUMENTS];
    all[..arguments.len()].copy_from_slice(arguments);
    let [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = all;
    // The caller clears the stack, so a function never notices arguments beyond its own.
    unsafe {
        std::mem::transmute::<usize, Function>(function)(a, b, c, d, e, f, g, h, i, j, k, l, m, n)
    }
}

/// The address of a copy of `values` that is never freed.
pub fn leaked<T: Copy>(values: &[T]) -> usize {
    values.to_vec().leak().as_mut_ptr() as usize
}
