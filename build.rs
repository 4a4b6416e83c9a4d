//! Stamps the library with the id that the Maven build also writes into the jar.

fn main() {
    println!("cargo::rerun-if-env-changed=EVENFORK_BUILD_ID");
    let id = std::env::var("EVENFORK_BUILD_ID").unwrap_or_else(|_| "unstamped".into());
    println!("cargo::rustc-env=EVENFORK_BUILD_ID={id}");
}
