//! Runs a suite's plan and decides what counts: every class is settled exactly once.
//!
//! The build tool sees a class's results only when they are published here. A failure under our
//! schedule is withheld until it is confirmed. The logic is straight-line code over a [`Runner`],
//! so that tests can drive it without a JVM.

mod bisect;
mod confirm;
mod diagnose;
mod follow_up;
mod learn;
mod results;
mod slices;
mod stock_order;
#[cfg(test)]
mod tests;
mod tuned_fork;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use diagnose::{Diagnosis, Selector};
pub use follow_up::Insight;
pub use results::{ClassReport, Ending, Failure, Outcome, Report, TestReport, method_of};

use crate::classes::{ClassId, TestClass};

use crate::history::History;
use crate::plan::{Assignment, FirstFork, Plan, Scope};
use crate::schedule::{ForkId, UnitId};
use crate::settings::Rule;
use crate::suite::Suite;

/// With this many suspects, and a quarter of the classes so far, one run in stock order is the cheapest check.
const MASS_FAILURE: usize = 12;

const FEW_CLASSES: usize = 8;
/// What a class takes longer in a fresh JVM.
const COLD_SECONDS: f64 = 0.1;

#[derive(Debug)]
pub struct Cancelled;

#[derive(Debug)]
pub enum Happening {
    Report(Box<Report>),
    /// A fork ended badly while it had no assignment.
    ForkFailed(ForkId),
    /// No fork could be started, and all that was queued has been dropped.
    CannotStart,
    /// A fork ran a test while it had no assignment.
    Unplanned,
}

/// What the console should say while the verdict forms.
#[derive(Debug)]
pub enum Notice {
    Suspected(ClassId, Doubt),
    Confirming(usize),
    ReplayingStockOrder(usize),
    FollowingUp(usize),
    /// It failed in a follow-up, perhaps only for what the first run of its classes had left outside the JVM.
    FailedAgain(ClassId),
}

pub trait Runner {
    fn submit(&mut self, assignments: Vec<Assignment>);
    /// Takes back what has not started.
    fn withdraw(&mut self) -> Vec<Assignment>;
    /// Waits for news; there is none once nothing is queued and every fork has exited.
    fn next(&mut self) -> Result<Option<Happening>, Cancelled>;
    /// Passes an assignment's held results to the build tool, but for those of `withheld`.
    fn publish(&mut self, unit: UnitId, withheld: &[ClassId]);
    /// Passes the held results of a class's slices to the build tool, as one class.
    fn publish_slices(&mut self, units: &[UnitId]);
    fn discard(&mut self, unit: UnitId);
    fn tell(&mut self, notice: Notice);
    fn seconds(&self) -> f64;
    /// What the footprints show so far, if the run records.
    fn insight(&mut self, scope: &Scope) -> Option<Insight>;
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Doubt {
    Failed,
    Crashed,
    Skipped,
    /// Its results were lost through no fault of its own.
    Unreported,
    /// It has not failed, but it may after earlier classes, as it did last time, and our order would hide that.
    Masked,
}

#[derive(Debug, Clone)]
pub struct Suspect {
    pub doubt: Doubt,
    /// The tests that failed or skipped.
    pub tests: Vec<TestReport>,
    /// The classes that ran before it in its fork.
    before: Vec<ClassId>,
    fork: ForkId,
    stock_flags: bool,
    /// When it went wrong, on the build's clock.
    window: (f64, f64),
    passes_alone: Option<bool>,
    /// It has passed without the classes that precede it in stock.
    may_be_polluted: bool,
    was_sliced: bool,
}

#[derive(Debug, Default)]
pub struct Verdict {
    /// The results that the build tool was given.
    pub settled: BTreeMap<ClassId, ClassReport>,
    pub passed_alone: BTreeSet<ClassId>,
    /// Classes that went wrong under our schedule only.
    pub cleared: BTreeMap<ClassId, Suspect>,
    /// What fails the build although the tool's own results may not show it.
    pub faults: Vec<Fault>,
    /// Forks whose errors the build tool should raise as it would in stock.
    pub blamed: Vec<ForkId>,
    pub learned: Vec<Rule>,
    /// Some class ran more than once, other than to check a skip.
    pub repeated: bool,
    /// The classes that selection has spared to the end.
    pub left_out: Vec<ClassId>,
    /// The classes of other shards.
    pub elsewhere: BTreeSet<ClassId>,
    /// The needs that this run's footprints show have been met.
    pub has_followed_up: bool,
    /// The run was stopped, so the rest is incomplete.
    pub is_cancelled: bool,
    /// Something failed that belongs to no class.
    has_stray_failure: bool,
}

impl Verdict {
    /// Whether all that went wrong is some class's doing.
    pub fn is_attributed(&self) -> bool {
        let ended_forks = self.faults.iter().filter(|fault| matches!(fault, Fault::Crashed(_) | Fault::TimedOut(_)));
        !self.has_stray_failure && !self.faults.contains(&Fault::Unplanned) && self.blamed.len() <= ended_forks.count()
    }

