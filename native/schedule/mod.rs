//! The one scheduler of a build: a pure state machine that owns its cores, memory and locks.
//!
//! Events go in and commands come out. It has no clock, socket or file, so the simulator can drive it.

mod critical_path;
mod dispatch;
mod growth;
mod invocations;
mod memory;
mod packages;
pub mod simulator;
mod slicer;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

pub use growth::crowding;
pub use memory::MemoryReading;
pub use slicer::{Method, Slicer, least_slice_seconds};

use crate::classes::{ClassId, Lock};
use packages::Package;

/// A unit that keeps no more of a core busy mostly waits.
pub const LIGHT_LOAD: f64 = 0.3;
/// One computing JVM, with its compiler and collector, all but fills a machine with fewer.
const LEAST_CORES_TO_SLICE_COMPUTING: usize = 3;

/// What each core after the first is worth: cores share caches, and the build tool needs its share.
const FURTHER_CORE: f64 = 0.75;

/// The wall time that so much CPU time takes on a full machine.
pub fn seconds_on(cores: usize, cpu: f64) -> f64 {
    cpu / (1.0 + FURTHER_CORE * (cores - 1) as f64)
}

pub type SuiteId = usize;
pub type ForkId = usize;
pub type UnitId = usize;

/// What all suites of the build share.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub cores: usize,
    pub memory: u64,
    pub forks: usize,
}

/// What the plan allows one suite.
#[derive(Debug, Clone, Copy)]
pub struct Terms {
    /// The planned number of forks, which grows while cores sit idle.
    pub forks: usize,
    pub ceiling: usize,
    pub stock_forks: usize,
    pub fork_memory: u64,
    /// Seconds until a new fork is of use.
    pub fork_start: f64,
    pub units_per_fork: Option<usize>,
    pub highest_number: Option<u32>,
    /// The longest chain of modules that wait for the suite.
    pub followers: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Unit {
    pub id: UnitId,
    /// Its first class, by which a fork's lane is matched.
    pub class: ClassId,
    pub seconds: f64,
    /// With those of the compiler and the collector, so they can be more.
    pub cpu: f64,
    /// The part of the seconds that other forks could take over as slices.
    pub divisible_seconds: f64,
    /// The share of a core that it keeps busy, if history knows.
    pub load: Option<f64>,
    pub locks: Vec<Lock>,
    /// Nothing else runs meanwhile; with `own_jvm`, no other fork is even alive.
    pub alone: bool,
    pub own_jvm: bool,
    pub fixture: Option<CostlyFixture>,
    /// The same for units that gain from following each other in a fork.
    pub package: Option<u64>,
}

impl Unit {
    fn is_known_to_wait(&self) -> bool {
        self.load.is_some_and(|load| load <= LIGHT_LOAD)
    }
}

/// An application context or a container, which a fork starts once for all the units that use it.
#[derive(Debug, Clone, Copy)]
pub struct CostlyFixture {
    pub key: u64,
    pub seconds: f64,
}

impl CostlyFixture {
    /// How many forks start it, with so many seconds of its users queued: each must have more work than a start takes.
    pub fn holders(self, queued_seconds: f64) -> usize {
        ((queued_seconds / self.seconds.max(0.001)) as usize).max(1)
    }
}

#[derive(Debug)]
pub enum Event {
    SuiteOpened(SuiteId, Terms),
    Submitted(SuiteId, Vec<Unit>),
    /// A further slice of a running class, which goes before all shorter units.
    Sliced(SuiteId, Unit),

    /// The fork has nothing to do. With a lane, it can take only those classes for now.
    ForkReady(ForkId),
    LaneEntered(ForkId, HashSet<ClassId>),
    /// The fork will take no more work, and is about to exit.
    ForkLeaving(ForkId),
    ForkExited(ForkId),
    /// The fork exited before it could take work, so its suite may have no room for another.
    ForkNeverStarted(ForkId),
    Load {
        idle_share: f64,
        forks: Vec<ForkLoad>,
    },
    Memory(MemoryReading),
}

#[derive(Debug)]
pub struct ForkLoad {
    pub fork: ForkId,
    pub cores: f64,
}

#[derive(Debug, PartialEq)]
pub enum Command {
    /// A fork that is started for one unit gets it at once; others ask when they are ready.
    Start {
        suite: SuiteId,
        fork: ForkId,
        number: u32,
        unit: Option<UnitId>,
    },
    Run(ForkId, UnitId),
    /// The fork's lane is empty; it should ask again without one.
    LeaveLane(ForkId),
    Retire(ForkId),
    /// The fork is to end within its unit, to free its memory.
    Evict(ForkId),
}

#[derive(Debug)]
pub struct Scheduler {
    budget: Budget,
    now: f64,
    last_load: f64,

