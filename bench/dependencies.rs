//! Times the way from the agent's reports to a schedule's ties, and reports its peak memory (Linux).
//!
//! `cargo bench --bench dependencies -- [CLASSES]`. Each class reads 200 fields, and each of its ten tests changes
//! the same one, which is the worst case.

#[expect(dead_code, reason = "this benchmark needs no class files")]
mod common;

use std::env;
use std::time::Instant;

use evenfork::classes::TestClass;
use evenfork::footprint::{Analysis, Benign, Needs, Recording, Ties};
use evenfork::suite::Suite;
use evenfork::wire::Message;

const TESTS: usize = 10;
const READ: usize = 200;

fn main() {
    let count = env::args().find_map(|arg| arg.parse().ok()).unwrap_or(10_000);
    let classes: Vec<_> = (0..count).map(|id| TestClass { name: format!("C{id}"), ..TestClass::default() }).collect();
    let suite = Suite::default();
    let mut recording = Recording::new(&suite, Benign::with(&[]));
    let start = Instant::now();
    classes.iter().enumerate().for_each(|(id, class)| recording.note(class, &report(id)));
    let footprints = recording.finish(0, &classes, |_| false);
    let (recorded, start) = (start.elapsed().as_millis(), Instant::now());
    let analysis = Analysis::of(&suite, &classes, &footprints, &Benign::with(&[]));
    assert_eq!(analysis.widest(), Some(("field Shared#state", count)));
    assert_eq!(Ties::of(&suite, &analysis).tied_classes().len(), count);
    assert_eq!(Needs::from_analysis(&analysis).all().len(), count - 1);
    let (analysed, peak) = (start.elapsed().as_millis(), common::peak_memory());
    println!("{count} classes: reports {recorded} ms, analysis {analysed} ms, peak memory {peak}");
}

fn report(class: usize) -> Message {
    let step = |report: Message, test| report.with("step", format!("C{class}#test{test}")).with("read", "Shared.get");
    let change = |report, test| {
        let before = class * TESTS + test;
        step(report, test).with("change", format!("{before} {} 0", before + 1))
    };
    let read =
        |report: Message, field| step(report.with("resource", format!("field Shared#f{}", (class + field) % 5000)), 0);
    let report = Message::new("footprint").with("code", "Shared").with("resource", "field Shared#state");
    (0..READ).fold((0..TESTS).fold(report, change), read)
}
