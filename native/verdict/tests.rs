use std::collections::{HashMap, HashSet, VecDeque};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::footprint::{Need, Ties};
use crate::machine::Machine;
use crate::plan::{Scope, Slicing};
use crate::settings::{Forks, Settings};

/// How an imagined class behaves.
#[derive(Debug, Clone, PartialEq)]
enum Nature {
    Passes,
    Fails,
    Crashes,
    /// Fails, or crashes, on the runs whose bits are set.
    Flaky {
        runs: u8,
        crashes: bool,
    },
    PollutedBy(ClassId),
    Needs(ClassId),
    /// It harmlessly reads what the first leaves, and needs the second in a way that no agent sees.
    ReadsAndNeeds(ClassId, ClassId),
    /// Fails unless it has the machine to itself.
    Collides,
    SensitiveToLoad,
    /// One of its methods needs another.
    FailsIfSliced,
    NeedsStockFlags,
}

/// Runs assignments on three imagined forks, and keeps what the build tool would see.
struct Stage<'a> {
    natures: &'a [Nature],
    classes_per_fork: Option<usize>,
    /// Chooses forks, and which results a dying fork loses.
    dice: u64,
    queue: VecDeque<Assignment>,
    pulling: [(ForkId, Vec<ClassId>); 3],
    forks: usize,
    /// The number of slices of each class that was sliced.
    slices: HashMap<ClassId, usize>,
    held: HashMap<UnitId, Vec<(ClassId, bool)>>,
    /// Each class result that reached the tool, with whether it passed.
    published: Vec<(ClassId, bool)>,
    runs: Vec<u32>,
    /// What the classes that pass take.
    passing_seconds: f64,
    ever_passed: HashSet<ClassId>,
    failed_in_stock_order: bool,
    under_load: &'a std::cell::Cell<bool>,
    evicts: bool,
    starts_tuned: bool,
}

impl Stage<'_> {
    fn roll(&mut self, sides: u64) -> usize {
        self.dice = self.dice.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        ((self.dice >> 33) % sides) as usize
    }

    /// Whether the class passes; nothing if it crashes.
    fn perform(&mut self, class: ClassId, earlier: &[ClassId], within: &Assignment, sliced: bool) -> Option<bool> {
        self.runs[class] += 1;
        let passes = match self.natures[class] {
            Nature::Passes => true,
            Nature::Fails => false,
            Nature::Crashes => return None,
            Nature::Flaky { runs, crashes } => match u32::from(runs) >> (self.runs[class] - 1).min(8) & 1 {
                1 if crashes => return None,
                bit => bit == 0,
            },
            Nature::PollutedBy(other) => !earlier.contains(&other),
            Nature::Needs(other) | Nature::ReadsAndNeeds(_, other) => earlier.contains(&other),
            Nature::Collides => within.unit.alone || within.live_except.is_some(),
            Nature::NeedsStockFlags => within.stock_flags,
            Nature::FailsIfSliced => !sliced,
            Nature::SensitiveToLoad => !self.under_load.get(),
        };
        self.ever_passed.extend(passes.then_some(class));
        Some(passes)
    }
}

