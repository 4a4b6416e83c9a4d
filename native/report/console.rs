//! The console lines of a run.

use std::path::Path;

use crate::classes::{ClassId, TestClass};
use crate::footprint::Secrets;
use crate::machine::Machine;
use crate::plan::{BoundingGroup, Limit, Plan, Reason};
use crate::shard::Share;
use crate::suite::{Suite, Tool};
use crate::verdict::{Doubt, Fault, Notice, Verdict};

const NAMES_LISTED: usize = 20;

#[derive(Clone, Copy)]
pub struct Console<'a> {
    pub suite: &'a Suite,
    pub classes: &'a [TestClass],
}

pub struct Progress {
    pub done: usize,
    pub total: usize,
    pub seconds_left: f64,
    /// The class that has been running longest, and for how long.
    pub longest: Option<(ClassId, f64)>,
}

impl Console<'_> {
    pub(super) fn line(&self, text: &str) -> String {
        printable(&format!("evenfork {}: {}", self.suite.name, Secrets::of(self.suite).masked(text)))
    }

    pub fn notice(&self, text: &str) -> String {
        self.line(text)
    }

    /// Without the start of a line.
    pub fn plan(&self, plan: &Plan, machine: Machine) -> String {
        let cores = count(machine.cores, "core");
        let reason = match &plan.reason {
            Reason::Setting => "as `forks` says".into(),
            Reason::Limited(limit) => self.limit(limit),
            Reason::NoHistory => "no history yet, so more start if cores sit idle".into(),
            Reason::OneUnit => "there is nothing to spread".into(),
            Reason::MoreForksCostMore => "more forks would cost more than they save".into(),
            Reason::TestsWait => format!("tests mostly wait, so they can share {cores}"),
            Reason::TestsCompute => format!("tests mostly compute, on {cores}"),
        };
        let expected = if plan.has_history { format!(", about {}", duration(plan.seconds)) } else { String::new() };
        let hint = match (&plan.reason, plan.forgone) {
            (_, Some((forks, seconds))) if plan.has_history => {
                format!("; forks = \"auto\" would use {forks} and save about {}", duration(plan.seconds - seconds))
            }
            (Reason::Limited(limit), _) if limit.is_caution() && !plan.has_history => {
                "; forks = \"auto\" lifts that, and the next run says what it would save".into()
            }
            _ => String::new(),
        };
        let classes = count(self.classes.len() - plan.scope.left_out.len(), "class");
        Secrets::of(self.suite)
            .masked(&format!("{classes} on {}{expected} ({reason}){hint}", count(plan.terms.forks, "fork")))
    }

    pub fn planned(&self, plan: &Plan, file: &Path) -> String {
        let source = if plan.has_history { "history" } else { "their class files, for want of history" };
        self.line(&format!("planned {} from {source}, in {}", count(self.classes.len(), "class"), file.display()))
    }

    pub fn share(&self, share: &Share, plan: &Plan) -> String {
        let means = match (&share.deal, share.planned(&self.suite.shared_key)) {
            (_, Some(_)) => "the plan",
            (Some(_), None) => "their names, since the plan lacks this suite",
            (None, None) => "their names, since no `plan` is set",
        };
        let (own, all) = (self.classes.len() - plan.scope.elsewhere.len(), count(self.classes.len(), "class"));
        self.line(&format!("shard {} has {own} of {all}, by {means}", share.shard))
    }

    pub fn bounding_group(&self, group: &BoundingGroup) -> String {
        let BoundingGroup { classes, seconds, resource } = group;
        let (classes, time) = (count(*classes, "class"), duration(*seconds));
        let remedy = "`benign` in evenfork.toml frees what is harmless";
        self.line(&format!(
            "{classes} share state, so they take about {time} in one JVM; {resource} joins the most, and {remedy}"
        ))
    }

    pub(super) fn limit(&self, limit: &Limit) -> String {
        let setting = if self.suite.tool == Tool::Maven { "forkCount" } else { "maxParallelForks" };
        match limit {
            Limit::WrittenForkCount => format!("the build's {setting} is a ceiling"),
            Limit::IntegrationTests => "integration tests keep their stock forks".into(),
            Limit::OutsideService(sighting) => format!("{sighting}, which forks would share"),
            Limit::ForkNumbers => "the build uses surefire.forkNumber, so it keeps its stock forks".into(),
            Limit::Threads => "tests already run on several threads".into(),
            Limit::ClassOrder => "a class order is configured".into(),
            Limit::SuiteSetUp(class) => format!("the suite set-up in {class} cannot be repeated in each fork"),
            Limit::Containers => "tests start containers, so one fork for each core at most".into(),
            Limit::Memory => "no more fit in memory".into(),
        }
    }

    pub fn progress(&self, progress: &Progress) -> String {
        let total = progress.total;
        let mut text = if progress.done < total {
            format!("{} of {total} classes done", progress.done)
        } else {
            "confirming".into()
        };
        if progress.seconds_left >= 1.0 {
            text += &format!(", about {} left", duration(progress.seconds_left));
        }
        if let Some((class, seconds)) = progress.longest.filter(|(_, seconds)| *seconds >= 5.0) {
            text += &format!("; {} has run for {}", self.classes[class].name, duration(seconds));
        }
        self.line(&text)
    }

    pub fn confirmation(&self, notice: &Notice) -> Option<String> {
        let text = match *notice {
            Notice::Suspected(_, Doubt::Unreported | Doubt::Skipped | Doubt::Masked) => return None,
            Notice::Suspected(class, doubt) => {
                format!("{} {}; that is provisional until it is confirmed", self.classes[class].name, happened(doubt))
            }
            Notice::Confirming(classes) => {
                format!("confirming {} in a fresh JVM, with nothing else running", count(classes, "class"))
            }
            Notice::FollowingUp(classes) => {
                format!("running {} in stock order, since they turn out to share state", count(classes, "class"))
            }
            Notice::FailedAgain(class) => format!(
                "{} failed when it ran again, perhaps for files or services that its first run changed; the next run will tell",
                self.classes[class].name
            ),
            Notice::ReplayingStockOrder(classes) => {
                format!("running {} in stock order, for the stock verdict", count(classes, "class"))
            }
        };
        Some(self.line(&text))
    }

    /// A line for each cleared class, then the rules that were learned from them.
    pub fn cleared(&self, verdict: &Verdict) -> Vec<String> {
        let mut lines = Vec::new();
        for (&class, suspect) in &verdict.cleared {
            let label = if suspect.is_failure() { "FLAKY " } else { "" };
            let tests = list(suspect.tests.iter().filter(|test| !test.is_class_level()).map(|test| test.name.as_str()));
            let tests = if tests.is_empty() { tests } else { format!(" ({tests})") };
            let name = &self.classes[class].name;
            lines.push(self.line(&format!(
                "{label}{name}{tests} {} under our schedule, and passed when confirmed",
                happened(suspect.doubt)
            )));
        }
        if !verdict.learned.is_empty() {
            let rules: String = verdict.learned.iter().map(|rule| format!("\n{rule}\n")).collect();
            lines.push(
                self.line(
                    "later runs follow these rules; add them to evenfork.toml, and so will runs without history:",
                ) + &rules,
            );
        }
        lines
    }

    pub fn fault(&self, fault: &Fault) -> String {
        self.line(&self.fault_text(fault))
    }

    pub fn fault_text(&self, fault: &Fault) -> String {
        let name = |class: &ClassId| self.classes[*class].name.as_str();
        Secrets::of(self.suite).masked(&match fault {
            Fault::Crashed(class) => format!(
                "the test JVM died in {}; look for System.exit, a native crash or a lack of memory",
                name(class)
            ),
            Fault::TimedOut(class) => format!("the test JVM reached its time limit in {}", name(class)),
            Fault::LostTests(class, tests) => {
                format!("{} never reported {}", name(class), list(tests.iter().map(String::as_str)))
            }
            Fault::FailsInStockOrder(class, tests) => format!(
                "{} fails in stock order ({}); -Devenfork.skip=true shows the failure",
                name(class),
                list(tests.iter().map(String::as_str))
            ),
            Fault::Unplanned => {
                "a fork ran tests that it was not handed, so some ran twice; -Devenfork.skip=true runs the stock build"
                    .into()
            }
            Fault::NeverRan(classes) => {
                format!("{} never ran: {}", count(classes.len(), "class"), list(classes.iter().map(name)))
            }
        })
    }

    pub fn flaky_fault(&self, classes: &[ClassId]) -> String {
        let names = list(classes.iter().map(|&class| self.classes[class].name.as_str()));
        self.line(&format!("flaky = \"fail\" is set, and these passed only when confirmed: {names}"))
    }
}

/// Names come from users' tests, so control characters must not reach the terminal.
pub fn printable(text: &str) -> String {
    text.chars().flat_map(|c| if c.is_control() { c.escape_default().collect() } else { vec![c] }).collect()
}

fn happened(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::Failed => "failed",
        Doubt::Crashed => "ended its JVM",
        Doubt::Skipped => "skipped tests",
        Doubt::Unreported => "lost its results",
        Doubt::Masked => "may be polluted",
    }
}

pub fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<&str> = names.collect();
    match names.split_at_checked(NAMES_LISTED) {
        Some((shown, more)) if !more.is_empty() => format!("{} and {} more", shown.join(", "), more.len()),
        _ => names.join(", "),
    }
}

pub fn count(number: usize, noun: &str) -> String {
    if let Some(stem) = noun.strip_suffix('y').filter(|_| number != 1) {
        return format!("{number} {stem}ies");
    }
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

pub(super) fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match whole {
        0..10 => format!("{seconds:.1} s"),
        10..100 => format!("{whole} s"),
        _ => format!("{} min {} s", whole / 60, whole % 60),
    }
}
