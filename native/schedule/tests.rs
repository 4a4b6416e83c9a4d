use std::collections::{HashMap, HashSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::simulator::{ImaginedSuite, ImaginedUnit, Span, Trace, simulate};
use super::{Budget, Command, CostlyFixture, Event, MemoryReading, Method, Scheduler, Slicer, Terms, Unit};
use crate::classes::Lock;

fn terms(forks: usize, ceiling: usize) -> Terms {
    Terms {
        forks,
        ceiling,
        stock_forks: 1,
        fork_memory: 1,
        fork_start: 0.5,
        units_per_fork: None,
        highest_number: None,
        followers: 0,
    }
}

fn budget(cores: usize) -> Budget {
    Budget { cores, memory: u64::MAX / 2, forks: usize::MAX }
}

/// Units with these seconds and this load, which the scheduler knows or only guesses.
fn suite(terms: Terms, first_id: usize, seconds: &[f64], load: f64, known: bool) -> ImaginedSuite {
    let imagine = |(class, &seconds)| {
        let estimate = if known { seconds } else { 0.1 };
        let unit =
            Unit { id: first_id + class, class, seconds: estimate, load: known.then_some(load), ..Unit::default() };
        ImaginedUnit { unit, seconds, load, crashes: false }
    };
    ImaginedSuite {
        opens_at: 0.0,
        terms,
        units: seconds.iter().enumerate().map(imagine).collect(),
        lane: HashSet::new(),
    }
}

fn overlap<A, B>(a: &Span<A>, b: &Span<B>) -> bool {
    a.fork != b.fork && a.start < b.end && b.start < a.end
}

fn alive_at<'a>(trace: &'a Trace, fork: &Span<u32>) -> impl Iterator<Item = &'a Span<u32>> {
    let moment = fork.start;
    trace.forks.iter().filter(move |other| other.start <= moment && moment < other.end)
}

prop_compose! {
    fn any_unit()(
        seconds in 0.001..4.0, estimate in 0.001..4.0, load in 0.02..1.0, known: bool,
        locks in prop::collection::vec((0..3u8, any::<bool>()), 0..3), locked in prop::bool::weighted(0.2),
        alone in prop::bool::weighted(0.05), own_jvm in prop::bool::weighted(0.1), crashes in prop::bool::weighted(0.1),
        fixture in prop::option::weighted(0.3, 0..4u64), package in prop::option::weighted(0.7, 0..3u64),
    ) -> ImaginedUnit {
        let locks = locks.into_iter().filter(|_| locked).map(|(name, read_only): (u8, _)| Lock { name: name.to_string(), read_only });
        let fixture = fixture.map(|key| CostlyFixture { key, seconds: 3.0 * key as f64 });
        let unit = Unit { seconds: estimate, load: known.then_some(load), locks: locks.collect(), alone, own_jvm, fixture, package, cpu: 4.0 * estimate * load, ..Unit::default() };
        ImaginedUnit { unit, seconds, load, crashes }
    }
}

