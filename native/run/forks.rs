//! A fork's life, from the order to start it to its exit. `Link.java` is the other end.

use std::collections::VecDeque;
use std::io::Write;
use std::net::TcpStream;
use std::sync::Arc;

use super::archive::Archive;
use super::attempt::{self, Attempt, Clocks};
use super::state::{Roster, State};
use crate::classes::ClassId;
use crate::machine::Gauge;
use crate::plan::{Assignment, FirstFork, Slicing};
use crate::processes;
use crate::schedule::{Command, Event, ForkId, ForkLoad, SuiteId, UnitId};
use crate::verdict::{Ending, Happening, Report};
use crate::wire::Message;

#[derive(Default)]
pub struct Fork {
    pub suite: SuiteId,
    pub pid: Option<u32>,
    /// Oldest first: results may still be on their way when the next unit begins.
    pub attempts: VecDeque<Attempt>,
    pub record: ForkRecord,
    /// From then on, nothing that it says or does counts.
    pub evicted_at: Option<f64>,
    number: u32,
    /// Good for one connection.
    token: Option<String>,
    socket: Option<Arc<TcpStream>>,
    stock_flags: bool,
    has_stand_ins: bool,
    has_agent: bool,
    own_jvm: bool,
    has_asked: bool,
    ran_unplanned: bool,
    ordered_at: f64,
    /// The moment on the build's clock at which the fork's began.
    epoch: f64,
    last_cpu_sample: Option<Clocks>,
    exit: Option<Exit>,
}

#[derive(Clone, Copy)]
struct Exit {
    failed: bool,
    timed_out: bool,
}

/// What a fork cost, for history.
#[derive(Debug, Clone, Copy, Default)]
pub struct ForkRecord {
    /// The time and CPU until its first class.
    pub start: Option<Clocks>,
    pub test_cpu: f64,
    pub jit_cpu: f64,
    pub memory: u64,
    /// The classes that its tests loaded.
    pub loaded: u64,
    jit_cpu_at_start: f64,
    loaded_at_start: u64,
}

impl Fork {
    pub fn measure(&mut self, id: ForkId, gauge: &Gauge, now: f64) -> Option<ForkLoad> {
        let cpu = gauge.cpu_seconds(self.pid?)?;
        let last = self.last_cpu_sample.replace(Clocks { wall: now, cpu })?;
        Some(ForkLoad { fork: id, cores: (cpu - last.cpu) / (now - last.wall) })
    }

    pub fn note_crowding(&mut self, crowding: f64) {
        if let Some(attempt) = self.attempts.back_mut() {
            attempt.crowding = attempt.crowding.max(crowding);
        }
    }

    fn send(&mut self, message: &Message) {
        if let Some(mut socket) = self.socket.as_deref() {
            // A fork that cannot be reached is dying, and its exit tells the rest.
            let _ = socket.write_all(&message.encode());
        }
    }
}

impl State {
    pub(super) fn carry_out(&mut self, command: Command) {
        match command {
            Command::Start { suite, fork, number, unit } => self.start(suite, fork, number, unit),
            Command::Run(fork, unit) => {
                self.assign(fork, unit);
                self.send_assignment(fork);
            }
            Command::LeaveLane(fork) => self.fork(fork).send(&Message::new("leave-lane")),
            Command::Retire(fork) => self.fork(fork).send(&Message::new("retire")),
            Command::Evict(fork) => self.evict(fork),
        }
    }

