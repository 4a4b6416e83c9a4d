//! Chooses the number of forks that a suite starts with, and says why.

use super::predict::Model;
use super::{Assignment, Limit, slicing};
use crate::classes::{self, TestClass};
use crate::history::History;
use crate::settings::Forks;
use crate::suite::Suite;

/// Forks for each core, at most, when tests mostly wait.
const FORKS_PER_CORE: usize = 4;
/// As estimated from class files, which say little below this.
const SURELY_LONG_SECONDS: f64 = 60.0;

#[derive(Debug, Clone, PartialEq)]
pub enum Reason {
    Setting,
    Limited(Limit),
    NoHistory,
    OneUnit,
    MoreForksCostMore,
    TestsWait,
    TestsCompute,
}

pub struct Question<'a> {
    pub suite: &'a Suite,
    pub classes: &'a [TestClass],
    /// How many of them run.
    pub selected: usize,
    pub history: &'a History,
    pub has_history: bool,
    pub in_batches: bool,
    pub setting: Forks,
    pub cores: usize,
    pub limits: &'a [(Limit, usize)],
}

pub struct Count {
    pub forks: usize,
    pub ceiling: usize,
    pub reason: Reason,
    /// What `forks = "auto"` would give, where caution kept the stock count.
    pub forgone: Option<usize>,
}

impl Question<'_> {
    pub fn most_forks(&self) -> usize {
        match self.setting {
            Forks::Exactly(count) => count,
            _ => self.cores * FORKS_PER_CORE,
        }
    }

    pub fn answer(&self, assignments: &[Assignment], model: &Model) -> Count {
        let useful: usize =
            assignments.iter().map(|found| slicing::most_forks(found, &self.classes[found.unit.class])).sum();
        let most = self.most_forks().min(useful).max(1);
        let tightest = self.limits.iter().filter(|(_, forks)| *forks < most).min_by_key(|(_, forks)| *forks);
        let ceiling = tightest.map_or(most, |(_, forks)| *forks);
        let unlimited = self.without_limits(most, model);
        let forks = unlimited.min(ceiling);
        let reason = match tightest {
            Some((limit, _)) if forks == ceiling && (unlimited > forks || *limit != Limit::Containers) => {
                Reason::Limited(limit.clone())
            }
            _ if useful <= 1 => Reason::OneUnit,
            _ if matches!(self.setting, Forks::Exactly(_)) => Reason::Setting,
            _ if !self.has_history => Reason::NoHistory,
            _ if forks == 1 => Reason::MoreForksCostMore,
            _ if model.mostly_waits() => Reason::TestsWait,
            _ => Reason::TestsCompute,
        };
        let is_cautious = matches!(&reason, Reason::Limited(limit) if limit.is_caution());
        Count { forks, ceiling, reason, forgone: (is_cautious && unlimited > forks).then_some(unlimited) }
    }

    fn without_limits(&self, most: usize, model: &Model) -> usize {
        let best_of = |most: usize| model.best_forks(most, self.history, self.selected);
        let may_be_short =
            (classes::boot(self.classes) || model.total_seconds() < SURELY_LONG_SECONDS) && !self.suite.jvm_per_class();
        match self.setting {
            Forks::Exactly(_) => most,
            _ if self.has_history => best_of(most),
            // Batches cannot grow later, and their class files say little about how long they take.
            _ if self.in_batches && model.outlasts_a_start() => most.min(self.cores),
            // A young JVM keeps two cores busy, so in a suite that may be short, more forks wait for idle cores.
            _ if may_be_short => best_of(most.min(self.cores.div_ceil(2))),
            _ => best_of(most.min(self.cores)),
        }
    }
}