impl Runner for Stage<'_> {
    fn submit(&mut self, assignments: Vec<Assignment>) {
        self.queue.extend(assignments);
    }

    fn withdraw(&mut self) -> Vec<Assignment> {
        // Slices that have been counted are running.
        let (running, rest): (Vec<_>, _) = self.queue.drain(..).partition(|found| found.slicing == Slicing::Joins);
        self.queue = running.into();
        rest
    }

    fn next(&mut self) -> Result<Option<Happening>, Cancelled> {
        let Some(mut assignment) = self.queue.pop_front() else {
            self.pulling = Default::default();
            return Ok(None);
        };
        self.forks += 1;
        assignment.unit.id = self.forks;
        let class = assignment.unit.class;
        if matches!(assignment.slicing, Slicing::Allowed(_)) && self.roll(4) == 0 {
            let joiners = 1 + self.roll(2);
            self.slices.insert(class, 1 + joiners);
            for _ in 0..joiners {
                let position = self.roll(3).min(self.queue.len());
                self.queue.insert(position, Assignment { slicing: Slicing::Joins, ..assignment.clone() });
            }
        }
        let slices = self.slices.get(&class).copied().filter(|_| assignment.slicing != Slicing::Whole);
        let slot = self.roll(3);
        let pulls = !assignment.unit.own_jvm && self.classes_per_fork.is_none();
        let (fork, mut earlier) =
            Some(self.pulling[slot].clone()).filter(|fork| pulls && fork.0 > 0).unwrap_or((self.forks, Vec::new()));
        let (mut classes, mut ending, mut seen) = (Vec::new(), Ending::Finished, Vec::new());
        for &class in &assignment.classes {
            if self.evicts && !assignment.unit.alone && assignment.live_except.is_none() && self.roll(8) == 0 {
                classes.push(ClassReport { class, ..ClassReport::default() });
                ending = Ending::Crashed(None);
                break;
            }
            let result = self.perform(class, &earlier, &assignment, slices.is_some());
            earlier.push(class);
            self.failed_in_stock_order |= assignment.live_except.is_some() && result != Some(true);
            let outcome = |passes| if passes { Outcome::Passed } else { Outcome::Failed };
            let test = |passes| TestReport {
                name: "test".into(),
                outcome: outcome(passes),
                start: 0.0,
                wall: 0.1,
                cpu: 0.1,
                failure: None,
                invocation: None,
            };
            classes.push(ClassReport {
                class,
                wall: if self.natures[class] == Nature::Passes { self.passing_seconds } else { 0.1 },
                tests: result.map(test).into_iter().collect(),
                ..ClassReport::default()
            });
            seen.extend(result.map(|passes| (class, passes)));
            if result.is_none() {
                ending = Ending::Crashed(Some(class));
                break;
            }
        }
        if pulls {
            if ending == Ending::Finished && self.natures.contains(&Nature::Crashes) && self.roll(10) == 0 {
                (ending, seen) = (Ending::Undelivered, Vec::new());
            }
            self.pulling[slot] = if ending == Ending::Finished { (fork, earlier) } else { Default::default() };
        }
        match &assignment.live_except {
            Some(muted) => self.published.extend(seen.into_iter().filter(|(class, _)| !muted.contains(class))),
            None => drop(self.held.insert(assignment.unit.id, seen)),
        }
        Ok(Some(Happening::Report(Box::new(Report {
            assignment,
            fork,
            classes,
            ending,
            stray_failure: false,
            sole_stock_fork: self.starts_tuned && self.forks == 1,
            slices,
            has_claimed: true,
            has_diverged: false,
        }))))
    }

    fn publish(&mut self, unit: UnitId, withheld: &[ClassId]) {
        let results = self.held.remove(&unit).expect("a unit is ruled on once");
        self.published.extend(results.into_iter().filter(|(class, _)| !withheld.contains(class)));
    }

    fn publish_slices(&mut self, units: &[UnitId]) {
        let parts = units.iter().flat_map(|unit| self.held.remove(unit).expect("a unit is ruled on once"));
        self.published.extend(parts.reduce(|(class, passed), (_, too)| (class, passed && too)));
    }

    fn discard(&mut self, unit: UnitId) {
        self.held.remove(&unit).expect("a unit is ruled on once");
    }

    fn tell(&mut self, _: Notice) {}

    /// The agent sees each pollution, and no other need.
    fn insight(&mut self, _: &Scope) -> Option<Insight> {
        let need = |(reader, nature): (ClassId, &Nature)| match *nature {
            Nature::PollutedBy(writer) | Nature::ReadsAndNeeds(writer, _) if writer < reader => {
                Some(Need { reader, writer, is_in_memory: true })
            }
            _ => None,
        };
        let those = |is: fn(&Nature) -> bool| (0..self.natures.len()).filter(|&id| is(&self.natures[id])).collect();
        Some(Insight {
            needs: self.natures.iter().enumerate().filter_map(need).collect(),
            transparent: those(|nature| !matches!(nature, Nature::Needs(_) | Nature::ReadsAndNeeds(..))),
            unrepeatable: those(|nature| matches!(nature, Nature::Flaky { .. })),
        })
    }

    fn seconds(&self) -> f64 {
        0.0
    }
}

