//! Turns what the agent reports of each class into footprints. `Footprint.java` is the other end.

use std::collections::{HashMap, HashSet};

use super::{Benign, Effect, Footprints, Name, Secrets, Step, Touch, Trace};
use crate::classes::TestClass;
use crate::suite::Suite;
use crate::wire::Message;

/// A name with so many digits in a row was made up for one use, as temporary files' are.
const RANDOM_DIGITS: usize = 9;
const UUID_LENGTH: usize = 36;

pub struct Recording {
    pub footprints: Footprints,
    benign: Benign,
    secrets: Secrets,
}

impl Recording {
    pub fn new(suite: &Suite, benign: Benign) -> Self {
        Self { footprints: Footprints::default(), benign, secrets: Secrets::of(suite) }
    }

    /// A class that the framework enters several times has a report for each.
    pub fn note(&mut self, class: &TestClass, report: &Message) {
        let mut footprint = self.footprints.classes.remove(&class.name).unwrap_or_default();
        footprint.digest = class.facts.digest;
        footprint.code.extend(report.all("code").map(|name| self.footprints.intern(name)));
        footprint.gaps.extend(report.all("gap").map(|reason| self.footprints.intern(reason)));
        for names in [&mut footprint.code, &mut footprint.gaps] {
            names.sort_unstable();
            names.dedup();
        }
        let mut positions: HashMap<Name, usize> =
            footprint.touches.iter().enumerate().map(|(position, touch)| (touch.resource, position)).collect();
        let project: HashSet<&str> = report.all("code").collect();
        for fields in report.fields().chunk_by(|_, (key, _)| key != "resource") {
            let (key, name) = &fields[0];
            if key != "resource" || self.benign.covers(name) || is_made_up(name) {
                continue;
            }
            let resource = self.masked(name);
            let position = *positions.entry(resource).or_insert_with(|| {
                footprint.touches.push(Touch { resource, steps: Vec::new() });
                footprint.touches.len() - 1
            });
            let mut steps = self.steps(class, &fields[1..]);
            self.excuse_library(name, &mut steps, &project);
            // Most resources have one step, and a growing list would make room for four.
            footprint.touches[position].steps.reserve_exact(steps.len());
            footprint.touches[position].steps.extend(steps);
        }
        self.footprints.classes.insert(class.name.clone(), footprint);
    }

    /// Dates the footprints, and says which classes may not have run whole.
    pub fn finish(mut self, at: u64, classes: &[TestClass], is_partial: impl Fn(usize) -> bool) -> Footprints {
        for (id, class) in classes.iter().enumerate() {
            if let Some(footprint) = self.footprints.classes.get_mut(&class.name) {
                (footprint.at, footprint.is_partial) = (at, is_partial(id));
            }
        }
        self.footprints
    }

    fn steps(&mut self, class: &TestClass, fields: &[(String, String)]) -> Vec<Step> {
        let mut steps: Vec<Step> = Vec::new();
        // The digests of values go no further than this.
        let mut before_class = None;
        for (key, value) in fields {
            let has_read_it = steps.first().is_some_and(|first| first.read.is_some());
            match (key.as_str(), steps.last_mut()) {
                ("step", _) => {
                    let own_method = value.strip_prefix(&class.name).and_then(|rest| rest.strip_prefix('#'));
                    let test = (!value.is_empty()).then(|| self.masked(own_method.unwrap_or(value)));
                    steps.push(Step { test, ..Step::default() });
                }
                ("read", Some(step)) => step.read = Some(self.trace(value)),
                ("write", Some(step)) => step.write = Some(self.trace(value)),
                ("change", Some(step)) => {
                    let [before, after, initial] = value.split(' ').collect::<Vec<_>>()[..] else { continue };
                    let is_as_before_class = after == *before_class.get_or_insert(before);
                    step.effect = match () {
                        () if before == after => None,
                        // A class that never read it cannot have put it back, and only happens to leave the same.
                        () if is_as_before_class && (has_read_it || after == initial) => Some(Effect::Restored),
                        () if after == initial => Some(Effect::Cleaned),
                        () => Some(Effect::Changed),
                    };
                }
                _ => {}
            }
        }
        steps
    }

    /// What a library does to its own fields, far from any of the project's code, is its way of starting up.
    fn excuse_library(&self, resource: &str, steps: &mut [Step], project: &HashSet<&str>) {
        let owner = resource.strip_prefix("field ").and_then(|field| field.split('#').next());
        if owner.is_none_or(|owner| owner.starts_with("java.") || project.contains(owner)) {
            return;
        }
        let is_projects = |&frame: &Name| {
            let method = self.footprints.name(frame).split('(').next().unwrap_or_default();
            method.rsplit_once('.').is_some_and(|(class, _)| project.contains(class))
        };
        for step in steps {
            let trace = step.write.as_ref().or(step.read.as_ref());
            if trace.is_some_and(|frames| !frames.is_empty() && !frames.iter().any(is_projects)) {
                (step.write, step.effect) = (None, None);
            }
        }
    }

    fn trace(&mut self, frames: &str) -> Trace {
        frames.lines().map(|frame| self.footprints.intern(frame)).collect()
    }

    fn masked(&mut self, name: &str) -> Name {
        self.footprints.intern(&self.secrets.masked(name))
    }
}

pub fn is_made_up(resource: &str) -> bool {
    let is_path = resource.starts_with("file ") || resource.starts_with("folder ");
    let is_uuid = |run: &str| run.len() >= UUID_LENGTH && run.matches('-').count() >= 4;
    is_path
        && (resource.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() >= RANDOM_DIGITS)
            || resource.split(|c: char| !c.is_ascii_hexdigit() && c != '-').any(is_uuid))
}
