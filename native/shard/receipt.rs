//! What a shard leaves behind to show its part. Like history, it holds names, times and digests only.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::verify::read;
use super::{Shard, Share};
use crate::classes::{ClassId, TestClass};
use crate::history::{History, publish};
use crate::suite::Suite;
use crate::verdict::Verdict;

pub(super) const FILE_NAME: &str = "receipt.json";
pub(super) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub version: u32,
    pub shard: Shard,
    /// A digest, if there was one.
    pub plan: Option<u64>,
    /// By their shared keys.
    pub suites: BTreeMap<String, SuiteReceipt>,
}

#[derive(Serialize, Deserialize)]
pub struct SuiteReceipt {
    pub name: String,
    /// A digest of all classes on the class path.
    pub code: u64,
    /// Those of all shards.
    pub classes: BTreeSet<String>,
    /// Those of this shard that ran to their end, or that selection spared.
    pub done: BTreeSet<String>,
    /// How many tests ran, with a class that was spared as one.
    pub tests: usize,
    pub history_key: String,
    /// With only those classes.
    pub history: History,
}

impl SuiteReceipt {
    pub fn new(suite: &Suite, code: u64, classes: &[TestClass], verdict: &Verdict, mut history: History) -> Self {
        let is_own = |id: &&ClassId| !verdict.elsewhere.contains(id);
        let done = verdict.settled.keys().chain(&verdict.left_out).filter(is_own);
        let done: BTreeSet<String> = done.map(|&id| classes[id].name.clone()).collect();
        history.classes.retain(|name, _| done.contains(name));
        let tests = verdict.settled.values().map(|results| results.tests.len()).sum::<usize>() + verdict.left_out.len();
        let classes = classes.iter().map(|class| class.name.clone()).collect();
        Self { name: suite.name.clone(), code, classes, done, tests, history_key: suite.key.clone(), history }
    }
}

impl Receipt {
    pub fn new(share: &Share) -> Self {
        let plan = share.deal.as_ref().map(|deal| deal.digest);
        Self { version: VERSION, shard: share.shard, plan, suites: BTreeMap::new() }
    }

    /// Each shard has a folder of its own, since CI systems unpack all jobs' files into one tree.
    pub fn folder(&self, output: &Path) -> PathBuf {
        output.join(format!("shard-{}-of-{}", self.shard.index, self.shard.count))
    }

    /// Keeps the suites of the job's earlier builds, such as `test` before `integrationTest`.
    pub fn write(mut self, output: &Path) -> io::Result<()> {
        let path = self.folder(output).join(FILE_NAME);
        let earlier =
            read::<Self>(&path).ok().filter(|earlier| (earlier.version, earlier.plan) == (VERSION, self.plan));
        for (key, suite) in earlier.into_iter().flat_map(|earlier| earlier.suites) {
            self.suites.entry(key).or_insert(suite);
        }
        publish(&path, |out| Ok(serde_json::to_writer(out, &self)?))
    }
}
