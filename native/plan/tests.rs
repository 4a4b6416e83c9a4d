use super::*;
use crate::classes::Facts;
use crate::history::RunRecord;
use crate::settings::Forks;
use crate::verdict::{ClassReport, Outcome, TestReport};

struct Case {
    suite: Suite,
    classes: Vec<TestClass>,
    history: History,
    records: bool,
}

impl Case {
    /// Classes that took these seconds last time, computing for this share of them.
    fn measured(seconds: &[f64], load: f64) -> Self {
        let classes: Vec<_> =
            (0..seconds.len()).map(|id| TestClass { name: format!("C{id}"), ..TestClass::default() }).collect();
        let mut case = Self {
            suite: Suite { stock_forks: 1, ..Suite::default() },
            classes,
            history: History::default(),
            records: false,
        };
        (0..seconds.len()).for_each(|id| case.record(id, seconds[id], load, Outcome::Passed));
        case
    }

    fn record(&mut self, id: ClassId, wall: f64, load: f64, outcome: Outcome) {
        let test = TestReport {
            name: "test".into(),
            outcome,
            start: 0.0,
            wall,
            cpu: wall * load,
            failure: None,
            invocation: None,
        };
        let report = ClassReport {
            wall,
            cpu: wall * load,
            wait: wall * (1.0 - load),
            tests: vec![test],
            ..ClassReport::default()
        };
        self.history.record_class(1, &self.classes[id], &report, false, false);
    }

    fn plan(&self, cores: usize, forks: Forks) -> Plan {
        let settings = Settings { forks, ..Settings::default() };
        plan(
            &self.suite,
            &self.classes,
            &self.history,
            &Ties::default(),
            Scope { records: self.records, ..Scope::default() },
            &settings,
            Machine { cores, total_memory: 1 << 37, usable_memory: 1 << 37 },
        )
    }

    fn forks(&self, cores: usize) -> usize {
        self.plan(cores, Forks::Unset).terms.forks
    }

    fn order(&self, cores: usize) -> Vec<ClassId> {
        self.plan(cores, Forks::Exactly(cores))
            .assignments
            .unwrap()
            .iter()
            .map(|assignment| assignment.classes[0])
            .collect()
    }
}

#[test]
fn the_fork_count_follows_the_shape_of_the_suite() {
    assert_eq!(Case::measured(&[0.01; 20], 1.0).forks(8), 1);
    assert_eq!(Case::measured(&[5.0; 80], 1.0).forks(4), 4);
    assert_eq!(Case::measured(&[5.0; 80], 0.05).forks(2), 8);
    assert_eq!(Case::measured(&[100.0, 10.0, 10.0, 10.0], 1.0).forks(16), 2);
}

#[test]
fn a_measured_serial_run_that_was_faster_wins() {
    let mut case = Case::measured(&[1.0; 140], 1.0);
    for (forks, seconds) in [(1, 101.0), (2, 117.0)] {
        case.history.runs.push(RunRecord {
            forks,
            cores: 2,
            classes: 140,
            seconds: Some(seconds),
            ..RunRecord::default()
        });
    }
    assert_eq!(case.forks(2), 1);
}

#[test]
fn a_suite_that_mostly_loads_its_frameworks_stays_in_one_fork() {
    let forks = |fork_classes| {
        let mut case = Case::measured(&[1.0; 11], 1.0);
        case.history.runs.push(RunRecord { forks: 1, fork_classes, ..RunRecord::default() });
        case.forks(2)
    };

    assert_eq!([forks(500), forks(18_000)], [2, 1]);
}

#[test]
fn a_first_run_is_planned_from_the_class_files() {
    let mut case = Case::measured(&[1.0; 50], 1.0);
    case.history = History::default();
    for (id, class) in case.classes.iter_mut().enumerate() {
        class.facts = Facts { test_methods: 20, sleeps: id == 30, ..Facts::default() };
    }
    assert_eq!((case.forks(4), case.order(4)[0]), (2, 30));

    case.classes.iter_mut().for_each(|class| class.facts.test_methods = 200);
    assert_eq!(case.forks(4), 4);
}

