//! Decides which fork starts, which unit it runs, and when it retires.

use std::collections::HashSet;

use super::packages::Objection;
use super::{Command, Fork, ForkId, LIGHT_LOAD, Queue, Scheduler, State, SuiteId, Terms, Unit};

/// How many waiting units are weighed for an idle fork. It bounds the cost of each event.
const LOOKAHEAD: usize = 256;
/// Units that mostly wait may run on a full machine, until it is this many cores over.
const OVERLOAD: f64 = 0.5;

/// A computing unit starts only while more than this much of a core is free.
const LEAST_SPARE: f64 = 0.15;

enum Choice {
    Run(usize),
    Wait,
    NothingLeft,
}

impl Scheduler {
    pub(super) fn dispatch(&mut self) {
        // An evicted fork holds its memory, and what its locks stand for, until it has exited.
        if self.running().any(|unit| unit.alone) || self.is_evicting() {
            return;
        }
        let wants_quiet = self.suites.iter().find(|(_, queue)| queue.units.front().is_some_and(|unit| unit.alone));
        if let Some((&suite, _)) = wants_quiet {
            return self.make_quiet_for(suite);
        }
        let mut suites: Vec<SuiteId> =
            self.suites.iter().filter(|(_, queue)| !queue.units.is_empty()).map(|(&suite, _)| suite).collect();
        suites.sort_by_key(|&suite| self.active_forks(suite));
        // First, or idle forks would always take the freed core and leave these units for the tail.
        for &suite in &suites {
            while self.start_own_jvm(suite) {}
        }
        for (fork, rival) in self.idle_forks_by_urgency(&suites) {
            if let Some(suite) = rival {
                self.start_pulling_fork(suite);
            }
            self.offer_work(fork);
        }
        loop {
            let started = suites.iter().filter(|&&suite| self.start_pulling_fork(suite)).count();
            if started == 0 {
                break;
            }
        }
        if self.suites.values().any(|queue| queue.units.front().is_some_and(|unit| unit.alone)) {
            self.dispatch();
        }
    }

    /// Lets the build drain, then starts the unit at the front of the suite's queue.
    fn make_quiet_for(&mut self, suite: SuiteId) {
        let own_jvm = self.suites[&suite].units[0].own_jvm;
        let needs_room = self.active_forks(suite) == 0 && self.number_for(suite).is_none();
        for id in self.idle_forks() {
            let owner = self.forks[&id].suite;
            let spare = self.suites[&owner].units.is_empty() || owner == suite && self.active_forks(suite) > 1;
            if own_jvm || needs_room || spare {
                self.retire(id);
            }
        }
        if own_jvm {
            if self.forks.is_empty() {
                self.start(suite, 1, Some(0));
            }
        } else if self.active_forks(suite) == 0 {
            if let Some(number) = self.number_for(suite) {
                self.start(suite, number, None);
            }
        } else if self.running().next().is_none()
            && let Some(id) = self.idle_forks().into_iter().find(|id| self.forks[id].suite == suite)
        {
            if self.forks[&id].has_in_lane(&self.suites[&suite].units[0]) {
                self.run(id, 0);
            } else {
                self.leave_lane(id);
            }
        }
    }

    fn offer_work(&mut self, id: ForkId) {
        if self.should_make_room(id) {
            return self.retire(id);
        }
        let fork = &self.forks[&id];
        match self.choose(fork.suite, Some(id), 0, |unit| {
            !unit.own_jvm
                && fork.has_in_lane(unit)
                && (has_fixture(fork, unit) || self.may_start_fixture(fork.suite, unit))
        }) {
            Choice::Run(position) => self.run(id, position),
            Choice::Wait => {}
            Choice::NothingLeft => {
                let front = self.suites[&fork.suite].units.front();
                if front.is_some_and(|unit| unit.alone) {
                    // `make_quiet_for` decides whether it is still needed.
                } else if front.is_some() && fork.lane.is_some() {
                    self.leave_lane(id);
                } else {
                    self.retire(id);
                }
            }
        }
    }

