//! The plan file: what each class costs, and which must stay together. Every count of shards follows from it.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::joined;
use crate::classes::{self, ClassId, TestClass};
use crate::history::publish;
use crate::plan::Estimate;

const VERSION: u32 = 1;
/// That of half a million classes.
const SIZE_LIMIT: u64 = 64 << 20;
/// Waiting classes overlap, so a second of waiting costs a machine about this much of one of computing.
const WAIT_WEIGHT: f64 = 0.25;
const HEAD: &str =
    "# Evenfork deals these classes out to the shards by their cost. The goal `plan` writes this file.\n";

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlanFile {
    version: u32,
    /// By the suite's key.
    #[serde(default)]
    suite: BTreeMap<String, SuitePlan>,
    /// How many classes it names. It comes before them in the file, and shows if that is cut off.
    classes: usize,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SuitePlan {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    together: Vec<Vec<String>>,
    /// In milliseconds. Whole numbers add up alike on every machine.
    cost: BTreeMap<String, u32>,
}

/// A plan, dealt out to some number of shards.
#[derive(Debug)]
pub struct Deal {
    /// Of the plan's content, whatever its line endings and comments.
    pub digest: u64,
    /// For each suite, each class's shard.
    pub suites: HashMap<String, HashMap<String, usize>>,
}

impl Default for PlanFile {
    fn default() -> Self {
        Self { version: VERSION, suite: BTreeMap::new(), classes: 0 }
    }
}

impl PlanFile {
    /// Each class bears `restart_cpu` for its share of a JVM.
    pub fn add(
        &mut self,
        suite_key: &str,
        classes: &[TestClass],
        estimates: &[Estimate],
        sets: &[Vec<ClassId>],
        restart_cpu: f64,
    ) {
        let cost = |(class, Estimate { seconds, cpu, .. }): (&TestClass, &Estimate)| {
            let millis = 1e3 * (restart_cpu + cpu + WAIT_WEIGHT * (seconds - cpu).max(0.0));
            // Two digits, so that a new plan differs from the old one only where it matters.
            let step = 10u32.pow((millis.max(10.0).log10() as u32 - 1).min(6));
            (class.name.clone(), ((millis / f64::from(step)).round() as u32).saturating_mul(step).max(1))
        };
        let names = |group: Vec<ClassId>| {
            let mut names: Vec<String> = group.iter().map(|&id| classes[id].name.clone()).collect();
            names.sort();
            names
        };
        let mut together: Vec<_> =
            joined(classes.len(), sets).into_iter().filter(|it| it.len() > 1).map(names).collect();
        together.sort();
        self.suite
            .insert(suite_key.into(), SuitePlan { together, cost: classes.iter().zip(estimates).map(cost).collect() });
        self.classes = self.named_classes();
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        let text = toml::to_string_pretty(self).map_err(io::Error::other)?;
        publish(path, |out| write!(out, "{HEAD}{text}"))
    }

    pub fn read(path: &Path) -> Result<Self, String> {
        let refuse =
            |problem: String| format!("the plan {} {problem}; the goal `plan` writes a new one", path.display());
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes));
        if read.map_err(|error| refuse(format!("cannot be read ({error})")))? as u64 > SIZE_LIMIT {
            return Err(refuse("is larger than 64 MB".into()));
        }
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let plan: Self = toml::from_str(&text).map_err(|error| {
            let line =
                1 + text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&it| it == b'\n').count();
            refuse(format!("is damaged at line {line} ({})", error.message()))
        })?;
        match plan.named_classes() {
            _ if plan.version != VERSION => {
                Err(refuse(format!("has version {}, which needs a newer Evenfork", plan.version)))
            }
            named if named != plan.classes => {
                Err(refuse(format!("names {named} classes, and says `classes = {}`", plan.classes)))
            }
            _ => Ok(plan),
        }
    }

    /// Costliest first, each group or class goes to the shard that has least so far, across all suites.
    pub fn deal(&self, shards: usize) -> Deal {
        let mut units: Vec<(u64, &str, Vec<&str>)> = Vec::new();
        for (key, SuitePlan { together, cost }) in &self.suite {
            let (names, costs): (Vec<&str>, Vec<u32>) = cost.iter().map(|(name, cost)| (name.as_str(), cost)).unzip();
            let ids = |set: &Vec<String>| set.iter().flat_map(|name| names.binary_search(&name.as_str())).collect();
            for group in joined(names.len(), &together.iter().map(ids).collect::<Vec<_>>()) {
                let cost = group.iter().map(|&id| u64::from(costs[id])).sum();
                units.push((cost, key, group.iter().map(|&id| names[id]).collect()));
            }
        }
        units.sort_by(|a, b| b.cmp(a));
        let mut loads = vec![0; shards];
        let mut suites: HashMap<String, HashMap<String, usize>> = HashMap::new();
        for (cost, key, names) in units {
            let lightest = (0..shards).min_by_key(|&shard| loads[shard]).unwrap_or(0);
            loads[lightest] += cost;
            suites.entry(key.into()).or_default().extend(names.into_iter().map(|name| (name.into(), lightest + 1)));
        }
        Deal { digest: classes::digest(&serde_json::to_vec(self).expect("a plan is plain data")), suites }
    }

    fn named_classes(&self) -> usize {
        self.suite.values().map(|suite| suite.cost.len()).sum()
    }
}
