//! Judges a fork that is the stock run in all but its compiler flags. What goes wrong there is final, as in stock,
//! unless it comes and goes with the flags.

use super::{Cancelled, Doubt, Ending, Judge, Notice, Report, Runner, TestReport};
use crate::classes::ClassId;
use crate::plan::Assignment;

impl<R: Runner> Judge<'_, R> {
    /// Takes a finished report for final, or holds it until the fork has ended.
    pub(super) fn weigh_tuned(&mut self, report: Report) {
        let doubts = self.doubts_in(&report);
        if doubts.is_empty() {
            return self.weigh_finished(&report, |_| true);
        }
        for &(class, _) in doubts.iter().filter(|(class, _)| report.of(*class).failed()) {
            self.runner.tell(Notice::Suspected(class, Doubt::Failed));
        }
        self.doubted_tuned.push(report);
    }

    pub(super) fn settle_doubted_tuned(&mut self) -> Result<(), Cancelled> {
        let reports = std::mem::take(&mut self.doubted_tuned);
        let Some(&last) = reports.iter().flat_map(|report| &report.assignment.classes).max() else { return Ok(()) };
        let mut doubts: Vec<_> = reports.iter().flat_map(|report| self.doubts_in(report)).collect();
        for stock_flags in [true, false] {
            if doubts.is_empty() || self.halted {
                break;
            }
            self.verdict.repeated = true;
            self.runner.tell(Notice::ReplayingStockOrder(last + 1));
            let probe = self.probe(Assignment { stock_flags, ..self.in_isolation((0..=last).collect()) })?;
            let is_sound = probe.ending == Ending::Finished;
            doubts.retain(|(class, tests)| (is_sound && probe.of(*class).clears(tests)) == stock_flags);
        }
        let is_unaffected = |class| doubts.iter().all(|(affected, _)| *affected != class);
        reports.iter().for_each(|report| self.weigh_finished(report, is_unaffected));
        Ok(())
    }

    /// For each class, the tests that failed, or else those that skipped although they passed last time.
    fn doubts_in(&self, report: &Report) -> Vec<(ClassId, Vec<TestReport>)> {
        let doubts = report.classes.iter().map(|results| match results.failed() {
            true => (results.class, results.failures().cloned().collect()),
            false => (results.class, self.skips_that_passed(results).unwrap_or_default()),
        });
        doubts.filter(|(_, tests)| !tests.is_empty()).collect()
    }
}
