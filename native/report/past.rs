//! What history adds to a report: the trend, tests that became slower, and what each test has caught.

use std::collections::BTreeMap;

use super::Console;
use super::json::{Fates, Past, PastRun, Seconds, Slower, TestRecord};
use crate::footprint::Secrets;
use crate::history::{Fate, History, Ledger, MethodRecord};

/// With fewer runs, a test that has caught nothing has hardly had the chance.
const LEAST_RUNS: usize = 20;

impl Fates {
    /// A fault that was caught counts for a test, and work that only the test caused counts against it.
    pub fn score(self) -> i32 {
        i32::from(self.code) - i32::from(self.upkeep) - i32::from(self.flaky)
    }
}

/// By class and method.
pub fn fates(ledger: &Ledger) -> BTreeMap<(&str, &str), Fates> {
    let mut all: BTreeMap<_, Fates> = BTreeMap::new();
    for failure in &ledger.failures {
        let fates = all.entry((failure.class.as_str(), failure.method.as_str())).or_default();
        *match failure.fate {
            Fate::Open(_) => &mut fates.open,
            Fate::Flaky => &mut fates.flaky,
            Fate::Code => &mut fates.code,
            Fate::Upkeep => &mut fates.upkeep,
            Fate::Both => &mut fates.both,
        } += 1;
    }
    all
}

impl Console<'_> {
    pub fn past(&self, history: &History) -> Past {
        let secrets = Secrets::of(self.suite);
        let runs = history.ledger.runs.iter().map(|run| PastRun {
            at: run.at,
            seconds: Seconds(run.millis as f64 / 1e3),
            tests: run.tests,
            failed: run.failed,
            is_full: run.is_full,
        });
        let mut methods: BTreeMap<&str, BTreeMap<String, MethodRecord>> = BTreeMap::new();
        let record = |((class, method), fates): ((_, &str), Fates)| {
            let known = history.classes.get(class)?;
            let of_method = methods.entry(class).or_insert_with(|| known.methods()).get(method);
            Some(TestRecord {
                class: class.to_string(),
                method: secrets.masked(method),
                runs: known.runs,
                seconds: Seconds(of_method.map_or(&known.wall, |found| &found.wall).seconds()),
                fates,
                score: fates.score(),
            })
        };
        Past {
            is_short: history.ledger.runs.len() < LEAST_RUNS,
            runs: runs.collect(),
            slower: self.slower(history, &secrets),
            records: fates(&history.ledger).into_iter().filter_map(record).collect(),
        }
    }

    fn slower(&self, history: &History, secrets: &Secrets) -> Vec<Slower> {
        let mut slower = Vec::new();
        let records = self.classes.iter().filter_map(|class| history.classes.get_key_value(&class.name));
        for (class, record) in records.filter(|(_, record)| record.wall.could_show_a_rise()) {
            for (method, samples) in record.methods() {
                slower.extend(samples.wall.rise().map(|(before, now, runs)| Slower {
                    class: class.clone(),
                    method: secrets.masked(&method),
                    before: Seconds(before),
                    now: Seconds(now),
                    runs,
                }));
            }
        }
        slower.sort_by(|a, b| (b.now.0 - b.before.0).total_cmp(&(a.now.0 - a.before.0)));
        slower
    }
}