    /// After the tool's failure limit, tests are skipped that would have run.
    pub fn may_have_skipped(&self, suite: &Suite) -> bool {
        suite.failure_limit.is_some() && self.settled.values().any(ClassReport::failed)
    }
}

#[derive(Debug, PartialEq)]
pub enum Fault {
    Crashed(ClassId),
    TimedOut(ClassId),
    LostTests(ClassId, Vec<String>),
    FailsInStockOrder(ClassId, Vec<String>),
    NeverRan(Vec<ClassId>),
    /// A fork ran tests that it was not handed, so some ran twice.
    Unplanned,
}

/// All that is known of a suite before it runs.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub suite: &'a Suite,
    pub classes: &'a [TestClass],
    pub plan: &'a Plan,
    pub history: &'a History,
}

pub struct Judge<'a, R> {
    case: Case<'a>,
    runner: &'a mut R,
    verdict: Verdict,
    suspects: BTreeMap<ClassId, Suspect>,
    left_out: BTreeSet<ClassId>,
    /// The classes that each fork has run, in order.
    sequences: HashMap<ForkId, Vec<ClassId>>,
    /// The classes of the latest replay of the stock order.
    replayed: BTreeSet<ClassId>,
    /// When each class first ran, to tell which ran beside a failure.
    spans: Vec<(ClassId, ForkId, f64, f64)>,
    /// The reports of sliced classes that wait for their other slices.
    slices: HashMap<ClassId, Vec<Report>>,
    /// The reports of a tuned first fork that wait until it has ended.
    doubted_tuned: Vec<Report>,
    failures: usize,
    /// Nothing more is to run.
    halted: bool,
    /// Our schedule is given up, and all that is open runs in stock order.
    abandoned: bool,
    /// What may still be spent on skips that history knows nothing about.
    skip_check_seconds: f64,
}

impl<'a, R: Runner> Judge<'a, R> {
    pub fn new(case: Case<'a>, runner: &'a mut R) -> Self {
        // Where skips are common, checking some of them shows little, and has to be earned.
        let few_assume = case.classes.iter().filter(|class| class.facts.assumes).count() <= FEW_CLASSES;
        Self {
            case,
            runner,
            verdict: Verdict { elsewhere: case.plan.scope.elsewhere.clone(), ..Verdict::default() },
            suspects: BTreeMap::new(),
            left_out: case.plan.scope.left_out.clone(),
            sequences: HashMap::new(),
            replayed: BTreeSet::new(),
            spans: Vec::new(),
            slices: HashMap::new(),
            doubted_tuned: Vec::new(),
            failures: 0,
            halted: false,
            abandoned: false,
            skip_check_seconds: if few_assume { 1.0 } else { -1.0 },
        }
    }

    pub fn run(mut self) -> Verdict {
        self.verdict.is_cancelled = self.settle_all().is_err();
        self.verdict.left_out = self.left_out.difference(&self.verdict.elsewhere).copied().collect();
        self.verdict
    }

    fn settle_all(&mut self) -> Result<(), Cancelled> {
        let plan = self.case.plan;
        for &class in &plan.set_ups {
            self.left_out.remove(&class);
            self.verdict.settled.insert(class, ClassReport { class, ..ClassReport::default() });
        }
        match &plan.assignments {
            Some(assignments) => self.run_in_parallel(assignments.clone())?,
            None if plan.first_fork == FirstFork::Tuned => {
                let whole = Assignment::as_stock(self.unsettled(), self.case.classes, &plan.estimates);
                self.run_in_parallel(vec![Assignment { stock_flags: false, streams: true, ..whole }])?;
            }
            None => self.run_in_stock_order(self.unsettled(), false)?,
        }
        self.follow_up()?;
        let never_ran = self.unsettled();
        if !never_ran.is_empty() {
            self.verdict.faults.push(Fault::NeverRan(never_ran));
        }
        // The agent may have been the cause, and the footprints say more than a probe could.
        if !plan.scope.records {
            self.learn()?;
        }
        Ok(())
    }

