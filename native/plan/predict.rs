//! Predicts a suite's wall time for a number of forks.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use super::{Assignment, Estimate, ForkCost, affinity};
use crate::history::{History, RunRecord, median};
use crate::schedule::seconds_on;
use crate::suite::Suite;

/// More forks must save this share of the time, and this many seconds, to be worth their risk.
const LEAST_GAIN: f64 = 0.02;
const LEAST_GAIN_SECONDS: f64 = 0.3;
/// The share of one fork's compiling that each further fork repeats.
const REPEATED_JIT: f64 = 0.5;

/// By this share, the times of one unit differ from run to run.
const TIMING_NOISE: f64 = 0.1;
/// Of a fork's CPU time, at most this share is taken for warm-up.
const MOST_WARM_UP: f64 = 0.8;

#[derive(Clone)]
pub struct Model<'a> {
    estimates: &'a [Estimate],
    cost: ForkCost,
    cores: usize,
    /// Of the units and slices that can overlap, longest first.
    lengths: Vec<f64>,
    alone_seconds: f64,
    longest_lock: f64,
    /// Of the classes that share a costly fixture, in the forks that would hold it.
    longest_fixture: f64,
    cpu: f64,
    /// JVMs that start beside the first of each fork.
    restarts: f64,
}

impl<'a> Model<'a> {
    pub fn new(
        suite: &Suite,
        assignments: &[Assignment],
        estimates: &'a [Estimate],
        cost: ForkCost,
        cores: usize,
    ) -> Self {
        let restart_share = ForkCost::restart_share(suite);
        let units = || assignments.iter().map(|assignment| &assignment.unit);
        let overlapping = assignments.iter().filter(|assignment| !assignment.unit.alone);
        let mut lengths: Vec<f64> = overlapping
            .flat_map(Assignment::slice_seconds)
            .map(|seconds| seconds + restart_share * cost.start)
            .collect();
        lengths.sort_by(|a, b| b.total_cmp(a));
        let mut locked: HashMap<&str, f64> = HashMap::new();
        for unit in units().filter(|unit| !unit.alone) {
            for lock in unit.locks.iter().filter(|lock| !lock.read_only) {
                *locked.entry(&lock.name).or_default() += unit.seconds;
            }
        }
        Self {
            estimates,
            cost,
            cores,
            lengths,
            alone_seconds: units().filter(|unit| unit.alone).map(|unit| unit.seconds).sum(),
            longest_lock: locked.into_values().fold(0.0, f64::max),
            longest_fixture: affinity::longest_fixture(assignments),
            cpu: estimates.iter().map(|estimate| estimate.cpu).sum(),
            restarts: restart_share * assignments.len() as f64,
        }
    }

    pub fn total_seconds(&self) -> f64 {
        self.lengths.iter().sum::<f64>() + self.alone_seconds
    }

    pub fn longest_seconds(&self) -> f64 {
        self.lengths.first().copied().unwrap_or(0.0)
    }

    pub fn outlasts_a_start(&self) -> bool {
        self.total_seconds() > self.cost.start
    }

    pub fn cpu_seconds(&self) -> f64 {
        self.cpu
    }

    pub fn mostly_waits(&self) -> bool {
        self.cpu < 0.7 * self.total_seconds()
    }

    pub fn seconds(&self, forks: usize) -> f64 {
        let ForkCost { start, start_cpu, jit_share, measured_forks, .. } = self.cost;
        // JVMs that are replaced anyway compile as much however many run at once.
        let repeated_jit =
            if self.restarts > 0.0 { 0.0 } else { REPEATED_JIT * jit_share * self.cpu / measured_forks as f64 };
        let warm_up = self.cost.warm_up.min(MOST_WARM_UP * self.cpu / measured_forks as f64);
        let cpu = self.cpu
            + (forks as f64 - measured_forks as f64) * warm_up.max(repeated_jit)
            + self.restarts.max(forks as f64) * start_cpu;
        let all_started = start.max(forks as f64 * start_cpu / self.cores as f64);
        // The measured times hold the warm-up of the forks that there were then.
        let warm_share = 1.0 - (measured_forks as f64 * warm_up / self.total_seconds().max(0.001)).min(MOST_WARM_UP);
        let lanes = makespan(self.lengths.iter().copied(), forks).max(self.longest_lock);
        let by_lanes = (start + all_started) / 2.0 + warm_up + warm_share * lanes;
        let by_cpu = seconds_on(self.cores, cpu);
        // Waits and computing never interlock perfectly, so where there are waits the smaller bound adds a little.
        let (bound, blend) = (by_lanes.max(by_cpu), (by_lanes.powi(4) + by_cpu.powi(4)).powf(0.25));
        let waiting: f64 = self.estimates.iter().map(|estimate| (estimate.seconds - estimate.cpu).max(0.0)).sum();
        bound + (blend - bound) * (2.0 * waiting / self.total_seconds().max(0.001)).min(1.0) + self.alone_seconds
    }

