//! A recording's way from the agent's option to the stored footprints and the page.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::conductor::LiveRunner;
use crate::classes::ClassId;
use crate::footprint::{Analysis, Benign, Footprints, Needs, Recording};
use crate::history::{ABSENCE_MILLIS, Stored};
use crate::plan::{Plan, Scope, Stores};
use crate::report::Console;
use crate::schedule::{ForkId, SuiteId};
use crate::select::{self, Observed, Outcome, Selection};
use crate::settings::Settings;
use crate::suite::Suite;
use crate::verdict::{Insight, Verdict};
use crate::wire::Message;

/// The host puts it into the scratch folder.
const AGENT_JAR: &str = "evenfork-agent.jar";

/// Tests can leave each other state inside these, where the agent does not follow.
const STATEFUL_LIBRARIES: [&str; 5] = ["spring-test", "h2-", "hsqldb", "hibernate", "testcontainers"];

pub struct Recorder {
    pub jvm_arg: String,
    pub recording: Recording,
    pub observed: Observed,
}

impl Recorder {
    pub fn new(scratch: &Path, id: SuiteId, suite: &Suite, settings: &Settings) -> Self {
        let benign = Benign::with(&settings.benign);
        let own = suite.whole_class_path().into_iter().filter(|entry| select::is_own(entry, &settings.root));
        let own: Vec<String> = own.map(|entry| entry.display().to_string()).collect();
        let lists = scratch.join(format!("agent-{id}"));
        fs::create_dir(&lists)
            .and_then(|()| fs::write(lists.join("benign"), benign.patterns.join("\n")))
            .and_then(|()| fs::write(lists.join("own"), own.join("\n")))
            .expect("the host has written to the scratch folder");
        let jvm_arg = format!("-javaagent:{}={}", scratch.join(AGENT_JAR).display(), lists.display());
        Self { jvm_arg, recording: Recording::new(suite, benign), observed: Observed::default() }
    }

    pub fn note(&mut self, console: Console, fork: ForkId, report: &Message) {
        let ids: Vec<ClassId> =
            report.all("class").flat_map(str::parse).filter(|&id| id < console.classes.len()).collect();
        ids.iter().for_each(|&id| self.recording.note(&console.classes[id], report));
        self.observed.note(console.suite, fork, &ids, report);
    }
}

/// Stores the footprints and the passes of a run that is over, and returns the footprints if it recorded.
pub fn keep(
    runner: &LiveRunner,
    stores: &mut Stores,
    selection: Option<Selection>,
    plan: &Plan,
    verdict: &Verdict,
    at: u64,
) -> Option<Footprints> {
    let Console { suite, classes } = runner.console;
    let recorder = runner.shared.lock().desk(runner.id).recorder.take();
    let (footprints, observed) = recorder
        .map(|found| (merged(runner.footprints.clone(), found.recording, at, runner.console, verdict), found.observed))
        .unzip();
    let (observed, mut needs) = (observed.unwrap_or_default(), None);
    if let Some(footprints) = &footprints {
        runner.save(&mut stores.footprints, footprints, at);
        let analysis = Analysis::with(runner.settings, suite, classes, footprints);
        report(runner, &analysis);
        // A pass only vouches for the needs that its run has met.
        needs = verdict.has_followed_up.then(|| Needs::from_analysis(&analysis));
    }
    if let Some(selection) = selection {
        let (needs, scratch) = (needs.as_ref().unwrap_or(&plan.scope.needs), runner.shared.lock().scratch.clone());
        let outcome = Outcome { suite, classes, verdict, observed: &observed, needs, scratch: &scratch, at };
        runner.save(&mut stores.passes, &selection.remember(outcome), at);
    }
    footprints
}

fn merged(mut stored: Footprints, recording: Recording, at: u64, console: Console, verdict: &Verdict) -> Footprints {
    let Console { suite, classes } = console;
    let is_partial = |class| {
        let failed = verdict.settled.get(&class).is_none_or(|results| results.failed());
        suite.filtered || failed || verdict.cleared.contains_key(&class)
    };
    stored.merge(recording.finish(at, classes, is_partial));
    let present: HashSet<&str> = classes.iter().map(|class| class.name.as_str()).collect();
    stored.compacted(|name, footprint| suite.filtered || present.contains(name) || footprint.at + ABSENCE_MILLIS > at)
}

pub fn insight(runner: &LiveRunner, scope: &Scope) -> Option<Insight> {
    let Console { suite, classes } = runner.console;
    let fresh = runner.shared.lock().desk(runner.id).recorder.as_ref()?.recording.footprints.clone();
    let hides_state = STATEFUL_LIBRARIES.iter().any(|name| suite.has_jar(name)) || !runner.settings.benign.is_empty();
    let is_spared = |id| scope.left_out.contains(&id) && !scope.elsewhere.contains(&id);
    let source = |id| if is_spared(id) { runner.footprints } else { &fresh };
    let is_transparent = |&id: &ClassId| !hides_state && source(id).is_complete(&classes[id]);
    let transparent = (0..classes.len()).filter(is_transparent).collect();
    let footprints = runner.footprints.clone().overlaid(fresh);
    let analysis = Analysis::with(runner.settings, suite, classes, &footprints);
    let mut unrepeatable = analysis.users_of_changed_files();
    unrepeatable
        .extend((0..classes.len()).filter(|&id| footprints.uses_any(&classes[id], &["process ", "connection "])));
    Some(Insight { needs: Needs::from_analysis(&analysis), transparent, unrepeatable })
}

fn report(runner: &LiveRunner, analysis: &Analysis) {
    let console = runner.console;
    console.gaps(analysis.footprints).into_iter().for_each(|line| runner.say("warn", line));
    if runner.settings.record {
        runner.say("info", console.recorded(analysis));
    }
}