    fn run_in_parallel(&mut self, mut pending: Vec<Assignment>) -> Result<(), Cancelled> {
        while !pending.is_empty() && !self.halted {
            let skipping = self.limit_reached(0);
            for assignment in pending.iter_mut().filter(|_| skipping) {
                assignment.skipping = true;
            }
            let mut waiting = std::mem::take(&mut pending);
            let mut ready = self.take_ready(&mut waiting);
            if ready.is_empty() {
                // Groups wait for each other, and stock order breaks the circle.
                waiting.sort_by_key(|assignment| assignment.unit.class);
                ready.push(waiting.remove(0));
            }
            self.runner.submit(ready);
            let mut paused = false;
            while let Some(happening) = self.runner.next()? {
                match happening {
                    Happening::Report(report) => pending.extend(self.weigh(*report)),
                    Happening::ForkFailed(fork) => self.verdict.blamed.push(fork),
                    Happening::CannotStart => self.abandoned = true,
                    Happening::Unplanned => self.verdict.faults.push(Fault::Unplanned),
                }
                let failing = self.suspects.values().filter(|suspect| suspect.is_failure());
                self.abandoned |= failing.clone().count() >= MASS_FAILURE.max(self.verdict.settled.len() / 3);
                let at_limit = !skipping && self.limit_reached(failing.map(|suspect| suspect.tests.len().max(1)).sum());
                if !paused && (at_limit || self.abandoned || self.halted) {
                    paused = true;
                    pending.extend(self.runner.withdraw());
                }
                let ready = if paused { Vec::new() } else { self.take_ready(&mut waiting) };
                if !ready.is_empty() {
                    self.runner.submit(ready);
                }
            }
            pending.extend(waiting);
            self.settle_doubted_tuned()?;
            if self.abandoned {
                return self.replay_stock_order(self.unsettled());
            }
            self.confirm()?;
            // A run in stock order has settled any of them that crashed in it.
            for assignment in &mut pending {
                assignment.classes.retain(|class| !self.verdict.settled.contains_key(class));
            }
            pending.retain(|assignment| !assignment.classes.is_empty());
        }
        Ok(())
    }

    /// Takes out the assignments that wait for no other.
    fn take_ready(&self, waiting: &mut Vec<Assignment>) -> Vec<Assignment> {
        // A suspect has not: it is confirmed with the files as they were.
        let has_ended = |class: &ClassId| self.verdict.settled.contains_key(class);
        let is_ready =
            |found: &mut Assignment| found.after.iter().all(|class| has_ended(class) || found.classes.contains(class));
        waiting.extract_if(.., is_ready).collect()
    }

    /// Settles the classes of a first attempt that leave no doubt, and returns what must run again.
    fn weigh(&mut self, report: Report) -> Option<Assignment> {
        let Report { assignment, fork, ending, .. } = &report;
        let began = report.classes.iter().map(|class| class.class);
        let silent =
            assignment.classes.iter().copied().filter(|&id| report.classes.iter().all(|class| class.class != id));
        self.sequences.entry(*fork).or_default().extend(began.chain(silent));
        self.spans
            .extend(report.classes.iter().map(|class| (class.class, *fork, class.start, class.start + class.wall)));

        if let Some(count) = report.slices {
            self.weigh_slice(report, count);
            return None;
        }
        if let Ending::TimedOut(_) = ending {
            self.runner.publish(assignment.unit.id, &[]);
            self.settle_as_it_stands(report, &[]);
            return None;
        }
        if assignment.streams && !report.classes.is_empty() {
            return self.weigh_tuned(report);
        }
        if *ending != Ending::Finished || report.stray_failure && assignment.classes.len() > 1 {
            self.runner.discard(assignment.unit.id);
            self.verdict.repeated = true;
            let culprit = report.culprit();
            let (mut rest, mut involved) = (assignment.clone(), assignment.classes.clone());
            // Only what never began is sure to be untouched by the crash.
            rest.classes.retain(|&id| {
                culprit.is_some_and(|culprit| culprit != id) && report.classes.iter().all(|class| class.class != id)
            });
            involved.retain(|id| !rest.classes.contains(id));
            for class in involved {
                let results = report.of(class);
                let doubt = match () {
                    () if culprit == Some(class) => Doubt::Crashed,
                    () if results.failed() || report.stray_failure => Doubt::Failed,
                    // A pass without the classes before it would hide what they do to it.
                    () if self.was_polluted(class) || self.case.plan.scope.records => Doubt::Masked,
                    () => Doubt::Unreported,
                };
                self.suspect(&report, &results, doubt, results.failures().cloned().collect());
            }
            return (!rest.classes.is_empty()).then_some(rest);
        }

        let sequence = &self.sequences[fork];
        let as_in_stock = report.sole_stock_fork && sequence.iter().copied().eq(0..sequence.len());
        if as_in_stock && !assignment.stock_flags {
            return self.weigh_tuned(report);
        }
        self.weigh_finished(&report, |_| as_in_stock);
        None
    }

