//! The goals that answer a question about a suite, instead of running it.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};

use super::conductor::LiveRunner;
use crate::classes::{ClassId, TestClass};
use crate::footprint::{Analysis, Ties};
use crate::plan;
use crate::select::{Passes, Selection};
use crate::settings::Rule;
use crate::shard::PlanFile;
use crate::verdict::{Cancelled, Case, Judge};
use crate::wire::Message;

/// Busy threads for each core while `diagnose` tries a class under load.
const LOAD_PER_CORE: usize = 4;

/// The classes that a `-Dtest` names, each with the method that it names.
fn named<'a>(patterns: &'a str, classes: &[TestClass]) -> Vec<(ClassId, Option<&'a str>)> {
    let select = |pattern: &'a str| {
        let (class, method) = pattern.split_once('#').map_or((pattern, None), |(class, method)| (class, Some(method)));
        let rule = Rule { classes: vec![class.into()], ..Rule::default() };
        rule.select(classes.iter().map(|class| class.name.as_str())).into_iter().map(move |id| (id, method))
    };
    patterns.split(',').map(str::trim).flat_map(select).collect()
}

pub fn explain(runner: &LiveRunner, choices: (&Passes, Option<&Selection>), pattern: &str) -> Message {
    let LiveRunner { console, footprints, settings, .. } = *runner;
    let subjects = named(pattern, console.classes);
    let analysis = Analysis::with(settings, console.suite, console.classes, footprints);
    for &(class, method) in &subjects {
        runner.say("info", console.explanation(&analysis, choices, class, method));
    }
    Message::new("finish").with("answered", subjects.len())
}

pub fn plan(runner: &LiveRunner, case: Case) -> Message {
    let (Case { suite, classes, plan, history }, settings) = (case, runner.settings);
    let ties = Ties::of(suite, &Analysis::with(settings, suite, classes, runner.footprints));
    let mut together = plan::inseparable(classes, &plan::rules(settings, history, classes));
    together.extend(ties.groups.into_iter().chain(ties.orders.into_iter().map(|(first, second)| vec![first, second])));
    let add =
        |file: &mut PlanFile| file.add(&suite.shared_key, classes, &plan.estimates, &together, plan.restart_cpu(suite));
    let finish = Message::new("finish").with("answered", 1);
    match runner.shared.shards().extend_plan(settings, &runner.shared.output, add) {
        Ok(path) => runner.say("info", runner.console.planned(plan, &path)),
        Err(problem) => return finish.with("fault", runner.console.notice(&problem)),
    }
    finish
}

pub fn diagnose(case: Case, runner: &mut LiveRunner, pattern: &str) -> Result<Message, Cancelled> {
    let patients = named(pattern, case.classes);
    let busy_threads = runner.shared.machine.cores * LOAD_PER_CORE;
    for &(class, _) in &patients {
        runner.say("info", runner.console.diagnosing(class));
        let (diagnosis, failing) = Judge::new(case, runner).diagnose(class, |work| under_load(busy_threads, work))?;
        runner.say("info", runner.console.diagnosis(&diagnosis, &failing));
    }
    Ok(Message::new("finish").with("answered", patients.len()))
}

fn under_load(threads: usize, work: &mut dyn FnMut()) {
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    std::hint::spin_loop();
                }
            });
        }
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        done.store(true, Ordering::Relaxed);
        outcome.unwrap_or_else(|panic| panic::resume_unwind(panic));
    });
}
