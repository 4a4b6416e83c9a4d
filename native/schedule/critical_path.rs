//! Ranks the suites of a build by how long each keeps the build from ending.

use super::{ForkId, Scheduler, SuiteId};

/// What a module takes beside its tests.
const MODULE_SECONDS: f64 = 3.0;
/// A suite takes a core from a warm fork only if it is this many fork starts further behind.
const LEAST_LEAD: f64 = 4.0;

impl Scheduler {
    /// The idle forks, most urgent first, each with the suite that has a better claim to its core.
    pub(super) fn idle_forks_by_urgency(&self, with_work: &[SuiteId]) -> Vec<(ForkId, Option<SuiteId>)> {
        let paths = with_work.iter().map(|&suite| (suite, self.path_seconds(suite)));
        let critical = paths.max_by(|a, b| a.1.total_cmp(&b.1));
        let mut idle: Vec<(ForkId, f64)> =
            self.idle_forks().into_iter().map(|id| (id, self.path_seconds(self.forks[&id].suite))).collect();
        idle.sort_by(|a, b| b.1.total_cmp(&a.1));
        let rival = |own: f64| {
            let (suite, longest) = critical?;
            (longest > own + LEAST_LEAD * self.suites[&suite].terms.fork_start).then_some(suite)
        };
        idle.into_iter().map(|(id, own)| (id, rival(own))).collect()
    }

    /// Its queue, and then the modules that wait for it, whose tests are taken to be as long as its own.
    fn path_seconds(&self, suite: SuiteId) -> f64 {
        let queue = &self.suites[&suite];
        let whole = (queue.estimated_done + queue.seconds) / queue.terms.forks as f64;
        self.backlog(suite) + queue.terms.followers as f64 * (MODULE_SECONDS + whole)
    }
}
