//! The goal `advise`: audits a suite without running it, and takes its XML reports in as history.

mod audit;
mod junit_xml;
mod members;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use audit::{Audit, Threads};

use crate::classes::{self, TestClass};
use crate::forecast::{Imagined, Observed, Premises};
use crate::history::{self, History, Store};
use crate::machine::{self, Machine};
use crate::plan::Estimate;
use crate::report::{Console, Outlook};
use crate::settings::Settings;
use crate::suite::Suite;
use crate::verdict::ClassReport;
use crate::wire::Message;
use members::Members;

/// Reports hold no CPU time. A class whose code sleeps is taken to compute for at least this share.
const LEAST_LOAD: f64 = 0.25;
/// The cores that a computing JVM keeps busy, with its compilers and its collector.
const JVM_CORES: f64 = 1.5;

/// Answers with the lines to print, or with what is wrong with the request.
pub fn advise(request: &Message, settings: &Settings, history: &Path, machine: Machine) -> Result<Message, String> {
    let mut suite = Suite::from_message(request);
    // They hold junit-platform.properties before anything is compiled.
    suite.test_folders.splice(..0, request.all("resource-folder").map(PathBuf::from));
    let given = request.pairs("given");
    suite.stock_forks_written |= given.iter().any(|(name, _)| name == "forkCount");
    let audit = audit::audit(&suite, given, machine.cores);
    suite.stock_forks = audit.forks.max(1);
    suite.classes_per_fork = audit.has_jvm_per_class.then_some(1).or(suite.classes_per_fork);
    suite.threads = audit.threads != Threads::default();

    let named = request.get::<PathBuf>("reports").map(|folder| settings.root.join(folder));
    if let Some(folder) = named.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(format!("-Dreports names {}, which is no folder; name one with JUnit XML files", folder.display()));
    }
    let folder = named.clone().unwrap_or_else(|| request.text("own-reports").into());
    let mut reports = junit_xml::read(&folder);
    let mut store = Store::new(history, &suite.key);
    let (mut history, mut notices) = store.load();
    notices.extend(reports.broken.iter().map(|(path, why)| format!("skipped the report {}: {why}", path.display())));

    let members = Members::new(request, &suite);
    reports.classes.retain(|name, _| members.has(name, named.is_some()));
    let measured = history.classes.keys().filter(|name| members.has(name, false));
    suite.candidates = BTreeSet::from_iter(measured.chain(reports.classes.keys()).cloned()).into_iter().collect();
    let classes = machine::in_pool(0, || classes::scan(&suite));
    let imported = import(&mut history, &classes, reports.classes);
    if imported > 0 {
        notices.extend(store.save(&history, history::now()).err());
    }

    let console = Console { suite: &suite, classes: &classes };
    let premises =
        Premises { suite: &suite, classes: &classes, history: &history, ties: &Default::default(), settings, machine };
    let text = console.audit(&audit, outlook(&premises, imported).as_ref(), &folder);
    Ok(Message::new("advised")
        .with_all("warn", notices.iter().map(|notice| console.notice(notice)))
        .with_all("info", text))
}

/// Returns how many classes it took in.
fn import(history: &mut History, classes: &[TestClass], mut reports: BTreeMap<String, ClassReport>) -> usize {
    let mut take_in = |class: &TestClass| {
        let Some(mut report) = reports.remove(&class.name) else { return false };
        let guessed = Estimate::from_class_files(class).cpu / report.wall.max(0.001);
        let load = if class.facts.sleeps { guessed.clamp(LEAST_LOAD, 1.0) } else { 1.0 };
        (report.cpu, report.wait) = (report.wall * load * JVM_CORES, report.wall * (1.0 - load));
        report.tests.iter_mut().for_each(|test| test.cpu = test.wall * load);
        history.import_class(&class.name, &report)
    };
    classes.iter().filter(|class| take_in(class)).count()
}

fn outlook(premises: &Premises, imported: usize) -> Option<Outlook> {
    let Premises { suite, classes, machine, .. } = *premises;
    let forecast = premises.forecast(&Observed::default()).filter(|_| !classes.is_empty())?;
    let plan = premises.plan();
    let scale = plan.seconds / Imagined::planned(&plan, classes, machine).seconds();
    let stock = scale * Imagined::stock(&plan, classes, machine, suite.stock_forks).seconds();
    Some(Outlook { imported, stock, plan, forecast, machine })
}
