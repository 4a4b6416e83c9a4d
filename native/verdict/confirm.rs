//! Confirms suspects: alone, then after their predecessors, and in stock order where doubt remains.

use std::collections::{BTreeMap, BTreeSet};

use super::{Cancelled, Doubt, Ending, Judge, Notice, Runner};
use crate::classes::ClassId;
use crate::schedule::ForkId;

/// Suspects get a JVM each while all those starts take less than this, or than a tenth of the run.
const SEPARATE_START_SECONDS: f64 = 4.0;

impl<R: Runner> Judge<'_, R> {
    pub(super) fn confirm(&mut self) -> Result<(), Cancelled> {
        let mut suspects: Vec<ClassId> = self.suspects.keys().copied().collect();
        if suspects.is_empty() || self.halted {
            return Ok(());
        }
        self.runner.tell(Notice::Confirming(suspects.len()));
        if self.case.suite.jvm_per_class() {
            // Alone in a fresh JVM is how stock runs each of them, but after classes that may leave it files.
            let last = suspects.iter().rfind(|id| self.suspects[id].is_failure()).copied().unwrap_or(0);
            suspects.extend(self.verdict.elsewhere.range(..last));
            suspects.sort_unstable();
            return self.run_in_stock_order(suspects, true);
        }
        suspects.retain(|id| self.suspects[id].doubt != Doubt::Masked);
        let starts = suspects.len() as f64 * self.case.plan.terms.fork_start;
        let all_real_failures = suspects.iter().all(|id| self.suspects[id].is_failure());
        let separately = all_real_failures && starts < SEPARATE_START_SECONDS.max(self.runner.seconds() / 10.0);
        let mut passed = Vec::new();
        for batch in suspects.chunks(if separately { 1 } else { suspects.len().max(1) }) {
            passed.extend(self.try_without_predecessors(batch)?);
        }

        // A run in stock order is needed up to here anyway, and it answers for all that it reaches.
        let reach = self.suspects.keys().copied().filter(|id| !passed.contains(id)).max();
        let mut by_fork: BTreeMap<ForkId, Vec<ClassId>> = BTreeMap::new();
        for class in passed.into_iter().filter(|&class| Some(class) > reach) {
            by_fork.entry(self.suspects[&class].fork).or_default().push(class);
        }
        let mut doubted_again = Vec::new();
        for classes in by_fork.into_values() {
            doubted_again.extend(self.try_after_predecessors(&classes)?);
        }
        let open = self.suspects.keys().copied().chain(doubted_again).collect();
        self.replay_stock_order(open)
    }

    /// Settles what one fresh JVM can, and returns the classes that passed but may have been polluted.
    fn try_without_predecessors(&mut self, batch: &[ClassId]) -> Result<Vec<ClassId>, Cancelled> {
        let (report, fork_failed) = self.run_one(self.in_isolation(batch.to_vec()))?;
        let sound = report.ending == Ending::Finished && !report.stray_failure && !fork_failed;
        let (mut passed, mut withheld) = (Vec::new(), Vec::new());
        for &class in batch {
            let results = report.of(class);
            let alone = report.classes.first().is_none_or(|first| first.class == class);
            let record = self.case.history.of_unchanged(&self.case.classes[class]);
            let needs_no_other = class == 0 || record.is_some_and(|record| record.passed_alone);
            let may_be_polluted = !self.stock_predecessors(class).is_empty();
            let suspect = self.suspects.get_mut(&class).expect("only suspects are confirmed");
            let clear = sound && results.clears(&suspect.tests);
            suspect.may_be_polluted = clear;
            if alone {
                suspect.passes_alone = Some(clear);
            }
            let is_final = match suspect.doubt {
                _ if !sound => false,
                _ if results.failed() => alone && needs_no_other,
                Doubt::Unreported | Doubt::Masked => true,
                // With no history of passing, a skip that repeats here is the test's own.
                Doubt::Skipped => clear || record.is_none() || alone && needs_no_other,
                Doubt::Failed | Doubt::Crashed => clear && !may_be_polluted,
            };
            if is_final {
                self.settle(results, alone);
                continue;
            }
            withheld.push(class);
            if clear {
                passed.push(class);
                self.verdict.passed_alone.extend(alone.then_some(class));
            }
        }
        self.release(&report.assignment, &withheld);
        Ok(passed)
    }

    /// Returns the predecessors that failed this time, although they passed before.
    fn try_after_predecessors(&mut self, suspects: &[ClassId]) -> Result<Vec<ClassId>, Cancelled> {
        let mut classes: BTreeSet<ClassId> =
            suspects.iter().flat_map(|&class| self.stock_predecessors(class)).collect();
        classes.extend(suspects);
        let (report, fork_failed) = self.run_one(self.in_isolation(classes.iter().copied().collect()))?;
        let sound = report.ending == Ending::Finished && !report.stray_failure && !fork_failed;
        let (mut withheld, mut doubted) = (Vec::new(), Vec::new());
        for class in classes {
            let results = report.of(class);
            if sound && suspects.contains(&class) && results.clears(&self.suspects[&class].tests) {
                self.settle(results, false);
                continue;
            }
            withheld.push(class);
            let passed_before = self.verdict.settled.get(&class).is_some_and(|settled| !settled.failed());
            doubted.extend((passed_before && results.failed()).then_some(class));
        }
        self.release(&report.assignment, &withheld);
        Ok(doubted)
    }

    /// The classes that ran before a suspect in its fork, and would run before it in stock.
    fn stock_predecessors(&self, class: ClassId) -> Vec<ClassId> {
        self.suspects[&class].before.iter().copied().filter(|&earlier| earlier < class).collect()
    }
}
