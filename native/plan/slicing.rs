//! Which classes may be sliced. Their forks check the rest, such as a method order, on the real class.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Assignment, ForkCost};
use crate::classes::TestClass;
use crate::history::History;
use crate::schedule::least_slice_seconds;
use crate::suite::Suite;
use crate::verdict::Outcome;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Slicing {
    #[default]
    Whole,
    /// Other forks may join the class. It holds the methods that history knows.
    Allowed(Arc<HashMap<String, KnownMethod>>),
    /// A further slice of a class that is running.
    Joins,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct KnownMethod {
    pub seconds: f64,
    /// Its longest invocation if forks can share those, and else all of it.
    indivisible_seconds: f64,
}

impl KnownMethod {
    /// How many forks can share it, each for at least these seconds.
    pub fn seats(&self, least_seconds: f64) -> usize {
        ((self.seconds / least_seconds.max(self.indivisible_seconds)) as usize).max(1)
    }
}

/// A retry or a failure limit acts within one JVM, so it could not be applied to a class as a whole.
pub fn suits(suite: &Suite) -> bool {
    suite.has_jar("junit-jupiter")
        && suite.classes_per_fork.is_none()
        && !suite.retries
        && suite.failure_limit.is_none()
}

/// Allows slices, unless the class is shorter than `least_share` and so bounds no run.
pub fn allow(assignment: &mut Assignment, class: &TestClass, history: &History, cost: ForkCost, least_share: f64) {
    let unit = &mut assignment.unit;
    // Each fork would start the application context again.
    if unit.own_jvm || unit.alone || !unit.locks.is_empty() || class.facts.boots || class.facts.test_methods == 0 {
        return;
    }
    let unchanged = history.of_unchanged(class);
    // Until a whole run has shown which tests skip anyway, each skip would cost a run of the whole class.
    if class.facts.assumes && unchanged.is_none() {
        return;
    }
    let mut known = HashMap::new();
    if let Some(record) = history.classes.get(&class.name) {
        let setup = record.setup.seconds();
        let least = least_slice_seconds(cost.until_useful(), setup);
        // Slices could hide a failure that one method causes in another.
        if record.failed
            || record.is_polluted
            || unchanged.is_some_and(|record| record.is_indivisible)
            || unit.seconds < least_share.max(2.0 * least)
        {
            return;
        }
        let uncrowding = (unit.seconds / record.wall.seconds()).min(1.0);
        for (name, method) in record.methods() {
            let seconds = method.wall.seconds() * uncrowding;
            // Where some invocations skip anyway, nothing would show that sharing made others skip.
            let is_known = unchanged.is_some() && method.outcome == Outcome::Passed;
            let shareable = method.invocations.filter(|invocations| invocations.is_repeatable && is_known);
            let indivisible_seconds =
                shareable.map_or(seconds, |invocations| f64::from(invocations.longest_millis) / 1e3);
            known.insert(name, KnownMethod { seconds, indivisible_seconds });
        }
        let share = |method: &KnownMethod| method.seconds / method.seats(least) as f64;
        let longest = known.values().fold(least, |longest, method| longest.max(setup + share(method)));
        unit.divisible_seconds = (unit.seconds - longest).max(0.0);
    }
    assignment.slicing = Slicing::Allowed(Arc::new(known));
}

impl Assignment {
    /// The lengths of the slices that the unit would have, given forks enough.
    pub fn slice_seconds(&self) -> impl Iterator<Item = f64> {
        let (rest, longest) = (self.unit.divisible_seconds, self.unit.seconds - self.unit.divisible_seconds);
        let further = (rest / longest).ceil() as usize;
        std::iter::once(longest).chain(std::iter::repeat_n(rest / further as f64, further))
    }
}

/// How many forks the unit could keep busy. With no history, only a class that waits counts as more than one.
pub fn most_forks(assignment: &Assignment, class: &TestClass) -> usize {
    match &assignment.slicing {
        Slicing::Allowed(known) if known.is_empty() && class.facts.sleeps => class.facts.test_methods,
        _ => assignment.slice_seconds().count(),
    }
}
