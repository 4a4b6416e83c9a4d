//! A suite as far as its history shows it, for the benchmarks that simulate.

use std::env;

use evenfork::classes::{Facts, TestClass};
use evenfork::history::{History, Store};
use evenfork::machine::Machine;
use evenfork::suite::Suite;

const MEMORY_PER_CORE: u64 = 4 << 30;

pub struct Recorded {
    pub suite: Suite,
    pub classes: Vec<TestClass>,
    pub history: History,
}

impl Recorded {
    pub fn from_arguments() -> Self {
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
            class_path: env::args()
                .all(|arg| arg != "junit4")
                .then(|| "junit-jupiter.jar".into())
                .into_iter()
                .collect(),
            classes_per_fork: env::args().any(|arg| arg == "jvm-per-class").then_some(1),
            ..Suite::default()
        };
        Self { suite, classes, history }
    }
}

pub fn machine(cores: usize) -> Machine {
    let memory = cores as u64 * MEMORY_PER_CORE;
    Machine { cores, total_memory: memory, usable_memory: memory }
}
