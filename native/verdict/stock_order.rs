//! Runs classes as the stock build does. What happens here is final, so the tool sees it at once.

use std::collections::HashSet;

use super::{Cancelled, ClassReport, Ending, Fault, Judge, Notice, Report, Runner};
use crate::classes::{self, ClassId};

pub(super) struct Leftover {
    /// A crash kept them from running.
    pub never_began: Vec<ClassId>,
    unseen_failures: Vec<ClassReport>,
}

impl<R: Runner> Judge<'_, R> {
    /// Runs the suite from its start up to the last of these classes, repeating settled ones unseen.
    pub(super) fn replay_stock_order(&mut self, mut open: Vec<ClassId>) -> Result<(), Cancelled> {
        let Some(&last) = open.iter().max().filter(|_| !self.halted) else { return Ok(()) };
        // TestNG orders a suite itself, and refuses one that lacks a class that another depends on.
        let last = if classes::use_testng(self.case.classes) { self.case.classes.len() - 1 } else { last };
        open.extend(self.take_back(&open, last));
        let mut classes = match self.case.suite.classes_per_fork {
            None => (0..=last).collect(),
            // Only classes that share a JVM in stock can affect each other's state.
            Some(size) => {
                let jvms: HashSet<usize> = open.iter().map(|class| class / size).collect();
                (0..=last).filter(|class| jvms.contains(&(class / size))).collect::<Vec<_>>()
            }
        };
        classes.retain(|class| !self.left_out.contains(class));
        // Those that wait behind a pause have their own turn later.
        let is_waiting = |class: &ClassId| !self.verdict.settled.contains_key(class) && !open.contains(class);
        let waiting: Vec<ClassId> = classes.iter().copied().filter(is_waiting).collect();
        self.verdict.repeated = true;
        self.runner.tell(Notice::ReplayingStockOrder(classes.len()));
        self.replayed = classes.iter().copied().collect();
        let failed = self.run_unseen_but(classes, &waiting, true)?;
        self.blame(failed);
        Ok(())
    }

    pub(super) fn run_in_stock_order(&mut self, classes: Vec<ClassId>, alone: bool) -> Result<(), Cancelled> {
        let failed = self.run_unseen_but(classes, &[], alone)?;
        self.blame(failed);
        Ok(())
    }

    /// Fails the build for failures that the tool has not seen.
    pub(super) fn blame(&mut self, failed: Vec<ClassReport>) {
        for results in failed {
            self.verdict.settled.entry(results.class).and_modify(|earlier| earlier.is_polluted = true);
            let tests = results.failures().map(|test| test.name.clone()).collect();
            self.verdict.faults.push(Fault::FailsInStockOrder(results.class, tests));
        }
    }

    /// The tool sees neither the settled classes nor those that wait. Returns their new failures.
    pub(super) fn run_unseen_but(
        &mut self,
        classes: Vec<ClassId>,
        waiting: &[ClassId],
        alone: bool,
    ) -> Result<Vec<ClassReport>, Cancelled> {
        let mut failed = Vec::new();
        let size = self.case.suite.classes_per_fork.unwrap_or(usize::MAX);
        let of_other_shards = classes.iter().filter(|class| self.verdict.elsewhere.contains(class));
        let waiting: &[ClassId] = &waiting.iter().chain(of_other_shards).copied().collect::<Vec<_>>();
        for jvm in classes.chunk_by(|a, b| a / size == b / size) {
            let mut rest = jvm.to_vec();
            while !rest.is_empty() && !self.halted {
                let is_muted = |class: &ClassId| self.verdict.settled.contains_key(class) || waiting.contains(class);
                let mut assignment = self.in_isolation(rest.clone());
                assignment.live_except = Some(rest.iter().copied().filter(is_muted).collect());
                assignment.skipping = self.limit_reached(0);
                assignment.unit.alone = alone;
                let (report, fork_failed) = self.run_one(assignment)?;
                self.verdict.blamed.extend(fork_failed.then_some(report.fork));
                let leftover = self.settle_as_it_stands(report, waiting);
                rest = leftover.never_began;
                failed.extend(leftover.unseen_failures);
            }
        }
        Ok(failed)
    }

    /// Takes a report for final.
    pub(super) fn settle_as_it_stands(&mut self, mut report: Report, waiting: &[ClassId]) -> Leftover {
        let culprit = report.culprit();
        self.verdict.has_stray_failure |= report.stray_failure;
        let ended_early = matches!(report.ending, Ending::Crashed(_) | Ending::TimedOut(_));
        let began: HashSet<ClassId> = report.classes.iter().map(|results| results.class).collect();
        let mut rest: Vec<ClassId> =
            report.assignment.classes.iter().copied().filter(|class| !began.contains(class)).collect();
        for class in rest.extract_if(.., |&mut class| !ended_early || Some(class) == culprit) {
            report.classes.push(ClassReport { class, ..Default::default() });
        }
        let mut unseen_failures = Vec::new();
        let first_in_jvm = report.assignment.unit.own_jvm;
        for (position, mut results) in report.classes.into_iter().enumerate() {
            let class = results.class;
            if Some(class) == culprit {
                // The crash is the fault; it clears nothing, and explains the tests that are missing.
                self.suspects.remove(&class);
                results.lost.clear();
            }
            match self.verdict.settled.get(&class) {
                None if waiting.contains(&class) && Some(class) != culprit => {
                    unseen_failures.extend(results.failed().then_some(results));
                }
                None => self.settle(results, first_in_jvm && position == 0 && Some(class) != culprit),
                Some(earlier) if results.failed() && !earlier.failed() => unseen_failures.push(results),
                Some(_) => {}
            }
        }
        if report.ending != Ending::Finished {
            self.verdict.blamed.push(report.fork);
        }
        match report.ending {
            Ending::Crashed(Some(class)) => self.verdict.faults.push(Fault::Crashed(class)),
            // No class explains it, so another JVM would end the same way.
            Ending::Crashed(None) => self.halted = true,
            Ending::TimedOut(culprit) => {
                self.verdict.faults.extend(culprit.map(Fault::TimedOut));
                // The limit is on a JVM's life, and in stock the whole suite ends with that JVM.
                self.halted |= self.case.suite.classes_per_fork.is_none();
            }
            Ending::Finished | Ending::Undelivered => {}
        }
        Leftover { never_began: if culprit.is_some() { rest } else { Vec::new() }, unseen_failures }
    }
}