struct World {
    natures: Vec<Nature>,
    suite: Suite,
    classes: Vec<TestClass>,
    history: History,
    passing_seconds: f64,
    records: bool,
    left_out: BTreeSet<ClassId>,
    under_load: std::cell::Cell<bool>,
    /// Forks are now and then evicted within a class.
    evicts: bool,
    forks: Forks,
}

impl World {
    fn new(natures: Vec<Nature>, suite: Suite) -> Self {
        let class = |id: usize| {
            // Sizes that put the plan's order at odds with stock's.
            let facts = crate::classes::Facts { test_methods: id * 7 % 11, ..Default::default() };
            TestClass { name: format!("C{id}"), members: Vec::new(), facts }
        };
        let classes = (0..natures.len()).map(class).collect();
        Self {
            natures,
            suite: Suite { stock_forks: 1, class_path: vec!["junit-jupiter.jar".into()], ..suite },
            classes,
            history: History::default(),
            passing_seconds: 0.1,
            records: false,
            left_out: BTreeSet::new(),
            under_load: false.into(),
            evicts: false,
            forks: Forks::Exactly(3),
        }
    }

    fn with_judge<T>(&self, dice: u64, act: impl FnOnce(Judge<Stage>) -> Result<T, Cancelled>) -> (T, Stage<'_>) {
        let settings = Settings { forks: self.forks, ..Settings::default() };
        let machine = Machine { cores: 3, total_memory: 1 << 36, usable_memory: 1 << 36 };
        let plan = crate::plan::plan(
            &self.suite,
            &self.classes,
            &self.history,
            &Ties::default(),
            Scope { records: self.records, left_out: self.left_out.clone(), ..Scope::default() },
            &settings,
            machine,
        );
        let mut stage = Stage {
            natures: &self.natures,
            classes_per_fork: self.suite.classes_per_fork,
            dice,
            queue: VecDeque::new(),
            pulling: Default::default(),
            forks: 0,
            slices: HashMap::new(),
            held: HashMap::new(),
            published: Vec::new(),
            runs: vec![0; self.natures.len()],
            passing_seconds: self.passing_seconds,
            ever_passed: HashSet::new(),
            failed_in_stock_order: false,
            under_load: &self.under_load,
            evicts: self.evicts,
            starts_tuned: plan.first_fork == FirstFork::Tuned,
        };
        let case = Case { suite: &self.suite, classes: &self.classes, plan: &plan, history: &self.history };
        (act(Judge::new(case, &mut stage)).unwrap(), stage)
    }

    fn remember(&mut self, verdict: &Verdict) {
        for (&class, results) in &verdict.settled {
            self.history.record_class(1, &self.classes[class], results, false, false);
        }
    }

    fn run(&self, dice: u64) -> (Verdict, Stage<'_>) {
        self.with_judge(dice, |judge| Ok(judge.run()))
    }
}

fn any_natures(steady: bool) -> impl Strategy<Value = Vec<Nature>> {
    let nature = prop_oneof![
        12 => Just(Nature::Passes),
        1 => Just(Nature::Fails),
        1 => Just(Nature::Crashes),
        2 => (any::<u8>(), any::<bool>()).prop_map(|(runs, crashes)| Nature::Flaky { runs, crashes }),
        2 => (0..40usize).prop_map(Nature::PollutedBy),
        2 => (0..40usize).prop_map(Nature::Needs),
        2 => Just(Nature::Collides),
        2 => Just(Nature::FailsIfSliced),
    ];
    prop::collection::vec(nature, 1..60).prop_map(move |natures| {
        // What passes in stock order, every time.
        let tame = |(id, nature): (usize, Nature)| match nature {
            Nature::PollutedBy(other) if other > id => nature,
            Nature::Needs(other) if other < id => nature,
            Nature::Collides | Nature::FailsIfSliced => nature,
            _ if steady => Nature::Passes,
            _ => nature,
        };
        natures.into_iter().enumerate().map(tame).collect()
    })
}

