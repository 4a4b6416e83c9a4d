//! A run's classes and tests, as the report lists them.

use std::collections::{HashMap, HashSet};

use super::Console;
use super::json::{ClassRun, Failure, Outcome, Seconds, SuiteRun, TestRun};
use super::past::fates;
use super::selection::why;
use crate::footprint::Secrets;
use crate::history::History;
use crate::select::Reason;
use crate::verdict::{self, TestReport, Verdict};

/// The tool's own reports hold every failure in full.
const FAILURES_SHOWN: usize = 500;
const MESSAGE_BYTES: usize = 2000;
const TRACE_BYTES: usize = 6000;

impl Console<'_> {
    /// In stock order, so that a class's place is its id.
    pub fn class_runs(
        &self,
        verdict: &Verdict,
        history: &History,
        reasons: Option<&[Option<Reason>]>,
    ) -> Vec<ClassRun> {
        let (secrets, fates) = (Secrets::of(self.suite), fates(&history.ledger));
        let mut room = 0..FAILURES_SHOWN;
        let mut runs = Vec::new();
        for (id, class) in self.classes.iter().enumerate() {
            let mut run = ClassRun {
                name: class.name.clone(),
                runs: history.classes.get(&class.name).map_or(0, |record| record.runs),
                left_out: verdict.left_out.binary_search(&id).is_ok(),
                selected_since: reasons.and_then(|all| all[id].as_ref()).map(|reason| secrets.masked(&why(reason))),
                ..ClassRun::default()
            };
            if let Some(results) = verdict.settled.get(&id) {
                let cleared = verdict.cleared.get(&id).filter(|suspect| suspect.is_failure());
                let flakes = cleared.iter().flat_map(|suspect| &suspect.tests).chain(&results.retried);
                let flakes: HashMap<&str, &TestReport> =
                    flakes.map(|flake| (if flake.is_class_level() { "" } else { &*flake.name }, flake)).collect();
                let listed = |test: &TestReport| {
                    let flake = flakes.get(&*test.name).or(flakes.get(""));
                    let failure = test.failure.as_ref().or(flake.and_then(|flake| flake.failure.as_ref()));
                    TestRun {
                        name: secrets.masked(&test.name),
                        outcome: outcome(test, flake.is_some()),
                        seconds: Seconds(test.wall),
                        score: fates.get(&(class.name.as_str(), test.method())).map(|fates| fates.score()),
                        failure: failure.filter(|_| room.next().is_some()).map(|failure| shown(failure, &secrets)),
                    }
                };
                // The tool's own reruns of a broken test report it each time.
                let mut failed = HashSet::new();
                let is_new = |test: &&TestReport| {
                    test.failure.as_ref().is_none_or(|it| {
                        !self.suite.retries || failed.insert((it.class_name.clone(), test.name.clone()))
                    })
                };
                run.tests = results.tests.iter().filter(is_new).map(listed).collect();
                (run.seconds, run.cpu) = (Seconds(results.wall), Seconds(results.cpu));
            }
            runs.push(run);
        }
        runs
    }
}

fn outcome(test: &TestReport, has_flaked: bool) -> Outcome {
    match test.outcome {
        verdict::Outcome::Failed => Outcome::Failed,
        verdict::Outcome::Skipped | verdict::Outcome::Assumed => Outcome::Skipped,
        verdict::Outcome::Passed if has_flaked => Outcome::Flaky,
        verdict::Outcome::Passed => Outcome::Passed,
    }
}

fn shown(failure: &verdict::Failure, secrets: &Secrets) -> Failure {
    // Masked first, since half a secret would no longer be recognised.
    let cut = |text: &str, limit: usize| {
        let masked = secrets.masked(text);
        if masked.len() > limit { format!("{}…", &masked[..masked.floor_char_boundary(limit)]) } else { masked }
    };
    let message = if failure.message.is_empty() { &failure.kind } else { &failure.message };
    Failure { message: cut(message, MESSAGE_BYTES), trace: cut(&failure.trace, TRACE_BYTES) }
}

impl SuiteRun {
    /// Takes in a further round, in which the tool ran the failed tests again.
    pub(super) fn absorb(&mut self, mut retry: SuiteRun) {
        let ids: HashMap<String, usize> = self.classes.iter().map(|class| class.name.clone()).zip(0..).collect();
        let id_of = |class: &ClassRun| ids.get(&class.name).copied();
        for (id, again) in retry.classes.iter().filter_map(|class| Some((id_of(class)?, class))) {
            let passed: HashSet<&str> =
                again.tests.iter().filter(|test| test.outcome == Outcome::Passed).map(|test| &*test.name).collect();
            for test in &mut self.classes[id].tests {
                if test.outcome == Outcome::Failed && passed.contains(&*test.name) {
                    test.outcome = Outcome::Flaky;
                }
            }
        }
        for fork in &mut retry.forks {
            fork.confirms = true;
            fork.spans.retain_mut(|span| id_of(&retry.classes[span.class]).map(|id| span.class = id).is_some());
        }
        self.forks.extend(retry.forks);
        self.seconds = Seconds(retry.start.0 + retry.seconds.0 - self.start.0);
        self.result = if self.faults.is_empty() { retry.result } else { self.result };
        self.faults.extend(retry.faults);
        self.past.records = retry.past.records;
    }
}
