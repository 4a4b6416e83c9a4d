//! Leaves out the classes that have passed with just the inputs that they have now.

mod bodies;
mod contents;
mod graph;
mod inputs;
mod links;
mod observed;
mod outline;
mod passes;
mod remember;
mod setup;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use contents::{code_and_tests, combine, is_own};
pub use observed::Observed;
pub use passes::Passes;
pub use remember::Outcome;

use crate::classes::{ClassId, TestClass};
use crate::footprint::{Benign, Needs};
use crate::history::History;
use crate::plan;
use crate::settings::Settings;
use crate::suite::Suite;
use bodies::Bodies;
use inputs::Inputs;
use passes::{InputId, Pass};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    All,
    Changed,
    Static,
    Modules,
}

/// Why a class runs.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// This input differs from when it last passed.
    Changed(String),
    /// It has no pass in this mode.
    New,
    Failed,
    Flaky,
    /// This input has no digest.
    Uncertain(String),
    /// It has other classes before it than when it passed.
    Moved,
    /// It reads what this class leaves.
    After(String),
    /// This class needs it.
    NeededBy(String),
    /// Another class of its suite runs.
    Suite,
    Coverage,
    /// The run only records.
    Recording,
}

pub struct Selection {
    /// The way in which passes are judged and stored, which is never `All`.
    pub mode: Mode,
    /// By class; one that is left out has none.
    pub reasons: Vec<Option<Reason>>,
    inputs: Inputs,
    passes: Passes,
    /// By class, which of its passes holds now.
    matches: Vec<Option<usize>>,
}

/// All that is known of a suite when it is selected from.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub suite: &'a Suite,
    pub classes: &'a [TestClass],
    pub history: &'a History,
    pub needs: &'a Needs,
    /// Classes that rules or TestNG keep together.
    pub companions: &'a [Vec<ClassId>],
    pub settings: &'a Settings,
}

impl Mode {
    pub const NAMES: [&str; 4] = ["all", "changed", "static", "modules"];

    pub fn named(name: &str) -> Self {
        [Self::Changed, Self::Static, Self::Modules].into_iter().find(|mode| mode.name() == name).unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// A filter means that the user has chosen, and a recording tells later runs what has passed.
    pub fn of_run(suite: &Suite, settings: &Settings, can_record: bool) -> Option<Self> {
        match settings.select {
            _ if suite.filtered && suite.explain.is_none() || suite.diagnose.is_some() => None,
            Self::All => (settings.record && can_record).then_some(Self::Changed),
            Self::Changed if !can_record => Some(Self::Static),
            chosen => Some(chosen),
        }
    }
}

/// Reads the class path. On failure, returns a notice.
pub fn read_inputs(suite: &Suite, settings: &Settings, history: &Path, mode: Mode) -> Result<Inputs, String> {
    Inputs::read(suite, &settings.root, history, Benign::with(&settings.benign), mode)
        .map_err(|error| format!("all tests run, since the class path cannot be read: {error}"))
}

impl Selection {
    pub fn new(question: Question, mode: Mode, mut inputs: Inputs, passes: Passes) -> Self {
        let Question { suite, classes, history, needs, settings, .. } = question;
        inputs.set_ups = set_ups(classes).cloned().collect();
        // Taken now, since tests may write to these files.
        inputs.common(mode).iter().for_each(|name| _ = inputs.digest(name));
        let holds = holding(&inputs, &passes, classes, mode);
        let edits = edited_bodies(&inputs, &passes, &holds);
        let carrier = plan::carrier(suite, classes);
        let judge = |(id, class): (ClassId, &TestClass)| {
            let record = passes.classes.get(&class.name);
            let doubt = record.and_then(|record| record.doubt.clone());
            if history.classes.get(&class.name).is_some_and(|record| record.failed || record.is_polluted) {
                return Err(doubt.filter(|doubt| *doubt == Reason::Flaky).unwrap_or(Reason::Failed));
            }
            let objection = |pass: &Pass| {
                let ran = LazyCell::new(|| pass.bodies.numbers());
                let is_changed = |&(position, input): &(usize, &InputId)| {
                    let missed_it = |edited: &Bodies| ran.get(position).is_some_and(|ran| ran & edited == 0);
                    holds.get(*input as usize) != Some(&Some(true)) && !edits.get(input).is_some_and(missed_it)
                };
                let changed = pass.inputs.iter().enumerate().find(is_changed).map(|(_, input)| input);
                let name = |&input: &u32| passes.inputs.get_index(input as usize).map(|(name, _)| name.clone());
                let has_moved = Some(id) == carrier && !pass.was_first || pass.after != after(needs, classes, id);
                changed
                    .map(|input| name(input).map_or(Reason::New, Reason::Changed))
                    .or(has_moved.then_some(Reason::Moved))
            };
            let known = || {
                record.iter().flat_map(|record| record.passes.iter().enumerate()).filter(|(_, pass)| pass.mode == mode)
            };
            let valid = known().find(|(_, pass)| objection(pass).is_none()).map(|(position, _)| position);
            valid.ok_or_else(|| {
                known().next().and_then(|(_, latest)| objection(latest)).or(doubt).unwrap_or(Reason::New)
            })
        };
        let (matches, reasons) =
            classes.par_iter().enumerate().map(judge).map(|found| (found.clone().ok(), found.err())).unzip();
        let mut selection = Self { mode, reasons, inputs, passes, matches };
        selection.name_reached_classes();
        let for_the_rest = match () {
            () if settings.select == Mode::All => Some(Reason::Recording),
            () if !settings.partial_coverage && setup::measures_coverage(suite) => Some(Reason::Coverage),
            () => (mode == Mode::Modules && selection.reasons.iter().any(Option::is_some)).then_some(Reason::Suite),
        };
        match for_the_rest {
            Some(reason) => selection.reasons.iter_mut().for_each(|own| _ = own.get_or_insert(reason.clone())),
            None => selection.bring_companions(question),
        }
        selection
    }