    /// The first unit that can start now in this fork or a new one, after `skipped` that starting forks will take.
    fn choose(&self, suite: SuiteId, fork: Option<ForkId>, skipped: usize, wanted: impl Fn(&Unit) -> bool) -> Choice {
        let ordinary = self.suites[&suite].units.iter().enumerate().take_while(|(_, unit)| !unit.alone);
        let candidates = ordinary.filter(|(_, unit)| wanted(unit)).take(LOOKAHEAD + skipped);
        if candidates.clone().next().is_none() {
            return Choice::NothingLeft;
        }
        let (spare, usual_load) = (self.spare_cores(), fork.map_or(1.0, |id| self.forks[&id].load));
        // Stock would be running one of its tests now, whatever the load.
        let entitled = skipped == 0 && self.forks_of(suite).all(|fork| fork.unit().is_none());
        let fits = |unit: &Unit| {
            let load = unit.load.unwrap_or(usual_load);
            entitled || spare > LEAST_SPARE || load <= LIGHT_LOAD && load <= spare + OVERLOAD
        };
        let seconds_left = self.seconds_left(suite);
        let first_up_to = |tolerated: Objection| {
            let suits = |unit| self.objection(suite, fork, unit, seconds_left) <= tolerated;
            candidates.clone().filter(|(_, unit)| fits(unit) && self.locks_are_free(unit) && suits(unit)).nth(skipped)
        };
        let startable = first_up_to(Objection::None)
            .or_else(|| first_up_to(if entitled { Objection::Firm } else { Objection::Mild }));
        startable.map_or(Choice::Wait, |(position, _)| Choice::Run(position))
    }

    fn start_own_jvm(&mut self, suite: SuiteId) -> bool {
        let queue = &self.suites[&suite];
        let own_jvms = self.forks_of(suite).filter(|fork| fork.unit().is_some_and(|unit| unit.own_jvm)).count();
        if queue.own_jvm_units == 0 || own_jvms >= queue.terms.forks {
            return false;
        }
        let (Choice::Run(position), Some(number)) =
            (self.choose(suite, None, 0, |unit| unit.own_jvm), self.number_for(suite))
        else {
            return false;
        };
        // Longer units go first; this one starts when the others have passed it.
        let has_turn = queue.units.iter().take(position).all(|unit| unit.own_jvm || !self.locks_are_free(unit));
        if has_turn {
            self.start(suite, number, Some(position));
        }
        has_turn
    }

    fn start_pulling_fork(&mut self, suite: SuiteId) -> bool {
        let queue = &self.suites[&suite];
        let is_starting = |fork: &&Fork| matches!(fork.state, State::Starting);
        let starting = self.forks_of(suite).filter(is_starting).count();
        let active = self.active_forks(suite);
        let worthwhile = active == 0
            || active < queue.terms.forks
                && self.forks_of(suite).all(|fork| !matches!(fork.state, State::Idle))
                && self.starved().next().is_none()
                // JVMs that start together on too few cores all start late.
                && self.forks.values().filter(is_starting).count() < self.budget.cores
                && (queue.terms.units_per_fork.is_some() || self.backlog(suite) > queue.terms.fork_start / 2.0);
        if !worthwhile || queue.units.len() == queue.own_jvm_units {
            return false;
        }
        let (Choice::Run(position), Some(number)) = (
            self.choose(suite, None, starting, |unit| !unit.own_jvm && self.may_start_fixture(suite, unit)),
            self.number_for(suite),
        ) else {
            return false;
        };
        let load = queue.units[position].load.unwrap_or(1.0);
        let id = self.start(suite, number, None);
        self.fork(id).load = load;
        true
    }

    /// A costly fixture that some forks hold starts again only if its users would wait longer than that takes.
    fn may_start_fixture(&self, suite: SuiteId, unit: &Unit) -> bool {
        let Some(fixture) = unit.fixture else { return true };
        let holders = self.forks_of(suite).filter(|fork| fork.is_active() && has_fixture(fork, unit)).count();
        holders < fixture.holders(self.suites[&suite].fixture_users[&fixture.key] * self.pace(suite))
    }

    /// The lowest free fork number, if the budget has room for another fork of this suite.
    fn number_for(&self, suite: SuiteId) -> Option<u32> {
        let terms = &self.suites[&suite].terms;
        let memory: u64 = self.forks.values().map(|fork| fork.memory).sum();
        // The first fork starts even if it does not fit, as it would in stock.
        let fits = self.forks.is_empty() || memory + terms.fork_memory <= self.budget.memory;
        if !fits || self.forks.len() >= self.budget.forks || self.forks_of(suite).count() >= terms.ceiling {
            return None;
        }
        let taken: HashSet<u32> = self.forks.values().map(|fork| fork.number).collect();
        (1..=terms.highest_number.unwrap_or(u32::MAX)).find(|number| !taken.contains(number))
    }

