//! How a run went: the time that it saved, and what kept it from being shorter.

use super::Console;
use super::console::{count, duration};
use crate::footprint::Secrets;
use crate::history::RunRecord;
use crate::plan::{Estimate, ForkCost, Plan, Reason};
use crate::verdict::{ClassReport, Verdict};

/// Tests that wait for less than this share of their time, and do not fill the cores, were queueing for them.
const BOUNDING_WAIT: f64 = 0.25;

#[derive(Default)]
pub struct Tally {
    pub seconds: f64,
    /// An estimate, against the stock forks.
    pub saved: f64,
    pub bound: Option<String>,
}

impl Console<'_> {
    pub fn tally(&self, plan: &Plan, verdict: &Verdict, run: &RunRecord, seconds: f64) -> Tally {
        let results = || verdict.settled.values();
        let jvms = self.suite.classes_per_fork.map_or(1, |classes| verdict.settled.len().div_ceil(classes)) as f64;
        let serial: f64 =
            results().map(|class| Estimate::uncrowded(class.wall, class.cpu, class.wait, run.jit_share)).sum();
        let longest = results().map(|class| self.longest_part(class)).max_by(|a, b| a.1.total_cmp(&b.1));
        // What further forks spent on loading the same classes, stock would not have spent.
        let repeated = run.forks.saturating_sub(self.suite.stock_forks) as f64 * ForkCost::warm_up(self.suite, run);
        let stock = ((serial - repeated + jvms * run.fork_start) / self.suite.stock_forks as f64)
            .max(results().map(|class| class.wall).fold(0.0, f64::max));
        let has_saved = run.forks > self.suite.stock_forks && stock - seconds >= 0.1;
        let cpu: f64 = results().map(|class| class.cpu).sum::<f64>() + jvms.max(run.forks as f64) * run.fork_start_cpu;
        let bound = match longest {
            Some((name, wall)) if wall > 0.7 * seconds => format!("{name} ({})", duration(wall)),
            _ if cpu > 0.7 * seconds * run.cores as f64 => format!("CPU time on {}", count(run.cores, "core")),
            _ if verdict.repeated => "confirming".into(),
            _ if jvms * run.fork_start > 0.4 * seconds * run.forks as f64 => "JVM start-up".into(),
            _ if matches!(plan.reason, Reason::Limited(_) | Reason::Setting) => "the number of forks".into(),
            _ if cpu > 0.7 * seconds * run.forks as f64 => format!("CPU time in {}", count(run.forks, "fork")),
            _ if results().map(|class| class.wait - BOUNDING_WAIT * class.wall).sum::<f64>() < 0.0 => {
                "other work on this machine".into()
            }
            _ => "tests that wait".into(),
        };
        let bound = Some(Secrets::of(self.suite).masked(&bound));
        Tally { seconds, saved: if has_saved { stock - seconds } else { 0.0 }, bound }
    }

    pub fn closing(&self, tally: &Tally, verdict: &Verdict, forks: usize) -> String {
        let tests = count(verdict.settled.values().map(|class| class.tests.len()).sum(), "test");
        let saved = match tally.saved > 0.0 {
            true => format!("an estimated {} less than stock", duration(tally.saved)),
            false => "with no time saved by more forks".into(),
        };
        let bound = tally.bound.as_ref().map(|bound| format!("; bounded by {bound}")).unwrap_or_default();
        self.line(&format!("{tests} in {} on {}, {saved}{bound}", duration(tally.seconds), count(forks, "fork")))
    }

    /// The class, or its longest test if it was sliced, with its seconds.
    fn longest_part(&self, class: &ClassReport) -> (String, f64) {
        let name = &self.classes[class.class].name;
        match class.tests.iter().filter(|_| class.was_sliced).max_by(|a, b| a.wall.total_cmp(&b.wall)) {
            Some(test) => (format!("{name}#{}", test.method()), test.wall),
            None => (name.clone(), class.wall),
        }
    }
}
