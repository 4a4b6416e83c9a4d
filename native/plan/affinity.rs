//! Marks the units that gain from sharing a fork: by a costly fixture, or else by their package.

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