    fn start(&mut self, suite: SuiteId, id: ForkId, number: u32, unit: Option<UnitId>) {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).expect("the system has a random source");
        let token = blake3::Hash::from(secret).to_string();
        let (ordered_at, active) = (self.now(), self.scheduler.active_forks(suite));
        let desk = self.desk(suite);
        desk.forks_started += 1;
        desk.timeline.iter_mut().for_each(|timeline| timeline.fork_started(id, number, ordered_at));
        desk.most_forks = desk.most_forks.max(active);
        let assignment = unit.map(|unit| &desk.queued[&unit]);
        let starts_as_stock = desk.roster.first_fork == FirstFork::Stock && desk.forks_started == 1;
        let stock_flags = assignment.map_or(starts_as_stock, |found| found.stock_flags);
        let recorder = desk.recorder.as_ref().filter(|_| assignment.is_none_or(|found| found.is_recorded));
        let agent_arg = recorder.map(|recorder| recorder.jvm_arg.clone());
        let muted = assignment.and_then(|found| found.live_except.clone());
        let is_probe = assignment.is_some_and(|found| found.unit.alone && found.unit.own_jvm);
        let differs_only_in_flags = desk.roster.first_fork == FirstFork::Tuned && (desk.forks_started == 1 || is_probe);
        let own_temp = !stock_flags && !differs_only_in_flags && desk.roster.suite.property("java.io.tmpdir").is_none();
        let compiler_args = if stock_flags { &[] } else { desk.roster.compiler.jvm_args() };
        let archive_args = if stock_flags { Vec::new() } else { desk.archive.jvm_args(id) };
        let has_stand_ins = !archive_args.is_empty();
        let temp = self.scratch.join(number.to_string());
        let temp_arg = (own_temp && std::fs::create_dir_all(&temp).is_ok())
            .then(|| format!("-Djava.io.tmpdir={}", temp.display()));
        let order = Message::new("start")
            .with("fork", id)
            .with("number", number)
            .with("ticket", format!("{}:{token}", self.port))
            .with("live", muted.is_some())
            .with_all("muted", muted.into_iter().flatten())
            .with("stand-ins", has_stand_ins)
            .with_all("jvm-arg", &agent_arg)
            .with_all("jvm-arg", archive_args)
            .with_all("jvm-arg", compiler_args)
            .with_all("jvm-arg", temp_arg);
        self.order(suite, order);
        let fork = Fork {
            suite,
            number,
            token: Some(token),
            stock_flags,
            has_stand_ins,
            has_agent: agent_arg.is_some(),
            own_jvm: unit.is_some(),
            ordered_at,
            ..Fork::default()
        };
        self.forks.insert(id, fork);
        if let Some(unit) = unit {
            self.assign(id, unit);
        }
    }

    fn assign(&mut self, id: ForkId, unit: UnitId) {
        let suite = self.fork(id).suite;
        let mut assignment = self.desk(suite).queued.remove(&unit).expect("the scheduler hands out each unit once");
        let crowding = self.crowding;
        let fork = self.fork(id);
        assignment.stock_flags = fork.stock_flags;
        fork.attempts.push_back(Attempt::new(assignment, crowding));
    }

    fn send_assignment(&mut self, id: ForkId) {
        let roster = self.roster_of(id);
        let fork = self.fork(id);
        let Assignment { unit, classes, only, live_except, streams, slicing, .. } =
            &fork.attempts.back().expect("it was just assigned").assignment;
        let set_ups =
            roster.set_ups.iter().filter(|id| !classes.contains(id)).flat_map(|&id| &roster.classes[id].members);
        let is_carrier = roster.suite.jvm_per_class() || roster.carrier.is_some_and(|id| classes.contains(&id));
        let selectors = only.iter().flat_map(|(narrowed, methods)| {
            let whole =
                classes.iter().filter(move |&id| id != narrowed).flat_map(|&id| roster.classes[id].members.clone());
            whole.chain(methods.iter().map(|method| format!("{}#{method}", roster.classes[*narrowed].name)))
        });
        let message = Message::new("unit")
            .with("unit", unit.id)
            .with("live", live_except.is_some())
            .with("streams", streams)
            .with("carrier", is_carrier && *slicing != Slicing::Joins)
            .with("sliceable", matches!(slicing, Slicing::Allowed(_)))
            .with("joins", *slicing == Slicing::Joins)
            .with_all("set-up", set_ups)
            .with_all("only", selectors);
        fork.send(&with_classes(message, &roster, classes));
    }

    /// Returns the fork that the token belongs to; any other connection is dropped.
    pub(super) fn connected(&mut self, hello: &Message, socket: &Arc<TcpStream>) -> Option<ForkId> {
        let now = self.now();
        // Hashes compare in constant time.
        let offered = blake3::hash(hello.text("token").as_bytes());
        let has_token =
            |fork: &Fork| fork.token.as_ref().is_some_and(|token| blake3::hash(token.as_bytes()) == offered);
        let id = *self.forks.iter().find(|(_, fork)| has_token(fork))?.0;
        let roster = self.roster_of(id);
        let suite = self.fork(id).suite;
        let queued_skipping = self.desk(suite).queued.values().next().is_some_and(|assignment| assignment.skipping);
        let fork = self.fork(id);
        (fork.token, fork.socket, fork.epoch) = (None, Some(Arc::clone(socket)), now);
        fork.pid = hello.get("pid").filter(|&pid| processes::is_subprocess(pid));
        let pulls = !fork.own_jvm && !roster.suite.jvm_per_class();
        let welcome = Message::new("welcome")
            .with("number", fork.number)
            .with("pulls", pulls)
            .with("records", fork.has_agent)
            .with("describe", roster.archives)
            .with("retries", roster.suite.retries)
            .with("skipping", fork.attempts.front().map_or(queued_skipping, |attempt| attempt.assignment.skipping))
            .with("several", roster.classes.len() > 1 && !roster.suite.jvm_per_class());
        let catalogue: Vec<ClassId> =
            (0..roster.classes.len()).filter(|id| pulls && !roster.left_out.contains(id)).collect();
        fork.send(&with_classes(welcome, &roster, &catalogue));
        Some(id)
    }

    pub(super) fn received(&mut self, id: ForkId, message: &Message) {
        let fork = self.fork(id);
        if fork.evicted_at.is_some() {
            return;
        }
        let (epoch, now) = (fork.epoch, Clocks::read(message, fork.epoch));
        match (message.verb.as_str(), fork.attempts.back_mut()) {
            ("next", _) => {
                let is_first = !std::mem::replace(&mut fork.has_asked, true);
                if is_first && fork.own_jvm { self.send_assignment(id) } else { self.schedule(Event::ForkReady(id)) }
            }
            ("lane", _) => self.schedule(Event::LaneEntered(id, message.all("class").flat_map(str::parse).collect())),
            ("offer", _) => self.offered(id, message, now.wall),
            ("claim", _) => {
                let answer = self.claim(id).map_or(Message::new("method"), |method| {
                    Message::new("method").with("shared", method.seats > 1).with("id", method.id)
                });
                self.fork(id).send(&answer);
            }
            ("claim-invocation", _) => {
                let answer =
                    Message::new("invocation").with("runs", self.claim_invocation(id, message).unwrap_or(true));
                self.fork(id).send(&answer);
            }
            ("jvm", _) => {
                let suite = fork.suite;
                self.desk(suite).archive.learn(id, message);
            }
            ("footprint", _) => {
                let suite = fork.suite;
                self.desk(suite).note_footprint(id, message);
            }
            ("bye", _) => self.schedule(Event::ForkLeaving(id)),
            ("enter", Some(attempt)) => {
                attempt.enter(message.get("class"), now);
                if fork.record.start.is_none() {
                    fork.record.start = Some(Clocks { wall: now.wall - fork.ordered_at, cpu: now.cpu });
                    fork.record.jit_cpu_at_start = attempt::seconds(message, "jit");
                    fork.record.loaded_at_start = message.get("loaded").unwrap_or(0);
                }
            }
            ("done", Some(attempt)) => {
                attempt.enter(None, now);
                attempt.done = true;
                if let Some(start) = fork.record.start {
                    fork.record.test_cpu = now.cpu - start.cpu;
                    fork.record.loaded =
                        message.get("loaded").unwrap_or(0u64).saturating_sub(fork.record.loaded_at_start);
                    fork.record.jit_cpu = attempt::seconds(message, "jit") - fork.record.jit_cpu_at_start;
                }
                self.report_finished(id);
            }
            (_, Some(attempt)) if !attempt.done => attempt.note(message, epoch),
            ("test", _) if message.text("outcome") == "PASSED" && !fork.ran_unplanned => {
                fork.ran_unplanned = true;
                let suite = fork.suite;
                self.announce(suite, Happening::Unplanned);
            }
            _ => {}
        }
    }

    /// The host has all of a unit's results.
    pub(super) fn delivered(&mut self, id: ForkId, unit: UnitId) {
        let Some(fork) = self.forks.get_mut(&id) else { return };
        fork.attempts
            .iter_mut()
            .filter(|attempt| attempt.assignment.unit.id == unit)
            .for_each(|attempt| attempt.delivered = true);
        self.report_finished(id);
    }

    fn report_finished(&mut self, id: ForkId) {
        while let Some(attempt) = self.fork(id).attempts.pop_front_if(|attempt| attempt.done && attempt.delivered) {
            self.report(id, attempt, Ending::Finished);
        }
    }

    fn report(&mut self, id: ForkId, attempt: Attempt, ending: Ending) {
        let Fork { suite, stock_flags, has_agent, .. } = *self.fork(id);
        let slice = self.end_slice(suite, &attempt);
        let (slices, has_diverged) = (slice.map(|slice| slice.count), slice.is_some_and(|slice| slice.has_diverged));
        let desk = self.desk(suite);
        if slice.is_none_or(|slice| slice.is_last) {
            desk.classes_done += attempt.assignment.classes.len();
        }
        let is_sole_stock_fork =
            (stock_flags || desk.roster.first_fork == FirstFork::Tuned) && !has_agent && desk.forks_started == 1;
        let report = attempt.into_report(id, ending, desk.roster.suite.retries, is_sole_stock_fork);
        desk.timeline.iter_mut().for_each(|timeline| timeline.note(&report));
        self.announce(suite, Happening::Report(Box::new(Report { slices, has_diverged, ..report })));
    }

    pub(super) fn disconnected(&mut self, id: ForkId) {
        self.fork(id).socket = None;
        if self.fork(id).exit.is_some() {
            self.bury(id);
        }
    }

    pub(super) fn exited(&mut self, id: ForkId, failed: bool, timed_out: bool) {
        let fork = self.fork(id);
        (fork.exit, fork.token) = (Some(Exit { failed, timed_out }), None);
        // Otherwise its last messages are still unread.
        if fork.socket.is_none() {
            self.bury(id);
        }
    }

    fn bury(&mut self, id: ForkId) {
        let now = self.now();
        let fork = self.fork(id);
        let (Fork { suite, pid, has_asked, record, .. }, Some(exit)) = (&*fork, fork.exit) else { return };
        let (suite, pid, has_asked, record) = (*suite, *pid, *has_asked, *record);
        let attempts = std::mem::take(&mut fork.attempts);
        let is_evicted = fork.evicted_at.is_some();
        let is_explained = is_evicted || attempts.iter().any(|attempt| !attempt.done);
        let never_started = !has_asked && !fork.own_jvm;
        // Another fork is tried without them.
        let blames_stand_ins = !has_asked && fork.has_stand_ins && !is_evicted;
        for mut attempt in attempts {
            let culprit = attempt.culprit().filter(|_| has_asked && !is_evicted);
            attempt.enter(None, Clocks { wall: now, cpu: 0.0 });
            let ending = match (attempt.done, exit.timed_out) {
                (true, _) => Ending::Undelivered,
                (false, true) => Ending::TimedOut(culprit),
                (false, false) => Ending::Crashed(culprit),
            };
            self.report(id, attempt, ending);
        }
        if blames_stand_ins {
            self.desk(suite).archive = Archive::default();
        } else if never_started
            && !self.forks.iter().any(|(&other, fork)| other != id && fork.suite == suite)
            && !self.withdraw(suite).is_empty()
        {
            self.announce(suite, Happening::CannotStart);
        } else if (exit.failed || exit.timed_out) && !is_explained && !never_started {
            self.announce(suite, Happening::ForkFailed(id));
        }
        self.forks.remove(&id);
        pid.into_iter().for_each(|pid| self.gauge.forget(pid));
        self.desk(suite).ended_forks.push(record);
        self.desk(suite).timeline.iter_mut().for_each(|timeline| timeline.fork_ended(id, now));
        self.desk(suite).archive.fork_ended(id, !exit.failed && !exit.timed_out && !is_explained);
        self.has_news = true;
        self.schedule(if never_started && !blames_stand_ins {
            Event::ForkNeverStarted(id)
        } else {
            Event::ForkExited(id)
        });
    }

    pub(super) fn fork(&mut self, id: ForkId) -> &mut Fork {
        self.forks.get_mut(&id).expect("the fork is alive")
    }

    fn roster_of(&self, id: ForkId) -> Arc<Roster> {
        Arc::clone(&self.desks[self.forks[&id].suite].roster)
    }
}

/// Adds each class's name and members, as `id=name`.
fn with_classes(message: Message, roster: &Roster, classes: &[ClassId]) -> Message {
    let names = classes.iter().map(|&id| format!("{id}={}", roster.classes[id].name));
    let members =
        classes.iter().flat_map(|&id| roster.classes[id].members.iter().map(move |name| format!("{id}={name}")));
    message.with_all("class", names).with_all("member", members)
}
