//! One build's live state: it ties the scheduler, the forks' sockets and the host plugin together.
//!
//! Each open suite has a conductor thread that plans it and runs its verdict. Each fork has a thread
//! that reads its socket. The host's threads fetch orders and report exits. All meet at one lock.

mod aftermath;
mod archive;
mod attempt;
mod checkout;
mod conductor;
mod forks;
mod inquiries;
mod memory;
mod recorder;
mod server;
mod shards;
mod slices;
mod state;
#[cfg(test)]
mod tests;
mod timeline;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::machine::{Gauge, Machine};
use crate::report::Report;
use crate::schedule::{Budget, SuiteId};
use crate::select::Mode;
use crate::settings::{Forks, Settings, SettingsError};
use crate::suite::Suite;
use crate::wire::Message;
use crate::{advise, history, raise, shard};
use server::Server;
use shards::Shards;
use state::State;

/// How long a host thread waits for an order before it looks for an interrupt.
const ORDER_WAIT: Duration = Duration::from_millis(100);

pub struct Build {
    shared: Arc<Shared>,
    conductors: Mutex<Vec<JoinHandle<()>>>,
    server: Server,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    settings: Settings,
    machine: Machine,
    default_history: PathBuf,
    output: PathBuf,
    report: Mutex<Report>,
    shards: Mutex<Shards>,
}

/// Why a build or a suite is not taken on.
pub enum Refusal {
    /// The user must fix something, and the build fails.
    BadInput(String),
    /// The stock build runs.
    StepAside(String),
}

impl From<SettingsError> for Refusal {
    fn from(error: SettingsError) -> Self {
        Self::BadInput(error.to_string())
    }
}

impl From<Refusal> for Message {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::BadInput(text) => Self::new("bad-input").with("text", format!("evenfork: {text}")),
            Refusal::StepAside(reason) => Self::new("step-aside").with("text", reason),
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        // A panic fails its own suite; the others still need to end their forks.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn report(&self) -> MutexGuard<'_, Report> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn shards(&self) -> MutexGuard<'_, Shards> {
        self.shards.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn history_folder<'a>(&'a self, settings: &'a Settings) -> &'a Path {
        settings.history.as_ref().unwrap_or(&self.default_history)
    }

    /// Changes the state, and wakes all who wait for news.
    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.lock();
        let result = change(&mut state);
        if std::mem::take(&mut state.has_news) {
            self.changed.notify_all();
        }
        result
    }

    fn wait<'a>(&self, state: MutexGuard<'a, State>, limit: Duration) -> MutexGuard<'a, State> {
        self.changed.wait_timeout(state, limit).unwrap_or_else(PoisonError::into_inner).0
    }
}

impl Build {
    pub fn open(request: &Message) -> Result<Self, Refusal> {
        let settings = Settings::load(request.text("root").as_ref())?.overridden(&request.pairs("setting"))?;
        let mut gauge =
            Gauge::new().map_err(|error| Refusal::StepAside(format!("the machine's load cannot be read: {error}")))?;
        let machine = gauge.machine();
        let by_setting = if let Forks::Exactly(count) = settings.forks { count } else { usize::MAX };
        let forks = by_setting.min(request.get("most-forks").unwrap_or(usize::MAX));
        // A number of forks that the user chose runs whatever the load.
        let cores = if by_setting == usize::MAX { machine.cores } else { machine.cores.max(by_setting) };
        let budget = Budget { cores, memory: machine.usable_memory, forks };
        let cannot_listen =
            |error| Refusal::StepAside(format!("forks cannot reach the scheduler over loopback: {error}"));
        let listener = server::bind().map_err(cannot_listen)?;
        let port = listener.local_addr().map_err(cannot_listen)?.port();
        let project = settings.root.file_name().unwrap_or_default().to_string_lossy().into();
        let report = Report::new(request.text("output").into(), project, history::now(), machine.cores);
        let shared = Arc::new(Shared {
            state: Mutex::new(State::new(budget, gauge, port, request.text("scratch").into())),
            changed: Condvar::new(),
            settings,
            machine,
            default_history: request.text("history").into(),
            output: request.text("output").into(),
            report: Mutex::new(report),
            shards: Mutex::default(),
        });
        Ok(Self { server: Server::start(listener, port, &shared), shared, conductors: Mutex::default() })
    }

