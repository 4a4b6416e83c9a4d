//! What a fork reported about one assignment.

use serde::{Deserialize, Serialize};

use crate::classes::ClassId;
use crate::plan::Assignment;
use crate::schedule::ForkId;

/// Names that the tools give to a failure of a class as a whole.
const CLASS_LEVEL_NAMES: [&str; 4] = ["", "initializationError", "classMethod", "executionError"];

/// In order of weight, for a method whose invocations differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    #[default]
    Passed,
    Skipped,
    /// Skipped by a failed assumption, where the tool tells the two apart.
    Assumed,
    Failed,
}

#[derive(Debug, Clone, Default)]
pub struct TestReport {
    pub name: String,
    pub outcome: Outcome,
    /// On the build's clock.
    pub start: f64,
    pub wall: f64,
    pub cpu: f64,
    pub failure: Option<Box<Failure>>,
    /// Its place in a parameterized method, and a digest of the arguments as its name shows them.
    pub invocation: Option<(u64, u64)>,
}

#[derive(Debug, Clone, Default)]
pub struct Failure {
    /// The test's name and class as the tool's XML gives them.
    pub label: String,
    pub class_name: String,
    pub kind: String,
    pub message: String,
    pub trace: String,
}

#[derive(Debug, Clone, Default)]
pub struct ClassReport {
    pub class: ClassId,
    pub start: f64,
    pub wall: f64,
    pub cpu: f64,
    pub wait: f64,
    pub tests: Vec<TestReport>,
    /// Failures that the tool's own retry overcame.
    pub retried: Vec<TestReport>,
    /// Tests that the framework planned and then never reported.
    pub lost: Vec<String>,
    /// It was allowed to be sliced, and did not offer its methods.
    pub is_indivisible: bool,
    /// Several forks ran it, so its times are their sums.
    pub was_sliced: bool,
    /// It failed after the classes that precede it in stock, and is not known to fail without them.
    pub is_polluted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    Finished,
    /// The fork finished the work, but died before the build tool had all of its results.
    Undelivered,
    /// With the class that was running, if one was.
    Crashed(Option<ClassId>),
    /// The build tool's own time limit ended the fork.
    TimedOut(Option<ClassId>),
}

#[derive(Debug, Clone)]
pub struct Report {
    pub assignment: Assignment,
    pub fork: ForkId,
    /// The classes that began, in the order that they did.
    pub classes: Vec<ClassReport>,
    pub ending: Ending,
    /// Something failed that belongs to none of the classes.
    pub stray_failure: bool,
    /// The suite has had no other fork, and this one differs from stock's at most in its compiler flags.
    pub sole_stock_fork: bool,
    /// If the class was sliced, how many reports it has in all.
    pub slices: Option<usize>,
    /// The fork joined a class, and was given a method of it.
    pub has_claimed: bool,
    /// The forks that shared a method of the class saw different arguments.
    pub has_diverged: bool,
}

/// A test's name without arguments or invocation number, which may differ between runs.
pub fn method_of(test: &str) -> &str {
    test.split(['(', '[', '{']).next().unwrap_or_default().trim_end()
}

impl TestReport {
    pub fn method(&self) -> &str {
        method_of(&self.name)
    }

    pub fn is_class_level(&self) -> bool {
        CLASS_LEVEL_NAMES.contains(&self.name.as_str())
    }
}

impl ClassReport {
    pub fn failed(&self) -> bool {
        !self.lost.is_empty() || self.failures().next().is_some()
    }

    /// The part of the wall time outside its tests.
    pub fn setup(&self) -> f64 {
        (self.wall - self.tests.iter().map(|test| test.wall).sum::<f64>()).max(0.0)
    }

    pub fn failures(&self) -> impl Iterator<Item = &TestReport> {
        self.tests.iter().filter(|test| test.outcome == Outcome::Failed)
    }

    /// Whether nothing failed here, and each of these tests is seen to pass.
    pub fn clears(&self, doubted: &[TestReport]) -> bool {
        let passes = |doubted: &TestReport| {
            let exact = self.tests.iter().any(|test| test.name == doubted.name);
            let is_it = |test: &&TestReport| match exact {
                true => test.name == doubted.name,
                false => doubted.is_class_level() || test.method() == doubted.method(),
            };
            self.tests.iter().filter(is_it).any(|test| test.outcome == Outcome::Passed)
        };
        !self.failed() && doubted.iter().all(passes)
    }
}

impl Report {
    /// What a class reported; one without tests reports nothing.
    pub fn of(&self, class: ClassId) -> ClassReport {
        let found = self.classes.iter().find(|report| report.class == class);
        found.cloned().unwrap_or(ClassReport { class, ..ClassReport::default() })
    }

    pub fn culprit(&self) -> Option<ClassId> {
        match self.ending {
            Ending::Crashed(culprit) | Ending::TimedOut(culprit) => culprit,
            Ending::Finished | Ending::Undelivered => None,
        }
    }
}
