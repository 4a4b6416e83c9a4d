//! Simulates a suite on larger machines, from its history: our plan against one stock fork for each core.
//!
//! `cargo bench --bench cores -- FOLDER [jvm-per-class] [junit4]`, with the suite's folder of history files. Both sides
//! get the same class times, so the ratio shows what scheduling gains, and nothing of what JVM flags do.

use std::env;

use evenfork::classes::{Facts, TestClass};
use evenfork::forecast::Imagined;
use evenfork::history::Store;
use evenfork::machine::Machine;
use evenfork::plan::plan;
use evenfork::settings::Settings;
use evenfork::suite::Suite;

const MEMORY_PER_CORE: u64 = 4 << 30;

fn main() {
    let folder = env::args().nth(1).expect("name a suite's folder of history files");
    let (history, notices) = Store::at(folder.into()).load();
    assert!(notices.is_empty() && !history.classes.is_empty(), "the folder holds no sound history: {notices:?}");
    let classes: Vec<TestClass> = (history.classes.iter())
        .map(|(name, record)| TestClass {
            name: name.clone(),
            facts: Facts { digest: record.digest, test_methods: record.methods().len(), ..Facts::default() },
            ..TestClass::default()
        })
        .collect();
    let suite = Suite {
        stock_forks: 1,
        // History already marks the classes that could not be sliced, but only in a Jupiter suite.
        class_path: env::args().all(|arg| arg != "junit4").then(|| "junit-jupiter.jar".into()).into_iter().collect(),
        classes_per_fork: env::args().any(|arg| arg == "jvm-per-class").then_some(1),
        ..Suite::default()
    };
    for cores in [2, 4, 8, 16, 32, 64] {
        let memory = cores as u64 * MEMORY_PER_CORE;
        let machine = Machine { cores, total_memory: memory, usable_memory: memory };
        let plan =
            plan(&suite, &classes, &history, &Default::default(), Default::default(), &Settings::default(), machine);
        let stock = Imagined::stock(&plan, &classes, machine, cores).seconds();
        let ours = Imagined::planned(&plan, &classes, machine).seconds();
        println!(
            "{cores:2} cores: stock {stock:5.1} s, ours {ours:5.1} s on {} forks, {:.1}x",
            plan.terms.forks,
            stock / ours
        );
    }
}
