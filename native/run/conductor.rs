//! Takes one suite from its description to its closing line, on a thread of its own.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use super::aftermath::Aftermath;
use super::forks::ForkRecord;
use super::recorder::{self, Recorder};
use super::state::{Roster, SAMPLE_SECONDS, State};
use super::{Shared, checkout, inquiries};
use crate::classes::ClassId;
use crate::footprint::Footprints;
use crate::history::{self, History, RunRecord, Store, Stored, median};
use crate::plan::{self, Assignment, Plan, Prepared, Scope, Stores};
use crate::report::json::{Ending, Seconds, SuiteRun};
use crate::report::{Console, Flake, Progress, Tally};
use crate::schedule::{SuiteId, UnitId};
use crate::select::{self, Mode};
use crate::settings::Settings;
use crate::suite::Suite;
use crate::verdict::{Cancelled, Case, Fault, Happening, Insight, Judge, Notice, Runner, Verdict};
use crate::wire::Message;

const FIRST_PROGRESS_SECONDS: f64 = 15.0;
const PROGRESS_SECONDS: f64 = 30.0;

pub fn conduct(shared: &Shared, id: SuiteId, suite: Suite, settings: &Settings) {
    let (name, start) = (suite.name.clone(), Seconds(shared.lock().now()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| run(shared, id, suite, settings)));
    let (finish, aftermath) = outcome.unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let fault = format!(
            "evenfork: internal error ({}); -Devenfork.skip=true runs the stock build",
            cause.unwrap_or("no message")
        );
        let faults = vec![fault.clone()];
        shared.report().add(SuiteRun { name, start, result: Ending::Failed, faults, ..SuiteRun::default() });
        (Message::new("finish").with("fault", fault), None)
    });
    shared.update(|state| {
        state.cancel(id);
        state.order(id, finish);
    });
    if let Some(aftermath) = aftermath {
        aftermath.report(shared, id, settings);
    }
}

fn cancelled() -> Message {
    Message::new("finish").with("cancelled", true)
}

/// Returns the order that ends the suite for the host, and what the report needs if tests were run.
fn run(shared: &Shared, id: SuiteId, suite: Suite, settings: &Settings) -> (Message, Option<Aftermath>) {
    let began = shared.lock().now();
    let mut stores = Stores::new(shared.history_folder(settings), &suite.key);
    let Prepared { classes, mut history, footprints, selection, notices, mut plan } =
        plan::prepare(&suite, &mut stores, settings, shared.machine);
    if suite.diagnose.is_some() {
        // Trying for a collision takes two forks, where two are allowed.
        plan.terms.forks = plan.terms.ceiling.min(2);
    }
    let roster = Arc::new(Roster {
        carrier: plan::carrier(&suite, &classes),
        suite,
        classes,
        set_ups: plan.set_ups.clone(),
        left_out: plan.scope.left_out.clone(),
        first_fork: plan.first_fork,
        compiler: plan.compiler,
        archives: plan.archives,
    });
    let Roster { suite, classes, left_out, .. } = &*roster;
    let console = Console { suite, classes };
    shared.update(|state| state.open_suite(id, Arc::clone(&roster), plan.terms));
    let next_progress = FIRST_PROGRESS_SECONDS;
    let mut runner = LiveRunner { shared, id, console, settings, footprints: &footprints, began, next_progress };
    notices.iter().for_each(|notice| runner.warn(notice));
    let case = Case { suite, classes, plan: &plan, history: &history };
    let selecting = selection.as_ref().filter(|_| settings.select != Mode::All);
    if let Some(pattern) = &suite.diagnose {
        return (inquiries::diagnose(case, &mut runner, pattern).unwrap_or_else(|Cancelled| cancelled()), None);
    }
    if let Some(pattern) = &suite.explain {
        return (inquiries::explain(&runner, (&stores.passes.load().0, selecting), pattern), None);
    }
    if suite.plans {
        return (inquiries::plan(&runner, case), None);
    }
    suite.share.iter().for_each(|share| runner.say("info", console.share(share, &plan)));
    // Before tests, or plugins that follow them, can change it. Resources may hold the time of the build.
    let code = suite
        .share
        .as_ref()
        .map(|_| select::combine(<[u64; 2]>::from(select::code_and_tests(suite, &settings.root, false))));
    selecting.iter().for_each(|selection| runner.say("info", console.selection(selection, settings.select)));
    let has_work = left_out.len() < classes.len();
    if plan.scope.records && has_work {
        let scratch = shared.lock().scratch.clone();
        let recorder = Recorder::new(&scratch, id, suite, settings);
        shared.lock().desk(id).recorder = Some(recorder);
    } else if settings.record && has_work {
        runner.warn("not recorded, since its tests run on several threads in one JVM; turn that off to record");
    }
    let plan_text = has_work.then(|| console.plan(&plan, shared.machine));
    plan_text.iter().for_each(|text| runner.say("info", console.notice(text)));
    plan.bounding_group.iter().for_each(|group| runner.say("warn", console.bounding_group(group)));

    let verdict = Judge::new(case, &mut runner).run();
    let reasons = selecting.map(|selection| selection.reasons.clone());
    let mut tally = Tally { seconds: runner.seconds(), ..Tally::default() };
    let mut recorded = None;
    let finish = if verdict.is_cancelled {
        cancelled()
    } else {
        let run = runner.measure(&plan, &verdict);
        let at = run.at;
        console.cleared(&verdict).into_iter().for_each(|text| runner.say("warn", text));
        if has_work {
            tally = console.tally(&plan, &verdict, &run, tally.seconds);
            runner.say("info", console.closing(&tally, &verdict, run.forks));
            checkout::enter(&mut history.ledger, console, &settings.root, &verdict, at, tally.seconds);
            remember(&mut history, &roster, &verdict, run);
            runner.save(&mut stores.history, &history, at);
        }
        let spared: usize = selection.iter().flat_map(|found| found.tests_in(&verdict.left_out, classes)).sum();
        if let Some(selection) = selection.as_ref().filter(|_| spared > 0) {
            let seconds = verdict.left_out.iter().map(|&id| plan.estimates[id].seconds).sum();
            runner.say("info", console.left_out(selection, &verdict.left_out, seconds));
            tally.saved += seconds / suite.stock_forks as f64;
        }
        recorded = recorder::keep(&runner, &mut stores, selection, &plan, &verdict, at);
        // One skipped test keeps the tool from failing a shard that has none.
        let is_empty_shard = suite.share.is_some() && verdict.settled.values().all(|class| class.tests.is_empty());
        let is_partial = !verdict.left_out.is_empty() || suite.share.is_some();
        ruling(console, &verdict, settings)
            .with("left-out", spared.max(is_empty_shard.into()))
            .with("is-partial", is_partial)
    };
    let (footprints, store) = (recorded.unwrap_or(footprints), stores.history);
    (
        finish,
        Some(Aftermath { roster, began, plan: plan_text, tally, verdict, history, store, footprints, reasons, code }),
    )
}

