//! Judges a fork that is the stock run in all but its compiler flags. What goes wrong there is final, as in stock,
//! unless it comes and goes with the flags.

use super::{Cancelled, Doubt, Ending, Judge, Notice, Outcome, Report, Runner, TestReport};
use crate::classes::ClassId;
use crate::plan::Assignment;

/// Whether each probe has the stock flags. After one pair, a test that fails half the time would often seem to follow them.
const PROBES: [bool; 4] = [true, false, true, false];

impl<R: Runner> Judge<'_, R> {
    /// Takes a report for final, or holds it until the fork has ended. Returns what a crash kept from running.
    pub(super) fn weigh_tuned(&mut self, report: Report) -> Option<Assignment> {
        if report.ending != Ending::Finished {
            // The tool has some of its results already, and nobody knows which.
            self.runner.publish(report.assignment.unit.id, &[]);
            self.verdict.repeated = true;
            let rest = self.settle_as_it_stands(report, &[]).never_began;
            return (!rest.is_empty()).then(|| self.in_isolation(rest));
        }
        let doubts = self.doubts_in(&report);
        for (class, _) in doubts.iter().filter(|(_, tests)| tests[0].outcome == Outcome::Failed) {
            self.runner.tell(Notice::Suspected(*class, Doubt::Failed));
        }
        if doubts.is_empty() {
            self.weigh_finished(&report, |_| true);
        } else {
            self.doubted_tuned.push(report);
        }
        None
    }

    pub(super) fn settle_doubted_tuned(&mut self) -> Result<(), Cancelled> {
        let reports = std::mem::take(&mut self.doubted_tuned);
        let mut doubts: Vec<_> = reports.iter().flat_map(|report| self.doubts_in(report)).collect();
        for stock_flags in PROBES {
            let Some(last) = doubts.iter().map(|(class, _)| *class).max().filter(|_| !self.halted) else { break };
            self.verdict.repeated = true;
            self.runner.tell(Notice::ReplayingStockOrder(last + 1));
            let probe = self.probe(Assignment { stock_flags, ..self.in_isolation((0..=last).collect()) })?;
            doubts.retain(|(class, tests)| {
                let again = probe.of(*class);
                let recurs = |doubted: &TestReport| {
                    again.tests.iter().any(|test| test.method() == doubted.method() && test.outcome == doubted.outcome)
                };
                if stock_flags { again.clears(tests) } else { tests.iter().any(recurs) }
            });
        }
        let is_unaffected = |class| doubts.iter().all(|(affected, _)| *affected != class);
        reports.iter().for_each(|report| self.weigh_finished(report, is_unaffected));
        Ok(())
    }

    /// For each class, the tests that failed, or else those whose assumptions held last time.
    fn doubts_in(&self, report: &Report) -> Vec<(ClassId, Vec<TestReport>)> {
        let doubts = report.classes.iter().map(|results| {
            let mut tests: Vec<_> = results.failures().cloned().collect();
            if tests.is_empty() {
                let skips = self.skips_that_passed(results).into_iter().flatten();
                tests.extend(skips.filter(|test| test.outcome == Outcome::Assumed));
            }
            (results.class, tests)
        });
        doubts.filter(|(_, tests)| !tests.is_empty()).collect()
    }
}
