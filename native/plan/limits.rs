//! The reasons for which a suite may not have as many forks as would be fastest.

use std::collections::BTreeSet;
use std::fs;

use super::{ForkCost, units};
use crate::classes::{self, TestClass};
use crate::machine::Machine;
use crate::settings::Forks;
use crate::suite::Suite;

#[derive(Debug, Clone, PartialEq)]
pub enum Limit {
    WrittenForkCount,
    IntegrationTests,
    OutsideService(String),
    ForkNumbers,
    Threads,
    ClassOrder,
    SuiteSetUp(String),
    Containers,
    Memory,
}

impl Limit {
    /// Whether setting `forks` lifts it.
    pub fn is_caution(&self) -> bool {
        matches!(self, Self::IntegrationTests | Self::OutsideService(_) | Self::ForkNumbers | Self::Threads)
    }

    /// Whether it limits only the number of forks, and says nothing about what tests share.
    pub fn is_only_a_count(&self) -> bool {
        matches!(self, Self::WrittenForkCount | Self::Containers | Self::Memory)
    }
}

/// Each limit that applies, with the number of forks that it allows.
pub fn find(
    suite: &Suite,
    classes: &[TestClass],
    forks: Forks,
    machine: Machine,
    cost: ForkCost,
) -> Vec<(Limit, usize)> {
    let mut limits = Vec::new();
    if suite.stock_forks_written {
        limits.push((Limit::WrittenForkCount, suite.stock_forks));
    }
    if forks == Forks::Unset {
        let caution = (suite.integration.then_some(Limit::IntegrationTests))
            .or_else(|| suite.highest_fork_number.map(|_| Limit::ForkNumbers))
            .or_else(|| runs_threads(suite).then_some(Limit::Threads))
            .or_else(|| classes::outside_service(suite, classes).map(Limit::OutsideService));
        limits.extend(caution.map(|limit| (limit, suite.stock_forks)));
    }
    if platform_parameter(suite, "junit.jupiter.testclass.order.default")
        .is_some_and(|orderer| !orderer.ends_with("$Random"))
    {
        limits.push((Limit::ClassOrder, suite.stock_forks));
    }
    limits.extend(unshareable_set_up(classes).map(|class| (Limit::SuiteSetUp(class), 1)));
    if suite.has_jar("testcontainers") {
        limits.push((Limit::Containers, machine.cores));
    }
    limits.push((Limit::Memory, (machine.usable_memory / cost.memory.max(1)).max(1) as usize));
    limits
}

pub fn highest_number(suite: &Suite, forks: Forks) -> Option<u32> {
    suite.highest_fork_number.filter(|_| suite.stock_forks_written || forks == Forks::Unset)
}

/// Whether a fork runs several tests at once, so that it needs all its classes up front.
pub fn runs_threads(suite: &Suite) -> bool {
    let switches = ["junit.jupiter.execution.parallel.enabled", "junit.vintage.execution.parallel.enabled"];
    suite.threads
        || switches
            .iter()
            .any(|key| platform_parameter(suite, key).is_some_and(|value| value.eq_ignore_ascii_case("true")))
}

/// From the build, or else from `junit-platform.properties`.
pub fn platform_parameter(suite: &Suite, key: &str) -> Option<String> {
    suite.property(key).map(String::from).or_else(|| {
        let file =
            suite.test_folders.iter().find_map(|folder| fs::read(folder.join("junit-platform.properties")).ok())?;
        String::from_utf8_lossy(&file).lines().rev().find_map(|line| {
            let (name, value) = line.split_once(['=', ':'])?;
            (name.trim() == key).then(|| value.trim().into())
        })
    })
}

/// A TestNG suite set-up that some forks would miss: it is neither in a class of its own nor inherited by all.
pub fn unshareable_set_up(classes: &[TestClass]) -> Option<String> {
    let set_ups_of = |class: &TestClass| class.facts.testng.suite_set_ups.clone();
    let in_every_fork: BTreeSet<String> =
        units::set_ups(classes).iter().flat_map(|&id| set_ups_of(&classes[id])).collect();
    let tests = || classes.iter().filter(|class| class.facts.testng.has_tests && !class.facts.is_abstract);
    let declared: BTreeSet<String> = tests().flat_map(set_ups_of).collect();
    declared
        .difference(&in_every_fork)
        .find(|&set_up| !tests().all(|class| class.facts.testng.suite_set_ups.contains(set_up)))
        .cloned()
}
