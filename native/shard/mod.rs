//! Splits a build's classes over CI machines. They must agree whatever their caches hold, so history has no say.

mod plan_file;
mod receipt;
#[cfg(test)]
mod tests;
mod verify;

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;

use petgraph::unionfind::UnionFind;
use serde::{Deserialize, Serialize};

pub use plan_file::{Deal, PlanFile};
pub use receipt::{Receipt, SuiteReceipt};
pub use verify::verify;

use crate::classes::{self, ClassId, TestClass};

const MOST_SHARDS: usize = 1024;

/// For each CI system, the variables with a job's index and the count, and the first index.
const CI_VARIABLES: [(&str, &str, usize); 4] = [
    ("CI_NODE_INDEX", "CI_NODE_TOTAL", 1),
    ("CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL", 0),
    ("BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT", 0),
    ("SYSTEM_JOBPOSITIONINPHASE", "SYSTEM_TOTALJOBSINPHASE", 1),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
}

/// One machine's part of a build.
#[derive(Debug, Clone)]
pub struct Share {
    pub shard: Shard,
    pub deal: Option<Arc<Deal>>,
}

impl Shard {
    pub fn parse(value: &str) -> Result<Self, String> {
        let number = |text: &str| text.trim().parse().ok();
        let numbers = value.split_once('/').and_then(|(index, count)| number(index).zip(number(count)));
        numbers.and_then(|(index, count)| Self::new(index, count)).ok_or_else(|| {
            format!(
                "`shard` is \"ci\", or an index from 1 and a count up to {MOST_SHARDS}, as in \"2/4\", not {value:?}"
            )
        })
    }

    pub fn of_ci(variables: &[(String, String)]) -> Result<Self, String> {
        let get = |name: &str| variables.iter().find(|(key, _)| key == name).map(|(_, value)| value.trim());
        let found = CI_VARIABLES.iter().find_map(|&(index, count, first)| Some((index, get(count)?, first)));
        let Some((name, count, first)) = found else {
            return Err("`shard` is \"ci\", and this is no parallel job of GitLab, CircleCI, Buildkite or Azure; \
                 pass its place instead, as in -Devenfork.shard=2/4"
                .into());
        };
        // GitLab gives a job that is not parallel only the count.
        let index =
            get(name).map_or((count == "1").then_some(1), |index| Some(index.parse::<usize>().ok()? + 1 - first));
        let shard = index.zip(count.parse().ok()).and_then(|(index, count)| Self::new(index, count));
        shard.ok_or_else(|| {
            format!("`shard` is \"ci\", and {name} is {:?} of {count:?} jobs", get(name).unwrap_or_default())
        })
    }

    fn new(index: usize, count: usize) -> Option<Self> {
        ((1..=count).contains(&index) && count <= MOST_SHARDS).then_some(Self { index, count })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

impl Share {
    pub fn planned(&self, suite_key: &str) -> Option<&HashMap<String, usize>> {
        self.deal.as_ref()?.suites.get(suite_key)
    }

    /// The classes that other shards run. `companions` must follow from the checkout alone.
    pub fn elsewhere(&self, suite_key: &str, classes: &[TestClass], companions: &[Vec<ClassId>]) -> BTreeSet<ClassId> {
        let planned = self.planned(suite_key);
        let index_of = |group: &[ClassId]| {
            // By name, since stock order may be that of a machine's file system.
            let names: BTreeSet<&str> = group.iter().map(|&id| classes[id].name.as_str()).collect();
            let by_hash = || names.first().map_or(0, |name| classes::digest(name.as_bytes()) % self.shard.count as u64);
            names.iter().find_map(|&name| planned?.get(name).copied()).unwrap_or_else(|| by_hash() as usize + 1)
        };
        joined(classes.len(), companions)
            .into_iter()
            .filter(|group| index_of(group) != self.shard.index)
            .flatten()
            .collect()
    }
}

/// All classes, in the groups that result if overlapping sets are joined.
fn joined(classes: usize, sets: &[Vec<ClassId>]) -> Vec<Vec<ClassId>> {
    let mut union = UnionFind::new(classes);
    sets.iter().flat_map(|set| set.windows(2)).for_each(|pair| _ = union.union(pair[0], pair[1]));
    let mut groups = vec![Vec::new(); classes];
    union.into_labeling().into_iter().enumerate().for_each(|(class, home)| groups[home].push(class));
    groups.retain(|group| !group.is_empty());
    groups
}
