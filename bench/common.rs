//! What the benchmarks of planning and of selection share.

use std::fs;
use std::path::Path;
use std::process::Command;

pub fn compile(folder: &Path, class: &str, source: &str) -> Vec<u8> {
    let file = folder.join(format!("{class}.java"));
    fs::write(&file, source).unwrap();
    assert!(Command::new("javac").arg("-g").arg(&file).status().unwrap().success());
    fs::read(file.with_extension("class")).unwrap()
}

/// Makes another class of a compiled one. Both names have the same length.
pub fn rename(class_file: &mut [u8], old: &str, new: &str) {
    for at in 0..class_file.len() {
        if class_file[at..].starts_with(old.as_bytes()) {
            class_file[at..at + old.len()].copy_from_slice(new.as_bytes());
        }
    }
}

/// Of this process, on Linux.
pub fn peak_memory() -> String {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim().into()
}
