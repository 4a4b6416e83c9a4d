//! Runs the scheduler against imagined forks, on a machine of any size.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::{Budget, Command, Event, ForkId, ForkLoad, Scheduler, SuiteId, Terms, Unit, UnitId};
use crate::classes::ClassId;

const SAMPLE_SECONDS: f64 = 0.25;
/// Samples are at least this share of the time so far apart, so that a long run is no slower to simulate.
const SAMPLE_SHARE: f64 = 0.01;
const EXIT_SECONDS: f64 = 0.05;

#[derive(Debug, Clone)]
pub struct ImaginedSuite {
    pub opens_at: f64,
    pub terms: Terms,
    pub units: Vec<ImaginedUnit>,
    /// The lane that a fork enters with the first of these classes that it gets.
    pub lane: HashSet<ClassId>,
}

/// A unit as the scheduler is told of it, and as it really behaves.
#[derive(Debug, Clone)]
pub struct ImaginedUnit {
    pub unit: Unit,
    pub seconds: f64,
    pub load: f64,
    pub crashes: bool,
}

#[derive(Debug, Clone)]
pub struct Span<T> {
    pub what: T,
    pub suite: SuiteId,
    pub fork: ForkId,
    pub start: f64,
    pub end: f64,
}

#[derive(Debug, Default)]
pub struct Trace {
    pub units: Vec<Span<UnitId>>,
    /// Each fork's life, with its number.
    pub forks: Vec<Span<u32>>,
    pub seconds: f64,
    /// Work was left although no fork had anything to do, or forks came and went without doing it.
    pub deadlocked: bool,
}

enum Activity {
    Starting(Option<UnitId>),
    Idle,
    Running(Span<UnitId>),
    Exiting,
}

struct ImaginedFork {
    life: Span<u32>,
    activity: Activity,
    /// Seconds that the activity still needs if it gets all the CPU that it wants.
    rest: f64,
    load: f64,
    used_lane: bool,
}

struct Simulation<'a> {
    scheduler: Scheduler,
    suites: &'a [ImaginedSuite],
    units: HashMap<UnitId, &'a ImaginedUnit>,
    forks: BTreeMap<ForkId, ImaginedFork>,
    events: VecDeque<Event>,
    trace: Trace,
}

pub fn simulate(budget: Budget, suites: &[ImaginedSuite]) -> Trace {
    let mut simulation = Simulation {
        scheduler: Scheduler::new(budget),
        suites,
        units: suites.iter().flat_map(|suite| &suite.units).map(|imagined| (imagined.unit.id, imagined)).collect(),
        forks: BTreeMap::new(),
        events: VecDeque::new(),
        trace: Trace::default(),
    };
    let mut unopened: Vec<SuiteId> = (0..suites.len()).collect();
    let one_by_one = |suite: &ImaginedSuite| {
        suite.opens_at + suite.units.iter().map(|unit| unit.seconds + 1.0 + suite.terms.fork_start).sum::<f64>()
    };
    let hopeless = 10.0 * suites.iter().map(one_by_one).sum::<f64>();
    let mut next_sample = SAMPLE_SECONDS;
    loop {
        let now = simulation.trace.seconds;
        for suite in unopened.extract_if(.., |suite| suites[*suite].opens_at <= now) {
            let units = suites[suite].units.iter().map(|imagined| imagined.unit.clone()).collect();
            simulation.events.extend([Event::SuiteOpened(suite, suites[suite].terms), Event::Submitted(suite, units)]);
        }
        simulation.deliver_events();
        if unopened.is_empty() && simulation.busy().next().is_none() || now > hopeless {
            simulation.trace.deadlocked = (0..suites.len()).any(|suite| !simulation.scheduler.is_idle(suite));
            return simulation.trace;
        }
        let cores = budget.cores as f64;
        let demand: f64 = simulation.busy().map(|(_, fork)| fork.load).sum();
        let crowding = (demand / cores).max(1.0);
        let slowdown = |fork: &ImaginedFork| 1.0 + fork.load.min(1.0) * (crowding - 1.0);
        let step = simulation.busy().map(|(_, fork)| fork.rest * slowdown(fork)).fold(next_sample - now, f64::min);
        simulation.trace.seconds += step;
        if simulation.trace.seconds >= next_sample {
            next_sample += SAMPLE_SECONDS.max(next_sample * SAMPLE_SHARE);
            let forks = simulation.busy().map(|(&id, fork)| ForkLoad { fork: id, cores: fork.load / slowdown(fork) });
            simulation
                .events
                .push_back(Event::Load { idle_share: (1.0 - demand / cores).max(0.0), forks: forks.collect() });
        }
        simulation.forks.values_mut().for_each(|fork| fork.rest -= step / slowdown(fork));
        let finished: Vec<ForkId> = simulation.busy().filter(|(_, fork)| fork.rest < 1e-9).map(|(&id, _)| id).collect();
        finished.into_iter().for_each(|id| simulation.finish_activity(id));
    }
}

