//! What the goal `advise` prints for a suite.

use std::path::Path;

use super::Console;
use super::console::{count, duration, printable};
use crate::advise::{Audit, Threads};
use crate::forecast::Forecast;
use crate::machine::Machine;
use crate::plan::Plan;

/// The limits of Cândido, Melo and d'Amorim's groups.
const SHORT_SECONDS: f64 = 60.0;
const MEDIUM_SECONDS: f64 = 300.0;
const ADVICE_LISTED: usize = 3;

pub struct Outlook {
    /// The classes whose times came from XML reports.
    pub imported: usize,
    /// The seconds that the stock forks would take, without threads.
    pub stock: f64,
    pub plan: Plan,
    pub forecast: Forecast,
    pub machine: Machine,
}

impl Console<'_> {
    pub fn audit(&self, audit: &Audit, outlook: Option<&Outlook>, reports: &Path) -> Vec<String> {
        let mut lines = audit.findings.clone();
        match outlook {
            Some(outlook) => lines.extend(self.outlook(audit, outlook, reports)),
            None => lines.push(format!(
                "no times are known, and {} has no reports of it; run its tests once, or name a folder with -Dreports",
                reports.display()
            )),
        }
        let details = lines.iter().map(|line| format!("  {}", printable(line)));
        [self.line(&format!("stock runs {}", mode(audit)))].into_iter().chain(details).collect()
    }

    fn outlook(&self, audit: &Audit, outlook: &Outlook, reports: &Path) -> Vec<String> {
        let Outlook { imported, stock, plan, forecast, machine } = outlook;
        let length = match *stock {
            ..SHORT_SECONDS => "short (under a minute)",
            ..MEDIUM_SECONDS => "medium (one to five minutes)",
            _ => "long (over five minutes)",
        };
        let gain = stock - plan.seconds;
        let mut lines =
            Vec::from_iter((*imported > 0).then(|| {
                format!("history now has the times of {} from {}", count(*imported, "class"), reports.display())
            }));
        if self.suite.threads {
            lines.push(format!("it is at most {length}: {} if no threads overlapped", duration(*stock)));
            lines.push("no gain is predicted, since the times of threads overlap".into());
            return lines;
        }
        lines.push(format!("it is {length}: about {} in stock", duration(*stock)));
        if audit.forks == 0 {
            lines.push("Evenfork steps aside while tests run inside Maven; with forks it would run as follows".into());
        }
        lines.push(format!("Evenfork runs {}", self.plan(plan, *machine)));
        lines.push(match gain > 0.05 * stock {
            true => format!("the predicted gain is {}, or {:.1}x", duration(gain), stock / plan.seconds),
            false => "no gain is predicted from other forks".into(),
        });
        let larger = forecast.cores.iter().skip(1).map(|(cores, seconds)| format!("{} on {cores}", duration(*seconds)));
        lines.push(format!("with more cores: {}", larger.collect::<Vec<_>>().join(", ")));
        lines.extend(forecast.advice.iter().take(ADVICE_LISTED).map(|advice| {
            let advice = self.advice(advice);
            format!("to save {} more: {}. {}", duration(advice.saves.0), advice.finding, advice.remedy)
        }));
        lines
    }
}

fn mode(audit: &Audit) -> String {
    let threads = match audit.threads {
        Threads { over_classes: true, over_methods: true } => Some("threads over classes and methods"),
        Threads { over_classes: true, .. } => Some("threads over classes"),
        Threads { over_methods: true, .. } => Some("threads over methods"),
        _ => None,
    };
    let mode = match (audit.forks, threads) {
        (..=1, None) => "sequentially".into(),
        (..=1, Some(threads)) => format!("on {threads}"),
        (forks, None) => format!("in {forks} forks"),
        (forks, Some(threads)) => format!("in {forks} forks with {threads}"),
    };
    match audit {
        Audit { forks: 0, .. } => format!("{mode}, inside Maven"),
        Audit { has_jvm_per_class: true, .. } => format!("{mode}, with a JVM for each class"),
        _ => mode,
    }
}
