use proptest::prelude::*;

use super::*;
use crate::classes::Lock;
use crate::verdict::{ClassReport, TestReport};

struct Case {
    suite: Suite,
    classes: Vec<TestClass>,
    history: History,
    observed: Observed,
}

impl Case {
    /// Classes of one test each, given by their seconds and the share of those that they compute.
    fn measured(times: &[(f64, f64)]) -> Self {
        let classes: Vec<_> =
            (0..times.len()).map(|id| TestClass { name: format!("C{id}"), ..TestClass::default() }).collect();
        let mut history = History::default();
        for (class, &(wall, load)) in classes.iter().zip(times) {
            let tests = vec![TestReport { name: "test".into(), wall, ..TestReport::default() }];
            let report = ClassReport { wall, cpu: wall * load, wait: wall * (1.0 - load), tests, ..Default::default() };
            history.record_class(1, class, &report, false, false);
        }
        Self { suite: Suite { stock_forks: 1, ..Suite::default() }, classes, history, observed: Observed::default() }
    }

    fn with_premises<T>(&self, cores: usize, ask: impl FnOnce(Premises) -> T) -> T {
        let Self { suite, classes, history, .. } = self;
        let machine = Machine { cores, total_memory: 1 << 37, usable_memory: 1 << 37 };
        ask(Premises { suite, classes, history, ties: &Ties::default(), settings: &Settings::default(), machine })
    }

    fn forecast(&self, cores: usize) -> Forecast {
        self.with_premises(cores, |premises| premises.forecast(&self.observed).unwrap())
    }

    fn best(&self) -> Advice {
        self.forecast(4).advice.remove(0)
    }
}

#[test]
fn a_giant_method_is_to_be_split_and_a_sleeper_to_be_woken() {
    let giant = Case::measured(&[(100.0, 1.0), (5.0, 1.0), (5.0, 1.0)]).best();
    let sleeper = Case::measured(&[(90.0, 0.0), (5.0, 1.0), (5.0, 1.0)]).best();

    assert_eq!(giant.lever, Lever::Split { class: 0, method: Some("test".into()), seconds: 100.0 });
    assert!((60.0..76.0).contains(&giant.saves), "{giant:?}");
    assert_eq!(sleeper.lever, Lever::Wake { class: 0, seconds: 90.0 });
    assert!((80.0..90.0).contains(&sleeper.saves), "{sleeper:?}");
}

#[test]
fn a_run_that_was_slow_for_other_reasons_promises_no_larger_saving() {
    let case = Case::measured(&[(90.0, 0.0), (5.0, 1.0)]);
    let [faster, as_simulated, slower] = case.with_premises(4, |premises| {
        let plan = premises.plan();
        let imagined = Imagined::planned(&plan, premises.classes, premises.machine);
        [0.5, 1.0, 3.0].map(|scale| levers::rank(&premises, &plan, &imagined, scale, &case.observed)[0].saves)
    });

    assert_eq!([2.0 * faster, slower], [as_simulated; 2]);
}

#[test]
fn a_wait_that_others_hide_is_not_worth_advice() {
    let advice = Case::measured(&[(100.0, 1.0), (20.0, 0.0)]).forecast(4).advice;

    assert!(advice.iter().all(|advice| !matches!(advice.lever, Lever::Wake { .. })), "{advice:?}");
}

#[test]
fn what_holds_forks_back_comes_first() {
    let case = || Case::measured(&[(10.0, 1.0); 8]);
    let (mut locked, mut capped, mut contexts) = (case(), case(), case());
    for class in &mut locked.classes {
        class.facts.locks.insert(Lock { name: "db".into(), read_only: false });
    }
    capped.suite.stock_forks_written = true;
    for (class, found) in contexts.classes.iter_mut().enumerate() {
        (found.facts.boots, found.facts.fixture) = (true, 2 + class as u64);
        contexts.observed.fixture_starts.push(FixtureStart { class, seconds: 9.0 });
    }
    let mut isolated = Case::measured(&[(0.1, 1.0); 200]);
    isolated.suite.classes_per_fork = Some(1);

    assert_eq!(locked.best().lever, Lever::Unlock { lock: "db".into(), seconds: 80.0 });
    assert!(matches!(capped.best().lever, Lever::MoreForks { forks: 4, .. }));
    assert_eq!(contexts.best().lever, Lever::ShareContext { contexts: 8, seconds: 72.0 });
    assert_eq!(isolated.best().lever, Lever::ReuseJvms { jvms: 200 });
}

#[test]
fn more_hardware_helps_until_the_longest_unit_bounds_the_run() {
    let forecast = Case::measured(&[(20.0, 1.0); 16]).forecast(2);

    for series in [forecast.cores, forecast.machines] {
        assert!((0.45..0.6).contains(&(series[1].1 / series[0].1)), "{series:?}");
        assert!((20.0..26.0).contains(&series[4].1), "{series:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_advice_saves_more_than_the_run_takes(
        times in prop::collection::vec((0.001..60.0, 0.0..1.0), 1..300),
        cores in 1..16usize,
    ) {
        let forecast = Case::measured(&times).forecast(cores);

        prop_assert!(forecast.advice.is_sorted_by(|a, b| a.saves >= b.saves));
        prop_assert!(forecast.advice.iter().all(|advice| advice.saves < forecast.seconds), "{:?}", forecast.advice);
        prop_assert!(forecast.cores.iter().chain(&forecast.machines).all(|point| point.1 > 0.0));
    }
}