    suites: BTreeMap<SuiteId, Queue>,
    forks: BTreeMap<ForkId, Fork>,
    forks_started: usize,
    commands: Vec<Command>,
}

#[derive(Debug)]
struct Queue {
    terms: Terms,
    /// In the order of the plan, with units that run alone last.
    units: VecDeque<Unit>,
    seconds: f64,
    cpu: f64,
    /// How many of the units need a JVM of their own without running alone.
    own_jvm_units: usize,
    /// The seconds of the units that use each costly fixture.
    fixture_users: HashMap<u64, f64>,
    packages: HashMap<u64, Package>,
    /// Estimated and real seconds of finished units; their ratio corrects the other estimates.
    estimated_done: f64,
    really_done: f64,
    /// Core seconds that another fork could lately have used.
    wasted: f64,
    /// Core seconds that its forks have left unused since they last filled the machine.
    unused: f64,
}

#[derive(Debug)]
struct Fork {
    suite: SuiteId,
    number: u32,
    state: State,
    load: f64,
    memory: u64,
    units_left: Option<usize>,
    lane: Option<HashSet<ClassId>>,
    has_run: bool,
    is_evicted: bool,
    /// What its unit has spent so far.
    unit_cpu: f64,
    fixtures: HashSet<u64>,
}

#[derive(Debug)]
enum State {
    Starting,
    Idle,
    Running { unit: Unit, since: f64 },
    Retiring,
}

impl Fork {
    fn unit(&self) -> Option<&Unit> {
        match &self.state {
            State::Running { unit, .. } => Some(unit),
            _ => None,
        }
    }

    /// The estimated seconds until its unit ends.
    fn rest(&self, now: f64) -> f64 {
        match &self.state {
            State::Running { unit, since } => (unit.seconds - (now - since)).max(0.0),
            _ => 0.0,
        }
    }

    fn has_in_lane(&self, unit: &Unit) -> bool {
        self.lane.as_ref().is_none_or(|lane| lane.contains(&unit.class))
    }

    fn is_active(&self) -> bool {
        !matches!(self.state, State::Retiring)
    }
}

impl Queue {
    fn take(&mut self, position: usize) -> Unit {
        let unit = self.units.remove(position).expect("the position was just found");
        self.count(&unit, -1.0);
        self.own_jvm_units -= usize::from(unit.own_jvm && !unit.alone);
        unit
    }

