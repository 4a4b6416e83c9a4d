//! Keeps the stock verdict where classes were left out, or ran before their dependencies were known.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Cancelled, Judge, Notice, Runner};
use crate::classes::ClassId;
use crate::footprint::{Need, Needs, closure};
use crate::plan::Scope;

/// What the stored footprints and those of this run show.
pub struct Insight {
    pub needs: Needs,
    /// The classes that can need nothing beyond `needs`.
    pub transparent: HashSet<ClassId>,
    /// A second run of these may not find the world outside its JVM as the first did.
    pub unrepeatable: HashSet<ClassId>,
}

impl<R: Runner> Judge<'_, R> {
    /// Runs in stock order the classes that this run's footprints show to have missed state that they get in stock.
    pub(super) fn follow_up(&mut self) -> Result<(), Cancelled> {
        let is_due = self.case.plan.scope.records && !self.halted && !self.limit_reached(0);
        let Some(insight) = is_due.then(|| self.runner.insight(&self.case.plan.scope)).flatten() else { return Ok(()) };
        let classes = self.with_needs(self.deprived(&insight.needs), &insight.needs);
        let is_sure = classes.is_empty() || self.repeat(classes.into_iter().collect(), &insight)?;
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
            _ if self.replayed.contains(&need.writer) && self.replayed.contains(&need.reader) => true,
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
    fn repeat(&mut self, classes: Vec<ClassId>, insight: &Insight) -> Result<bool, Cancelled> {
        // The others that were left out stay so unless they fail, which may be for want of state that is hidden.
        self.left_out.retain(|class| classes.binary_search(class).is_err() || !insight.transparent.contains(class));
        let on_trial: Vec<ClassId> = classes.iter().copied().filter(|class| self.left_out.contains(class)).collect();
        let can_repeat = classes.iter().all(|class| !insight.unrepeatable.contains(class));
        self.verdict.repeated = true;
        self.runner.tell(Notice::FollowingUp(classes.len()));
        let failed = self.run_unseen_but(classes, &on_trial, true)?;
        if can_repeat && failed.iter().all(|results| insight.transparent.contains(&results.class)) {
            self.blame(failed);
            return Ok(true);
        }
        let (open, excused): (Vec<ClassId>, Vec<ClassId>) =
            failed.iter().map(|results| results.class).partition(|class| can_repeat || on_trial.contains(class));
        excused.iter().take(1).for_each(|&class| self.runner.tell(Notice::FailedAgain(class)));
        self.left_out.retain(|class| !open.contains(class));
        self.replay_stock_order(open)?;
        Ok(excused.is_empty())
    }

    /// Of the classes that were left out, takes back those that a run of `open` in stock order may need.
    pub(super) fn take_back(&mut self, open: &[ClassId], last: ClassId) -> Vec<ClassId> {
        if self.left_out.is_empty() {
            return Vec::new();
        }
        let insight = self
            .runner
            .insight(&self.case.plan.scope)
            .filter(|insight| open.iter().all(|class| insight.transparent.contains(class)));
        let needed = insight.map(|insight| self.with_needs(open.iter().copied().collect(), &insight.needs));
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
