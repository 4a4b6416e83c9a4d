//! Turns a suite, its history and the machine into a number of forks and an order of units.

mod affinity;
mod count;
mod estimate;
mod flags;
mod limits;
mod predict;
mod prepare;
mod slicing;
#[cfg(test)]
mod tests;
mod units;

use std::collections::BTreeSet;

pub use count::Reason;
pub use estimate::{Estimate, ForkCost};
pub use flags::Compiler;
pub use limits::{Limit, platform_parameter, runs_threads};
pub use prepare::{Prepared, Stores, prepare};
pub use slicing::Slicing;
pub use units::{carrier, inseparable};

use crate::classes::{self, ClassId, TestClass};
use crate::footprint::{Needs, Ties};
use crate::history::History;
use crate::machine::Machine;
use crate::schedule::{Terms, Unit};
use crate::settings::{Forks, Rule, Settings};
use crate::suite::Suite;
use count::{Count, Question};
use predict::Model;

/// As estimated from class files, which say little above this.
const SURELY_SHORT_SECONDS: f64 = 15.0;
/// From this much CPU time on, C1 alone saves a single fork more than confirming a failure costs.
const CPU_THAT_REPAYS_CONFIRMING: f64 = 4.0;

/// A group that takes this share of a run bounds it.
const BOUNDING_SHARE: f64 = 0.7;

/// A unit, with all that its fork needs to know.
#[derive(Debug, Clone, Default)]
pub struct Assignment {
    pub unit: Unit,
    pub classes: Vec<ClassId>,
    /// The JVM gets no argument of ours.
    pub stock_flags: bool,
    /// Results reach the build tool at once, except those of these classes. Otherwise they are held.
    pub live_except: Option<Vec<ClassId>>,
    /// Each class's results reach the build tool when it ends, until a test fails or an assumption does.
    pub streams: bool,
    /// Runs only these methods of this class.
    pub only: Option<(ClassId, Vec<String>)>,
    /// The tool's failure limit has been reached, so it may skip these tests.
    pub skipping: bool,
    /// A rule forbids slices.
    pub is_unsplit: bool,
    pub slicing: Slicing,
    /// It starts only once these classes have ended.
    pub after: Vec<ClassId>,
    /// A JVM of its own gets the agent.
    pub is_recorded: bool,
}

/// Which classes run, and how closely they are watched.
#[derive(Debug, Default)]
pub struct Scope {
    pub left_out: BTreeSet<ClassId>,
    /// Those of them that other shards run. They run here only unseen, where a failure needs stock order.
    pub elsewhere: BTreeSet<ClassId>,
    /// The forks get the agent, but for those that confirm. The needs that it finds are met in this run too.
    pub records: bool,
    /// As far as stored footprints show.
    pub needs: Needs,
    /// The sets of classes of which none may run without the others, if the run records.
    pub companions: Vec<Vec<ClassId>>,
}

/// How a suite's first fork runs, where it may remain the only one.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum FirstFork {
    #[default]
    LikeAnyOther,
    /// In stock order, with no argument of ours.
    Stock,
    /// The same, but with our compiler flags.
    Tuned,
}

#[derive(Debug)]
pub struct Plan {
    /// The units in the order to start them. None means one fork in stock order, as in the stock build.
    pub assignments: Option<Vec<Assignment>>,
    pub terms: Terms,
    pub estimates: Vec<Estimate>,
    pub cost: ForkCost,
    /// TestNG classes that hold only suite set-up, and so join every fork.
    pub set_ups: Vec<ClassId>,
    pub first_fork: FirstFork,
    /// For all forks but those with the stock flags.
    pub compiler: Compiler,
    /// Those forks share a class-data archive, once the first of them have shown what to put in it.
    pub archives: bool,
    pub scope: Scope,
    pub reason: Reason,
    pub seconds: f64,
    /// The forks and seconds that `forks = "auto"` would give, where caution kept the stock count.
    pub forgone: Option<(usize, f64)>,
    pub has_history: bool,
    pub bounding_group: Option<BoundingGroup>,
}

/// Classes that their footprints keep in one JVM, for so long that the run waits for them.
#[derive(Debug)]
pub struct BoundingGroup {
    pub classes: usize,
    pub seconds: f64,
    pub resource: String,
}