fn ruling(console: Console, verdict: &Verdict, settings: &Settings) -> Message {
    let flaky: Vec<ClassId> =
        verdict.cleared.iter().filter(|(_, suspect)| suspect.is_failure()).map(|(&class, _)| class).collect();
    let flakes: usize = flaky.iter().map(|class| verdict.cleared[class].tests.len().max(1)).sum();
    // A test failure obeys the tool's setting to ignore failures; a fault does not.
    let (failures, faults): (Vec<_>, Vec<_>) =
        verdict.faults.iter().partition(|fault| matches!(fault, Fault::FailsInStockOrder(..)));
    Message::new("finish")
        .with("flakes", flakes)
        .with_all("blamed", &verdict.blamed)
        .with_all("fault", faults.iter().map(|fault| console.fault(fault)))
        .with_all("failure", failures.iter().map(|failure| console.fault(failure)))
        .with_all("failure", (settings.fail_on_flaky && flakes > 0).then(|| console.flaky_fault(&flaky)))
}

fn fork_costs(forks: &[ForkRecord], heap: u64) -> RunRecord {
    let fork_memory = forks.iter().map(|fork| fork.memory).max().unwrap_or_default();
    let starts = || forks.iter().filter_map(|fork| fork.start);
    let test_cpu: f64 = forks.iter().map(|fork| fork.test_cpu).sum();
    let jit_cpu: f64 = forks.iter().map(|fork| fork.jit_cpu).sum();
    RunRecord {
        at: history::now(),
        fork_start: median(starts().map(|start| start.wall)).unwrap_or_default(),
        fork_start_cpu: median(starts().map(|start| start.cpu)).unwrap_or_default(),
        // The JVM gives its compilers' wall time, which overstates their CPU time on a full machine.
        jit_share: if test_cpu > 0.0 { (jit_cpu / test_cpu).clamp(0.0, 0.5) } else { 0.0 },
        cpu: test_cpu + starts().map(|start| start.cpu).sum::<f64>(),
        fork_classes: median(forks.iter().map(|fork| fork.loaded as f64)).unwrap_or_default() as u64,
        fork_memory,
        beyond_heap: fork_memory.saturating_sub(heap),
        ..RunRecord::default()
    }
}

fn remember(history: &mut History, roster: &Roster, verdict: &Verdict, run: RunRecord) {
    let Roster { suite, classes, .. } = roster;
    let filtered = suite.filtered || verdict.may_have_skipped(suite);
    for (class, results) in &verdict.settled {
        history.record_class(run.at, &classes[*class], results, filtered, verdict.passed_alone.contains(class));
    }
    history.record_run(run, classes, filtered);
    verdict.learned.iter().for_each(|rule| history.learn(rule.clone(), classes));
}

