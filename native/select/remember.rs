//! Stores the inputs with which classes have passed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::bodies::Bodies;
use super::inputs::Inputs;
use super::observed::Observed;
use super::passes::{InputId, Pass, Passes};
use super::{Mode, Reason, Selection, after};
use crate::classes::{ClassId, TestClass};
use crate::footprint::Needs;
use crate::history::ABSENCE_MILLIS;
use crate::plan;
use crate::suite::Suite;
use crate::verdict::{Fault, Verdict};

/// What a run has shown.
#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    pub suite: &'a Suite,
    pub classes: &'a [TestClass],
    pub verdict: &'a Verdict,
    pub observed: &'a Observed,
    pub needs: &'a Needs,
    pub scratch: &'a Path,
    pub at: u64,
}

impl Outcome<'_> {
    fn doubt(&self, class: ClassId) -> Option<Reason> {
        let blames = |fault: &Fault| matches!(fault, Fault::Crashed(id) | Fault::TimedOut(id) | Fault::FailsInStockOrder(id, _) if *id == class);
        let failed = self.verdict.settled.get(&class).is_some_and(|results| results.failed());
        match failed || self.verdict.faults.iter().any(blames) {
            true => Some(Reason::Failed),
            false => self.verdict.cleared.contains_key(&class).then_some(Reason::Flaky),
        }
    }
}

impl Selection {
    pub fn remember(self, outcome: Outcome) -> Passes {
        let Outcome { suite, classes, verdict, observed, needs, scratch, at } = outcome;
        let Self { mode, reasons, inputs, mut passes, matches } = self;
        let digested = observed.digested(suite, &inputs, scratch);
        // A failure that belongs to no class may be any class's, and after its limit the tool skips tests.
        let is_sound = verdict.is_attributed() && !verdict.may_have_skipped(suite);
        let carrier = plan::carrier(suite, classes);
        let mut known: HashMap<String, Option<(InputId, Option<usize>)>> = HashMap::new();
        for (id, class) in classes.iter().enumerate().filter(|(id, _)| !verdict.elsewhere.contains(id)) {
            let results = verdict.settled.get(&id);
            let names = results.filter(|_| is_sound).and_then(|results| match mode {
                Mode::Changed if digested.has(id) => Some(digested.inputs_of(id, class)),
                // It ran without the agent.
                Mode::Changed if !results.tests.is_empty() => None,
                Mode::Changed if class.facts.is_abstract || class.facts.test_methods == 0 => {
                    Some(digested.inputs_of(id, class))
                }
                // What kept its tests from running has not been seen.
                Mode::Changed | Mode::Static => Some(by_graph(&inputs, class, Some(id) == carrier)),
                Mode::Modules | Mode::All => Some(BTreeSet::new()),
            });
            let mut intern = |name: String| {
                let input = *known.entry(name.clone()).or_insert_with(|| {
                    let input = passes.intern(name.clone(), inputs.digest(&name)?);
                    let divided = digested.division_of(&name);
                    passes.divisions.extend(divided.map(|(_, division)| (input, division.packed())));
                    Some((input, divided.map(|(entry, _)| entry)))
                });
                input.ok_or(Reason::Uncertain(name))
            };
            let found: Option<Result<(Vec<_>, Vec<_>), Reason>> =
                names.map(|names| inputs.common(mode).into_iter().chain(names).map(&mut intern).collect());

            let record = passes.classes.entry(class.name.clone()).or_default();
            record.at = at;
            record.ran_for = reasons[id].clone().or(results.map(|_| Reason::Moved));
            let after = after(needs, classes, id);
            match (outcome.doubt(id), found, results) {
                (Some(doubt), ..) | (None, Some(Err(doubt)), _) => record.doubt(doubt),
                (None, Some(Ok((inputs, entries))), Some(results)) => {
                    let of_inputs = |ran: HashMap<usize, Bodies>| {
                        let of_divided = |entry| ran.get(&entry).copied().unwrap_or(0);
                        entries.into_iter().map(|entry| entry.map_or(Bodies::MAX, of_divided)).collect()
                    };
                    let bodies = digested.bodies_of(id, class).map(of_inputs).unwrap_or_default();
                    let (tests, was_first) = (results.tests.len(), Some(id) == carrier);
                    record.add(Pass { mode, tests, was_first, after, inputs, bodies });
                }
                // A class that was due has not run to its end.
                _ if reasons[id].is_some() && (results.is_none() || !is_sound) => record.doubt(Reason::Failed),
                _ => {
                    let held = matches[id].map(|position| record.passes.remove(position));
                    held.into_iter().for_each(|pass| record.add(Pass { after, ..pass }));
                }
            }
        }
        if mode == Mode::Static {
            let contents = &inputs.contents;
            let all = (0..contents.entries.len()).filter(|&id| contents.is_class(id));
            passes.graph = all.map(|id| passes.intern(String::new(), contents.entries[id].digest)).collect();
        }
        let present: HashSet<&str> = classes.iter().map(|class| class.name.as_str()).collect();
        passes.compacted(|name, record| present.contains(name) || record.at + ABSENCE_MILLIS > at)
    }
}

fn by_graph(inputs: &Inputs, class: &TestClass, is_carrier: bool) -> BTreeSet<String> {
    let is_foreign = inputs.contents.find_class(&class.name).is_none();
    match is_foreign || is_carrier && inputs.contents.has_other_engine {
        true => [Inputs::all_classes()].into(),
        false => [format!("reach {}", class.name)].into(),
    }
}
