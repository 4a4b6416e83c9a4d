//! Keeps the stock verdict where classes were left out, or ran before their dependencies were known.

use std::collections::{BTreeSet, HashMap};

use super::{Cancelled, Fault, Judge, Notice, Runner};
use crate::classes::ClassId;
use crate::footprint::{Need, Needs, closure};
use crate::plan::Scope;

impl<R: Runner> Judge<'_, R> {
    /// Runs in stock order the classes that this run's footprints show to have missed state that they get in stock.
    pub(super) fn follow_up(&mut self) -> Result<(), Cancelled> {
        let is_due = self.case.plan.scope.records && !self.halted && !self.limit_reached(0);
        let Some(needs) = is_due.then(|| self.runner.needs(&[])).flatten() else { return Ok(()) };
        let classes = self.with_needs(self.deprived(&needs), &needs);
        let is_sure = classes.is_empty() || self.repeat(classes.into_iter().collect())?;
        self.verdict.has_followed_up = is_sure && !self.halted;
        Ok(())
    }

    /// The classes with a new need that their fork did not meet, and those that read what they leave.
    fn deprived(&self, needs: &Needs) -> BTreeSet<ClassId> {
        let Scope { needs: known, elsewhere, .. } = &self.case.plan.scope;
        // A class that runs out of turn between two others may undo what the first has left.
        let stretches = self.sequences.values().flat_map(|classes| classes.chunk_by(|a, b| a < b)).enumerate();
        let stretch_of: HashMap<ClassId, usize> =
            stretches.flat_map(|(stretch, classes)| classes.iter().map(move |&class| (class, stretch))).collect();
        let was_met = |need: &Need| match stretch_of.get(&need.writer).zip(stretch_of.get(&need.reader)) {
            // A second run of a class that leaves files may fail where stock's one run does not.
            Some((writer, reader)) => !need.is_in_memory || writer == reader,
            None => elsewhere.contains(&need.writer),
        };
        // With several forks, stock does not say which classes share a JVM, so no result can be put right.
        let is_open = |reader: &ClassId| match self.verdict.settled.get(reader) {
            Some(results) => !results.failed() && self.case.suite.stock_forks <= 1,
            None => !elsewhere.contains(reader),
        };
        let missed = needs.all().iter().filter(|need| known.all().binary_search(need).is_err() && !was_met(need));
        let readers_of = |id| needs.readers_of(id).filter(|reader| !elsewhere.contains(reader)).collect();
        closure(missed.map(|need| need.reader).filter(is_open), readers_of)
    }

    /// Returns whether the outcome is sure to be stock's.
    fn repeat(&mut self, classes: Vec<ClassId>) -> Result<bool, Cancelled> {
        self.left_out.retain(|class| classes.binary_search(class).is_err());
        self.verdict.repeated = true;
        self.runner.tell(Notice::FollowingUp(classes.len()));
        let earlier_faults = self.verdict.faults.len();
        self.run_in_stock_order(classes.clone(), true)?;
        let class_of = |fault: &Fault| if let Fault::FailsInStockOrder(class, _) = fault { Some(*class) } else { None };
        let failed: Vec<ClassId> = self.verdict.faults[earlier_faults..].iter().filter_map(class_of).collect();
        if failed.is_empty() {
            return Ok(true);
        }
        let can_repeat = self.runner.can_repeat(&classes);
        if can_repeat && self.runner.needs(&failed).is_some() {
            return Ok(true);
        }
        self.verdict.faults.extract_if(earlier_faults.., |fault| class_of(fault).is_some()).for_each(drop);
        for class in &failed {
            self.verdict.settled.entry(*class).and_modify(|results| results.is_polluted = false);
        }
        match can_repeat {
            // They may need state that the agent cannot see.
            true => self.replay_stock_order(failed)?,
            false => self.runner.tell(Notice::FailedAgain(failed[0])),
        }
        Ok(can_repeat)
    }

    /// Of the classes that were left out, takes back those that a run of `open` in stock order may need.
    pub(super) fn take_back(&mut self, open: &[ClassId], last: ClassId) -> Vec<ClassId> {
        if self.left_out.is_empty() {
            return Vec::new();
        }
        let needed = self.runner.needs(open).map(|needs| self.with_needs(open.iter().copied().collect(), &needs));
        let shares_jvm = |class: &ClassId| {
            self.case.suite.classes_per_fork.is_none_or(|size| open.iter().any(|other| other / size == class / size))
        };
        let is_needed = |class: &ClassId| needed.as_ref().is_none_or(|needed| needed.contains(class));
        self.left_out.extract_if(..=last, |class| is_needed(class) && shares_jvm(class)).collect()
    }

    fn with_needs(&self, classes: BTreeSet<ClassId>, needs: &Needs) -> BTreeSet<ClassId> {
        let is_due = |need: &&Need| need.is_in_memory || self.left_out.contains(&need.writer);
        let companions =
            |id| self.case.plan.scope.companions.iter().filter(move |set| set.contains(&id)).flatten().copied();
        closure(classes, |id| needs.of(id).filter(is_due).map(|need| need.writer).chain(companions(id)).collect())
    }
}