pub(super) struct LiveRunner<'a> {
    pub shared: &'a Shared,
    pub id: SuiteId,
    pub console: Console<'a>,
    pub settings: &'a Settings,
    /// Those that were stored before this run.
    pub footprints: &'a Footprints,
    began: f64,
    next_progress: f64,
}

impl LiveRunner<'_> {
    fn order(&self, order: Message) {
        self.shared.update(|state| state.order(self.id, order));
    }

    pub fn say(&self, level: &str, text: String) {
        self.order(Message::new(level).with("text", text));
    }

    pub fn warn(&self, notice: &str) {
        self.say("warn", self.console.notice(notice));
    }

    pub fn save<T: Stored>(&self, store: &mut Store<T>, content: &T, at: u64) {
        store.save(content, at).unwrap_or_else(|notice| self.warn(&notice));
    }

    fn measure(&self, plan: &Plan, verdict: &Verdict) -> RunRecord {
        let Console { suite, classes } = self.console;
        let (forks, most_forks) = self.shared.update(|state| {
            let desk = state.desk(self.id);
            desk.flakes = Flake::all(verdict, classes);
            (std::mem::take(&mut desk.ended_forks), desk.most_forks)
        });
        let is_whole = !suite.filtered
            && !plan.scope.records
            && plan.scope.left_out.is_empty()
            && !verdict.repeated
            && verdict.faults.is_empty()
            && suite.failure_limit.is_none();
        RunRecord {
            forks: most_forks,
            cores: self.shared.machine.cores,
            classes: classes.len(),
            had_history: plan.has_history,
            seconds: is_whole.then(|| self.seconds()),
            compiler: plan.first_compiler(),
            ..fork_costs(&forks, plan.cost.heap)
        }
    }

    fn show_progress(&mut self, state: &mut State) {
        let now = state.now();
        if now - self.began < self.next_progress || self.console.suite.diagnose.is_some() {
            return;
        }
        self.next_progress += PROGRESS_SECONDS;
        let attempts =
            state.forks.values().filter(|fork| fork.suite == self.id).filter_map(|fork| fork.attempts.back());
        let running = attempts.clone().filter_map(|attempt| attempt.current_class());
        let progress = Progress {
            done: state.desks[self.id].classes_done
                + attempts.map(|attempt| attempt.classes_begun().saturating_sub(1)).sum::<usize>(),
            total: self.console.classes.len() - state.desks[self.id].roster.left_out.len(),
            seconds_left: state.scheduler.seconds_left(self.id),
            longest: running.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(class, since)| (class, now - since)),
        };
        state.order(self.id, Message::new("info").with("text", self.console.progress(&progress)));
    }
}

impl Runner for LiveRunner<'_> {
    fn submit(&mut self, assignments: Vec<Assignment>) {
        self.shared.update(|state| state.submit(self.id, assignments));
    }

    fn withdraw(&mut self) -> Vec<Assignment> {
        self.shared.update(|state| state.withdraw(self.id))
    }

    fn next(&mut self) -> Result<Option<Happening>, Cancelled> {
        let shared = self.shared;
        loop {
            shared.update(|state| {
                state.sample_load();
                self.show_progress(state);
            });
            let mut state = shared.lock();
            if state.desk(self.id).cancelled {
                return Err(Cancelled);
            }
            let happening = state.desk(self.id).happenings.pop_front();
            if happening.is_some() || state.scheduler.is_idle(self.id) {
                return Ok(happening);
            }
            let seconds = (state.next_memory_sample - state.now()).clamp(0.0, SAMPLE_SECONDS / 2.0);
            drop(shared.wait(state, Duration::from_secs_f64(seconds)));
        }
    }

    fn publish(&mut self, unit: UnitId, withheld: &[ClassId]) {
        self.order(Message::new("publish").with("unit", unit).with_all("withheld", withheld));
    }

    fn publish_slices(&mut self, units: &[UnitId]) {
        self.order(Message::new("publish-slices").with_all("unit", units));
    }

    fn discard(&mut self, unit: UnitId) {
        self.order(Message::new("discard").with("unit", unit));
    }

    fn tell(&mut self, notice: Notice) {
        if let Some(text) = self.console.confirmation(&notice) {
            self.say(if matches!(notice, Notice::FailedAgain(_)) { "warn" } else { "info" }, text);
        }
    }

    fn seconds(&self) -> f64 {
        self.shared.lock().now() - self.began
    }

    fn insight(&mut self, scope: &Scope) -> Option<Insight> {
        recorder::insight(self, scope)
    }
}
