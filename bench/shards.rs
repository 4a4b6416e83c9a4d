//! Simulates a suite's shards from its history, and compares the slowest with what no split could beat.
//!
//! `cargo bench --bench shards -- FOLDER [jvm-per-class] [junit4]`, with the suite's folder of history files.

mod recorded;

use std::sync::Arc;

use evenfork::forecast::Imagined;
use evenfork::plan::{Scope, plan};
use evenfork::schedule::seconds_on;
use evenfork::settings::Settings;
use evenfork::shard::{PlanFile, Shard, Share};
use recorded::Recorded;

const CORES: usize = 2;

fn main() {
    let Recorded { suite, classes, history } = Recorded::from_arguments();
    let machine = recorded::machine(CORES);
    let plan_without = |left_out| {
        plan(
            &suite,
            &classes,
            &history,
            &Default::default(),
            Scope { left_out, ..Scope::default() },
            &Settings::default(),
            machine,
        )
    };
    let seconds_without = |left_out| Imagined::planned(&plan_without(left_out), &classes, machine).seconds();
    let whole = plan_without(Default::default());
    let mut file = PlanFile::default();
    file.add("", &classes, &whole.estimates, &[], whole.restart_cpu(&suite));
    let alone = |class| seconds_without((0..classes.len()).filter(|&other| other != class).collect());
    let longest = (0..classes.len()).map(alone).fold(0.0, f64::max);
    let cpu: f64 = whole.estimates.iter().map(|estimate| estimate.cpu).sum();
    let seconds: f64 = whole.estimates.iter().map(|estimate| estimate.seconds).sum();
    for count in [2, 4, 8, 16, 32] {
        let deal = Some(Arc::new(file.deal(count)));
        let of_shard = |index| Share { shard: Shard { index, count }, deal: deal.clone() }.elsewhere("", &classes, &[]);
        let slowest = (1..=count).map(of_shard).map(seconds_without).fold(0.0, f64::max);
        // The mean shard, with the number of forks that suits it best.
        let with_forks = |forks: usize| {
            let starts = (classes.len() as f64 * whole.restart_cpu(&suite) / count as f64)
                .max(forks as f64 * whole.cost.start_cpu);
            seconds_on(CORES, cpu / count as f64 + starts).max(seconds / (count * forks) as f64)
        };
        let bound = (1..=classes.len()).map(with_forks).fold(f64::INFINITY, f64::min).max(longest);
        println!(
            "{count:2} shards: slowest {slowest:5.1} s, bound {bound:5.1} s, {:.0}% more",
            100.0 * (slowest / bound - 1.0)
        );
    }
}
