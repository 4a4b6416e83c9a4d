//! Keeps the computing classes of a package in the fork that has warmed up for them.
//!
//! They run the same code and fill the same caches, and a second fork would compile and fill all of that again.

use std::collections::{HashMap, HashSet};

use super::{ForkId, Scheduler, SuiteId, Unit};

/// A fork is warm for a package with this share of the warmest fork's warmth.
const WARM_SHARE: f64 = 0.25;
/// With this much warmth in one fork, others would rather wait than warm up too.
const FIRM_SECONDS: f64 = 10.0;
/// They wait until the core time lost is this share of that warmth, which is the most that they could repeat.
const PATIENCE: f64 = 0.25;
/// A unit moves to a cold fork at once if its package would end late by this share of the unit.
const TOLERATED_DELAY: f64 = 1.0 / 3.0;

#[derive(Debug, Default)]
pub(super) struct Package {
    pub queued_seconds: f64,
    /// For each active fork, the CPU seconds of the heaviest class that it has had.
    warmth: HashMap<ForkId, f64>,
    most_warmth: f64,
    /// Forks that joined before any had a heavy class, or after a vain wait. They never wait again.
    members: HashSet<ForkId>,
}

/// What speaks against running a unit in some fork.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Objection {
    None,
    /// Another fork is warm for it, so it comes after all else.
    Mild,
    /// It has cost that fork so much that waiting for it is cheaper.
    Firm,
    /// That fork is free to take it now.
    Reserved,
}

impl Package {
    fn warm(&mut self, fork: ForkId, cpu_seconds: f64) {
        let warmth = self.warmth.entry(fork).or_default();
        *warmth = warmth.max(cpu_seconds);
        self.most_warmth = self.most_warmth.max(cpu_seconds);
    }

    fn is_warm(&self, fork: ForkId) -> bool {
        self.members.contains(&fork)
            || self.warmth.get(&fork).is_some_and(|&warmth| warmth >= WARM_SHARE * self.most_warmth)
    }
}

impl Scheduler {
    /// `fork` is none for one that is yet to start.
    pub(super) fn objection(&self, suite: SuiteId, fork: Option<ForkId>, unit: &Unit, seconds_left: f64) -> Objection {
        // A fixture outweighs a package, and the two could reserve a unit for different forks.
        let key = unit.package.filter(|_| unit.fixture.is_none());
        let Some(package) = key.and_then(|key| self.suites[&suite].packages.get(&key)) else {
            return Objection::None;
        };
        if package.warmth.is_empty() || fork.is_some_and(|fork| package.is_warm(fork)) {
            return Objection::None;
        }
        let warm = || package.warmth.keys().filter(|&&fork| package.is_warm(fork));
        let rests: f64 = warm().map(|fork| self.forks[fork].rest(self.now)).sum();
        let delay = (package.queued_seconds + rests) / warm().count() as f64 - seconds_left;
        if warm().map(|id| &self.forks[id]).any(|fork| fork.unit().is_none() && fork.has_in_lane(unit)) {
            Objection::Reserved
        } else if unit.load.is_some() && delay > TOLERATED_DELAY * unit.seconds {
            Objection::None
        } else if package.most_warmth < FIRM_SECONDS || self.suites[&suite].unused > PATIENCE * package.most_warmth {
            Objection::Mild
        } else {
            Objection::Firm
        }
    }

    /// Call it before the unit leaves the queue.
    pub(super) fn warm_up_for(&mut self, id: ForkId, position: usize) {
        let suite = self.forks[&id].suite;
        let unit = &self.suites[&suite].units[position];
        let (Some(key), cpu) = (unit.package, unit.cpu) else { return };
        let was_left_over = self.objection(suite, Some(id), unit, self.seconds_left(suite)) != Objection::None;
        let package = self.queue(suite).packages.entry(key).or_default();
        if was_left_over || package.most_warmth < FIRM_SECONDS {
            package.members.insert(id);
        }
        package.warm(id, cpu);
    }

    /// Counts what a class without history really spends.
    pub(super) fn note_spending(&mut self, id: ForkId, cpu_seconds: f64) {
        let fork = self.fork(id);
        fork.unit_cpu += cpu_seconds;
        let (suite, spent) = (fork.suite, fork.unit_cpu);
        let key = fork.unit().filter(|unit| unit.load.is_none()).and_then(|unit| unit.package);
        if let Some(package) = key.and_then(|key| self.queue(suite).packages.get_mut(&key)) {
            package.warm(id, spent);
        }
    }

    pub(super) fn forget_warmth(&mut self, id: ForkId) {
        let suite = self.forks[&id].suite;
        for package in self.queue(suite).packages.values_mut() {
            package.members.remove(&id);
            if package.warmth.remove(&id).is_some() {
                package.most_warmth = package.warmth.values().copied().fold(0.0, f64::max);
            }
        }
    }
}
