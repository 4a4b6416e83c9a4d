//! Puts a suite into the build's report. The build tool has its verdict by then, and does not wait for this.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::state::Roster;
use super::timeline::Timeline;
use super::{Shared, checkout};
use crate::footprint::{Analysis, Footprints, Ties};
use crate::forecast::{Observed, Premises};
use crate::history::{self, History, Store};
use crate::report::json::{Ending, Seconds, SuiteRun};
use crate::report::{Console, Tally};
use crate::schedule::SuiteId;
use crate::select::Reason;
use crate::settings::Settings;
use crate::shard::SuiteReceipt;
use crate::verdict::{Happening, Verdict};

/// The host gives stopped forks as long.
const FORK_EXIT: Duration = Duration::from_secs(10);

pub struct Aftermath {
    pub roster: Arc<Roster>,
    pub began: f64,
    pub plan: Option<String>,
    pub tally: Tally,
    pub verdict: Verdict,
    /// Both with this run in them.
    pub history: History,
    pub footprints: Footprints,
    pub store: Store,
    /// For each class, if the run selected.
    pub reasons: Option<Vec<Option<Reason>>>,
    /// For the receipt, if the build is a shard.
    pub code: Option<u64>,
}

impl Aftermath {
    pub(super) fn report(mut self, shared: &Shared, id: SuiteId, settings: &Settings) {
        let timeline = self.await_forks(shared, id);
        let Self { roster, began, plan, tally, verdict, mut history, mut store, footprints, reasons, code } = self;
        let Roster { suite, classes, .. } = &*roster;
        let console = Console { suite, classes };
        let has_failures = verdict.settled.values().any(|results| results.failed());
        if verdict.is_cancelled && has_failures {
            // The tool stopped at its first failure, and nobody is left to tell if this cannot be saved.
            checkout::enter(&mut history.ledger, console, &settings.root, &verdict, history::now(), tally.seconds);
            let _ = store.save(&history, history::now());
        }
        let analysis = Analysis::with(settings, suite, classes, &footprints);
        let flaky = verdict.cleared.iter().filter(|(_, suspect)| suspect.is_failure());
        let cleared: Vec<_> = flaky.map(|(&class, _)| class).collect();
        let (fixture_starts, confirming) = (timeline.fixture_starts(classes), timeline.seconds_confirming(&cleared));
        let observed = Observed { fixture_starts, cleared, confirming };
        let (ties, machine) = (&Ties::of(suite, &analysis), shared.machine);
        let premises = Premises { suite, classes, history: &history, ties, settings, machine };
        // A filter hides the other classes, and a shard has old times for them.
        let forecast = (!suite.filtered && suite.share.is_none()).then(|| premises.forecast(&observed)).flatten();
        let has_failed = !verdict.faults.is_empty()
            || !verdict.is_attributed()
            || has_failures
            || settings.fail_on_flaky && !observed.cleared.is_empty();
        let run = SuiteRun {
            name: suite.name.clone(),
            is_retry: suite.is_retry,
            result: match () {
                () if has_failed => Ending::Failed,
                () if verdict.is_cancelled => Ending::Cancelled,
                () => Ending::Passed,
            },
            start: Seconds(began),
            seconds: Seconds(tally.seconds),
            saved: Seconds(tally.saved),
            bound: tally.bound,
            plan,
            faults: verdict.faults.iter().map(|fault| console.fault_text(fault)).collect(),
            forks: timeline.forks,
            classes: console.class_runs(&verdict, &history, reasons.as_deref()),
            advice: forecast.iter().flat_map(|found| &found.advice).map(|advice| console.advice(advice)).collect(),
            forecast: forecast.as_ref().map(Into::into),
            past: console.past(&history),
            rules: history.rules_in_force(classes).iter().map(ToString::to_string).collect(),
            dependencies: (!footprints.is_empty()).then(|| console.findings(&analysis, &settings.benign)),
        };
        shared.report().add(run);
        if let Some((share, code)) = suite.share.as_ref().zip(code) {
            shared.shards().add_receipt(
                share,
                &suite.shared_key,
                SuiteReceipt::new(suite, code, classes, &verdict, history),
            );
        }
    }

    /// The forks of a cancelled run tell only as they end what they had done, such as the failure that stopped it.
    fn await_forks(&mut self, shared: &Shared, id: SuiteId) -> Timeline {
        let deadline = Instant::now() + FORK_EXIT;
        let mut state = shared.lock();
        while !state.scheduler.is_idle(id) && !state.is_shut_down && Instant::now() < deadline {
            state = shared.wait(state, FORK_EXIT / 100);
        }
        for happening in state.desk(id).happenings.drain(..) {
            let Happening::Report(report) = happening else { continue };
            // Only results that the tool has seen are final.
            let is_seen = |class| report.assignment.live_except.as_ref().is_some_and(|muted| !muted.contains(&class));
            for results in report.classes.into_iter().filter(|results| is_seen(results.class)) {
                self.verdict.settled.entry(results.class).or_insert(results);
            }
        }
        state.desk(id).timeline.take().unwrap_or_default()
    }
}
