//! Host memory whose size the application decides. Rust ends the process when an ordinary
//! allocation fails.

/// `size` zeros, if there is room for them.
pub fn zeroed(size: usize) -> Option<Vec<u8>> {
    let mut bytes = reserved(size)?;
    bytes.resize(size, 0);
    Some(bytes)
}

/// Whether `size` more bytes can be had. It is asked before work whose allocations cannot be made
/// to fail one by one, and touches no page.
pub fn has_room(size: usize) -> bool {
    // An allocation that nothing looks at would be optimised away.
    std::hint::black_box(reserved(size)).is_some()
}

fn reserved(size: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).ok().map(|()| bytes)
}
