//! Marks the units that gain from sharing a fork: by a costly fixture, or else by their package.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Assignment, Estimate};
use crate::classes::{self, TestClass};
use crate::history::median;
use crate::schedule::{CostlyFixture, LIGHT_LOAD};

const UNMEASURED_START_SECONDS: f64 = 2.0;
/// The fixture of the classes that go through all locales.
const LOCALE_DATA: u64 = 1;
/// To load the formats and zone names of a thousand locales.
const UNMEASURED_LOCALE_SECONDS: f64 = 20.0;

/// Changes the estimates of a first run too, since one class of each group pays for the start.
pub fn mark(assignments: &mut [Assignment], classes: &[TestClass], estimates: &[Estimate]) {
    let mut groups: HashMap<u64, Vec<&mut Assignment>> = HashMap::new();
    for assignment in assignments.iter_mut().filter(|assignment| !assignment.unit.own_jvm) {
        let TestClass { name, facts, .. } = &classes[assignment.unit.class];
        if facts.fixture != 0 {
            groups.entry(facts.fixture).or_default().push(assignment);
        } else if facts.walks_locales {
            groups.entry(LOCALE_DATA).or_default().push(assignment);
        } else if assignment.unit.load.map_or(!facts.sleeps, |load| load > LIGHT_LOAD) {
            let package = name.rsplit_once('.').map_or("", |(package, _)| package);
            assignment.unit.package = Some(classes::digest(package.as_bytes()));
        }
    }
    for (key, mut group) in groups {
        let known = || group.iter().filter(|found| estimates[found.unit.class].known).map(|found| found.unit.seconds);
        let seconds = match known().reduce(f64::max).zip(median(known())) {
            Some((with_start, usual)) => with_start - usual,
            // Most such classes load little of it, so it only keeps them together and lengthens no estimate.
            None if key == LOCALE_DATA => UNMEASURED_LOCALE_SECONDS,
            None => {
                group[0].unit.seconds += UNMEASURED_START_SECONDS;
                UNMEASURED_START_SECONDS
            }
        };
        group.into_iter().for_each(|found| found.unit.fixture = Some(CostlyFixture { key, seconds }));
    }
}

/// The units that use one costly fixture.
struct Users {
    fixture: CostlyFixture,
    seconds: f64,
    longest: f64,
}

impl Users {
    fn of(assignments: &[Assignment]) -> HashMap<u64, Self> {
        let mut all: HashMap<u64, Self> = HashMap::new();
        for Assignment { unit, .. } in assignments {
            let Some(fixture) = unit.fixture else { continue };
            let users = all.entry(fixture.key).or_insert(Self { fixture, seconds: 0.0, longest: 0.0 });
            (users.seconds, users.longest) = (users.seconds + unit.seconds, users.longest.max(unit.seconds));
        }
        all
    }

    fn holders(&self) -> usize {
        self.fixture.holders(self.seconds - self.longest)
    }
}

/// The most seconds that a fork would spend on the users of one fixture.
pub fn longest_fixture(assignments: &[Assignment]) -> f64 {
    Users::of(assignments).values().map(|users| users.seconds / users.holders() as f64).fold(0.0, f64::max)
}

/// Moves the users of a fixture that stays in one fork behind the first of them, shortest first.
///
/// Within one fork no order balances better, and short classes are slow in a heap that long ones have filled.
pub fn gather(longest_first: &mut [Assignment]) {
    let users = Users::of(longest_first);
    let mut firsts: HashMap<u64, usize> = HashMap::new();
    let mut places = HashMap::new();
    for (position, Assignment { unit, .. }) in longest_first.iter().enumerate() {
        let confined = unit.fixture.filter(|fixture| users[&fixture.key].holders() == 1);
        let first = confined.map_or(position, |fixture| *firsts.entry(fixture.key).or_insert(position));
        places.insert(unit.class, (first, first != position, Reverse(position)));
    }
    longest_first.sort_by_key(|found| places[&found.unit.class]);
}
