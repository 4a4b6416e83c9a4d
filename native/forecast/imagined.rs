//! A suite as the simulator runs it, which can be altered to see what a change would save.

use std::collections::{HashMap, HashSet};

use crate::classes::{ClassId, TestClass};
use crate::machine::Machine;
use crate::plan::{Assignment, Plan};
use crate::schedule::simulator::{ImaginedSuite, ImaginedUnit, simulate};
use crate::schedule::{Budget, Terms, Unit, seconds_on};

/// Shorter units than this share of the whole are simulated in lumps, which keeps a large suite quick.
const LUMP_SHARE: f64 = 1.0 / 150.0;

#[derive(Clone)]
pub struct Imagined {
    pub units: Vec<Unit>,
    pub terms: Terms,
    machine: Machine,
    start_cpu: f64,
}

impl Imagined {
    pub fn planned(plan: &Plan, classes: &[TestClass], machine: Machine) -> Self {
        let Some(assignments) = &plan.assignments else { return Self::stock(plan, classes, machine, 1) };
        let slices = |found: &Assignment| {
            let slice = |seconds| Unit { divisible_seconds: 0.0, ..scaled(&found.unit, seconds / found.unit.seconds) };
            found.slice_seconds().map(slice).collect::<Vec<_>>()
        };
        let mut units: Vec<Unit> = assignments.iter().flat_map(slices).collect();
        units.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        Self::new(units, plan.terms, plan, machine)
    }

    /// So many forks that pull whole classes in stock order.
    pub fn stock(plan: &Plan, classes: &[TestClass], machine: Machine, forks: usize) -> Self {
        let whole = |id| Unit { own_jvm: false, ..Assignment::as_stock(vec![id], classes, &plan.estimates).unit };
        let units = (0..classes.len()).map(whole).collect();
        Self::new(units, Terms { forks, ceiling: forks, ..plan.terms }, plan, machine)
    }

    fn new(mut units: Vec<Unit>, terms: Terms, plan: &Plan, machine: Machine) -> Self {
        // Each unit bears its share of replacing JVMs, so that lumps of them do too.
        if let Some(classes) = terms.units_per_fork {
            for unit in &mut units {
                add(unit, plan.cost.start / classes as f64, plan.cost.start_cpu / classes as f64);
            }
        }
        Self { units, terms: Terms { units_per_fork: None, ..terms }, machine, start_cpu: plan.cost.start_cpu }
    }

    pub fn seconds(&self) -> f64 {
        let imagine = |(id, unit): (usize, Unit)| ImaginedUnit {
            seconds: unit.seconds,
            load: unit.load.unwrap_or(1.0),
            crashes: false,
            unit: Unit { id, ..unit },
        };
        let units = self.lumps().into_iter().enumerate().map(imagine).collect();
        let Machine { cores, usable_memory: memory, .. } = self.machine;
        let suite = ImaginedSuite { opens_at: 0.0, terms: self.terms, units, lane: HashSet::new() };
        let trace = simulate(Budget { cores, memory, forks: usize::MAX }, &[suite]);
        // An imagined fork uses one core at most, and a real one's compilers and collector need theirs.
        let cpu = self.units.iter().map(|unit| unit.cpu).sum::<f64>() + trace.forks.len() as f64 * self.start_cpu;
        trace.seconds.max(seconds_on(cores, cpu))
    }

    /// On so many machines like this one, with the units dealt out evenly.
    pub fn seconds_on_machines(&self, machines: usize) -> f64 {
        let mut units = self.lumps();
        units.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let mut parts: Vec<(f64, Vec<Unit>)> = vec![Default::default(); machines];
        for unit in units {
            if let Some((seconds, part)) = parts.iter_mut().min_by(|a, b| a.0.total_cmp(&b.0)) {
                *seconds += unit.seconds;
                part.push(unit);
            }
        }
        parts.into_iter().map(|(_, units)| Self { units, ..*self }.seconds()).fold(0.0, f64::max)
    }

    /// Takes so many seconds of waiting and of computing out of each of these classes, in all its slices.
    pub fn shorten(&mut self, cuts: impl IntoIterator<Item = (ClassId, f64, f64)>) {
        let mut classes: HashMap<ClassId, (f64, f64, f64)> = HashMap::new();
        for (class, waiting, computing) in cuts {
            let cut = classes.entry(class).or_default();
            (cut.0, cut.1) = (cut.0 + waiting, cut.1 + computing);
        }
        for unit in &self.units {
            classes.entry(unit.class).and_modify(|(.., whole)| *whole += unit.seconds);
        }
        for unit in &mut self.units {
            let Some(&(waiting, computing, whole)) = classes.get(&unit.class) else { continue };
            let (share, cpu_per_second) = (unit.seconds / whole, (unit.cpu / unit.seconds).max(1.0));
            add(unit, -share * (waiting + computing), -share * computing * cpu_per_second);
        }
    }

    /// Puts so many equal units, free to run anywhere, in the place of one.
    pub fn split(&mut self, position: usize, parts: usize) {
        let part = Unit { own_jvm: false, ..scaled(&self.units[position], 1.0 / parts as f64) };
        self.units.splice(position..=position, vec![part; parts]);
        self.units.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    }

    fn lumps(&self) -> Vec<Unit> {
        let most = LUMP_SHARE * self.units.iter().map(|unit| unit.seconds).sum::<f64>();
        let mut lumps: Vec<Unit> = Vec::new();
        for unit in &self.units {
            let fits = |lump: &&mut Unit| {
                lump.seconds + unit.seconds < most
                    && (&lump.locks, lump.alone, lump.own_jvm) == (&unit.locks, unit.alone, false)
                    && !unit.own_jvm
            };
            match lumps.iter_mut().rev().take(8).find(fits) {
                Some(lump) => add(lump, unit.seconds, unit.cpu),
                // The simulator knows nothing of warm code, so these would only hold forks back.
                None => lumps.push(Unit { package: None, fixture: None, ..unit.clone() }),
            }
        }
        lumps
    }
}

fn scaled(unit: &Unit, factor: f64) -> Unit {
    Unit { seconds: unit.seconds * factor, cpu: unit.cpu * factor, ..unit.clone() }
}

fn add(unit: &mut Unit, seconds: f64, cpu: f64) {
    (unit.seconds, unit.cpu) = ((unit.seconds + seconds).max(0.001), (unit.cpu + cpu).max(0.0));
    unit.load = Some((unit.cpu / unit.seconds).clamp(0.02, 1.0));
}
