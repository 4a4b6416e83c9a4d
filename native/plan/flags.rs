//! Chooses how a suite's forks save on compiling and on loading classes. Heap size and collector are never touched.

use serde::{Deserialize, Serialize};

use super::Estimate;
use crate::classes::{self, TestClass};
use crate::history::RunRecord;
use crate::suite::Suite;

const LATE_C2: [&str; 5] = [
    "-XX:Tier3DelayOn=1",
    "-XX:Tier4InvocationThreshold=100000",
    "-XX:Tier4MinInvocationThreshold=12000",
    "-XX:Tier4CompileThreshold=300000",
    "-XX:Tier4BackEdgeThreshold=800000",
];
/// The second keeps the usual room for code, which the first alone would cut to a fifth.
const C1_ALONE: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=240m"];
const COMPILER_OPTIONS: [&str; 6] = ["Tier", "Compil", "JVMCI", "CodeCache", "-Xint", "-Xcomp"];
const ARCHIVE_OPTIONS: [&str; 6] = ["-Xshare", "Archive", "ClassList", "AOT", "-Xbootclasspath", "-Xverify"];
/// An archive costs about as much CPU time as it saves six JVMs, and the first JVMs start without it.
const LEAST_JVMS_TO_ARCHIVE: usize = 16;
/// A class's CPU time up to this goes into code that runs too briefly to repay C2.
const COLD_SECONDS: f64 = 1.5;
/// C1 alone saves about half of the cold time, and adds up to as much again to the rest.
const COLD_SAVING: f64 = 0.5;
/// The share of that saving which a first run, with late C2, has not had already.
const LEFT_BY_LATE_C2: f64 = 0.5;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compiler {
    #[default]
    Stock,
    /// The optimising compiler is kept for code that is really hot.
    LateC2,
    C1Alone,
}

impl Compiler {
    pub fn choose(suite: &Suite, classes: &[TestClass], estimates: &[Estimate], comparable: Vec<&RunRecord>) -> Self {
        if is_users(suite, &COMPILER_OPTIONS) {
            return Self::Stock;
        }
        // In one fork, the compilers' CPU time comes from a core that no test wants.
        let in_one_fork = comparable.first().is_some_and(|run| run.forks == 1);
        let cost = |run: &&RunRecord| match in_one_fork {
            true => run.seconds.filter(|_| run.forks == 1),
            false => (run.compiler != Self::Stock).then_some(run.cpu),
        };
        let measured = |is_c1: bool| {
            let runs = comparable.iter().filter(|run| (run.compiler == Self::C1Alone) == is_c1);
            runs.filter_map(cost).take(2).reduce(f64::min)
        };
        let c1_is_faster = match measured(true).zip(measured(false)) {
            Some((c1, other)) => c1 < other,
            None => seems_cold(suite, classes, estimates),
        };
        if c1_is_faster { Self::C1Alone } else { Self::LateC2 }
    }

    /// The share of the CPU time in history that is left, where no run has had this compiler yet.
    pub fn cpu_share(self, suite: &Suite, classes: &[TestClass], estimates: &[Estimate], runs: &[RunRecord]) -> f64 {
        if self != Self::C1Alone || runs.is_empty() || runs.iter().any(|run| run.compiler == self) {
            return 1.0;
        }
        let cpu: f64 = estimates.iter().map(|estimate| estimate.cpu).sum();
        1.0 - LEFT_BY_LATE_C2 * (c1_gain(suite, classes, estimates) / cpu.max(f64::EPSILON)).clamp(0.0, COLD_SAVING)
    }

    pub fn jvm_args(self) -> &'static [&'static str] {
        match self {
            Self::Stock => &[],
            Self::LateC2 => &LATE_C2,
            Self::C1Alone => &C1_ALONE,
        }
    }
}

/// Whether the suite spends its time on starting JVMs and contexts and in short tests, rather than in loops.
fn seems_cold(suite: &Suite, classes: &[TestClass], estimates: &[Estimate]) -> bool {
    if !estimates.iter().any(|estimate| estimate.known) {
        // Class files do not show hot loops, and those lose more than other code gains.
        return suite.jvm_per_class() || classes::boot(classes);
    }
    c1_gain(suite, classes, estimates) > 0.0
}

/// The CPU seconds that C1 alone should save.
fn c1_gain(suite: &Suite, classes: &[TestClass], estimates: &[Estimate]) -> f64 {
    let start = if suite.jvm_per_class() { COLD_SECONDS / 3.0 } else { 0.0 };
    let gain = |(class, estimate): (&TestClass, &Estimate)| {
        let cold = if class.facts.boots { estimate.cpu } else { estimate.cpu.min(COLD_SECONDS) };
        COLD_SAVING * (start + cold) - (estimate.cpu - cold)
    };
    classes.iter().zip(estimates).map(gain).sum()
}

pub fn archive_pays(suite: &Suite, classes: usize) -> bool {
    let jvms = suite.classes_per_fork.map_or(0, |size| classes / size);
    jvms >= LEAST_JVMS_TO_ARCHIVE && suite.takes_stand_ins && !is_users(suite, &ARCHIVE_OPTIONS)
}

/// Whether the user has given a JVM option that holds one of these words.
fn is_users(suite: &Suite, words: &[&str]) -> bool {
    let inherited = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"]
        .map(|name| suite.property(name).map(String::from).or(std::env::var(name).ok()));
    let mut given = suite
        .jvm_args
        .iter()
        .map(String::as_str)
        .chain(inherited.iter().flatten().flat_map(|line| line.split_whitespace()));
    given.any(|arg| arg.starts_with("-X") && words.iter().any(|word| arg.contains(word)))
}