    /// Adds to `seconds` what the number of forks does not change, and so has no say in choosing it.
    pub fn expected_seconds(&self, forks: usize, cpu_share: f64) -> f64 {
        let ForkCost { start, start_cpu, warm_up, .. } = self.cost;
        let cost = ForkCost {
            start: start * cpu_share,
            start_cpu: start_cpu * cpu_share,
            warm_up: warm_up * cpu_share,
            ..self.cost
        };
        let longest_lock = self.longest_lock.max(self.longest_fixture);
        Self { cost, cpu: self.cpu * cpu_share, longest_lock, ..self.clone() }.seconds(forks)
    }

    /// What the latest of these runs took that had about as many forks. They hold all that no model sees.
    pub fn by_experience<'r>(&self, runs: impl Iterator<Item = &'r RunRecord>, forks: usize) -> Option<f64> {
        let alike =
            runs.filter(|run| (run.forks > 1) == (forks > 1) && run.forks * 2 > forks && run.forks <= forks * 2);
        let seconds = median(alike.filter_map(|run| run.seconds).take(3));
        // A group that footprints or rules have made since then can outlast those runs.
        seconds.filter(|&seconds| seconds > (1.0 - TIMING_NOISE) * self.longest_seconds())
    }

    pub fn best_forks(&self, most: usize, history: &History, classes: usize) -> usize {
        let counts = std::iter::successors(Some(1), |&forks| (forks < most).then(|| most.min(forks + 1 + forks / 8)));
        let predictions: Vec<(usize, f64)> = counts.map(|forks| (forks, self.seconds(forks))).collect();
        let fewest_near_best = |predictions: &[(usize, f64)]| {
            let best = predictions.iter().map(|(_, seconds)| *seconds).fold(f64::INFINITY, f64::min);
            let good_enough = best + (best * LEAST_GAIN).max(LEAST_GAIN_SECONDS);
            predictions.iter().find(|(_, seconds)| *seconds <= good_enough).map_or(1, |(forks, _)| *forks)
        };
        // Whether a second fork pays depends on fixtures that no model sees, so real runs overrule it.
        let measured = |parallel: bool| {
            let comparable = history.comparable_runs(self.cores, classes);
            comparable.filter(|run| (run.forks > 1) == parallel).filter_map(|run| run.seconds).take(2).reduce(f64::min)
        };
        match measured(false).zip(measured(true)) {
            Some((serial, parallel)) if serial <= parallel && predictions[0].1 < 1.5 * parallel => 1,
            Some((serial, parallel)) if parallel < serial && most > 1 => fewest_near_best(&predictions[1..]),
            _ => fewest_near_best(&predictions),
        }
    }

    /// Longest first, with new and last-failed classes in front if that costs no time.
    pub fn order(&self, assignments: &mut [Assignment], forks: usize) {
        assignments.sort_by(|a, b| b.unit.seconds.total_cmp(&a.unit.seconds));
        let has_history = self.estimates.iter().any(|estimate| estimate.known);
        if has_history {
            affinity::gather(assignments);
        }
        let is_urgent = |assignment: &Assignment| {
            assignment.classes.iter().any(|&id| self.estimates[id].urgent || has_history && !self.estimates[id].known)
        };
        let lengths = |urgent: bool, from: usize| {
            assignments[from..].iter().filter(move |found| is_urgent(found) == urgent).map(|found| found.unit.seconds)
        };
        let with_urgent_at = |from: usize| {
            let longest = assignments[..from].iter().map(|found| found.unit.seconds);
            makespan(longest.chain(lengths(true, from)).chain(lengths(false, from)), forks)
        };
        let allowed = with_urgent_at(assignments.len()) * 1.005;
        let positions =
            [0, forks - 1, forks, 2 * forks, 4 * forks].into_iter().filter(|&from| from < assignments.len());
        if let Some(from) = { positions }.find(|&from| with_urgent_at(from) <= allowed) {
            assignments[from..].sort_by_key(|assignment| !is_urgent(assignment));
        }
    }
}

/// When the last fork finishes, if each takes the next length as soon as it is free.
fn makespan(lengths: impl Iterator<Item = f64>, forks: usize) -> f64 {
    let mut ends = BinaryHeap::from(vec![Reverse(0u64); forks]);
    for seconds in lengths {
        if let Some(mut earliest) = ends.peek_mut() {
            earliest.0 += (seconds * 1e6) as u64;
        }
    }
    ends.into_iter().map(|end| end.0).max().unwrap_or(0) as f64 / 1e6
}