    pub fn call(&self, request: &Message) -> Message {
        let id = |key| request.get(key).expect("the host names what it speaks of");
        match request.verb.as_str() {
            "admit" => return self.admit(request).map_or_else(Message::from, |_| Message::new("admitted")),
            "raise" => {
                let is_safe = self.admit(request).is_ok() && raise::runs_the_same_tests(request);
                return Message::new("raise").with("is-safe", is_safe);
            }
            "run" => return self.start_suite(request).unwrap_or_else(Message::from),
            "settings" => {
                let Settings { record, select, shard, .. } = self.shared.settings;
                return Message::new("settings").with("must-run", record || select != Mode::All || shard.is_some());
            }
            "next" => return self.next_order(id("suite")),
            "delivered" => self.shared.update(|state| state.delivered(id("fork"), id("unit"))),
            "exited" => {
                self.shared.update(|state| state.exited(id("fork"), request.flag("failed"), request.flag("timed-out")))
            }
            "cancel" => self.shared.update(|state| state.cancel(id("suite"))),
            "mark-flakes" => return self.mark_flakes(id("suite"), request),
            "advise" => return self.advise(request).unwrap_or_else(Message::from),
            "stepped-aside" if self.settings(request).is_ok_and(|settings| settings.skip) => {}
            "stepped-aside" => self.shared.report().add_stepped_aside(request.text("name"), request.text("reason")),
            "verify-shards" => return self.verify_shards(request).unwrap_or_else(Message::from),
            "report" => return self.write_report(request),
            verb => panic!("the host sent an unknown request, {verb}"),
        }
        Message::new("ok")
    }

    fn settings(&self, request: &Message) -> Result<Settings, SettingsError> {
        self.shared.settings.clone().overridden(&request.pairs("setting"))
    }

    fn advise(&self, request: &Message) -> Result<Message, Refusal> {
        let settings = self.settings(request)?;
        advise::advise(request, &settings, self.shared.history_folder(&settings), self.shared.machine)
            .map_err(Refusal::BadInput)
    }

    fn verify_shards(&self, request: &Message) -> Result<Message, Refusal> {
        let settings = self.settings(request)?;
        let folder = request.get::<PathBuf>("receipts").map_or(self.shared.output.clone(), |it| settings.root.join(it));
        Ok(shard::verify(&folder, self.shared.history_folder(&settings), &mut self.shared.report()))
    }

    fn write_report(&self, request: &Message) -> Message {
        self.await_conductors();
        let receipt = self.shared.shards().write_receipt(&self.shared.output);
        let answer =
            self.shared.report().write(&request.pairs("variable"), receipt.as_ref().ok().and_then(Option::as_deref));
        answer.with_all("warn", receipt.err().map(|problem| format!("evenfork: {problem}")))
    }

    fn await_conductors(&self) {
        for conductor in self.conductors.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
            // A panic has either failed its suite, or cost only the suite's part of the report.
            let _ = conductor.join();
        }
    }

    fn admit(&self, request: &Message) -> Result<(Suite, Settings), Refusal> {
        let (mut suite, settings) = (Suite::from_message(request), self.settings(request)?);
        if settings.skip {
            return Err(Refusal::StepAside("`skip` is set".into()));
        }
        if suite.is_debugged() {
            return Err(Refusal::StepAside("a debugger attaches to the test JVM".into()));
        }
        if (0..7).any(|minor| suite.has_jar(&format!("junit-platform-commons-1.{minor}."))) {
            return Err(Refusal::StepAside("it needs JUnit 5.7 or later".into()));
        }
        suite.share = self.shared.shards().share(&suite, &settings).map_err(Refusal::BadInput)?;
        Ok((suite, settings))
    }

    fn start_suite(&self, request: &Message) -> Result<Message, Refusal> {
        let (suite, settings) = self.admit(request)?;
        let id = self.shared.lock().open_desk();
        let shared = Arc::clone(&self.shared);
        let conductor = std::thread::Builder::new()
            .name("evenfork-suite".into())
            .spawn(move || conductor::conduct(&shared, id, suite, &settings));
        self.conductors
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(conductor.expect("a thread can be started"));
        Ok(Message::new("running").with("suite", id))
    }

    fn next_order(&self, suite: SuiteId) -> Message {
        let mut state = self.shared.lock();
        if state.desk(suite).orders.is_empty() {
            state = self.shared.wait(state, ORDER_WAIT);
        }
        state.desk(suite).orders.pop_front().unwrap_or_else(|| Message::new("wait"))
    }

    fn mark_flakes(&self, suite: SuiteId, request: &Message) -> Message {
        let flakes = std::mem::take(&mut self.shared.lock().desk(suite).flakes);
        match crate::report::mark_flakes(request.text("folder").as_ref(), &flakes) {
            Ok(()) => Message::new("ok"),
            Err(error) => Message::new("warn")
                .with("text", format!("evenfork: cannot mark the flaky results in the XML reports: {error}")),
        }
    }
}

impl Drop for Build {
    fn drop(&mut self) {
        self.shared.update(State::shut_down);
        self.await_conductors();
        self.server.stop();
    }
}