    /// Whether this idle fork should go: memory has run out, or another suite has no fork at all.
    fn should_make_room(&self, id: ForkId) -> bool {
        let fork = &self.forks[&id];
        // One at a time, and never before it has done anything, or forks could start and go for ever.
        if !fork.has_run || !self.forks.values().all(Fork::is_active) {
            return false;
        }
        let is_extra = self.active_forks(fork.suite) > 1;
        if is_extra && self.forks.values().map(|fork| fork.memory).sum::<u64>() > self.budget.memory {
            return true;
        }
        let any_number_will_do = self.suites[&fork.suite].terms.highest_number.is_none();
        self.starved().any(|terms| {
            terms.highest_number.map_or(is_extra, |highest| fork.number <= highest && (is_extra || any_number_will_do))
        })
    }

    /// The terms of each suite that has work, no fork, and no room for one.
    fn starved(&self) -> impl Iterator<Item = &Terms> {
        let is_starved = |suite, queue: &Queue| {
            !queue.units.is_empty() && self.active_forks(suite) == 0 && self.number_for(suite).is_none()
        };
        self.suites.iter().filter(move |&(&suite, queue)| is_starved(suite, queue)).map(|(_, queue)| &queue.terms)
    }

    fn start(&mut self, suite: SuiteId, number: u32, position: Option<usize>) -> ForkId {
        let since = self.now;
        let queue = self.queue(suite);
        let terms = queue.terms;
        let unit = position.map(|position| queue.take(position));
        self.forks_started += 1;
        let id = self.forks_started;
        self.commands.push(Command::Start { suite, fork: id, number, unit: unit.as_ref().map(|unit| unit.id) });
        let fork = Fork {
            suite,
            number,
            load: unit.as_ref().and_then(|unit| unit.load).unwrap_or(1.0),
            memory: terms.fork_memory,
            units_left: if unit.is_some() { Some(0) } else { terms.units_per_fork },
            state: unit.map_or(State::Starting, |unit| State::Running { unit, since }),
            lane: None,
            has_run: false,
            is_evicted: false,
            unit_cpu: 0.0,
            fixtures: HashSet::new(),
        };
        self.forks.insert(id, fork);
        id
    }

    fn run(&mut self, id: ForkId, position: usize) {
        self.warm_up_for(id, position);
        let since = self.now;
        let unit = self.queue(self.forks[&id].suite).take(position);
        self.commands.push(Command::Run(id, unit.id));
        let fork = self.fork(id);
        fork.load = unit.load.unwrap_or(fork.load);
        fork.units_left = fork.units_left.map(|left| left - 1);
        (fork.has_run, fork.unit_cpu) = (true, 0.0);
        fork.fixtures.extend(unit.fixture.map(|fixture| fixture.key));
        fork.state = State::Running { unit, since };
    }

    fn leave_lane(&mut self, id: ForkId) {
        let fork = self.fork(id);
        (fork.lane, fork.state) = (None, State::Starting);
        self.commands.push(Command::LeaveLane(id));
    }

    pub(super) fn spare_cores(&self) -> f64 {
        let busy = self.forks.values().filter(|fork| matches!(fork.state, State::Starting | State::Running { .. }));
        self.budget.cores as f64 - busy.map(|fork| fork.load).sum::<f64>()
    }

    fn locks_are_free(&self, unit: &Unit) -> bool {
        unit.locks.iter().all(|wanted| {
            let mut held = self.running().flat_map(|other| &other.locks);
            held.all(|held| held.name != wanted.name || held.read_only && wanted.read_only)
        })
    }

    fn running(&self) -> impl Iterator<Item = &Unit> {
        self.forks.values().filter_map(Fork::unit)
    }

    pub(super) fn idle_forks(&self) -> Vec<ForkId> {
        self.forks.iter().filter(|(_, fork)| matches!(fork.state, State::Idle)).map(|(&id, _)| id).collect()
    }
}

fn has_fixture(fork: &Fork, unit: &Unit) -> bool {
    unit.fixture.is_some_and(|fixture| fork.fixtures.contains(&fixture.key))
}
