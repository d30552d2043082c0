//! Requests to callgrind, which counts nothing until it is asked to.

const DUMP: usize = 0x4354_0000;
const ZERO: usize = DUMP + 1;
const START: usize = DUMP + 4;

/// Has callgrind write a file with the counts of `work`, in all threads.
pub fn count<E>(work: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
    request(START);
    request(ZERO);
    work()?;
    request(DUMP);
    Ok(())
}

fn request(code: usize) {
    let arguments = [code, 0, 0, 0, 0, 0];
    // SAFETY: the rotations add up to two turns, so a processor sees no effect. Valgrind knows the
    // sequence, reads the arguments and answers in rdx.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") arguments.as_ptr(),
            inout("rdx") 0usize => _,
        );
    }
}
