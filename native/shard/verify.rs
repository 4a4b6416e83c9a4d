//! The goal `verify-shards`: shows from the receipts that every class ran once, and merges histories and reports.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use super::receipt::{FILE_NAME, VERSION};
use super::{Receipt, Shard, SuiteReceipt};
use crate::history::{self, Store, Stored};
use crate::report::{Report, count, list, printable};
use crate::wire::Message;

/// Answers with lines to print, and with faults, each of which fails the build.
pub fn verify(folder: &Path, history: &Path, report: &mut Report) -> Message {
    let files = WalkDir::new(folder).sort_by_file_name().into_iter().flatten().map(|entry| entry.into_path());
    let (mut receipts, mut faults, mut notices) = (Vec::new(), Vec::new(), Vec::new());
    let is_a_shards =
        |folder: &Path| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with("shard-"));
    for path in files.filter(|path| path.ends_with(FILE_NAME) && path.parent().is_some_and(is_a_shards)) {
        match read::<Receipt>(&path) {
            Ok(receipt) if receipt.version == VERSION => receipts.push((path, receipt)),
            Ok(_) => faults.push(format!("a newer Evenfork wrote {}", path.display())),
            Err(problem) => faults.push(problem),
        }
    }
    if receipts.is_empty() && faults.is_empty() {
        faults.push(format!(
            "{} holds no receipt; put the shards' folders there, or name another with -Dreceipts",
            folder.display()
        ));
    }
    receipts.sort_by_key(|(_, receipt)| receipt.shard);
    faults.extend(problems(&receipts.iter().map(|(_, receipt)| receipt).collect::<Vec<_>>()));
    let classes: usize = receipts.iter().flat_map(|(_, it)| it.suites.values()).map(|suite| suite.done.len()).sum();
    let verdict = format!("{} ran each of {} once", count(receipts.len(), "shard"), count(classes, "class"));
    for (path, receipt) in &receipts {
        match read(&path.with_file_name("run.json")) {
            Ok(run) => report.add_shard(receipt.shard, run),
            Err(problem) => notices.push(format!("the report lacks shard {}: {problem}", receipt.shard)),
        }
    }
    report.add_faults(&faults);
    notices.extend(merge_histories(receipts, history));
    let lines = |texts: &[String]| texts.iter().map(|text| printable(&format!("evenfork: {text}"))).collect::<Vec<_>>();
    Message::new("verified")
        .with_all("warn", lines(&notices))
        .with_all("info", lines(Vec::from_iter(faults.is_empty().then_some(verdict)).as_slice()))
        .with_all("fault", lines(&faults))
}

pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    let bytes = fs::read(path).map_err(|error| format!("{} cannot be read: {error}", path.display()))?;
    serde_json::from_slice(&bytes)
        .map_err(|error| format!("{} is damaged ({error}); run its shard again", path.display()))
}

/// The receipts are in the order of their shards.
pub(super) fn problems(receipts: &[&Receipt]) -> Vec<String> {
    let Some(first) = receipts.first() else { return Vec::new() };
    let mut problems = Vec::new();
    for other in &receipts[1..] {
        let pair = format!("shards {} and {}", first.shard, other.shard);
        if other.shard.count != first.shard.count {
            problems.push(format!("{pair} are of different splits; remove the receipts of the older one"));
        } else if other.plan != first.plan {
            problems.push(format!("{pair} followed different plans; give all the same `plan`"));
        }
    }
    let count = first.shard.count;
    for shard in (1..=count).map(|index| Shard { index, count }) {
        match receipts.iter().filter(|receipt| receipt.shard == shard).count() {
            0 => problems.push(format!("shard {shard} is missing")),
            1 => {}
            several => problems.push(format!("shard {shard} has {several} receipts; keep only the latest")),
        }
    }
    let mut suites: BTreeMap<&str, Vec<(Shard, &SuiteReceipt)>> = BTreeMap::new();
    for receipt in receipts {
        receipt.suites.iter().for_each(|(key, suite)| suites.entry(key).or_default().push((receipt.shard, suite)));
    }
    problems.extend(suites.values().flat_map(|parts| problems_of_suite(parts)));
    // A shard passes without tests, so only this can tell of a filter that matches none.
    if suites.values().flatten().all(|(_, suite)| suite.tests == 0) {
        problems.push("no shard ran a test; check the build's filters and tags".into());
    }
    problems
}

fn problems_of_suite(parts: &[(Shard, &SuiteReceipt)]) -> Vec<String> {
    let (shard, SuiteReceipt { name, code, .. }) = parts[0];
    let of_other_code = parts.iter().filter(|(_, part)| part.code != *code);
    let mut problems: Vec<String> = of_other_code
        .map(|(other, _)| format!("shards {shard} and {other} ran different code in {name}; build all from one commit"))
        .collect();
    let classes: BTreeSet<&str> = parts.iter().flat_map(|(_, part)| &part.classes).map(String::as_str).collect();
    let runs = |class: &str| parts.iter().filter(|(_, part)| part.done.contains(class)).count();
    for (times, words) in [(0..=0, "never ran"), (2..=usize::MAX, "ran twice")] {
        let found: Vec<&str> = classes.iter().copied().filter(|class| times.contains(&runs(class))).collect();
        let text = || format!("in {name}, {} {words}: {}", count(found.len(), "class"), list(found.iter().copied()));
        problems.extend((!found.is_empty()).then(text));
    }
    problems
}

/// Returns notices.
fn merge_histories(receipts: Vec<(PathBuf, Receipt)>, folder: &Path) -> Vec<String> {
    let mut suites: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for suite in receipts.into_iter().flat_map(|(_, receipt)| receipt.suites.into_values()) {
        suites.entry(suite.history_key).or_default().push(suite.history);
    }
    let merge = |(key, parts): (String, Vec<_>)| {
        let mut store = Store::new(folder, &key);
        let (mut history, mut notices) = store.load();
        parts.into_iter().for_each(|part| history.merge(part));
        notices.extend(store.save(&history, history::now()).err());
        notices
    };
    suites.into_iter().flat_map(merge).collect()
}
