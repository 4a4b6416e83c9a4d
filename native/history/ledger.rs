//! The long view of a suite: how its time has moved, and what became of each failure.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::ABSENCE_MILLIS;

const RUNS_KEPT: usize = 100;
const FAILURES_KEPT: usize = 2000;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// Both oldest first.
    pub runs: Vec<PastRun>,
    pub failures: Vec<PastFailure>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PastRun {
    /// Milliseconds since 1970.
    pub at: u64,
    pub millis: u64,
    pub tests: usize,
    pub failed: usize,
    /// No filter or selection left tests out.
    pub is_full: bool,
}

/// One stretch of runs in which a test failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PastFailure {
    pub class: String,
    /// Empty if the class failed as a whole.
    pub method: String,
    pub first_at: u64,
    pub last_at: u64,
    pub fate: Fate,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// It has not passed since it last failed, with this.
    Open(Version),
    Flaky,
    Code,
    Upkeep,
    Both,
}

/// What a test ran with.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// None outside a git checkout.
    pub commit: Option<String>,
    /// Of the name of the branch, if one is known.
    pub branch: Option<u64>,
    /// Of the class path without the test folders.
    pub code: u64,
    /// Of the test folders.
    pub tests: u64,
    /// Of the test's own class.
    pub class: u64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Seen {
    Failed,
    /// It failed and then passed within the run.
    Flaked,
}

/// The checkout as it is now. Its answers take time, so a green run with no open failure asks nothing.
pub trait Checkout {
    fn follows(&mut self, earlier: &Version) -> bool;
    fn version(&mut self, class: &str) -> Version;
}

impl Ledger {
    pub fn record_run(&mut self, run: PastRun) {
        self.runs.push(run);
        self.trim();
    }

    /// `seen` and `passed` go by class and method.
    pub fn follow_failures(
        &mut self,
        at: u64,
        mut seen: BTreeMap<(&str, &str), Seen>,
        mut passed: impl FnMut(&str, &str) -> bool,
        checkout: &mut impl Checkout,
    ) {
        let mut continued = Vec::new();
        // Latest first, since the checkout answers only for a few commits. Old ones are on branches that are gone.
        for failure in self.failures.iter_mut().rev().filter(|failure| failure.last_at + ABSENCE_MILLIS > at) {
            let Fate::Open(before) = &failure.fate else { continue };
            let (class, method) = (failure.class.as_str(), failure.method.as_str());
            let fails_again = seen.get(&(class, method)) == Some(&Seen::Failed);
            if !(fails_again || passed(class, method)) || !checkout.follows(before) {
                continue;
            }
            let now = checkout.version(class);
            continued.extend(fails_again.then(|| (class.to_string(), method.to_string())));
            (failure.fate, failure.last_at) = (if fails_again { Fate::Open(now) } else { before.mended_by(&now) }, at);
        }
        continued.sort_unstable();
        seen.retain(|&(class, method), _| {
            continued.binary_search_by(|known| (known.0.as_str(), known.1.as_str()).cmp(&(class, method))).is_err()
        });
        for ((class, method), how) in seen.into_iter().take(FAILURES_KEPT) {
            let fate = if how == Seen::Failed { Fate::Open(checkout.version(class)) } else { Fate::Flaky };
            let (class, method) = (class.into(), method.into());
            self.failures.push(PastFailure { class, method, first_at: at, last_at: at, fate });
        }
        self.trim();
    }

    pub fn merge(&mut self, newer: Self) {
        self.runs.extend(newer.runs);
        self.runs.sort_by_key(|run| run.at);
        self.runs.dedup();
        let mut latest: HashMap<(u64, String, String), PastFailure> = HashMap::new();
        self.failures.extend(newer.failures);
        self.failures.sort_by_key(|failure| failure.last_at);
        for failure in self.failures.drain(..) {
            latest.insert((failure.first_at, failure.class.clone(), failure.method.clone()), failure);
        }
        self.failures.extend(latest.into_values());
        self.failures.sort_by(|a, b| (a.first_at, &a.class, &a.method).cmp(&(b.first_at, &b.class, &b.method)));
        self.trim();
    }

    fn trim(&mut self) {
        self.failures.drain(..self.failures.len().saturating_sub(FAILURES_KEPT));
        // Runs of single tests are many, and must not push out the full ones.
        while self.runs.len() > RUNS_KEPT {
            let mut older = self.runs.iter().take(self.runs.len() - RUNS_KEPT / 5);
            self.runs.remove(older.position(|run| !run.is_full).unwrap_or(0));
        }
    }
}

impl Version {
    fn mended_by(&self, now: &Self) -> Fate {
        match (self.code != now.code, self.class != now.class) {
            (true, true) => Fate::Both,
            (true, false) => Fate::Code,
            // A helper, a resource or a test that polluted it.
            (false, changed) if changed || self.tests != now.tests => Fate::Upkeep,
            (false, _) => Fate::Flaky,
        }
    }
}