    pub fn left_out(&self) -> BTreeSet<ClassId> {
        (0..self.reasons.len()).filter(|&id| self.reasons[id].is_none()).collect()
    }

    /// The pass for which a class may be left out.
    pub fn pass(&self, id: ClassId, class: &TestClass) -> Option<&Pass> {
        self.passes.classes.get(&class.name)?.passes.get(self.matches[id]?)
    }

    /// How many tests each of these classes had when it passed.
    pub fn tests_in(&self, ids: &[ClassId], classes: &[TestClass]) -> impl Iterator<Item = usize> {
        ids.iter().filter_map(|&id| self.pass(id, &classes[id])).map(|pass| pass.tests)
    }

    fn name_reached_classes(&mut self) {
        let is_reach = |reason: &Reason| matches!(reason, Reason::Changed(input) if input.starts_with("reach "));
        if !self.reasons.iter().flatten().any(is_reach) {
            return;
        }
        let contents = &self.inputs.contents;
        let known = self.passes.graph.iter().filter_map(|&id| self.passes.inputs.get_index(id as usize));
        let known: HashSet<u64> = known.map(|(_, digest)| *digest).collect();
        let witnesses =
            self.inputs.graph().witnesses(|id| contents.is_class(id) && !known.contains(&contents.entries[id].digest));
        for reason in self.reasons.iter_mut().flatten() {
            if let Reason::Changed(input) = reason
                && let Some(class) = input.strip_prefix("reach ").and_then(|class| contents.find_class(class))
                && let Some(changed) = witnesses[class].and_then(|id| contents.class_name(id))
            {
                *input = format!("class {changed}");
            }
        }
    }

    /// A class that runs may leave other state than before, so its readers run; and each brings what it needs.
    fn bring_companions(&mut self, Question { classes, needs, companions, .. }: Question) {
        let mut spread = |next: &dyn Fn(ClassId) -> Vec<ClassId>, reason: fn(String) -> Reason| {
            let mut pending: Vec<ClassId> = (0..classes.len()).filter(|&id| self.reasons[id].is_some()).collect();
            while let Some(id) = pending.pop() {
                for other in next(id) {
                    if self.reasons[other].is_none() {
                        self.reasons[other] = Some(reason(classes[id].name.clone()));
                        pending.push(other);
                    }
                }
            }
        };
        spread(&|id| needs.readers_of(id).collect(), Reason::After);
        let in_company = |id| companions.iter().filter(move |group| group.contains(&id)).flatten().copied();
        // TestNG runs a suite's set-up only if a class that holds it takes part.
        let holders: Vec<ClassId> = set_ups(classes)
            .filter_map(|set_up| {
                classes
                    .iter()
                    .position(|class| !class.facts.is_abstract && class.facts.testng.suite_set_ups.contains(set_up))
            })
            .collect();
        let needed = |id| needs.of(id).map(|need| need.writer).chain(in_company(id)).chain(holders.iter().copied());
        spread(&|id| needed(id).collect(), Reason::NeededBy);
    }
}

/// By input, whether it still has that digest. Those of other modes are not looked at.
fn holding(inputs: &Inputs, passes: &Passes, classes: &[TestClass], mode: Mode) -> Vec<Option<bool>> {
    let mut is_asked = vec![false; passes.inputs.len()];
    let known = classes.iter().filter_map(|class| passes.classes.get(&class.name)).flat_map(|record| &record.passes);
    for &input in known.filter(|pass| pass.mode == mode).flat_map(|pass| &pass.inputs) {
        is_asked.get_mut(input as usize).into_iter().for_each(|asked| *asked = true);
    }
    let holds = |(id, &is_asked): (usize, &bool)| {
        let (name, digest) = &passes.inputs[id];
        is_asked.then(|| inputs.digest(name) == Some(*digest))
    };
    is_asked.par_iter().enumerate().map(holds).collect()
}

/// For the classes among the inputs in which nothing but bodies has changed, which ones.
fn edited_bodies(inputs: &Inputs, passes: &Passes, holds: &[Option<bool>]) -> HashMap<InputId, Bodies> {
    let entry = |id: InputId| inputs.contents.find_class(passes.inputs[id as usize].0.strip_prefix("class ")?);
    let changed = || passes.divisions.iter().filter(|(id, _)| holds.get(**id as usize) == Some(&Some(false)));
    let now = inputs.contents.divide(&changed().filter_map(|(&id, _)| entry(id)).collect());
    changed().filter_map(|(&id, earlier)| Some((id, now.get(&entry(id)?)?.edits_since(earlier)?))).collect()
}

/// The classes that set up a whole TestNG suite.
fn set_ups(classes: &[TestClass]) -> impl Iterator<Item = &String> {
    classes.iter().flat_map(|class| &class.facts.testng.suite_set_ups).collect::<BTreeSet<_>>().into_iter()
}

fn after(needs: &Needs, classes: &[TestClass], id: ClassId) -> u64 {
    let writers: BTreeSet<String> = needs.of(id).map(|need| classes[need.writer].name.clone()).collect();
    setup::digest_all(writers)
}
