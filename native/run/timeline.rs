//! What each fork did and when, on the build's clock.

use std::collections::{HashMap, HashSet};

use crate::classes::{ClassId, TestClass};
use crate::forecast::FixtureStart;
use crate::report::json::{ForkLife, Seconds, Span};
use crate::schedule::ForkId;
use crate::verdict::Report;

#[derive(Default)]
pub struct Timeline {
    /// In the order that they started.
    pub forks: Vec<ForkLife>,
    positions: HashMap<ForkId, usize>,
    begun: HashSet<ClassId>,
}

impl Timeline {
    pub fn fork_started(&mut self, id: ForkId, number: u32, at: f64) {
        self.positions.insert(id, self.forks.len());
        self.forks.push(ForkLife { number, start: Seconds(at), end: Seconds(at), confirms: false, spans: Vec::new() });
    }

    pub fn fork_ended(&mut self, id: ForkId, at: f64) {
        self.forks[self.positions[&id]].end = Seconds(at);
    }

    pub fn note(&mut self, report: &Report) {
        let fork = &mut self.forks[self.positions[&report.fork]];
        for results in report.classes.iter().filter(|results| results.wall > 0.0) {
            let is_repeat = !self.begun.insert(results.class);
            fork.confirms |= is_repeat && report.assignment.unit.own_jvm;
            fork.end = Seconds(results.start + results.wall);
            fork.spans.push(Span {
                class: results.class,
                start: Seconds(results.start),
                seconds: Seconds(results.wall),
                waiting: Seconds(results.wait),
                setup: Seconds(results.setup()),
                tests: results.tests.len(),
                failed: results.failed() || report.culprit() == Some(results.class),
            });
        }
    }

    pub fn seconds_confirming(&self, classes: &[ClassId]) -> f64 {
        let confirms = |fork: &&ForkLife| fork.confirms && fork.spans.iter().any(|span| classes.contains(&span.class));
        self.forks.iter().filter(confirms).map(|fork| fork.end.0 - fork.start.0).sum()
    }

    pub fn fixture_starts(&self, classes: &[TestClass]) -> Vec<FixtureStart> {
        let of_fork = |fork: &ForkLife| {
            let mut started = HashSet::from([0]);
            let first_users = fork.spans.iter().filter(|span| started.insert(classes[span.class].facts.fixture));
            first_users.map(|span| FixtureStart { class: span.class, seconds: span.setup.0 }).collect::<Vec<_>>()
        };
        self.forks.iter().filter(|fork| !fork.confirms).flat_map(of_fork).collect()
    }
}