    /// What happened as in stock is final.
    fn weigh_finished(&mut self, report: &Report, ran_as_in_stock: impl Fn(ClassId) -> bool) {
        let Report { assignment, fork, .. } = report;
        self.verdict.has_stray_failure |=
            report.stray_failure && (ran_as_in_stock(assignment.unit.class) || assignment.skipping);
        let mut withheld = Vec::new();
        for &class in &assignment.classes {
            let (results, as_in_stock) = (report.of(class), ran_as_in_stock(class));
            let new_skips = if assignment.skipping { Vec::new() } else { self.new_skips(&results) };
            if !as_in_stock && !assignment.skipping && (results.failed() || report.stray_failure) {
                self.suspect(report, &results, Doubt::Failed, results.failures().cloned().collect());
            } else if !as_in_stock && !new_skips.is_empty() {
                self.suspect(report, &results, Doubt::Skipped, new_skips);
            } else if !as_in_stock && !assignment.skipping && self.was_polluted(class) {
                self.suspect(report, &results, Doubt::Masked, Vec::new());
            } else {
                let first_in_jvm = self.sequences[fork][0] == class;
                self.settle(results, first_in_jvm);
                continue;
            }
            withheld.push(class);
        }
        self.release(assignment, &withheld);
    }

    fn was_polluted(&self, class: ClassId) -> bool {
        self.case.history.of_unchanged(&self.case.classes[class]).is_some_and(|record| record.is_polluted)
    }

    /// Tests that skipped although they passed last time, or that history does not know and are cheap to check.
    fn new_skips(&mut self, results: &ClassReport) -> Vec<TestReport> {
        self.skip_check_seconds += 0.01 * results.wall;
        self.skips_that_passed(results).unwrap_or_else(|| {
            let cost = results.wall + COLD_SECONDS;
            let is_cheap = cost < self.skip_check_seconds;
            let is_checked = |test: &&TestReport| test.outcome == Outcome::Assumed && (is_cheap || results.was_sliced);
            let skips: Vec<_> = results.tests.iter().filter(is_checked).cloned().collect();
            self.skip_check_seconds -= if skips.is_empty() || !is_cheap { 0.0 } else { cost };
            skips
        })
    }

    /// Tests that skipped although they passed last time, if history knows the class.
    fn skips_that_passed(&self, results: &ClassReport) -> Option<Vec<TestReport>> {
        let record = self.case.history.of_unchanged(&self.case.classes[results.class])?;
        let is_skip = |test: &&TestReport| matches!(test.outcome, Outcome::Skipped | Outcome::Assumed);
        let mut skips: Vec<_> = results.tests.iter().filter(is_skip).cloned().collect();
        if !skips.is_empty() {
            let methods = record.methods();
            let passed =
                |test: &TestReport| methods.get(test.method()).is_some_and(|method| method.outcome == Outcome::Passed);
            let all_passed = !methods.is_empty() && methods.values().all(|method| method.outcome == Outcome::Passed);
            skips.retain(|test| passed(test) || test.is_class_level() && all_passed);
        }
        Some(skips)
    }

