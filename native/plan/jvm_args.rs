//! The JVM arguments that a fork gets beside the user's.

use crate::suite::Suite;

/// Most test code runs too briefly to repay the optimising compiler, and every fork pays for it again.
/// These keep it for code that is really hot.
const LATE_C2: [&str; 5] = [
    "-XX:Tier3DelayOn=1",
    "-XX:Tier4InvocationThreshold=100000",
    "-XX:Tier4MinInvocationThreshold=12000",
    "-XX:Tier4CompileThreshold=300000",
    "-XX:Tier4BackEdgeThreshold=800000",
];
const COMPILER_OPTIONS: [&str; 5] = ["Tier", "Compil", "JVMCI", "-Xint", "-Xcomp"];

/// None if the user has said anything about the compilers.
pub fn compiler_args(suite: &Suite) -> &'static [&'static str] {
    let inherited = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"]
        .map(|name| suite.property(name).map(String::from).or(std::env::var(name).ok()));
    let mut given = suite
        .jvm_args
        .iter()
        .map(String::as_str)
        .chain(inherited.iter().flatten().flat_map(|line| line.split_whitespace()));
    let is_users = given.any(|arg| arg.starts_with("-X") && COMPILER_OPTIONS.iter().any(|part| arg.contains(part)));
    if is_users { &[] } else { &LATE_C2 }
}
