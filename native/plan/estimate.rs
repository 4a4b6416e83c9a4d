//! What a class and a fork are expected to cost: from history, or else from the class files.

use crate::classes::{self, TestClass};
use crate::history::{History, RunRecord, median};
use crate::machine::{MB, Machine};
use crate::suite::Suite;

/// What a JVM holds beside its heap.
const JVM_OVERHEAD: u64 = 200 * MB;
/// Few forks fill a large heap; the live samples correct this for those that do.
const UNMEASURED_HEAP_LIMIT: u64 = 768 * MB;

/// To load, verify and first run a class.
const SECONDS_PER_LOADED_CLASS: f64 = 0.0005;
/// To load a framework such as Spring Boot.
const UNMEASURED_BOOT_SECONDS: f64 = 6.0;

#[derive(Debug, Clone, Copy, Default)]
pub struct Estimate {
    /// Wall time on a machine that is otherwise idle.
    pub seconds: f64,
    pub cpu: f64,
    pub known: bool,
    /// It is new, edited or failed last time, so its result is the one that people wait for.
    pub urgent: bool,
}

impl Estimate {
    pub fn of(class: &TestClass, history: &History) -> Self {
        let Some(record) = history.classes.get(&class.name) else {
            return Self::from_class_files(class);
        };
        let jit_share = history.runs.last().map_or(0.0, |run| run.jit_share);
        let cpu = record.cpu.seconds();
        Self {
            seconds: Self::uncrowded(record.wall.seconds(), cpu, record.wait.seconds(), jit_share),
            cpu,
            known: true,
            urgent: record.failed || record.digest != class.facts.digest,
        }
    }

    /// The measured wall time without the queueing for cores that other forks caused.
    pub fn uncrowded(wall: f64, cpu: f64, wait: f64, jit_share: f64) -> f64 {
        // Given a spare core the JIT runs beside the test, though the test is slower until it is done.
        wall.min(wait + cpu * (1.0 - 0.75 * jit_share)).max(0.001)
    }

    pub fn from_class_files(class: &TestClass) -> Self {
        let facts = &class.facts;
        let computing =
            0.002 + 0.02 * facts.test_methods as f64 + facts.bytes as f64 / 1e6 + if facts.boots { 1.0 } else { 0.0 };
        let waiting = if facts.sleeps && !class.is_helper() { 1.0 + 0.1 * facts.test_methods as f64 } else { 0.0 };
        Self { seconds: computing + waiting, cpu: computing, known: false, urgent: false }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct ForkCost {
    pub start: f64,
    pub start_cpu: f64,
    /// What every fork spends within its tests on loading the same frameworks.
    pub warm_up: f64,
    /// The share of the tests' CPU time that goes into compiling.
    pub jit_share: f64,
    /// How many forks shared the work when the classes were measured.
    pub measured_forks: usize,
    pub memory: u64,
    /// The limit of its heap.
    pub heap: u64,
}

impl ForkCost {
    pub fn until_useful(self) -> f64 {
        self.start + self.warm_up
    }

    /// The share of a JVM's start that each class bears, where stock replaces JVMs.
    pub fn restart_share(suite: &Suite) -> f64 {
        suite.classes_per_fork.map_or(0.0, |classes| 1.0 / classes as f64)
    }

    /// Where JVMs are replaced anyway, more of them at once repeat nothing.
    pub fn warm_up(suite: &Suite, run: &RunRecord) -> f64 {
        if suite.classes_per_fork.is_some() { 0.0 } else { run.fork_classes as f64 * SECONDS_PER_LOADED_CLASS }
    }

    pub fn of(suite: &Suite, classes: &[TestClass], history: &History, machine: Machine) -> Self {
        let typical =
            |field: fn(&RunRecord) -> f64| median(history.runs.iter().map(field).filter(|&value| value > 0.0));
        let last_whole = history.runs.iter().rev().find(|run| run.seconds.is_some()).or(history.runs.last());
        let heap = suite.jvm_option("-Xmx").and_then(parse_size).unwrap_or(machine.total_memory / 4);
        let unmeasured =
            if classes::boot(classes) && suite.classes_per_fork.is_none() { UNMEASURED_BOOT_SECONDS } else { 0.0 };
        // The class that first boots a context shows what loading takes on this machine, unless its tests are long too.
        let booting = classes.iter().filter(|class| class.facts.boots);
        let first_boot =
            booting.filter_map(|class| Some(history.classes.get(&class.name)?.cpu.seconds())).fold(0.0, f64::max);
        let loading = last_whole.map(|run| Self::warm_up(suite, run));
        Self {
            warm_up: loading.map_or(unmeasured, |loading| first_boot.clamp(loading, 2.0 * loading)),
            start: typical(|run| run.fork_start).unwrap_or(0.7),
            start_cpu: typical(|run| run.fork_start_cpu).unwrap_or(1.1),
            jit_share: last_whole.map_or(0.0, |run| run.jit_share),
            measured_forks: last_whole.map_or(1, |run| run.forks.max(1)),
            memory: fork_memory(suite, heap, &history.runs),
            heap,
        }
    }
}

fn fork_memory(suite: &Suite, heap: u64, runs: &[RunRecord]) -> u64 {
    let measured = |run: &RunRecord| {
        // History may come from a larger machine, where the default heap is larger too.
        let most = heap + (2 * JVM_OVERHEAD).max(run.beyond_heap + run.beyond_heap / 8);
        most.min(run.fork_memory + run.fork_memory / 8)
    };
    let reserved = suite.jvm_option("-Xms").and_then(parse_size).unwrap_or(0);
    // A run that was cut short, perhaps for want of memory, shows only the least that a fork needs.
    let is_known = runs.iter().any(|run| run.seconds.is_some() && run.fork_memory > 0);
    let guess = if is_known { 0 } else { heap.min(UNMEASURED_HEAP_LIMIT).max(reserved) + JVM_OVERHEAD };
    runs.iter().map(measured).fold(guess, u64::max)
}

fn parse_size(text: &str) -> Option<u64> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let power = ["", "k", "m", "g", "t"].iter().position(|unit| unit.eq_ignore_ascii_case(&text[digits.len()..]))?;
    digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}
