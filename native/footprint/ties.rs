//! What a schedule must respect so that each class sees what it sees in stock order.

use std::collections::BTreeSet;

use super::dependencies::{Shared, Use};
use super::{Analysis, Relation};
use crate::classes::{ClassId, Lock};
use crate::suite::Suite;

#[derive(Debug, Default)]
pub struct Ties {
    /// Each runs in stock order, in a JVM that no class outside the groups gets. A group may be one class.
    pub groups: Vec<Vec<ClassId>>,
    /// The second class starts only after the first has ended, in whichever JVM.
    pub orders: Vec<(ClassId, ClassId)>,
    /// These need the machine's temporary folder, since a fork's own would hide their files from each other.
    pub share_temp: BTreeSet<ClassId>,
    pub locks: Vec<(ClassId, Lock)>,
    pub unsplit: BTreeSet<ClassId>,
    /// What has made each group.
    pub resources: Vec<String>,
}

impl Ties {
    pub fn of(suite: &Suite, analysis: &Analysis) -> Self {
        let mut ties = Self::default();
        for shared in &analysis.shared {
            if shared.is_outside_jvm() {
                ties.lock(suite, shared);
                ties.order(suite, shared);
            } else if !suite.jvm_per_class() {
                ties.group(&shared.uses);
            }
            ties.resources.resize(ties.groups.len(), shared.resource.into());
        }
        let crosses_slices =
            analysis.dependencies.iter().filter(|found| found.relation == Relation::Leak || found.is_within_a_class());
        ties.unsplit.extend(crosses_slices.map(|found| found.writer.class));
        ties
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.orders.is_empty()
    }

    /// The classes whose place in the order matters.
    pub fn tied_classes(&self) -> BTreeSet<ClassId> {
        let ordered = self.orders.iter().flat_map(|&(first, second)| [first, second]);
        self.groups.iter().flatten().copied().chain(ordered).collect()
    }

    /// The resource that joins the most of these classes.
    pub fn widest_among(&self, classes: &[ClassId]) -> &str {
        let within = self.groups.iter().zip(&self.resources).filter(|(group, _)| classes.contains(&group[0]));
        within.max_by_key(|(group, _)| group.len()).map_or("", |(_, resource)| resource)
    }

    /// Readers before the first change stay free, since no JVM that has seen the change will get them.
    fn group(&mut self, uses: &[Use]) {
        let Some(first_change) = uses.iter().position(Use::pollutes) else { return };
        let Some(last_read) = uses.iter().rposition(|own| own.incoming_read().is_some()) else { return };
        // A class that overwrites it to no effect may be what cleans up in stock order, so all in between join.
        let chain = uses.get(first_change..=last_read).unwrap_or_default();
        if chain.len() > 1 {
            self.groups.push(chain.iter().map(|own| own.class).collect());
        }
        let has_other_reader = |class| uses.iter().any(|own| own.class != class && own.incoming_read().is_some());
        let polluters = uses.iter().filter(|own| own.pollutes() && has_other_reader(own.class));
        self.groups.extend(polluters.map(|own| vec![own.class]));
    }

    /// A file outlives its JVM, so its readers must also stay ahead of a later change.
    fn order(&mut self, suite: &Suite, shared: &Shared) {
        let uses = &shared.uses;
        let is_ordered = |writer: &Use| {
            writer.lasting_change().is_some()
                && uses.iter().any(|own| own.class != writer.class && own.incoming_read().is_some())
        };
        if !uses.iter().any(is_ordered) {
            return;
        }
        let classes = uses.iter().map(|own| own.class);
        if suite.classes_per_fork.is_none() {
            return self.groups.push(classes.collect());
        }
        self.share_temp.extend(classes.filter(|_| is_temporary(shared)));
        let (mut last_writer, mut readers) = (None, Vec::new());
        for own in uses {
            self.orders.extend(last_writer.map(|writer| (writer, own.class)));
            if own.first_write().is_some() {
                self.orders.extend(readers.drain(..).map(|reader| (reader, own.class)));
                last_writer = Some(own.class);
            } else {
                readers.push(own.class);
            }
        }
    }

    fn lock(&mut self, suite: &Suite, shared: &Shared) {
        if is_temporary(shared) && suite.property("java.io.tmpdir").is_none() {
            return;
        }
        // Other suites of the build can want the same port; a path is relative to its own suite.
        let is_port = shared.resource.starts_with("port ");
        let name = if is_port { shared.resource.into() } else { format!("{} of {}", shared.resource, suite.key) };
        for own in &shared.uses {
            if is_port || shared.uses.len() > 1 {
                self.locks.push((own.class, Lock { name: name.clone(), read_only: own.first_write().is_none() }));
            } else if own.is_used_by_several_tests() {
                self.unsplit.insert(own.class);
            }
        }
    }
}

fn is_temporary(shared: &Shared) -> bool {
    shared.resource.starts_with("file ${tmp}")
}
