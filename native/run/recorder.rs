//! A recording's way from the agent's option to the stored footprints and the page.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use super::conductor::LiveRunner;
use crate::footprint::{Analysis, Benign, Footprints, Recording};
use crate::history::{ABSENCE_MILLIS, Stored};
use crate::report::Console;
use crate::schedule::SuiteId;
use crate::settings::Settings;
use crate::suite::Suite;
use crate::verdict::Verdict;

/// The host puts it into the scratch folder.
const AGENT_JAR: &str = "evenfork-agent.jar";

pub struct Recorder {
    pub jvm_arg: String,
    pub recording: Recording,
}

impl Recorder {
    pub fn new(scratch: &Path, id: SuiteId, suite: &Suite, settings: &Settings) -> Self {
        let benign = Benign::with(&settings.benign);
        let list = scratch.join(format!("benign-{id}"));
        fs::write(&list, benign.patterns.join("\n")).expect("the host has written to the scratch folder");
        let jvm_arg = format!("-javaagent:{}={}", scratch.join(AGENT_JAR).display(), list.display());
        Self { jvm_arg, recording: Recording::new(suite, benign) }
    }

    pub fn merged_into(self, mut stored: Footprints, at: u64, console: Console, verdict: &Verdict) -> Footprints {
        let Console { suite, classes } = console;
        let is_partial = |class| {
            let failed = verdict.settled.get(&class).is_none_or(|results| results.failed());
            suite.filtered || failed || verdict.cleared.contains_key(&class)
        };
        stored.merge(self.recording.finish(at, classes, is_partial));
        let present: HashSet<&str> = classes.iter().map(|class| class.name.as_str()).collect();
        stored
            .compacted(|name, footprint| suite.filtered || present.contains(name) || footprint.at + ABSENCE_MILLIS > at)
    }
}

pub fn report(runner: &LiveRunner, footprints: &Footprints, settings: &Settings) {
    let console = runner.console;
    let analysis = Analysis::of(console.suite, console.classes, footprints, &Benign::with(&settings.benign));
    console.gaps(footprints).into_iter().for_each(|line| runner.say("warn", line));
    let page = add_to_page(runner, &analysis, settings);
    runner.say("info", console.recorded(&analysis, page.as_deref()));
}

/// Returns the page's path, if it could be written.
pub fn add_to_page(runner: &LiveRunner, analysis: &Analysis, settings: &Settings) -> Option<PathBuf> {
    let mut page = runner.shared.page.lock().unwrap_or_else(PoisonError::into_inner);
    let written = page.add(runner.console, analysis, &settings.benign);
    written
        .map_err(|error| runner.say("warn", runner.console.notice(&format!("cannot write report.html: {error}"))))
        .ok()
}
