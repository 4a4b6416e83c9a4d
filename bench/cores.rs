//! Simulates a suite on larger machines, from its history: our plan against one stock fork for each core.
//!
//! `cargo bench --bench cores -- FOLDER [jvm-per-class] [junit4]`, with the suite's folder of history files. Both sides
//! get the same class times, so the ratio shows what scheduling gains, and nothing of what JVM flags do.

mod recorded;

use evenfork::forecast::Imagined;
use evenfork::plan::plan;
use evenfork::settings::Settings;
use recorded::Recorded;

fn main() {
    let Recorded { suite, classes, history } = Recorded::from_arguments();
    for cores in [2, 4, 8, 16, 32, 64] {
        let machine = recorded::machine(cores);
        let plan =
            plan(&suite, &classes, &history, &Default::default(), Default::default(), &Settings::default(), machine);
        let stock = Imagined::stock(&plan, &classes, machine, cores).seconds();
        let ours = Imagined::planned(&plan, &classes, machine).seconds();
        println!(
            "{cores:2} cores: stock {stock:5.1} s, ours {ours:5.1} s on {} forks, {:.1}x",
            plan.terms.forks,
            stock / ours
        );
    }
}