prop_compose! {
    fn any_suite()(testng: bool, classes_per_fork in prop::option::weighted(0.2, 1..3usize), failure_limit in prop::option::weighted(0.2, 1..4usize)) -> Suite {
        Suite { testng, classes_per_fork, failure_limit, ..Suite::default() }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_class_is_lost_counted_twice_or_cleared_without_passing(natures in any_natures(false), suite in any_suite(), evicts: bool, dice: u64) {
        let world = World { evicts, ..World::new(natures, suite) };
        let (verdict, stage) = world.run(dice);

        prop_assert!(stage.held.is_empty());
        let is_red = !verdict.faults.is_empty() || stage.published.iter().any(|(_, passed)| !passed);
        prop_assert!(is_red || !stage.failed_in_stock_order);
        for (class, nature) in world.natures.iter().enumerate() {
            let results: Vec<bool> = stage.published.iter().filter(|(id, _)| *id == class).map(|(_, passed)| *passed).collect();
            let crashed = verdict.faults.contains(&Fault::Crashed(class));
            prop_assert!(results.len() == 1 || results.is_empty() && crashed, "class {class} was published {} times", results.len());
            prop_assert!(*nature != Nature::Fails || results == [false]);
            prop_assert!(*nature != Nature::Crashes || crashed);
            prop_assert!(!verdict.cleared.contains_key(&class) || results == [true] && stage.ever_passed.contains(&class));
        }
    }

    #[test]
    fn a_recording_is_red_just_where_stock_is(mut natures in any_natures(true), is_polluted: bool, spared: [bool; 3], evicts: bool, dice: u64) {
        let last = natures.len();
        natures.extend([Nature::Passes, Nature::Passes]);
        natures.push(if is_polluted { Nature::PollutedBy(last + 1) } else { Nature::ReadsAndNeeds(last + 1, last) });
        // The writer has changed; any of the classes around it may have been left out.
        let left_out = [0, last, last + 2].into_iter().zip(spared).filter_map(|(class, is)| is.then_some(class)).collect();
        natures[0] = Nature::Passes;
        let world = World { records: true, left_out, evicts, ..World::new(natures, Suite::default()) };
        let (verdict, stage) = world.run(dice);

        let is_red = !verdict.faults.is_empty() || stage.published.iter().any(|(_, passed)| !passed);
        prop_assert_eq!(is_red, is_polluted);
    }

    #[test]
    fn a_suite_that_is_green_in_stock_is_green(natures in any_natures(true), testng: bool, evicts: bool, dice: u64) {
        let world = World { evicts, ..World::new(natures, Suite { testng, ..Suite::default() }) };
        let (verdict, stage) = world.run(dice);

        prop_assert_eq!(&verdict.faults, &[]);
        prop_assert!(stage.published.iter().all(|(_, passed)| *passed));
    }

    #[test]
    fn pollution_that_stock_would_catch_is_never_cleared(size in 2..30usize, polluter in 0..29usize, victim in 1..30usize, dice: u64) {
        let (victim, mut natures) = (1 + victim % (size - 1), vec![Nature::Passes; size]);
        natures[victim] = Nature::PollutedBy(polluter % victim);
        let mut world = World::new(natures, Suite::default());
        let (verdict, stage) = world.run(dice);

        prop_assert!(verdict.cleared.is_empty());
        prop_assert_eq!(stage.published.contains(&(victim, false)), verdict.repeated);

        // Once it has been seen, no other order hides it.
        world.remember(&verdict);
        world.evicts = true;
        prop_assert!(!verdict.repeated || world.run(!dice).1.published.contains(&(victim, false)));
        world.evicts = false;

        // Once it is mended, one run checks that, and the next repeats nothing.
        world.natures[victim] = Nature::Passes;
        let mended = world.run(dice).0;
        prop_assert!(mended.cleared.is_empty() && !mended.settled[&victim].failed());
        world.remember(&mended);
        prop_assert!(!world.run(dice).0.repeated);
    }

    #[test]
    fn a_short_suite_under_our_flags_has_the_stock_results(
        natures in prop::collection::vec(prop_oneof![
            Just(Nature::Passes),
            Just(Nature::Fails),
            Just(Nature::Flaky { runs: 1, crashes: false }),
            (0..6usize).prop_map(Nature::PollutedBy),
            (0..6usize).prop_map(Nature::Needs),
        ], 1..6),
        sensitive in prop::option::of(0..6usize),
    ) {
        let mut world = World::new(vec![Nature::Passes; natures.len()], Suite::default());
        let green = world.run(0).0;
        world.remember(&green);
        (world.natures, world.forks) = (natures, Forks::Unset);
        if let Some(class) = sensitive.filter(|&class| class < world.natures.len()) {
            world.natures[class] = Nature::NeedsStockFlags;
        }
        let passes_in_stock = |(class, nature): (ClassId, &Nature)| match *nature {
            Nature::PollutedBy(other) => (class, other >= class),
            Nature::Needs(other) => (class, other < class),
            _ => (class, matches!(nature, Nature::Passes | Nature::NeedsStockFlags)),
        };
        let (verdict, mut stage) = world.run(0);
        stage.published.sort_unstable();

        prop_assert!(stage.starts_tuned && stage.held.is_empty() && verdict.faults.is_empty());
        prop_assert_eq!(stage.published, Vec::from_iter(world.natures.iter().enumerate().map(passes_in_stock)));
    }

    #[test]
    fn by_the_third_run_nothing_repeats(size in 3..30usize, kind in 0..4, dice: u64) {
        let mut natures = vec![Nature::Passes; size];
        natures[size / 2] = [Nature::PollutedBy(size - 1), Nature::Needs(0), Nature::Collides, Nature::FailsIfSliced][kind as usize].clone();
        let mut world = World::new(natures, Suite::default());
        for _ in 0..2 {
            for rule in world.run(dice).0.learned {
                world.history.learn(rule, &world.classes);
            }
        }

        prop_assert!(!world.run(dice).0.repeated);
    }
}

#[test]
fn a_short_class_that_fails_beside_long_ones_runs_alone_rather_than_lock_them() {
    let effect = |passing_seconds| {
        let natures = vec![Nature::Passes, Nature::Collides, Nature::Passes, Nature::Passes];
        let world =
            World { passing_seconds, ..World::new(natures, Suite { classes_per_fork: Some(1), ..Suite::default() }) };
        world.run(0).0.learned.pop().unwrap().effect
    };

    assert!(effect(0.1).lock.is_some() && !effect(0.1).alone);
    assert!(effect(60.0).alone && effect(60.0).lock.is_none());
}

#[test]
fn diagnose_tells_the_causes_apart() {
    let other = |class| vec![Selector { class, methods: vec!["test".into()] }];
    let cases = [
        (Nature::Fails, Diagnosis::Broken),
        (Nature::Flaky { runs: 0b101, crashes: false }, Diagnosis::Flaky { failures: 2, runs: 10 }),
        (Nature::Needs(3), Diagnosis::Needs(other(3))),
        (Nature::PollutedBy(2), Diagnosis::PollutedBy(other(2))),
        (Nature::PollutedBy(17), Diagnosis::PollutedBy(other(17))),
        (Nature::SensitiveToLoad, Diagnosis::SensitiveToLoad),
        (Nature::Passes, Diagnosis::NothingFound),
    ];
    for (nature, expected) in cases {
        let mut natures = vec![Nature::Passes; 20];
        natures[10] = nature;
        let world = World::new(natures, Suite::default());
        let under_load = |work: &mut dyn FnMut()| {
            world.under_load.set(true);
            work();
            world.under_load.set(false);
        };
        let ((diagnosis, _), stage) = world.with_judge(0, |judge| judge.diagnose(10, under_load));

        assert_eq!(diagnosis, expected);
        assert_eq!(stage.published, []);
    }
}