#[test]
fn a_first_recording_in_one_fork_keeps_stock_order() {
    let mut case = Case::measured(&[1.0; 50], 1.0);
    case.history = History::default();
    for (id, class) in case.classes.iter_mut().enumerate() {
        class.facts = Facts { test_methods: 20, sleeps: id == 30, ..Facts::default() };
    }
    let first = |case: &Case| case.plan(2, Forks::Unset).assignments.unwrap()[0].classes[0];
    assert_eq!((case.forks(2), first(&case)), (1, 30));

    case.records = true;
    assert_eq!((case.forks(2), first(&case)), (1, 0));
}

#[test]
fn a_class_that_failed_goes_early_unless_that_delays_the_longest() {
    let mut even = Case::measured(&[[2.0; 40].as_slice(), &[1.0; 2]].concat(), 1.0);
    even.record(41, 1.0, 1.0, Outcome::Failed);
    assert_eq!(even.order(2)[0], 41);

    let mut giants = Case::measured(&[50.0, 50.0, 10.0, 5.0, 4.0, 3.0], 1.0);
    (3..6).for_each(|id| giants.record(id, 5.0, 1.0, Outcome::Failed));
    assert_eq!(giants.order(3), [0, 1, 3, 4, 5, 2]);
}

#[test]
fn caution_keeps_stock_forks_until_asked_but_a_ceiling_always_holds() {
    let mut case = Case::measured(&[5.0; 80], 0.05);
    case.suite.integration = true;
    assert_eq!((case.forks(2), case.plan(2, Forks::Unset).forgone.unwrap().0), (1, 8));
    assert_eq!(case.plan(2, Forks::Auto).terms.forks, 8);

    case.suite.class_path.push("testcontainers-1.21.jar".into());
    assert_eq!(case.plan(2, Forks::Auto).terms.ceiling, 2);

    case.suite.stock_forks_written = true;
    assert_eq!(case.plan(2, Forks::Exactly(4)).terms.ceiling, 1);
}

#[test]
fn a_suite_that_may_share_a_database_is_not_sliced_whatever_its_fork_count() {
    let is_sliceable = |integration, forks| {
        let mut case = Case::measured(&[50.0, 50.0], 1.0);
        case.classes.iter_mut().for_each(|class| class.facts.test_methods = 9);
        case.suite = Suite {
            integration,
            stock_forks: 2,
            stock_forks_written: true,
            class_path: vec!["junit-jupiter.jar".into()],
            ..Suite::default()
        };
        case.plan(2, forks).assignments.unwrap()[0].slicing != Slicing::Whole
    };

    assert!(is_sliceable(false, Forks::Unset) && is_sliceable(true, Forks::Auto));
    assert!(!is_sliceable(true, Forks::Unset));
}

#[test]
fn a_compiler_option_of_the_users_wins() {
    let with = |arg: &str| {
        let mut case = Case::measured(&[30.0; 4], 1.0);
        case.suite.jvm_args.push(arg.into());
        case.plan(2, Forks::Unset).compiler
    };

    assert_eq!(
        [with("-Xmx1g"), with("-XX:TieredStopAtLevel=1"), with("-Xint")],
        [Compiler::LateC2, Compiler::Stock, Compiler::Stock]
    );
}

#[test]
fn short_classes_get_c1_alone_until_a_run_shows_it_slower() {
    let mut case = Case::measured(&[0.5; 100], 1.0);
    assert_eq!(case.plan(2, Forks::Unset).compiler, Compiler::C1Alone);

    for (compiler, cpu) in [(Compiler::LateC2, 50.0), (Compiler::C1Alone, 60.0)] {
        case.history.runs.push(RunRecord {
            compiler,
            cpu,
            forks: 2,
            cores: 2,
            classes: 100,
            seconds: Some(30.0),
            ..RunRecord::default()
        });
    }
    assert_eq!(case.plan(2, Forks::Unset).compiler, Compiler::LateC2);
}

