//! The states in which each class is known to pass. They hold names and digests only.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::bodies::Packed;
use super::{Mode, Reason};
use crate::history::Stored;

/// For so many branches, JDKs or profiles, a class stays known.
const PASSES_KEPT: usize = 4;

/// A place in [`Passes::inputs`].
pub type InputId = u32;

/// Those of one suite.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Passes {
    /// Names, each with a digest that it has had.
    pub inputs: IndexSet<(String, u64)>,
    pub classes: BTreeMap<String, Record>,
    /// The classes at the last run that used the class graph, to tell which of them has changed.
    pub graph: Vec<InputId>,
    /// For the inputs that are classes, the digests of their parts.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub divisions: BTreeMap<InputId, Packed>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// Milliseconds since 1970.
    pub at: u64,
    /// Why the last run that selected ran it; none if that left it out.
    pub ran_for: Option<Reason>,
    /// Why it has no pass.
    pub doubt: Option<Reason>,
    /// The one that was used last comes first.
    pub passes: Vec<Pass>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pass {
    pub mode: Mode,
    pub tests: usize,
    /// It was the suite's first class, which runs the engines that find their tests unasked.
    pub was_first: bool,
    /// Of the names of the classes whose state it read.
    pub after: u64,
    pub inputs: Vec<InputId>,
    /// For each input, the bodies that ran. Without them, each input counts as a whole.
    #[serde(default, skip_serializing_if = "Packed::is_empty")]
    pub bodies: Packed,
}

impl Record {
    pub fn add(&mut self, pass: Pass) {
        self.passes.retain(|known| known.mode != pass.mode || known.inputs != pass.inputs);
        self.passes.insert(0, pass);
        self.passes.truncate(PASSES_KEPT);
        self.doubt = None;
    }

    pub fn doubt(&mut self, reason: Reason) {
        self.passes.clear();
        self.doubt = Some(reason);
    }
}

impl Passes {
    /// Why the last run that selected ran a class, or that it left it out; none if no such run has seen it.
    pub fn last_choice(&self, class: &str) -> Option<Option<&Reason>> {
        self.classes.get(class).map(|record| record.ran_for.as_ref())
    }

    pub fn intern(&mut self, name: String, digest: u64) -> InputId {
        self.inputs.insert_full((name, digest)).0 as InputId
    }

    /// Drops the classes that `is_kept` refuses, and unused inputs.
    pub fn compacted(mut self, is_kept: impl Fn(&str, &Record) -> bool) -> Self {
        self.classes.retain(|name, record| is_kept(name, record));
        let mut compact = Self::default();
        compact.absorb(self);
        compact
    }

    fn absorb(&mut self, mut other: Self) {
        other.classes.retain(|name, record| self.classes.get(name).is_none_or(|held| held.at <= record.at));
        let mut renamed: Vec<Option<InputId>> = vec![None; other.inputs.len()];
        let passes = other.classes.values_mut().flat_map(|record| &mut record.passes);
        for id in passes.flat_map(|pass| &mut pass.inputs).chain(&mut other.graph) {
            let known = other.inputs.get_index(*id as usize).zip(renamed.get_mut(*id as usize));
            // A damaged id stays out of range, and so never matches.
            *id = known.map_or(InputId::MAX, |((name, digest), new)| {
                *new.get_or_insert_with(|| self.intern(name.clone(), *digest))
            });
        }
        let kept = |(id, division): (InputId, Packed)| Some(((*renamed.get(id as usize)?)?, division));
        self.divisions.extend(other.divisions.into_iter().filter_map(kept));
        self.classes.append(&mut other.classes);
        self.graph = other.graph;
    }
}

impl Stored for Passes {
    const KIND: &str = "selection";
    const VERSION: u32 = 1;

    fn merge(&mut self, newer: Self) {
        if self.classes.is_empty() { *self = newer } else { self.absorb(newer) }
    }
}
