//! Link options that a library loaded into other people's processes needs.

fn main() {
    // Our own `cl*` symbols must not resolve to the loader's functions of the same name.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic");
    // Threads and callbacks outlive a `dlclose` of the loader.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libzeglass.so");
    println!("cargo::rerun-if-changed=build.rs");
}