#[test]
fn in_one_fork_c1_alone_must_save_wall_time() {
    let after = |c1_seconds| {
        let mut case = Case::measured(&[0.1; 10], 1.0);
        for (compiler, seconds, cpu) in [(Compiler::Stock, 2.0, 3.8), (Compiler::C1Alone, c1_seconds, 3.0)] {
            let run = RunRecord { forks: 1, cores: 2, classes: 10, seconds: Some(seconds), ..RunRecord::default() };
            case.history.runs.push(RunRecord { compiler, cpu, ..run });
        }
        case.plan(2, Forks::Unset).compiler
    };

    assert_eq!([after(1.8), after(2.6)], [Compiler::C1Alone, Compiler::LateC2]);
}

#[test]
fn a_short_suite_is_the_stock_run_where_a_failure_is_likely_or_could_not_be_repeated() {
    let is_stock = |change: fn(&mut Case)| {
        let mut case = Case::measured(&[0.05; 10], 1.0);
        change(&mut case);
        case.plan(2, Forks::Unset).first_compiler() == Compiler::Stock
    };

    assert!(!is_stock(|_| {}));
    assert!(is_stock(|case| case.record(3, 0.05, 1.0, Outcome::Failed)));
    assert!(is_stock(|case| case.classes[3].facts.digest = 1));
    assert!(is_stock(|case| case.suite.filtered = true));
    assert!(is_stock(|case| case.suite.integration = true));
    assert!(is_stock(|case| case.suite.failure_limit = Some(1)));
    assert!(is_stock(|case| {
        let facts = Facts { test_methods: 1, ..Facts::default() };
        case.classes.push(TestClass { name: "New".into(), facts, ..TestClass::default() });
    }));
}

#[test]
fn a_short_first_run_gets_our_flags_in_stock_order_unless_it_is_filtered() {
    let mut case = Case::measured(&[1.0; 5], 1.0);
    case.history = History::default();
    case.classes.iter_mut().zip(1..).for_each(|(class, methods)| class.facts.test_methods = methods);
    let plan = case.plan(2, Forks::Unset);

    assert_eq!((plan.compiler, plan.first_fork), (Compiler::LateC2, FirstFork::Tuned));
    assert!(plan.assignments.unwrap().is_sorted_by_key(|found| found.classes[0]));

    case.suite.filtered = true;
    assert_eq!(case.plan(2, Forks::Unset).first_fork, FirstFork::Stock);
}

#[test]
fn a_group_that_bounds_the_run_is_named() {
    let case = Case::measured(&[10.0; 12], 0.1);
    let machine = Machine { cores: 4, total_memory: 1 << 36, usable_memory: 1 << 36 };
    let bounding = |tied: usize| {
        let ties = Ties { groups: vec![(0..tied).collect()], ..Ties::default() };
        let plan =
            plan(&case.suite, &case.classes, &case.history, &ties, Default::default(), &Settings::default(), machine);
        plan.bounding_group.map(|group| group.classes)
    };

    assert_eq!([bounding(2), bounding(8)], [None, Some(8)]);
}

#[test]
fn the_prediction_counts_a_compiler_that_no_run_has_had_yet() {
    let after = |compiler| {
        let mut case = Case::measured(&[0.5; 200], 1.0);
        case.history.runs.push(RunRecord { forks: 2, compiler, ..RunRecord::default() });
        case.plan(2, Forks::Exactly(2))
    };
    let (switching, staying) = (after(Compiler::LateC2), after(Compiler::C1Alone));

    assert_eq!((switching.compiler, staying.compiler), (Compiler::C1Alone, Compiler::C1Alone));
    assert!(switching.seconds < 0.9 * staying.seconds, "{} and {}", switching.seconds, staying.seconds);
}

