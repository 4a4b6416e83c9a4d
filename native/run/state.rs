//! The state behind the build's lock, and the suites' side of it.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::archive::Archive;
use super::forks::{Fork, ForkRecord};
use super::recorder::Recorder;
use super::slices::OpenClass;
use super::timeline::Timeline;
use crate::classes::{ClassId, TestClass};
use crate::machine::Gauge;
use crate::plan::{Assignment, Compiler, FirstFork};
use crate::report::{Console, Flake};
use crate::schedule::{self, Budget, Event, ForkId, ForkLoad, Scheduler, SuiteId, Terms, UnitId};
use crate::suite::Suite;
use crate::verdict::Happening;
use crate::wire::Message;

pub const SAMPLE_SECONDS: f64 = 0.25;

pub struct State {
    pub scheduler: Scheduler,
    pub desks: Vec<Desk>,
    pub forks: HashMap<ForkId, Fork>,
    pub gauge: Gauge,
    pub port: u16,
    /// A private folder that the host removes when the build ends.
    pub scratch: PathBuf,
    pub has_news: bool,
    pub is_shut_down: bool,
    /// As last sampled; it stands for units too short to be sampled themselves.
    pub crowding: f64,
    pub next_memory_sample: f64,
    clock: Instant,
    last_sample: f64,
    units_submitted: usize,
}

/// Where a suite's conductor, host thread and forks leave things for each other.
#[derive(Default)]
pub struct Desk {
    pub orders: VecDeque<Message>,
    pub happenings: VecDeque<Happening>,
    pub roster: Arc<Roster>,
    pub queued: HashMap<UnitId, Assignment>,
    pub open_classes: BTreeMap<ClassId, OpenClass>,
    pub archive: Archive,
    pub recorder: Option<Recorder>,
    /// Until the report takes it.
    pub timeline: Option<Timeline>,
    pub ended_forks: Vec<ForkRecord>,
    pub forks_started: usize,
    pub most_forks: usize,
    pub classes_done: usize,
    pub cancelled: bool,
    pub flakes: Vec<Flake>,
}

/// What forks are told about their suite.
#[derive(Default)]
pub struct Roster {
    pub suite: Suite,
    pub classes: Vec<TestClass>,
    pub set_ups: Vec<ClassId>,
    pub carrier: Option<ClassId>,
    pub left_out: BTreeSet<ClassId>,
    pub first_fork: FirstFork,
    pub compiler: Compiler,
    pub archives: bool,
}

impl Desk {
    pub fn note_footprint(&mut self, fork: ForkId, footprint: &Message) {
        self.recorder.iter_mut().for_each(|recorder| recorder.note(self.roster.console(), fork, footprint));
    }
}

impl Roster {
    pub fn console(&self) -> Console<'_> {
        Console { suite: &self.suite, classes: &self.classes }
    }
}

impl State {
    pub fn new(budget: Budget, gauge: Gauge, port: u16, scratch: PathBuf) -> Self {
        Self {
            scheduler: Scheduler::new(budget),
            desks: Vec::new(),
            forks: HashMap::new(),
            gauge,
            port,
            scratch,
            has_news: false,
            is_shut_down: false,
            crowding: 1.0,
            next_memory_sample: 0.0,
            clock: Instant::now(),
            last_sample: 0.0,
            units_submitted: 0,
        }
    }

    pub fn now(&self) -> f64 {
        self.clock.elapsed().as_secs_f64()
    }

    pub fn open_desk(&mut self) -> SuiteId {
        self.desks.push(Desk { timeline: Some(Timeline::default()), ..Desk::default() });
        self.desks.len() - 1
    }

    pub fn desk(&mut self, suite: SuiteId) -> &mut Desk {
        &mut self.desks[suite]
    }

    pub fn order(&mut self, suite: SuiteId, order: Message) {
        self.desk(suite).orders.push_back(order);
        self.has_news = true;
    }

    pub fn announce(&mut self, suite: SuiteId, happening: Happening) {
        self.desk(suite).happenings.push_back(happening);
        self.has_news = true;
    }

    pub fn open_suite(&mut self, suite: SuiteId, roster: Arc<Roster>, terms: Terms) {
        if roster.archives {
            self.desk(suite).archive = Archive::new(self.scratch.join(format!("archive-{suite}")), &roster.suite);
        }
        self.desk(suite).roster = roster;
        self.schedule(Event::SuiteOpened(suite, terms));
        // Compilers and servers may have started since the build did.
        self.sample_memory();
    }

    pub fn submit(&mut self, suite: SuiteId, assignments: Vec<Assignment>) {
        if self.desk(suite).cancelled {
            return;
        }
        let mut units = Vec::new();
        for mut assignment in assignments {
            assignment.unit.id = self.new_unit_id();
            units.push(assignment.unit.clone());
            self.desk(suite).queued.insert(assignment.unit.id, assignment);
        }
        self.schedule(Event::Submitted(suite, units));
    }

    pub fn new_unit_id(&mut self) -> UnitId {
        self.units_submitted += 1;
        self.units_submitted
    }

    pub fn withdraw(&mut self, suite: SuiteId) -> Vec<Assignment> {
        for class in self.desk(suite).open_classes.keys().copied().collect::<Vec<_>>() {
            self.close_class(suite, class);
        }
        if self.desk(suite).queued.is_empty() {
            return Vec::new();
        }
        let units = self.scheduler.withdraw(suite);
        let assignments = units.iter().filter_map(|unit| self.desk(suite).queued.remove(unit)).collect();
        self.schedule(Event::Submitted(suite, Vec::new()));
        self.has_news = true;
        assignments
    }

    pub fn cancel(&mut self, suite: SuiteId) {
        self.desk(suite).cancelled = true;
        self.desk(suite).archive = Archive::default();
        self.has_news = true;
        self.withdraw(suite);
    }

    pub fn shut_down(&mut self) {
        self.is_shut_down = true;
        (0..self.desks.len()).for_each(|suite| self.cancel(suite));
    }

    pub fn schedule(&mut self, event: Event) {
        let now = self.now();
        for command in self.scheduler.handle(now, event) {
            self.carry_out(command);
        }
    }

    /// Tells the scheduler the live memory and load, if it is time to.
    pub fn sample_load(&mut self) {
        let now = self.now();
        if now >= self.next_memory_sample {
            self.sample_memory();
        }
        if now - self.last_sample < SAMPLE_SECONDS {
            return;
        }
        self.last_sample = now;
        let idle_share = self.gauge.read(self.forks.values().filter_map(|fork| fork.pid));
        let loads: Vec<ForkLoad> =
            self.forks.iter_mut().filter_map(|(&id, fork)| fork.measure(id, &self.gauge, now)).collect();
        self.crowding = schedule::crowding(idle_share, &loads);
        self.forks.values_mut().for_each(|fork| fork.note_crowding(self.crowding));
        self.slice_late_classes();
        self.schedule(Event::Load { idle_share, forks: loads });
    }
}