/// The user's, and those that were learned and still hold.
pub fn rules(settings: &Settings, history: &History, classes: &[TestClass]) -> Vec<Rule> {
    [settings.rules.clone(), history.rules_in_force(classes)].concat()
}

pub fn plan(
    suite: &Suite,
    classes: &[TestClass],
    history: &History,
    ties: &Ties,
    scope: Scope,
    settings: &Settings,
    machine: Machine,
) -> Plan {
    let of_all: Vec<Estimate> = classes.iter().map(|class| Estimate::of(class, history)).collect();
    let Scope { ref left_out, records, .. } = scope;
    let mut estimates = of_all.clone();
    left_out.iter().for_each(|&id| estimates[id] = Estimate::default());
    let seconds: f64 = estimates.iter().map(|estimate| estimate.seconds).sum();
    let known_seconds: f64 = estimates.iter().filter(|estimate| estimate.known).map(|estimate| estimate.seconds).sum();
    // XML reports know nothing of helpers.
    let is_new = |(class, estimate): &(&TestClass, &Estimate)| !estimate.known && !class.is_helper();
    let new_seconds: f64 = classes.iter().zip(&estimates).filter(is_new).map(|(_, estimate)| estimate.seconds).sum();
    let has_history = known_seconds > 4.0 * new_seconds;
    let boots = classes::boot(classes);
    let cost = ForkCost::of(suite, classes, history, machine);
    let limits = limits::find(suite, classes, settings.forks, machine, cost);
    let in_batches = suite.testng || classes::use_testng(classes) || limits::runs_threads(suite);
    let is_ordinary = !in_batches && limits.iter().all(|(limit, _)| limit.is_only_a_count());
    let (setting, cores) = (settings.forks, machine.cores);
    let selected = classes.len() - left_out.len();
    let question =
        Question { suite, classes, selected, history, has_history, in_batches, setting, cores, limits: &limits };

    let rules = rules(settings, history, classes);
    let set_ups = units::set_ups(classes);
    let group = |ties: &Ties| units::group(suite, classes, &estimates, &rules, ties, &set_ups, left_out);
    let mut assignments = group(ties);
    if is_ordinary && !records && slicing::suits(suite) {
        let least_share = seconds / (4 * question.most_forks()) as f64;
        for assignment in assignments.iter_mut().filter(|assignment| !assignment.is_unsplit) {
            slicing::allow(assignment, &classes[assignment.unit.class], history, cost, least_share);
        }
    }
    if !in_batches && suite.classes_per_fork.is_none() {
        affinity::mark(&mut assignments, classes, &estimates);
    }
    let model = Model::new(suite, &assignments, &estimates, cost, cores);
    let Count { forks, mut ceiling, reason, forgone } = question.answer(&assignments, &model);

    let user_splits_jvms = settings.rules.iter().any(|rule| rule.effect.fresh || rule.effect.together);
    let may_grow = ceiling > 1 && !has_history && !in_batches;
    let compiler = Compiler::choose(suite, classes, &estimates, history.comparable_runs(cores, selected).collect());
    let tunes_one_fork =
        is_ordinary && compiler == Compiler::C1Alone && (boots || model.cpu_seconds() > CPU_THAT_REPAYS_CONFIRMING);
    let is_unlike_stock = user_splits_jvms || tunes_one_fork || records || !left_out.is_empty();
    let is_short = forks == 1 && model.total_seconds() < SURELY_SHORT_SECONDS;
    // Telling a failure from one that our flags cause takes the suite once more. A `forks` setting hides the cautions.
    let may_repeat = is_ordinary && setting == Forks::Unset && rules.is_empty() && suite.failure_limit.is_none();
    let is_edited = estimates.iter().any(|estimate| estimate.urgent) || known_seconds > 0.0 && new_seconds > 0.0;
    let tries_flags = compiler != Compiler::Stock && may_repeat && !suite.filtered && !is_edited;
    let first_fork = match () {
        () if !is_short || tunes_one_fork || records => FirstFork::LikeAnyOther,
        // Class files can hide a long suite, which is worth its repeat only if it may spread too.
        () if tries_flags && !is_unlike_stock && suite.classes_per_fork.is_none() && (may_grow || has_history) => {
            FirstFork::Tuned
        }
        () if may_grow => FirstFork::Stock,
        () => FirstFork::LikeAnyOther,
    };

    if forks == 1 && !may_grow && !ties.is_empty() {
        // One fork in stock order respects them all, and needs no further JVM for it.
        let untied = group(&Ties { locks: ties.locks.clone(), ..Ties::default() });
        if untied.iter().all(|found| !found.unit.alone && !found.unit.own_jvm) {
            (assignments, ceiling) = (untied, 1);
        }
    }
    let assignments = (forks > 1 || may_grow || is_unlike_stock).then(|| {
        assignments.iter_mut().for_each(|assignment| assignment.is_recorded = records);
        // A single fork gains nothing from another order. Stock's is the safest, and spares a recording its follow-up.
        if forks > 1 || may_grow && first_fork == FirstFork::LikeAnyOther && !boots && !records {
            model.order(&mut assignments, forks);
        }
        if in_batches && !suite.jvm_per_class() {
            units::batch(assignments, forks, suite.classes_per_fork)
        } else {
            assignments
        }
    });
    let bounding_group =
        bounding_group(assignments.as_deref().unwrap_or_default(), ties, &estimates, model.seconds(forks));
    let is_as_before = known_seconds > 0.98 * seconds && left_out.is_empty() && !records;
    let alike = history.comparable_runs(cores, selected).filter(|run| is_as_before && run.had_history);
    let cpu_share = compiler.cpu_share(suite, classes, &estimates, &history.runs);
    let experience = model.by_experience(alike, forks);
    let expected = experience.unwrap_or_else(|| model.expected_seconds(forks, cpu_share));
    let terms = Terms {
        forks,
        ceiling,
        stock_forks: suite.stock_forks.max(1),
        fork_memory: cost.memory,
        fork_start: cost.until_useful(),
        units_per_fork: suite.classes_per_fork,
        highest_number: limits::highest_number(suite, settings.forks),
        followers: suite.followers,
    };
    Plan {
        archives: assignments.is_some() && !records && flags::archive_pays(suite, selected),
        assignments,
        terms,
        seconds: expected,
        forgone: forgone.map(|more| (more, model.seconds(more) * expected / model.seconds(forks))),
        estimates: of_all,
        cost,
        scope,
        set_ups,
        first_fork,
        compiler,
        reason,
        has_history,
        bounding_group,
    }
}

