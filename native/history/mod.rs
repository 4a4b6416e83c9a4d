//! What earlier runs of a suite measured and learned. It holds names, times and digests only.

mod invocations;
mod ledger;
mod store;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use invocations::Invocations;
pub use ledger::{Checkout, Fate, Ledger, PastFailure, PastRun, Seen, Version};
pub use store::{Store, Stored, publish};

use crate::classes::TestClass;
use crate::plan::Compiler;
use crate::settings::Rule;
use crate::verdict::{ClassReport, Outcome, TestReport};

const SAMPLES_KEPT: usize = 5;
/// A test has become slower if it takes this many times as long, and this much more: it may be first in a cold JVM.
const RISE: f64 = 1.5;
const RISE_MILLIS: f64 = 500.0;
const RUNS_KEPT: usize = 12;
/// How long a class that is gone stays known, for branches that still have it.
pub const ABSENCE_MILLIS: u64 = 30 * 24 * 3600 * 1000;
/// A learned rule lapses after this many full runs, in case its cause lay in code that is gone.
const RULE_LIFETIME_RUNS: u32 = 50;

/// The CPU seconds that slices may add to a class, for their set-up and cold code.
const SLICING_CPU_ALLOWANCE: f64 = 10.0;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct History {
    /// Oldest first.
    pub runs: Vec<RunRecord>,
    pub classes: BTreeMap<String, ClassRecord>,
    pub rules: Vec<LearnedRule>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ledger: Ledger,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RunRecord {
    /// Milliseconds since 1970.
    pub at: u64,
    /// The most forks that ran at once.
    pub forks: usize,
    pub cores: usize,
    pub classes: usize,
    /// The wall time, if the run was whole and ran no test twice.
    pub seconds: Option<f64>,
    /// From asking for a fork to its first test.
    pub fork_start: f64,
    pub fork_start_cpu: f64,
    /// The share of the tests' CPU time that went into compiling.
    pub jit_share: f64,
    /// The most that a fork held, with its subprocesses.
    pub fork_memory: u64,
    /// How far that went past the heap's limit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub beyond_heap: u64,
    /// The classes that a fork's tests load.
    pub fork_classes: u64,
    pub compiler: Compiler,
    /// Of all its forks.
    pub cpu: f64,
    /// Its plan knew the classes' times.
    #[serde(default, skip_serializing_if = "is_default")]
    pub had_history: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ClassRecord {
    pub at: u64,
    /// Of its class files, or 0 if its times were read from XML reports.
    pub digest: u64,
    /// How many runs it has been in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub runs: u32,
    /// An unfiltered run has seen all of its tests.
    pub whole: bool,
    pub failed: bool,
    /// It has passed as the first class of a JVM, so it needs no other.
    pub passed_alone: bool,
    /// Its fork found that it cannot be sliced, or slices took far more CPU time than the whole.
    pub is_indivisible: bool,
    /// It failed after earlier classes, so only a pass in stock order shows that it is mended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_polluted: bool,
    pub wall: Samples,
    pub cpu: Samples,
    /// The part of the wall time spent neither computing nor queueing for a core.
    pub wait: Samples,
    /// The part of the wall time outside its tests.
    pub setup: Samples,
    /// Kept unparsed, since planning a large suite has no use for them.
    methods: Option<Box<RawValue>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct MethodRecord {
    pub outcome: Outcome,
    pub wall: Samples,
    pub cpu: Samples,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invocations: Option<Invocations>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LearnedRule {
    pub rule: Rule,
    /// The sum of its classes' digests when it was learned.
    digest: u64,
    runs_left: u32,
}

/// The latest measurements, in milliseconds.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Samples(Vec<u32>);

impl Samples {
    fn push(&mut self, seconds: f64) {
        self.0.push((seconds * 1e3).round() as u32);
        self.0.drain(..self.0.len().saturating_sub(SAMPLES_KEPT));
    }

    pub fn seconds(&self) -> f64 {
        median(self.0.iter().map(|&millis| f64::from(millis) / 1e3)).unwrap_or(0.0)
    }

    /// Whether the latest sample is long enough for any part of it to have risen.
    pub fn could_show_a_rise(&self) -> bool {
        self.0.last().is_some_and(|&millis| f64::from(millis) > RISE_MILLIS)
    }

    /// The seconds before and after a rise, and the runs since, if all later samples are well above all earlier ones.
    pub fn rise(&self) -> Option<(f64, f64, usize)> {
        (2..self.0.len()).find_map(|split| {
            let (earlier, later) = self.0.split_at(split);
            let (high, low) = (f64::from(*earlier.iter().max()?), f64::from(*later.iter().min()?));
            let usual = |samples: &[u32]| Self(samples.into()).seconds();
            (low > RISE * high + RISE_MILLIS).then(|| (usual(earlier), usual(later), later.len()))
        })
    }
}

/// Milliseconds since 1970.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

/// The lower median: an odd run is nearly always a slow one.
pub fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len().checked_sub(1)? / 2).copied()
}

impl ClassRecord {
    pub fn methods(&self) -> BTreeMap<String, MethodRecord> {
        self.methods.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }

    fn record(&mut self, report: &ClassReport, filtered: bool) {
        let mut seen: HashMap<&str, Vec<&TestReport>> = HashMap::new();
        report.tests.iter().for_each(|test| seen.entry(test.method()).or_default().push(test));
        let mut methods = self.methods();
        methods.retain(|name, _| filtered || seen.contains_key(name.as_str()));
        // What the filter left out counts as it did before, so the sample stands for the whole class.
        let left_out =
            || methods.iter().filter(|(name, _)| !seen.contains_key(name.as_str())).map(|(_, method)| method);
        let left_out_wall: f64 = left_out().map(|method| method.wall.seconds()).sum();
        let left_out_cpu: f64 = left_out().map(|method| method.cpu.seconds()).sum();
        self.wall.push(report.wall + left_out_wall);
        self.cpu.push(report.cpu + left_out_cpu);
        self.wait.push(report.wait + (left_out_wall - left_out_cpu).max(0.0));
        self.setup.push(report.setup());
        for (name, tests) in seen {
            let method = methods.entry(name.into()).or_default();
            method.outcome = tests.iter().map(|test| test.outcome).max().unwrap_or_default();
            method.wall.push(tests.iter().map(|test| test.wall).sum());
            method.cpu.push(tests.iter().map(|test| test.cpu).sum());
            method.invocations = Invocations::of(&tests, method.invocations.as_ref());
        }
        self.failed = methods.values().any(|method| method.outcome == Outcome::Failed);
        self.methods = serde_json::value::to_raw_value(&methods).ok();
    }
}

impl History {
    /// The record of a class whose file has not changed since.
    pub fn of_unchanged(&self, class: &TestClass) -> Option<&ClassRecord> {
        self.classes.get(&class.name).filter(|record| record.digest == class.facts.digest)
    }

    /// The whole runs of about this many classes on this many cores, latest first.
    pub fn comparable_runs(&self, cores: usize, classes: usize) -> impl Iterator<Item = &RunRecord> {
        let is_alike = move |run: &&RunRecord| run.cores == cores && run.classes.abs_diff(classes) * 20 <= classes;
        self.runs.iter().rev().filter(|run| run.seconds.is_some()).filter(is_alike)
    }

    pub fn record_class(&mut self, at: u64, class: &TestClass, report: &ClassReport, filtered: bool, alone: bool) {
        if filtered && report.tests.is_empty() {
            return;
        }
        let record = self.classes.entry(class.name.clone()).or_default();
        let edited = record.digest != class.facts.digest;
        if edited || !filtered && !record.whole {
            // Older samples measured something else, and would outvote this one.
            *record = ClassRecord { methods: record.methods.take(), runs: record.runs, ..ClassRecord::default() };
        }
        // Methods that share a cache fill it again in each slice.
        let whole_cpu = record.cpu.seconds();
        record.is_indivisible |=
            report.was_sliced && whole_cpu > 0.0 && report.cpu > 1.5 * whole_cpu + SLICING_CPU_ALLOWANCE;
        record.record(report, filtered);
        (record.at, record.digest) = (at, class.facts.digest);
        record.whole |= !filtered;
        record.runs += 1;
        record.is_polluted = report.is_polluted || filtered && record.is_polluted;
        record.is_indivisible |= report.is_indivisible && !filtered;
        record.passed_alone |= alone && !filtered && !report.failed();
    }

    /// Takes in times that another tool has reported, and says so, unless a run has measured the class.
    pub fn import_class(&mut self, name: &str, report: &ClassReport) -> bool {
        let record = self.classes.entry(name.into()).or_default();
        if record.runs > 0 || record.digest != 0 {
            return false;
        }
        *record = ClassRecord::default();
        record.record(report, false);
        true
    }

    pub fn record_run(&mut self, run: RunRecord, classes: &[TestClass], filtered: bool) {
        if !filtered {
            let digests = digests(classes);
            self.classes
                .retain(|name, record| digests.contains_key(name.as_str()) || record.at + ABSENCE_MILLIS > run.at);
            self.rules.retain(|learned| learned.runs_left > 0 && learned.applies(&digests));
            self.rules.iter_mut().for_each(|learned| learned.runs_left -= 1);
        }
        self.runs.push(run);
        self.trim_runs();
    }

    pub fn learn(&mut self, rule: Rule, classes: &[TestClass]) {
        let digest = digest_of(&rule, &digests(classes)).unwrap_or_default();
        self.rules.retain(|learned| learned.rule != rule);
        self.rules.push(LearnedRule { rule, digest, runs_left: RULE_LIFETIME_RUNS });
    }

    /// The learned rules whose classes are all present and unchanged.
    pub fn rules_in_force(&self, classes: &[TestClass]) -> Vec<Rule> {
        let digests = digests(classes);
        self.rules
            .iter()
            .filter(|learned| learned.runs_left > 0 && learned.applies(&digests))
            .map(|learned| learned.rule.clone())
            .collect()
    }

    /// Keeps the latest runs, and the latest whole one, which filtered runs must not push out.
    fn trim_runs(&mut self) {
        let last_whole = self.runs.iter().rposition(|run| run.seconds.is_some());
        let first_kept = self.runs.len().saturating_sub(RUNS_KEPT);
        let runs = std::mem::take(&mut self.runs).into_iter().enumerate();
        self.runs =
            runs.filter(|(index, _)| *index >= first_kept || Some(*index) == last_whole).map(|(_, run)| run).collect();
    }
}

impl Stored for History {
    const KIND: &str = "history";
    const VERSION: u32 = 1;

    fn merge(&mut self, newer: Self) {
        if self.classes.is_empty() {
            self.classes = newer.classes;
        } else {
            for (name, record) in newer.classes {
                if self.classes.get(&name).is_none_or(|held| held.at <= record.at) {
                    self.classes.insert(name, record);
                }
            }
        }
        self.rules.retain(|held| newer.rules.iter().all(|learned| learned.rule != held.rule));
        self.rules.extend(newer.rules);
        self.ledger.merge(newer.ledger);
        self.runs.extend(newer.runs);
        self.runs.sort_by_key(|run| run.at);
        self.runs.dedup();
        self.trim_runs();
    }
}

impl LearnedRule {
    fn applies(&self, digests: &HashMap<&str, u64>) -> bool {
        digest_of(&self.rule, digests) == Some(self.digest)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn digests(classes: &[TestClass]) -> HashMap<&str, u64> {
    classes.iter().map(|class| (class.name.as_str(), class.facts.digest)).collect()
}

fn digest_of(rule: &Rule, digests: &HashMap<&str, u64>) -> Option<u64> {
    rule.classes.iter().try_fold(0u64, |sum, name| Some(sum.wrapping_add(*digests.get(name.as_str())?)))
}