prop_compose! {
    fn any_suite()(
        opens_at in 0.0..5.0, followers in 0..3usize, forks in 1..40usize, headroom in 0..8usize, fork_memory in 1..6u64,
        units_per_fork in prop::option::weighted(0.3, 1..4usize), highest_number in prop::option::weighted(0.2, 1..4u32),
        units in prop::collection::vec(any_unit(), 0..90), lane in prop::collection::hash_set(0..90usize, 0..40),
    ) -> ImaginedSuite {
        let terms = Terms { fork_memory, units_per_fork, highest_number, followers, ..terms(forks, forks + headroom) };
        ImaginedSuite { opens_at, terms, units, lane }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_unit_runs_once_and_all_budgets_hold(
        cores in prop_oneof![1..4usize, 1..=256usize], memory in 1..200u64, forks in prop_oneof![1..5usize, Just(usize::MAX)],
        mut suites in prop::collection::vec(any_suite(), 1..4),
    ) {
        let mut units = HashMap::new();
        for suite in &mut suites {
            for (class, imagined) in suite.units.iter_mut().enumerate() {
                (imagined.unit.id, imagined.unit.class) = (units.len(), class);
                units.insert(imagined.unit.id, imagined.unit.clone());
            }
        }
        let trace = simulate(Budget { cores, memory, forks }, &suites);

        prop_assert!(!trace.deadlocked);
        let mut ran: Vec<usize> = trace.units.iter().map(|span| span.what).collect();
        ran.sort_unstable();
        prop_assert_eq!(ran, (0..units.len()).collect::<Vec<_>>());
        for fork in &trace.forks {
            let terms = suites[fork.suite].terms;
            let alive = || alive_at(&trace, fork);
            prop_assert!(alive().count() <= forks);
            prop_assert!(alive().filter(|other| other.suite == fork.suite).count() <= terms.ceiling);
            prop_assert!(alive().count() == 1 || alive().map(|other| suites[other.suite].terms.fork_memory).sum::<u64>() <= memory);
            prop_assert_eq!(alive().filter(|other| other.what == fork.what).count(), 1);
            prop_assert!(fork.what <= terms.highest_number.unwrap_or(u32::MAX));
            prop_assert!(trace.units.iter().filter(|span| span.fork == fork.fork).count() <= terms.units_per_fork.unwrap_or(usize::MAX));
        }
        for span in &trace.units {
            let unit = &units[&span.what];
            prop_assert!(!unit.own_jvm || trace.units.iter().filter(|other| other.fork == span.fork).count() == 1);
            prop_assert!(!(unit.alone && unit.own_jvm && trace.forks.iter().any(|fork| overlap(span, fork))));
            for other in trace.units.iter().filter(|other| overlap(span, other)) {
                let conflicts = |a: &Lock| units[&other.what].locks.iter().any(|b| a.name == b.name && !(a.read_only && b.read_only));
                prop_assert!(!unit.alone && !unit.locks.iter().any(conflicts));
            }
        }
    }

    #[test]
fn forks_that_share_a_method_run_each_invocation_once_or_are_found_to_differ(
    stream in prop::collection::vec(0..4u64, 1..12), other in prop::option::of(prop::collection::vec(0..4u64, 0..12)),
    turns in prop::collection::vec(0..3usize, 0..40),
) {
    let streams = [&stream, &stream, other.as_ref().unwrap_or(&stream)];
    let mut slicer = Slicer::new(vec![Method { id: "each".into(), seconds: Some(9.0), seats: 3 }], 1.0);
    let mut rests = streams.map(|stream| stream.iter());
    let (mut seated, mut ended, mut ran) = ([false; 3], [false; 3], Vec::new());
    for fork in turns.into_iter().chain((0..45).map(|turn| turn % 3)) {
        if ended[fork] {
        } else if !seated[fork] {
            seated[fork] = slicer.claim(fork, 0.0).is_some();
        } else if let Some(&arguments) = rests[fork].next() {
            ran.extend(slicer.claim_invocation(fork, arguments).unwrap().then_some(arguments));
        } else {
            ended[fork] = slicer.claim(fork, 0.0).is_none();
        }
    }

    let seen: HashSet<_> = (0..3).filter(|&fork| seated[fork]).map(|fork| streams[fork]).collect();
    prop_assert_eq!(slicer.has_diverged(), seen.len() > 1);
    prop_assert!(slicer.has_diverged() || seen.contains(&ran));
}

    #[test]
    fn known_computing_suites_finish_near_the_bound(cores in 1..=256usize, mut seconds in prop::collection::vec(1.0..20.0f64, 1..300)) {
        seconds.sort_by(|a, b| b.total_cmp(a));
        let trace = simulate(budget(cores), &[suite(terms(cores, cores), 0, &seconds, 1.0, true)]);

        let bound = seconds[0].max(seconds.iter().sum::<f64>() / cores as f64);
        // Longest first is within a third of the best order, which may itself need twice this bound's share.
        prop_assert!(trace.seconds <= 1.0 + (bound + seconds[cores.min(seconds.len() - 1)]).min(2.0 * bound), "{} for {bound}", trace.seconds);
    }
}

#[test]
fn a_class_is_sliced_only_if_it_would_end_last_and_a_slice_repays_its_set_up() {
    let slices = |seconds: &[f64], least: f64, suite_left: f64| {
        let method = |(id, &seconds): (usize, _)| Method { id: id.to_string(), seconds: Some(seconds), seats: 1 };
        let mut slicer = Slicer::new(seconds.iter().enumerate().map(method).collect(), least);
        let count = 1 + std::iter::from_fn(|| slicer.another_slice(0.0, suite_left)).count();
        (count, slicer.claim(1, 0.0).unwrap().id)
    };

    assert_eq!(slices(&[10.0, 10.0, 20.0, 10.0, 10.0], 3.0, 20.0), (3, "2".into()));
    assert_eq!(slices(&[10.0, 10.0, 20.0, 10.0, 10.0], 3.0, 70.0), (1, "0".into()));
    assert_eq!(slices(&[10.0, 10.0, 20.0, 10.0, 10.0], 40.0, 20.0), (1, "0".into()));
    assert_eq!(slices(&[1.0, 30.0, 1.0], 3.0, 0.0), (1, "0".into()));
}

#[test]
fn only_a_method_that_could_end_late_leaves_stock_order() {
    let seconds = [3.0, 8.0, 100.0, 2.0, 7.0, 5.0];
    let method = |(id, seconds): (usize, f64)| Method { id: id.to_string(), seconds: Some(seconds), seats: 1 };
    let mut slicer = Slicer::new(seconds.into_iter().enumerate().map(method).collect(), 3.0);

    slicer.another_slice(0.0, 0.0).unwrap();

    assert_eq!(std::iter::from_fn(|| Some(slicer.claim(1, 0.0)?.id)).collect::<String>(), "201345");
}

#[test]
fn an_unknown_class_is_sliced_once_it_has_shown_its_pace() {
    let mut slicer =
        Slicer::new((0..40).map(|id| Method { id: id.to_string(), seconds: None, seats: 1 }).collect(), 3.0);
    let asks = |second: i32| {
        slicer.claim(1, second.into());
        slicer.another_slice(second.into(), 0.0).is_some()
    };

    assert_eq!((0..4).map(asks).collect::<Vec<_>>(), [false, false, false, true]);
}

#[test]
fn a_costly_fixture_starts_again_only_for_enough_work() {
    let forks_used = |classes: usize| {
        let mut shared = suite(terms(4, 4), 0, &vec![1.0; classes], 1.0, true);
        shared.units.iter_mut().for_each(|found| found.unit.fixture = Some(CostlyFixture { key: 1, seconds: 10.0 }));
        simulate(budget(4), &[shared]).units.iter().map(|span| span.fork).collect::<HashSet<_>>().len()
    };

    assert_eq!([forks_used(12), forks_used(100)], [1, 4]);
}

#[test]
fn a_first_run_grows_while_tests_wait_and_not_while_they_compute() {
    let waiting = simulate(budget(2), &[suite(terms(2, 8), 0, &[10.0; 16], 0.05, false)]);
    let computing = simulate(budget(2), &[suite(terms(2, 8), 0, &[10.0; 16], 1.0, false)]);

    assert_eq!((waiting.forks.len(), computing.forks.len()), (8, 2));
    assert!(waiting.seconds < 32.0, "{}", waiting.seconds);
}

#[test]
fn a_known_wait_buys_a_fork_before_cores_have_sat_idle() {
    let third_fork_starts = |known| {
        let seconds = [vec![6.0; 2], vec![0.5; if known { 8 } else { 40 }]].concat();
        let mut imagined = suite(Terms { fork_start: 2.5, ..terms(2, 8) }, 0, &seconds, 1.0, true);
        for found in &mut imagined.units[..2] {
            (found.load, found.unit.load) = (0.05, Some(0.05).filter(|_| known));
        }
        let trace = simulate(budget(2), &[imagined]);
        trace.forks.iter().map(|fork| fork.start).filter(|&start| start > 0.0).reduce(f64::min).unwrap()
    };

    assert!(third_fork_starts(true) < 4.0 && third_fork_starts(false) > 5.0);
}

#[test]
fn a_short_wait_buys_no_fork_that_would_compile_much_again() {
    let forks = |classes| {
        let mut imagined = suite(terms(2, 8), 0, &[vec![3.0], vec![1.0; classes]].concat(), 1.0, true);
        imagined.units.iter_mut().skip(1).for_each(|found| found.unit.cpu = 1.0);
        (imagined.units[0].load, imagined.units[0].unit.load) = (0.05, Some(0.05));
        simulate(budget(2), &[imagined]).forks.len()
    };

    assert_eq!([forks(10), forks(100)], [3, 2]);
}

#[test]
fn a_suite_takes_over_the_cores_that_another_frees() {
    let suites = [suite(terms(4, 4), 0, &[5.0; 3], 1.0, true), suite(terms(4, 4), 100, &[5.0; 29], 1.0, true)];
    let trace = simulate(budget(4), &suites);

    assert_eq!(trace.forks.iter().filter(|fork| fork.suite == 1).count(), 4);
    assert!(trace.seconds < 46.0, "{}", trace.seconds);
}

#[test]
fn a_suite_that_modules_wait_for_takes_cores_from_one_that_began_before_it() {
    let ends = |followers| {
        let late = suite(Terms { followers, ..terms(8, 8) }, 500, &[2.0; 100], 1.0, true);
        let suites = [suite(terms(8, 8), 0, &[2.0; 200], 1.0, true), ImaginedSuite { opens_at: 3.0, ..late }];
        let trace = simulate(budget(8), &suites);
        (trace.units.iter().filter(|span| span.suite == 1).map(|span| span.end).fold(0.0, f64::max), trace.seconds)
    };
    let ((leaf_end, leaves_total), (awaited_end, total)) = (ends(0), ends(3));

    assert!(awaited_end < 0.7 * leaf_end, "{awaited_end} against {leaf_end}");
    assert!(total < 1.05 * leaves_total, "{total} against {leaves_total}");
}

/// Two classes of one package and some short ones of others, on two cores. Gives the forks of the two, and the time.
fn run_package(long: f64, shorts: usize, load: f64, known: bool) -> (usize, f64) {
    let mut imagined = suite(terms(2, 2), 0, &[vec![long; 2], vec![1.0; shorts]].concat(), load, known);
    for (id, found) in imagined.units.iter_mut().enumerate() {
        (found.unit.package, found.unit.cpu) = (Some(id.max(1) as u64), found.unit.seconds * load);
    }
    // So that the warm fork is not simply the first that is asked.
    imagined.units.swap(0, 2);
    let trace = simulate(budget(2), &[imagined]);
    let forks: HashSet<_> = trace.units.iter().filter(|span| span.what < 2).map(|span| span.fork).collect();
    (forks.len(), trace.seconds)
}

#[test]
fn a_package_stays_in_its_warm_fork_unless_it_would_end_late() {
    assert_eq!(run_package(20.0, 45, 1.0, true).0, 1);

    let (forks, seconds) = run_package(40.0, 20, 1.0, true);
    assert!(forks == 2 && seconds < 52.0, "{forks} forks, {seconds} s");
}

#[test]
fn an_idle_fork_leaves_a_package_only_to_one_that_fills_the_machine() {
    assert_eq!(run_package(40.0, 15, 1.5, false).0, 1);

    let (forks, seconds) = run_package(40.0, 15, 1.0, false);
    assert!(forks == 2 && seconds < 65.0, "{forks} forks, {seconds} s");
}

#[test]
fn the_time_left_counts_the_jvms_that_are_yet_to_start() {
    let left = |units_per_fork| {
        let mut scheduler = Scheduler::new(budget(1));
        let units = (0..100).map(|id| Unit { id, class: id, seconds: 0.01, cpu: 0.01, ..Unit::default() }).collect();
        scheduler.handle(0.0, Event::SuiteOpened(0, Terms { units_per_fork, ..terms(1, 1) }));
        scheduler.handle(0.0, Event::Submitted(0, units));
        scheduler.seconds_left(0)
    };

    assert!(left(None) < 2.0 && left(Some(1)) > 49.0);
}

/// A scheduler on four cores with 1,000 bytes of memory, whose four forks have begun their first units.
fn four_running_forks(stock_forks: usize) -> Scheduler {
    let mut scheduler = Scheduler::new(Budget { memory: 1000, ..budget(4) });
    scheduler.handle(0.0, Event::SuiteOpened(0, Terms { stock_forks, ..terms(4, 4) }));
    let units = suite(terms(4, 4), 0, &[5.0; 20], 1.0, true).units.into_iter().map(|found| found.unit);
    scheduler.handle(0.0, Event::Submitted(0, units.collect()));
    (1..=4).for_each(|fork| drop(scheduler.handle(1.0, Event::ForkReady(fork))));
    scheduler
}

fn memory(free: u64, held: &[u64]) -> MemoryReading {
    MemoryReading { free, forks: (1..).zip(held.iter().copied()).collect(), is_hard_limit: true }
}

#[test]
fn the_largest_half_of_the_forks_ends_before_memory_runs_out_and_stays_away() {
    let mut scheduler = four_running_forks(1);
    let mut read = |reading| scheduler.handle(2.0, Event::Memory(reading));

    assert_eq!(read(memory(200, &[100, 300, 150, 250])), []);
    assert_eq!(read(MemoryReading { is_hard_limit: false, ..memory(50, &[100, 400, 150, 300]) }), []);
    assert_eq!(read(memory(50, &[100, 400, 150, 300])), [Command::Evict(2), Command::Evict(4)]);
    assert_eq!(read(memory(40, &[110, 400, 150, 300])), []);

    assert_eq!(scheduler.handle(3.0, Event::ForkExited(2)), []);
    assert_eq!(scheduler.handle(3.0, Event::ForkExited(4)), []);
    assert_eq!(scheduler.handle(4.0, Event::Memory(memory(100_000, &[]))), []);
}

#[test]
fn a_suite_keeps_as_many_forks_as_stock_has_however_little_memory_is_left() {
    let evicted = |stock_forks| four_running_forks(stock_forks).handle(2.0, Event::Memory(memory(0, &[250; 4]))).len();

    assert_eq!([3, 4].map(evicted), [1, 0]);
}

#[test]
fn memory_that_other_programs_take_leaves_room_for_fewer_forks() {
    let forks = |free| {
        let mut scheduler = Scheduler::new(Budget { memory: 1000, ..budget(4) });
        scheduler.handle(0.0, Event::SuiteOpened(0, Terms { fork_memory: 200, ..terms(4, 4) }));
        scheduler.handle(0.0, Event::Memory(memory(free, &[])));
        let units = suite(terms(4, 4), 0, &[5.0; 20], 1.0, true).units.into_iter().map(|found| found.unit);
        scheduler.handle(0.0, Event::Submitted(0, units.collect())).len()
    };

    assert_eq!([1000, 500, 0].map(forks), [4, 2, 1]);
}