    /// Adds a unit to the sums, or with -1 takes it out.
    fn count(&mut self, unit: &Unit, sign: f64) {
        let seconds = sign * unit.seconds;
        self.seconds += seconds;
        self.cpu += sign * unit.cpu;
        if let Some(key) = unit.package {
            self.packages.entry(key).or_default().queued_seconds += seconds;
        }
        if let Some(fixture) = unit.fixture {
            *self.fixture_users.entry(fixture.key).or_default() += seconds;
        }
    }
}

impl Scheduler {
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            now: 0.0,
            last_load: 0.0,
            suites: BTreeMap::new(),
            forks: BTreeMap::new(),
            forks_started: 0,
            commands: Vec::new(),
        }
    }

    /// `now` is in seconds on any clock that does not go back.
    pub fn handle(&mut self, now: f64, event: Event) -> Vec<Command> {
        self.now = now;
        match event {
            Event::SuiteOpened(suite, terms) => {
                let queue = Queue {
                    terms,
                    units: VecDeque::new(),
                    seconds: 0.0,
                    cpu: 0.0,
                    packages: HashMap::new(),
                    own_jvm_units: 0,
                    fixture_users: HashMap::new(),
                    estimated_done: 0.0,
                    really_done: 0.0,
                    wasted: 0.0,
                    unused: 0.0,
                };
                self.suites.insert(suite, queue);
            }
            Event::Submitted(suite, units) => {
                let queue = self.queue(suite);

                queue.own_jvm_units += units.iter().filter(|unit| unit.own_jvm && !unit.alone).count();
                units.iter().for_each(|unit| queue.count(unit, 1.0));
                queue.units.extend(units);
                queue.units.make_contiguous().sort_by_key(|unit| unit.alone);
            }
            Event::Sliced(suite, mut slice) => {
                self.share_cpu(suite, &mut slice);
                let queue = self.queue(suite);
                queue.count(&slice, 1.0);
                // It brings its own fork, or it would keep one from computing.
                if slice.is_known_to_wait() {
                    queue.terms.forks = queue.terms.ceiling.min(queue.terms.forks + 1);
                }
                let position = queue.units.iter().position(|unit| unit.alone || unit.seconds < slice.seconds);
                queue.units.insert(position.unwrap_or(queue.units.len()), slice);
            }

            Event::ForkReady(fork) => {
                self.finish_unit(fork, State::Idle);
                if self.fork(fork).units_left == Some(0) {
                    self.retire(fork);
                }
            }
            Event::LaneEntered(fork, lane) => self.fork(fork).lane = Some(lane),
            Event::ForkLeaving(fork) => {
                self.forget_warmth(fork);
                self.finish_unit(fork, State::Retiring);
            }
            Event::ForkExited(fork) => {
                self.forget_warmth(fork);
                self.forks.remove(&fork);
            }
            Event::ForkNeverStarted(fork) => {
                let suite = self.fork(fork).suite;
                self.forks.remove(&fork);
                let survivors = self.forks_of(suite).count().max(1);
                let terms = &mut self.queue(suite).terms;
                terms.ceiling = terms.ceiling.min(survivors);
            }
            Event::Load { idle_share, forks } => self.follow_load(idle_share, &forks),
            Event::Memory(reading) => self.follow_memory(reading),
        }
        self.dispatch();
        std::mem::take(&mut self.commands)
    }

    /// Takes back the suite's units that have not started. The next event retires its idle forks.
    pub fn withdraw(&mut self, suite: SuiteId) -> Vec<UnitId> {
        let queue = self.queue(suite);
        (queue.seconds, queue.cpu, queue.own_jvm_units) = (0.0, 0.0, 0);
        queue.fixture_users.clear();
        queue.packages.clear();
        queue.units.drain(..).map(|unit| unit.id).collect()
    }

    /// Like [`Self::withdraw`], for one unit.
    pub fn take_back(&mut self, suite: SuiteId, id: UnitId) {
        let queue = self.queue(suite);
        if let Some(position) = queue.units.iter().position(|unit| unit.id == id) {
            queue.take(position);
        }
    }

    /// Whether a further slice of the class that this fork is running would find room on the machine.
    pub fn has_room_for_slice(&self, fork: ForkId) -> bool {
        let load = self.forks.get(&fork).map(|fork| fork.unit().and_then(|unit| unit.load).unwrap_or(fork.load));
        self.budget.cores >= LEAST_CORES_TO_SLICE_COMPUTING || load.is_some_and(|load| load <= 2.0 * LIGHT_LOAD)
    }

    pub fn terms(&self, suite: SuiteId) -> Terms {
        self.suites[&suite].terms
    }

    pub fn is_idle(&self, suite: SuiteId) -> bool {
        self.suites[&suite].units.is_empty() && self.forks_of(suite).next().is_none()
    }

    pub fn active_forks(&self, suite: SuiteId) -> usize {
        self.forks_of(suite).filter(|fork| fork.is_active()).count()
    }

    /// Moves a slice's part of the CPU time out of its class's running unit.
    fn share_cpu(&mut self, suite: SuiteId, slice: &mut Unit) {
        for fork in self.forks.values_mut().filter(|fork| fork.suite == suite) {
            if let State::Running { unit, .. } = &mut fork.state
                && unit.class == slice.class
            {
                let share = unit.cpu * (slice.seconds / unit.seconds).min(0.5);
                (unit.cpu, slice.cpu) = (unit.cpu - share, slice.cpu + share);
            }
        }
    }

    fn finish_unit(&mut self, id: ForkId, next: State) {
        let now = self.now;
        let fork = self.fork(id);
        let suite = fork.suite;
        if let State::Running { unit, since } = std::mem::replace(&mut fork.state, next) {
            let queue = self.queue(suite);
            queue.estimated_done += unit.seconds;
            queue.really_done += now - since;
        }
    }

    fn retire(&mut self, id: ForkId) {
        self.forget_warmth(id);
        self.fork(id).state = State::Retiring;
        self.commands.push(Command::Retire(id));
    }

    fn queue(&mut self, suite: SuiteId) -> &mut Queue {
        self.suites.get_mut(&suite).expect("the suite is open")
    }

    fn fork(&mut self, id: ForkId) -> &mut Fork {
        self.forks.get_mut(&id).expect("the fork is alive")
    }

    fn forks_of(&self, suite: SuiteId) -> impl Iterator<Item = &Fork> {
        self.forks.values().filter(move |fork| fork.suite == suite)
    }
}
