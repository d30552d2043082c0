//! The `zeglass` command.

fn main() {}
