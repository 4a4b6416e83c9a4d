//! The changes that a team could make to a suite, each tried in the simulator.

use std::collections::BTreeMap;

use super::{Imagined, Premises};
use crate::classes::ClassId;
use crate::plan::{Limit, Plan, Reason};
use crate::settings::{Forks, Settings};
use crate::suite::Suite;

/// How many candidates of each kind are tried.
const TRIED: usize = 3;
const SPLIT_PARTS: usize = 4;
/// Less than this is within the simulator's error.
const LEAST_SECONDS: f64 = 0.5;
const LEAST_SHARE: f64 = 0.02;

#[derive(Debug)]
pub struct Advice {
    pub lever: Lever,
    pub saves: f64,
}

/// Its seconds are what the thing takes now.
#[derive(Debug, PartialEq)]
pub enum Lever {
    /// With the method that takes most of the unit, if one does.
    Split {
        class: ClassId,
        method: Option<String>,
        seconds: f64,
    },
    Ungroup {
        first: ClassId,
        classes: usize,
        seconds: f64,
    },
    Unlock {
        lock: String,
        seconds: f64,
    },
    Accompany {
        class: ClassId,
        seconds: f64,
    },
    Wake {
        class: ClassId,
        seconds: f64,
    },
    WakeAll {
        classes: usize,
        seconds: f64,
    },
    Halve {
        class: ClassId,
        seconds: f64,
    },
    StartOnce {
        class: ClassId,
        starts: usize,
        seconds: f64,
    },
    ShareContext {
        contexts: usize,
        seconds: f64,
    },
    /// With no limit, it is the key `forks` that holds the suite back.
    MoreForks {
        limit: Option<Limit>,
        forks: usize,
    },
    ReuseJvms {
        jvms: usize,
    },
    Steady {
        first: ClassId,
        classes: usize,
    },
}

/// What only the run itself shows.
#[derive(Debug, Default)]
pub struct Observed {
    pub fixture_starts: Vec<FixtureStart>,
    /// The classes that passed when confirmed, and the seconds that confirming them took.
    pub cleared: Vec<ClassId>,
    pub confirming: f64,
}

/// The first class in a JVM to use a context or a container, and the time outside its tests.
#[derive(Debug, Clone, Copy)]
pub struct FixtureStart {
    pub class: ClassId,
    pub seconds: f64,
}

struct Trials<'a> {
    premises: &'a Premises<'a>,
    plan: &'a Plan,
    /// With forks enough for what a change frees.
    imagined: Imagined,
    seconds: f64,
    advice: Vec<Advice>,
}

pub fn rank(premises: &Premises, plan: &Plan, imagined: &Imagined, scale: f64, observed: &Observed) -> Vec<Advice> {
    let mut widened = imagined.clone();
    if !matches!(plan.reason, Reason::Limited(_) | Reason::Setting) && !premises.suite.stock_forks_written {
        let cores = premises.machine.cores;
        (widened.terms.forks, widened.terms.ceiling) = (plan.terms.forks.max(cores), plan.terms.ceiling.max(cores));
    }
    let mut trials = Trials { premises, plan, seconds: widened.seconds(), imagined: widened, advice: Vec::new() };
    trials.long_units();
    trials.exclusions();
    trials.slow_classes();
    trials.fixtures(&observed.fixture_starts);
    trials.settings(imagined.seconds());
    let mut advice = trials.advice;
    // A run that was slow for other reasons makes no change save more.
    advice.iter_mut().for_each(|one| one.saves *= scale.min(1.0));
    advice.extend(observed.cleared.first().map(|&first| Advice {
        lever: Lever::Steady { first, classes: observed.cleared.len() },
        saves: observed.confirming,
    }));
    advice.retain(|one| one.saves >= LEAST_SECONDS.max(LEAST_SHARE * plan.seconds));
    advice.sort_by(|a, b| b.saves.total_cmp(&a.saves));
    advice
}

/// The few with the most seconds, as far as those are worth a trial.
fn longest<T>(candidates: impl IntoIterator<Item = (T, f64)>) -> Vec<(T, f64)> {
    let mut all: Vec<_> = candidates.into_iter().filter(|(_, seconds)| *seconds >= LEAST_SECONDS).collect();
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    all.truncate(TRIED);
    all
}

