//! Rules on the slices of a class together: the tool gets all of them as one class, or none.

use std::collections::BTreeSet;

use super::{ClassReport, Doubt, Ending, Judge, Report, Runner};
use crate::classes::ClassId;
use crate::plan::Slicing;
use crate::schedule::UnitId;
use crate::settings::Effect;

impl<R: Runner> Judge<'_, R> {
    pub(super) fn weigh_slice(&mut self, report: Report, count: usize) {
        let class = report.assignment.unit.class;
        let arrived = self.slices.entry(class).or_default();
        arrived.push(report);
        if arrived.len() < count {
            return;
        }
        let mut slices = std::mem::take(arrived);
        slices.sort_by_key(|slice| slice.assignment.unit.id);
        for idle in slices.extract_if(.., |slice| came_for_nothing(slice)) {
            self.runner.discard(idle.assignment.unit.id);
        }
        let units: Vec<UnitId> = slices.iter().map(|slice| slice.assignment.unit.id).collect();
        let results = merged(class, &slices);
        if let Some(position) = slices.iter().position(|slice| matches!(slice.ending, Ending::TimedOut(_))) {
            self.runner.publish_slices(&units);
            self.settle_as_it_stands(Report { classes: vec![results], ..slices.swap_remove(position) }, &[]);
            return;
        }
        if slices.iter().any(|slice| slice.has_diverged) {
            self.add_rule(vec![class], Effect { unsplit: true, ..Effect::default() });
        }
        let skips = self.new_skips(&results);
        let Some((doubt, troubled)) =
            doubt_in(class, &slices).or((!skips.is_empty()).then(|| (Doubt::Skipped, &slices[0])))
        else {
            self.runner.publish_slices(&units);
            return self.settle(results, false);
        };
        units.into_iter().for_each(|unit| self.runner.discard(unit));
        let tests = if doubt == Doubt::Skipped { skips } else { results.failures().cloned().collect() };
        self.suspect(troubled, &results, doubt, tests);
        // Whatever ran before any of its slices may have polluted it.
        let before: BTreeSet<ClassId> = slices.iter().flat_map(|slice| self.predecessors(slice.fork, class)).collect();
        let suspect = self.suspects.get_mut(&class).expect("it was just suspected");
        (suspect.before, suspect.was_sliced) = (Vec::from_iter(before), count > 1);
    }
}

/// The gravest doubt, and the slice that raises it.
fn doubt_in(class: ClassId, slices: &[Report]) -> Option<(Doubt, &Report)> {
    let first = |doubt, raises: &dyn Fn(&Report) -> bool| Some((doubt, slices.iter().find(|slice| raises(slice))?));
    first(Doubt::Crashed, &|slice| slice.culprit().is_some())
        .or_else(|| first(Doubt::Failed, &|slice| slice.stray_failure || slice.of(class).failed()))
        .or_else(|| first(Doubt::Unreported, &|slice| slice.ending != Ending::Finished || slice.has_diverged))
}

/// A fork that joined and claimed no method holds no result, even if its set-up of the class failed.
fn came_for_nothing(slice: &Report) -> bool {
    slice.assignment.slicing == Slicing::Joins && !slice.has_claimed && slice.ending == Ending::Finished
}

fn merged(class: ClassId, slices: &[Report]) -> ClassReport {
    let parts = slices.iter().map(|slice| slice.of(class));
    let whole = parts.reduce(|mut whole, part| {
        whole.wall += part.wall;
        whole.cpu += part.cpu;
        whole.wait += part.wait;
        whole.tests.extend(part.tests);
        whole.lost.extend(part.lost);
        ClassReport { was_sliced: true, ..whole }
    });
    whole.unwrap_or_default()
}
