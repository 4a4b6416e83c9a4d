//! What each test class touched when it was recorded, and the dependencies that follow from that.

mod benign;
mod dependencies;
mod needs;
mod record;
mod secrets;
#[cfg(test)]
mod tests;
mod ties;

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

pub use benign::{Benign, KINDS};
pub use dependencies::{Analysis, Dependency, FIRST_DYNAMIC_PORT, Party, Relation};
pub use needs::{Need, Needs, closure};
pub use record::{Recording, is_made_up};
pub use secrets::Secrets;
pub use ties::Ties;

use crate::classes::TestClass;
use crate::history::Stored;

/// A place in [`Footprints::names`].
pub type Name = u32;
/// Stack frames, innermost first. It is empty where none was taken or kept.
pub type Trace = Vec<Name>;

/// Those of one suite. They hold names and digests only.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Footprints {
    /// Of code, resources, tests and stack frames.
    names: IndexSet<String>,
    classes: BTreeMap<String, Footprint>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Footprint {
    /// Milliseconds since 1970.
    pub at: u64,
    /// Of the class's files when it was recorded.
    pub digest: u64,
    /// A filter or a failure may have kept some of its tests from running to their end.
    pub is_partial: bool,
    /// Why the class may have touched more than this.
    pub gaps: Vec<Name>,
    /// The project's classes and the jars whose code ran.
    pub code: Vec<Name>,
    /// What it read that no recorded class writes.
    pub reads: Vec<Name>,
    pub touches: Vec<Touch>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Touch {
    pub resource: Name,
    /// In order. If none of them writes, only the first is kept.
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// None for the class's set-up and tear-down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Name>,
    /// Where it read what the resource held when the step began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<Trace>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write: Option<Trace>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
}

/// How a step left a resource, if not as it found it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Changed,
    /// It is again what it was before the class.
    Restored,
    /// It is again what a JVM starts with, although it was not before the class.
    Cleaned,
}

impl Step {
    pub fn writes(&self) -> bool {
        self.write.is_some() || self.effect.is_some()
    }
}

impl Footprint {
    fn names_mut(&mut self) -> impl Iterator<Item = &mut Name> {
        let touched = self.touches.iter_mut().flat_map(|touch| {
            let steps = touch.steps.iter_mut().flat_map(|step| {
                step.test.iter_mut().chain(step.read.iter_mut().flatten()).chain(step.write.iter_mut().flatten())
            });
            std::iter::once(&mut touch.resource).chain(steps)
        });
        self.gaps.iter_mut().chain(&mut self.code).chain(&mut self.reads).chain(touched)
    }
}

impl Footprints {
    pub fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }

    pub fn name(&self, name: Name) -> &str {
        self.names.get_index(name as usize).map_or("", String::as_str)
    }

    fn intern(&mut self, name: &str) -> Name {
        self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.into()).0) as Name
    }

    /// A footprint goes stale when its class's files change.
    pub fn of_unchanged(&self, class: &TestClass) -> Option<&Footprint> {
        self.classes.get(&class.name).filter(|footprint| footprint.digest == class.facts.digest)
    }

    /// Whether the class has a footprint without gaps, and uses nothing that lies outside the machine's files.
    pub fn is_complete(&self, class: &TestClass) -> bool {
        self.of_unchanged(class).is_some_and(|footprint| footprint.gaps.is_empty())
            && !self.uses_any(class, &["port ", "process ", "connection "])
    }

    pub fn uses_any(&self, class: &TestClass, kinds: &[&str]) -> bool {
        let mut touches = self.of_unchanged(class).into_iter().flat_map(|footprint| &footprint.touches);
        touches.any(|touch| kinds.iter().any(|kind| self.name(touch.resource).starts_with(kind)))
    }

    pub fn is_stale(&self, class: &TestClass) -> bool {
        self.classes.contains_key(&class.name) && self.of_unchanged(class).is_none()
    }

    /// For selection: what an edited class touched before is the best guess, and a run that records puts it right.
    pub fn presume_current(&mut self, classes: &[TestClass]) {
        for class in classes {
            self.classes.get_mut(&class.name).into_iter().for_each(|known| known.digest = class.facts.digest);
        }
    }

    /// With these in the place of the same classes' own, whatever their dates.
    pub fn overlaid(mut self, fresh: Self) -> Self {
        self.classes.retain(|name, _| !fresh.classes.contains_key(name));
        self.absorb(fresh);
        self
    }

    /// Drops the classes that `is_kept` refuses, the traces that no dependency can show, and unused names.
    pub fn compacted(mut self, is_kept: impl Fn(&str, &Footprint) -> bool) -> Self {
        self.classes.retain(|name, footprint| is_kept(name, footprint));
        let touches = self.classes.values().flat_map(|footprint| &footprint.touches);
        let written: HashSet<Name> =
            touches.filter(|touch| touch.steps.iter().any(Step::writes)).map(|touch| touch.resource).collect();
        for footprint in self.classes.values_mut() {
            let is_plain = |touch: &mut Touch| !written.contains(&touch.resource);
            footprint.reads.extend(footprint.touches.extract_if(.., is_plain).map(|touch| touch.resource));
        }
        let mut compact = Self::default();
        compact.absorb(self);
        compact
    }

    fn absorb(&mut self, mut other: Self) {
        let mut renamed: Vec<Option<Name>> = vec![None; other.names.len()];
        for (class, mut footprint) in std::mem::take(&mut other.classes) {
            let is_better = |held: &Footprint| {
                held.at > footprint.at || held.digest == footprint.digest && footprint.is_partial && !held.is_partial
            };
            if self.classes.get(&class).is_some_and(is_better) {
                continue;
            }
            for name in footprint.names_mut() {
                let known = renamed.get_mut(*name as usize);
                *name = known.map_or(*name, |known| *known.get_or_insert_with(|| self.intern(other.name(*name))));
            }
            self.classes.insert(class, footprint);
        }
    }
}

impl Stored for Footprints {
    const KIND: &str = "footprint";
    const VERSION: u32 = 1;

    fn merge(&mut self, newer: Self) {
        if self.is_empty() { *self = newer } else { self.absorb(newer) }
    }
}
