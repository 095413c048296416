//! Stops a build for another platform. Every crate with code for one platform uses this one, so no other error comes
//! first.

fn main() {
    let [architecture, system, pointer_bits] = ["ARCH", "OS", "POINTER_WIDTH"]
        .map(|key| std::env::var(format!("CARGO_CFG_TARGET_{key}")).expect("Cargo describes the target"));
    if architecture != "x86_64" || system != "linux" || pointer_bits != "64" {
        println!("cargo::error=Sidle runs only on x86-64 Linux, and this build is for {architecture} {system}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
