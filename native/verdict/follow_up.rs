//! Keeps the stock verdict where classes were left out, or ran before their dependencies were known.

use std::collections::{BTreeSet, HashMap};

use super::{Cancelled, Judge, Notice, Runner};
use crate::classes::ClassId;
use crate::footprint::{Need, Needs, closure};
use crate::plan::Scope;

impl<R: Runner> Judge<'_, R> {
    /// Runs in stock order the classes that this run's footprints show to have missed state that they get in stock.
    pub(super) fn follow_up(&mut self) -> Result<(), Cancelled> {
        let Scope { needs: known, records, .. } = &self.case.plan.scope;
        let is_due = *records && !self.halted && !self.limit_reached(0);
        let Some(needs) = is_due.then(|| self.runner.needs(&[])).flatten() else { return Ok(()) };
        let turns = self.sequences.iter().flat_map(|(&fork, classes)| {
            classes.iter().enumerate().map(move |(position, &class)| (class, (fork, position)))
        });
        let turns: HashMap<ClassId, _> = turns.collect();
        let was_met = |need: &Need| match turns.get(&need.writer).zip(turns.get(&need.reader)) {
            // A second run of a class that leaves files may fail where stock's one run does not.
            Some((writer, reader)) => !need.is_in_memory || writer.0 == reader.0 && writer.1 < reader.1,
            None => false,
        };
        let missed = needs.all().iter().filter(|need| known.all().binary_search(need).is_err() && !was_met(need));
        let is_open = |&reader: &ClassId| !self.verdict.settled.get(&reader).is_some_and(|results| results.failed());
        let affected = closure(missed.map(|need| need.reader).filter(is_open), |id| needs.readers_of(id).collect());
        let classes = self.with_needs(affected, &needs);
        if !classes.is_empty() {
            self.left_out.retain(|class| !classes.contains(class));
            self.verdict.repeated = true;
            self.runner.tell(Notice::FollowingUp(classes.len()));
            self.run_in_stock_order(classes.into_iter().collect(), true)?;
        }
        self.verdict.has_followed_up = !self.halted;
        Ok(())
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
        closure(classes, |id| needs.of(id).filter(is_due).map(|need| need.writer).collect())
    }
}