fn bounding_group(
    assignments: &[Assignment],
    ties: &Ties,
    estimates: &[Estimate],
    run_seconds: f64,
) -> Option<BoundingGroup> {
    let tied = ties.tied_classes();
    let is_bounding = |found: &&Assignment| {
        let longest_class = found.classes.iter().map(|&id| estimates[id].seconds).fold(0.0, f64::max);
        found.classes.iter().all(|id| tied.contains(id))
            && found.unit.seconds > (BOUNDING_SHARE * run_seconds).max(longest_class + SURELY_SHORT_SECONDS)
    };
    let group = assignments.iter().find(is_bounding)?;
    let resource = ties.widest_among(&group.classes).into();
    Some(BoundingGroup { classes: group.classes.len(), seconds: group.unit.seconds, resource })
}

impl Plan {
    /// The compiler that the run counts for in history.
    pub fn first_compiler(&self) -> Compiler {
        match self.first_fork {
            FirstFork::Tuned => self.compiler,
            FirstFork::LikeAnyOther if self.assignments.is_some() => self.compiler,
            _ => Compiler::Stock,
        }
    }

    /// The CPU seconds of starting JVMs that each class bears.
    pub fn restart_cpu(&self, suite: &Suite) -> f64 {
        self.cost.start_cpu * ForkCost::restart_share(suite)
    }
}

impl Assignment {
    /// These classes in this order, in a JVM of their own with the stock flags.
    pub fn as_stock(classes: Vec<ClassId>, all: &[TestClass], estimates: &[Estimate]) -> Self {
        let mut assignment = units::assignment(classes, all, estimates);
        (assignment.unit.own_jvm, assignment.unit.alone, assignment.stock_flags) = (true, false, true);
        assignment
    }
}
