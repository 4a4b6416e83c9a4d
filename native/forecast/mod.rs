//! Asks the planner and the simulator what a suite would take: next time, on other machines, and if it were changed.

mod imagined;
mod levers;
#[cfg(test)]
mod tests;

pub use imagined::Imagined;
pub use levers::{Advice, FixtureStart, Lever, Observed};

use crate::classes::TestClass;
use crate::footprint::Ties;
use crate::history::History;
use crate::machine::Machine;
use crate::plan::{self, Plan, Scope};
use crate::settings::Settings;
use crate::suite::Suite;

/// The multiples of this machine that are tried, as cores and as machines.
const MULTIPLES: [usize; 4] = [2, 4, 8, 16];

/// All that a plan is made from.
#[derive(Clone, Copy)]
pub struct Premises<'a> {
    pub suite: &'a Suite,
    pub classes: &'a [TestClass],
    pub history: &'a History,
    pub ties: &'a Ties,
    pub settings: &'a Settings,
    pub machine: Machine,
}

pub struct Forecast {
    /// Of the next run of all these classes.
    pub seconds: f64,
    /// Counts with their seconds, from this machine's on.
    pub cores: Vec<(usize, f64)>,
    pub machines: Vec<(usize, f64)>,
    /// What saves most comes first.
    pub advice: Vec<Advice>,
}

impl Premises<'_> {
    pub fn plan(&self) -> Plan {
        plan::plan(self.suite, self.classes, self.history, self.ties, Scope::default(), self.settings, self.machine)
    }

    fn simulated_seconds(&self) -> f64 {
        Imagined::planned(&self.plan(), self.classes, self.machine).seconds()
    }

    /// There is none until history knows the classes.
    pub fn forecast(&self, observed: &Observed) -> Option<Forecast> {
        let plan = Some(self.plan()).filter(|plan| plan.has_history)?;
        let imagined = Imagined::planned(&plan, self.classes, self.machine);
        // The simulator gives proportions, and the plan's own prediction gives the scale.
        let scale = plan.seconds / imagined.seconds();
        let series = |here: usize, seconds: &dyn Fn(usize) -> f64| {
            let mut points = vec![(here, plan.seconds)];
            for multiple in MULTIPLES {
                // What a larger machine cannot use, it can leave idle.
                points.push((here * multiple, (scale * seconds(multiple)).min(points[points.len() - 1].1)));
            }
            points
        };
        let on_larger = |multiple| Self { machine: self.machine.times(multiple), ..*self }.simulated_seconds();
        Some(Forecast {
            seconds: plan.seconds,
            cores: series(self.machine.cores, &on_larger),
            machines: series(1, &|machines| imagined.seconds_on_machines(machines)),
            advice: levers::rank(self, &plan, &imagined, scale, observed),
        })
    }
}