impl Simulation<'_> {
    fn busy(&self) -> impl Iterator<Item = (&ForkId, &ImaginedFork)> {
        self.forks.iter().filter(|(_, fork)| !matches!(fork.activity, Activity::Idle))
    }

    fn deliver_events(&mut self) {
        let now = self.trace.seconds;
        while let Some(event) = self.events.pop_front() {
            for command in self.scheduler.handle(now, event) {
                match command {
                    Command::Start { suite, fork, number, unit } => {
                        let life = Span { what: number, suite, fork, start: now, end: now };
                        let rest = self.suites[suite].terms.fork_start;
                        self.forks.insert(
                            fork,
                            ImaginedFork {
                                life,
                                activity: Activity::Starting(unit),
                                rest,
                                load: 1.0,
                                used_lane: false,
                            },
                        );
                    }
                    Command::Run(fork, unit) => self.run(fork, unit),
                    Command::LeaveLane(fork) => self.events.push_back(Event::ForkReady(fork)),
                    Command::Retire(id) | Command::Evict(id) => {
                        let fork = self.forks.get_mut(&id).expect("only live forks retire");
                        (fork.activity, fork.rest, fork.load) = (Activity::Exiting, EXIT_SECONDS, 0.0);
                    }
                }
            }
        }
    }

    fn run(&mut self, id: ForkId, unit: UnitId) {
        let (now, imagined) = (self.trace.seconds, self.units[&unit]);
        let fork = self.forks.get_mut(&id).expect("only live forks get work");
        let suite = fork.life.suite;
        fork.activity = Activity::Running(Span { what: unit, suite, fork: id, start: now, end: now });
        (fork.rest, fork.load) = (imagined.seconds, imagined.load);
        let lane = &self.suites[suite].lane;
        if !fork.used_lane && lane.contains(&imagined.unit.class) {
            fork.used_lane = true;
            self.events.push_back(Event::LaneEntered(id, lane.clone()));
        }
    }

    fn finish_activity(&mut self, id: ForkId) {
        let end = self.trace.seconds;
        let fork = self.forks.get_mut(&id).expect("it was just found busy");
        let exits = match std::mem::replace(&mut fork.activity, Activity::Idle) {
            Activity::Starting(Some(unit)) => return self.run(id, unit),
            Activity::Starting(None) | Activity::Idle => false,
            Activity::Running(span) => {
                let crashes = self.units[&span.what].crashes;
                self.trace.units.push(Span { end, ..span });
                crashes
            }
            Activity::Exiting => true,
        };
        if exits {
            self.trace.forks.extend(self.forks.remove(&id).map(|fork| Span { end, ..fork.life }));
        }
        self.events.push_back(if exits { Event::ForkExited(id) } else { Event::ForkReady(id) });
    }
}