#[test]
fn the_prediction_keeps_the_users_of_a_costly_fixture_in_one_fork() {
    let mut case = Case::measured(&[60.0, 10.0, 10.0, 10.0], 1.0);
    let apart = case.plan(4, Forks::Exactly(4)).seconds;
    case.classes.iter_mut().for_each(|class| class.facts.fixture = 7);

    assert!(apart < 70.0 && case.plan(4, Forks::Exactly(4)).seconds > 90.0);
}

#[test]
fn the_users_of_a_fixture_that_stays_in_one_fork_follow_the_longest_of_them_shortest_first() {
    let order = |seconds: &[f64]| {
        let mut case = Case::measured(seconds, 1.0);
        case.classes[2..].iter_mut().for_each(|class| class.facts.fixture = 7);
        case.order(2)
    };

    assert_eq!(order(&[70.0, 20.0, 60.0, 40.0, 1.0, 5.0, 2.0]), [0, 2, 4, 6, 5, 3, 1]);
    assert_eq!(order(&[70.0, 20.0, 60.0, 58.0, 57.0, 59.0, 2.0]), [0, 2, 5, 3, 4, 1, 6]);
}

#[test]
fn the_prediction_goes_by_earlier_runs_until_a_new_group_outlasts_them() {
    let mut case = Case::measured(&[10.0; 8], 0.1);
    let run =
        RunRecord { forks: 4, cores: 4, classes: 8, seconds: Some(23.0), had_history: true, ..Default::default() };
    case.history.runs.push(run);
    let machine = Machine { cores: 4, total_memory: 1 << 36, usable_memory: 1 << 36 };
    let settings = Settings { forks: Forks::Exactly(4), ..Settings::default() };
    let seconds = |tied: usize| {
        let ties = Ties { groups: vec![(0..tied).collect()], ..Ties::default() };
        plan(&case.suite, &case.classes, &case.history, &ties, Default::default(), &settings, machine).seconds
    };

    assert!(seconds(2) == 23.0 && seconds(6) > 60.0, "{} and {}", seconds(2), seconds(6));
}

#[test]
fn a_forks_memory_counts_what_lay_beyond_its_heap_and_what_a_broken_run_reached() {
    let suite = Suite { jvm_args: vec!["-Xmx100m".into()], ..Suite::default() };
    let megabytes = |seconds, peak: u64, beyond_heap: u64| {
        let run =
            RunRecord { seconds, fork_memory: peak << 20, beyond_heap: beyond_heap << 20, ..RunRecord::default() };
        let mut history = History::default();
        history.runs.push(run);
        let machine = Machine { cores: 2, total_memory: 1 << 31, usable_memory: 1 << 31 };
        super::ForkCost::of(&suite, &[], &history, machine).memory >> 20
    };

    assert_eq!(megabytes(Some(9.0), 900, 0), 500, "a larger heap elsewhere");
    assert_eq!(megabytes(Some(9.0), 900, 800), 1000, "a subprocess");
    assert_eq!(megabytes(None, 900, 800), 1000);
    assert_eq!(megabytes(None, 80, 0), 300);
}

#[test]
fn a_context_that_was_slow_to_boot_is_not_booted_in_a_second_fork() {
    let forks = |boots| {
        let mut case = Case::measured(&[[20.0].as_slice(), &[1.5; 14]].concat(), 1.0);
        case.classes.iter_mut().for_each(|class| class.facts.boots = boots);
        let run = RunRecord { forks: 1, cores: 2, seconds: Some(42.0), fork_classes: 20_000, ..RunRecord::default() };
        case.history.runs.push(RunRecord { fork_start_cpu: 1.5, jit_share: 0.2, ..run });
        case.plan(2, Forks::Auto).terms.forks
    };

    assert_eq!((forks(false), forks(true)), (2, 1));
}