    fn suspect(&mut self, report: &Report, results: &ClassReport, doubt: Doubt, tests: Vec<TestReport>) {
        let class = results.class;
        let before = self.predecessors(report.fork, class).collect();
        let window = tests
            .first()
            .filter(|test| !test.is_class_level())
            .map_or((results.start, results.start + results.wall), |test| (test.start, test.start + test.wall));
        let stock_flags = report.assignment.stock_flags;
        self.suspects.insert(
            class,
            Suspect {
                doubt,
                tests,
                before,
                fork: report.fork,
                stock_flags,
                window,
                passes_alone: None,
                may_be_polluted: doubt == Doubt::Masked,
                was_sliced: false,
            },
        );
        self.verdict.repeated |= doubt != Doubt::Skipped;
        self.runner.tell(Notice::Suspected(class, doubt));
    }

    fn predecessors(&self, fork: ForkId, class: ClassId) -> impl Iterator<Item = ClassId> {
        let sequence = &self.sequences[&fork];
        let earlier = &sequence[..sequence.iter().rposition(|&id| id == class).unwrap_or(sequence.len())];
        earlier.iter().copied().filter(move |&id| id != class)
    }

    /// Records results that the build tool has been given.
    fn settle(&mut self, mut results: ClassReport, first_in_jvm: bool) {
        let class = results.class;
        // Where a quarter of the suite fails, the next run will not miss it either.
        let may_be_polluted = self.suspects.get(&class).map_or(!self.abandoned, |suspect| suspect.may_be_polluted);
        results.is_polluted = results.failed() && !first_in_jvm && may_be_polluted;
        self.failures += results.failures().count();
        if !results.lost.is_empty() {
            self.verdict.faults.push(Fault::LostTests(class, results.lost.clone()));
        }
        if first_in_jvm && !results.failed() {
            self.verdict.passed_alone.insert(class);
        }
        if let Some(suspect) = self.suspects.remove(&class)
            && !matches!(suspect.doubt, Doubt::Unreported | Doubt::Masked)
            && results.clears(&suspect.tests)
        {
            self.verdict.cleared.insert(class, suspect);
        }
        self.verdict.settled.insert(class, results);
    }

    fn release(&mut self, assignment: &Assignment, withheld: &[ClassId]) {
        if withheld.len() == assignment.classes.len() {
            self.runner.discard(assignment.unit.id);
        } else {
            self.runner.publish(assignment.unit.id, withheld);
        }
    }

    /// Runs one assignment to its end, and says whether its fork failed after it.
    fn run_one(&mut self, assignment: Assignment) -> Result<(Report, bool), Cancelled> {
        self.runner.submit(vec![assignment]);
        let (mut found, mut fork_failed) = (None, false);
        while let Some(happening) = self.runner.next()? {
            match happening {
                Happening::Report(report) => found = Some(*report),
                Happening::ForkFailed(_) | Happening::CannotStart | Happening::Unplanned => fork_failed = true,
            }
        }
        Ok((found.expect("an assignment with its own JVM always ends in a report"), fork_failed))
    }

    /// These classes in a fresh JVM with the stock flags, with nothing else running.
    fn in_isolation(&self, classes: Vec<ClassId>) -> Assignment {
        let mut assignment = Assignment::as_stock(classes, self.case.classes, &self.case.plan.estimates);
        assignment.unit.alone = true;
        assignment
    }

    fn limit_reached(&self, suspected: usize) -> bool {
        self.case.suite.failure_limit.is_some_and(|limit| self.failures + suspected >= limit)
    }

    fn unsettled(&self) -> Vec<ClassId> {
        (0..self.case.classes.len())
            .filter(|id| {
                !self.verdict.settled.contains_key(id)
                    && !self.left_out.contains(id)
                    && !self.verdict.elsewhere.contains(id)
            })
            .collect()
    }

    /// What running these classes in one new JVM takes.
    fn cost(&self, classes: impl IntoIterator<Item = ClassId>) -> f64 {
        let seconds = |id: ClassId| {
            self.verdict.settled.get(&id).map_or(self.case.plan.estimates[id].seconds, |results| results.wall)
        };
        self.case.plan.terms.fork_start + classes.into_iter().map(seconds).sum::<f64>()
    }
}

impl Suspect {
    pub fn is_failure(&self) -> bool {
        matches!(self.doubt, Doubt::Failed | Doubt::Crashed)
    }
}