impl Trials<'_> {
    fn attempt(&mut self, lever: Lever, change: impl FnOnce(&mut Imagined)) {
        let mut changed = self.imagined.clone();
        change(&mut changed);
        self.advice.push(Advice { lever, saves: self.seconds - changed.seconds() });
    }

    fn long_units(&mut self) {
        let units = self.imagined.units.iter().enumerate().filter(|(_, unit)| !unit.alone);
        let mut classes = Vec::new();
        for ((position, class), seconds) in longest(units.map(|(at, unit)| ((at, unit.class), unit.seconds))) {
            // A unit that takes less than half of the run leaves the other forks enough to fill it.
            if classes.contains(&class) || seconds < self.seconds / 2.0 {
                continue;
            }
            classes.push(class);
            let assignment = self.plan.assignments.iter().flatten().find(|found| found.unit.class == class);
            let lever = match assignment.map_or(1, |found| found.classes.len()) {
                1 => self.split(class, seconds),
                classes => Lever::Ungroup { first: class, classes, seconds },
            };
            self.attempt(lever, |imagined| imagined.split(position, SPLIT_PARTS));
        }
    }

    fn split(&self, class: ClassId, seconds: f64) -> Lever {
        let record = self.premises.history.classes.get(&self.premises.classes[class].name);
        let methods = record.into_iter().flat_map(|record| record.methods());
        let longest = methods.map(|(name, method)| (name, method.wall.seconds())).max_by(|a, b| a.1.total_cmp(&b.1));
        match longest.filter(|(_, of_method)| *of_method > seconds / 2.0) {
            Some((method, seconds)) => Lever::Split { class, method: Some(method), seconds },
            None => Lever::Split { class, method: None, seconds },
        }
    }

    fn exclusions(&mut self) {
        let mut held: BTreeMap<String, f64> = BTreeMap::new();
        for unit in &self.imagined.units {
            unit.locks.iter().for_each(|lock| *held.entry(lock.name.clone()).or_default() += unit.seconds);
        }
        for (lock, seconds) in longest(held) {
            self.attempt(Lever::Unlock { lock: lock.clone(), seconds }, |imagined| {
                imagined.units.iter_mut().for_each(|unit| unit.locks.retain(|held| held.name != lock));
            });
        }
        let alone = self.imagined.units.iter().enumerate().filter(|(_, unit)| unit.alone);
        for ((position, class), seconds) in longest(alone.map(|(at, unit)| ((at, unit.class), unit.seconds))) {
            self.attempt(Lever::Accompany { class, seconds }, |imagined| imagined.units[position].alone = false);
        }
    }

    fn slow_classes(&mut self) {
        let estimates = || self.plan.estimates.iter().enumerate();
        let homes: BTreeMap<ClassId, ClassId> = (self.plan.assignments.iter().flatten())
            .flat_map(|found| found.classes.iter().map(|&class| (class, found.unit.class)))
            .collect();
        let home = |class| homes.get(&class).copied().unwrap_or(class);
        let waits: Vec<(ClassId, f64)> = estimates()
            .map(|(class, estimate)| (class, estimate.seconds - estimate.cpu))
            .filter(|(_, seconds)| *seconds >= LEAST_SECONDS)
            .collect();
        let computing = longest(estimates().map(|(class, estimate)| (class, estimate.cpu.min(estimate.seconds))));
        for (class, seconds) in longest(waits.clone()) {
            self.attempt(Lever::Wake { class, seconds }, |imagined| imagined.shorten([(home(class), seconds, 0.0)]));
        }
        if waits.len() > 1 {
            let lever = Lever::WakeAll { classes: waits.len(), seconds: waits.iter().map(|wait| wait.1).sum() };
            self.attempt(lever, |imagined| {
                imagined.shorten(waits.iter().map(|&(class, seconds)| (home(class), seconds, 0.0)));
            });
        }
        for (class, seconds) in computing {
            self.attempt(Lever::Halve { class, seconds }, |imagined| {
                imagined.shorten([(home(class), 0.0, seconds / 2.0)])
            });
        }
    }

    fn fixtures(&mut self, starts: &[FixtureStart]) {
        let classes = self.premises.classes;
        let mut by_fixture: BTreeMap<u64, Vec<FixtureStart>> = BTreeMap::new();
        starts.iter().for_each(|start| by_fixture.entry(classes[start.class].facts.fixture).or_default().push(*start));
        let total = |starts: &[FixtureStart]| starts.iter().map(|start| start.seconds).sum::<f64>();
        let spare = |imagined: &mut Imagined, starts: &[FixtureStart]| {
            imagined.shorten(starts.iter().map(|start| (start.class, 0.0, start.seconds)));
        };
        let repeated = by_fixture.values().filter(|starts| starts.len() > 1);
        for (starts, seconds) in longest(repeated.map(|starts| (starts, total(starts)))) {
            let lever = Lever::StartOnce { class: starts[0].class, starts: starts.len(), seconds };
            self.attempt(lever, |imagined| spare(imagined, &starts[1..]));
        }
        let mut contexts: Vec<_> = by_fixture.values().filter(|starts| classes[starts[0].class].facts.boots).collect();
        contexts.sort_by(|a, b| total(b).total_cmp(&total(a)));
        if contexts.len() > 1 {
            let seconds = contexts.iter().map(|starts| total(starts)).sum();
            self.attempt(Lever::ShareContext { contexts: contexts.len(), seconds }, |imagined| {
                contexts[1..].iter().for_each(|starts| spare(imagined, starts));
            });
        }
    }

    /// These change the plan itself, so they count from what it takes as it is.
    fn settings(&mut self, seconds: f64) {
        let Premises { suite, classes, settings, machine, .. } = *self.premises;
        let limit = match &self.plan.reason {
            Reason::Setting => Some(None),
            Reason::Limited(limit) if limit.is_caution() || *limit == Limit::WrittenForkCount => Some(Some(limit)),
            _ => None,
        };
        if let Some(limit) = limit {
            let suite = &Suite { stock_forks_written: false, ..suite.clone() };
            let settings = &Settings { forks: Forks::Auto, ..settings.clone() };
            let freed = Premises { suite, settings, ..*self.premises }.plan();
            let lever = Lever::MoreForks { limit: limit.cloned(), forks: freed.terms.forks };
            self.advice.push(Advice { lever, saves: seconds - Imagined::planned(&freed, classes, machine).seconds() });
        }
        if let Some(size) = suite.classes_per_fork {
            let suite = &Suite { classes_per_fork: None, ..suite.clone() };
            let saves = seconds - Premises { suite, ..*self.premises }.simulated_seconds();
            self.advice.push(Advice { lever: Lever::ReuseJvms { jvms: classes.len().div_ceil(size) }, saves });
        }
    }
}
