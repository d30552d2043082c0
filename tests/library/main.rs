//! `libzeglass.so` as a file: what it exports and needs, and whether its declarations are right.

mod abi;
mod declarations;
mod symbols;
