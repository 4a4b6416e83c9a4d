//! Times planning from class files and history on disk, and reports its peak memory (Linux).
//!
//! `cargo bench --bench plan -- [CLASSES]`; each class has ten methods with five samples each.

mod common;

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use evenfork::history::{History, Store};
use evenfork::machine::Gauge;
use evenfork::plan::{Stores, prepare};
use evenfork::settings::Settings;
use evenfork::suite::Suite;
use evenfork::verdict::{ClassReport, Outcome, TestReport};

const METHODS: usize = 10;
const TEMPLATE: &str = "Case0000000Test";

fn main() {
    let count = env::args().find_map(|arg| arg.parse().ok()).unwrap_or(10_000);
    if let Some(folder) = env::var_os("EVENFORK_BENCH_FOLDER") {
        return measure(folder.as_ref(), count);
    }
    let folder = tempfile::tempdir().unwrap();
    generate(folder.path(), count);
    // A process for each measurement, so that the peak memory is planning's alone.
    for _ in 0..5 {
        Command::new(env::current_exe().unwrap())
            .arg(count.to_string())
            .env("EVENFORK_BENCH_FOLDER", folder.path())
            .status()
            .unwrap();
    }
}

fn suite(folder: &Path, count: usize) -> Suite {
    let candidates = (0..count).map(|id| format!("Case{id:07}Test")).collect();
    Suite { candidates, class_path: vec![folder.into()], stock_forks: 1, ..Suite::default() }
}

fn generate(folder: &Path, count: usize) {
    let method =
        |id| format!("@Test void checksThatCase{id}Holds() {{ assert String.valueOf({id}).equals(\"{id}\"); }}");
    let source =
        format!("@interface Test {{}} class {TEMPLATE} {{ {} }}", (0..METHODS).map(method).collect::<String>());
    let template = common::compile(folder, TEMPLATE, &source);
    let suite = suite(folder, count);
    for name in &suite.candidates {
        let mut bytes = template.clone();
        common::rename(&mut bytes, TEMPLATE, name);
        fs::write(folder.join(format!("{name}.class")), bytes).unwrap();
    }
    let mut history = History::default();
    for (id, class) in evenfork::classes::scan(&suite).iter().enumerate() {
        assert_eq!(class.facts.test_methods, METHODS);
        let wall = 0.001 * (1 + id * 7919 % 500) as f64;
        let test = |id| TestReport {
            name: format!("checksThatCase{id}Holds"),
            outcome: Outcome::Passed,
            start: 0.0,
            wall,
            cpu: wall,
            failure: None,
            invocation: None,
        };
        let total = wall * METHODS as f64;
        let report =
            ClassReport { wall: total, cpu: total, tests: (0..METHODS).map(test).collect(), ..ClassReport::default() };
        (0..5).for_each(|at| history.record_class(at, class, &report, false, false));
    }
    Store::new(folder, "bench").save(&history, 0).unwrap();
}

fn measure(folder: &Path, count: usize) {
    let suite = suite(folder, count);
    let start = Instant::now();
    let prepared =
        prepare(&suite, &mut Stores::new(folder, "bench"), &Settings::default(), Gauge::new().unwrap().machine());
    let millis = start.elapsed().as_millis();
    assert!(prepared.plan.has_history);
    let peak = common::peak_memory();
    println!("{count} classes, {} methods: {millis} ms, peak memory {peak}", count * METHODS);
}
