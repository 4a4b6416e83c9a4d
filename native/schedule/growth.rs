//! Follows the live load, and adds forks while tests wait rather than compute.

use std::collections::HashMap;

use super::{ForkLoad, Queue, Scheduler, State, SuiteId, Unit, seconds_on};

const LEAST_SPARE_CORES: f64 = 0.4;
/// A further fork adds this share to the CPU time of the classes that it takes.
const RECOMPILING: f64 = 0.1;
/// Below this idle share the machine is full, and a fork gets less than it wants.
const FULL: f64 = 0.1;
/// A fork that gets this much of a core on a full machine would take more.
const HUNGRY: f64 = 0.15;

/// How many forks want each core that other programs leave them; 1 while all get what they want.
pub fn crowding(idle_share: f64, samples: &[ForkLoad]) -> f64 {
    let hungry = || samples.iter().map(|sample| sample.cores).filter(|&cores| cores > HUNGRY);
    if idle_share < FULL { (hungry().count() as f64 / hungry().sum::<f64>()).max(1.0) } else { 1.0 }
}

impl Scheduler {
    pub(super) fn follow_load(&mut self, idle_share: f64, samples: &[ForkLoad]) {
        let crowding = crowding(idle_share, samples);
        let interval = self.now - std::mem::replace(&mut self.last_load, self.now);
        let mut used: HashMap<SuiteId, f64> = HashMap::new();
        for sample in samples {
            let Some(fork) = self.forks.get_mut(&sample.fork) else { continue };
            if fork.unit().is_some() {
                // Beyond one core a JVM is compiling, and that yields to tests.
                fork.load = (fork.load + 2.0 * (sample.cores * crowding).min(1.0)) / 3.0;
            }
            *used.entry(fork.suite).or_default() += sample.cores;
            self.note_spending(sample.fork, sample.cores * interval);
        }
        // A test that waits for its own subprocess looks idle, but the machine does not.
        let spare = self.spare_cores().min(idle_share * self.budget.cores as f64);
        for suite in self.suites.keys().copied().collect::<Vec<_>>() {
            let known_wait = self.known_wait(suite);
            let would_gain = spare >= LEAST_SPARE_CORES && self.would_gain_from_more_forks(suite, known_wait);
            let foreseen = if would_gain { spare * known_wait } else { 0.0 };
            let price = self.price_of_a_fork(suite);
            let unused = self.budget.cores as f64 - used.get(&suite).unwrap_or(&0.0);
            let queue = self.queue(suite);
            queue.unused = if unused < LEAST_SPARE_CORES { 0.0 } else { queue.unused + unused * interval };
            queue.wasted = if would_gain { queue.wasted + spare * interval.min(1.0) } else { queue.wasted / 2.0 };
            // A fork is bought with the core time lost for want of it. The past counts half, so a lull buys none.
            let bought = ((queue.wasted / 2.0 + foreseen) / price).min(spare.ceil()) as usize;
            if bought > 0 {
                queue.wasted = 0.0;
                queue.terms.forks = queue.terms.ceiling.min(queue.terms.forks + bought);
            }
        }
    }

    fn would_gain_from_more_forks(&self, suite: SuiteId, known_wait: f64) -> bool {
        let terms = &self.suites[&suite].terms;
        let running = self.forks_of(suite).filter(|fork| fork.unit().is_some()).count();
        // Estimates from class files can be ten times too long, and a fork that comes late only delays the end.
        let backlog = self.backlog(suite) * self.real_share(suite, 0.0).min(1.0);
        // A fork that waits starts on its share only afterwards.
        let backlog = backlog + known_wait;
        // A long unit that still waits ends later than the backlog's average says.
        let next = self.suites[&suite].units.front().map_or(0.0, |unit| unit.seconds);
        running >= terms.forks && backlog > terms.fork_start && backlog + next > self.longest_known_rest(suite)
    }

    /// In core seconds. Where history shows what is left to compute, that includes compiling its share again.
    fn price_of_a_fork(&self, suite: SuiteId) -> f64 {
        let Queue { units, cpu, terms, .. } = &self.suites[&suite];
        let repeats = terms.units_per_fork.is_none() && units.front().is_some_and(|unit| unit.load.is_some());
        terms.fork_start + if repeats { RECOMPILING * cpu / (terms.forks + 1) as f64 } else { 0.0 }
    }

    /// Seconds for each active fork that are left of the running units which history shows to wait.
    fn known_wait(&self, suite: SuiteId) -> f64 {
        let waiting = self.forks_of(suite).filter(|fork| fork.unit().is_some_and(Unit::is_known_to_wait));
        waiting.map(|fork| fork.rest(self.now)).sum::<f64>() / self.active_forks(suite).max(1) as f64
    }

    /// Seconds of queued work for each active fork.
    pub(super) fn backlog(&self, suite: SuiteId) -> f64 {
        self.suites[&suite].seconds * self.pace(suite) / self.active_forks(suite).max(1) as f64
    }

    pub fn seconds_left(&self, suite: SuiteId) -> f64 {
        let running = self.forks_of(suite).filter_map(|fork| Some((fork.unit()?, fork.rest(self.now))));
        let running_cpu: f64 = running.map(|(unit, rest)| unit.cpu * rest / unit.seconds.max(f64::EPSILON)).sum();
        let Queue { units, cpu, terms, .. } = &self.suites[&suite];
        let restarts = terms.units_per_fork.map_or(0, |size| units.len() / size) as f64 * terms.fork_start;
        let computing = seconds_on(self.budget.cores, cpu + running_cpu + restarts);
        self.backlog(suite).max(self.longest_known_rest(suite)).max(computing)
    }

    fn longest_known_rest(&self, suite: SuiteId) -> f64 {
        let rests = self.forks_of(suite).filter_map(|fork| match &fork.state {
            State::Running { unit, since } if unit.load.is_some() => {
                Some(unit.seconds - unit.divisible_seconds - (self.now - since))
            }
            _ => None,
        });
        rests.fold(0.0, f64::max)
    }

    /// How much longer units take than estimated, counting those that are overdue now.
    pub(super) fn pace(&self, suite: SuiteId) -> f64 {
        // A fork's first unit also pays for loading the framework.
        self.real_share(suite, self.suites[&suite].terms.fork_start).max(1.0)
    }

    /// The seconds that units have taken beyond `excused`, for each estimated one.
    fn real_share(&self, suite: SuiteId, excused: f64) -> f64 {
        let queue = &self.suites[&suite];
        let (mut really, mut estimated) = (queue.really_done - excused, queue.estimated_done);
        for fork in self.forks_of(suite) {
            if let State::Running { unit, since } = &fork.state {
                really += unit.seconds.max(self.now - since);
                estimated += unit.seconds;
            }
        }
        if estimated > 0.0 { really / estimated } else { 1.0 }
    }
}
