use std::fs;

use super::*;
use crate::classes::Facts;
use crate::verdict::TestReport;

fn class(name: &str, digest: u64) -> TestClass {
    TestClass { name: name.into(), members: Vec::new(), facts: Facts { digest, ..Facts::default() } }
}

fn report(tests: &[(&str, f64)]) -> ClassReport {
    let test = |&(name, wall): &(&str, f64)| TestReport {
        name: name.into(),
        outcome: Outcome::Passed,
        start: 0.0,
        wall,
        cpu: 0.0,
        failure: None,
        invocation: None,
    };
    ClassReport {
        wall: 1.0 + tests.iter().map(|test| test.1).sum::<f64>(),
        tests: tests.iter().map(test).collect(),
        ..ClassReport::default()
    }
}

#[test]
fn one_odd_run_does_not_move_the_estimate_but_an_edit_does() {
    let mut history = History::default();
    for seconds in [2.0, 90.0] {
        history.record_class(1, &class("A", 1), &report(&[("test", seconds)]), false, false);
    }
    assert_eq!(history.classes["A"].wall.seconds(), 3.0);

    history.record_class(2, &class("A", 2), &report(&[("test", 40.0)]), false, false);
    assert_eq!(history.classes["A"].wall.seconds(), 41.0);
}

#[test]
fn filtered_runs_forget_nothing() {
    let (a, b) = (class("A", 1), class("B", 1));
    let mut history = History::default();
    history.record_class(
        1,
        &a,
        &report(&[("quick", 1.0), ("slow(int)[1]", 10.0), ("slow(int)[2]", 10.0)]),
        false,
        false,
    );
    history.record_class(1, &b, &report(&[("test", 5.0)]), false, false);
    history.record_run(RunRecord { seconds: Some(30.0), ..RunRecord::default() }, &[a.clone(), b], false);
    for run in 1..20 {
        let at = run * ABSENCE_MILLIS;
        history.record_class(at, &a, &report(&[("quick", 1.0)]), true, false);
        history.record_run(RunRecord { at, ..RunRecord::default() }, std::slice::from_ref(&a), true);
    }

    assert_eq!((history.classes["A"].wall.seconds(), history.classes["A"].setup.seconds()), (22.0, 1.0));
    assert_eq!(history.classes["A"].methods()["slow"].wall.seconds(), 20.0);
    assert_eq!(history.classes["B"].wall.seconds(), 6.0);
    assert_eq!(history.runs[0].seconds, Some(30.0));
}

#[test]
fn a_learned_rule_lapses_when_a_class_changes_or_it_grows_old() {
    let classes = [class("A", 1), class("B", 2)];
    let mut history = History::default();
    history.learn(Rule { classes: vec!["A".into(), "B".into()], ..Rule::default() }, &classes);

    assert_eq!(history.rules_in_force(&classes).len(), 1);
    assert_eq!(history.rules_in_force(&[class("A", 1), class("B", 3)]), []);
    for _ in 0..=RULE_LIFETIME_RUNS {
        history.record_run(RunRecord::default(), &classes, false);
    }
    assert_eq!(history.rules_in_force(&classes), []);
}

#[test]
fn concurrent_builds_merge_and_files_of_newer_versions_are_left_alone() {
    let root = tempfile::tempdir().unwrap();
    let store = || Store::new(root.path(), "../a suite");
    for name in ["A", "B"] {
        let mut history = History::default();
        history.record_class(1, &class(name, 1), &report(&[]), false, false);
        store().save(&history, 1).unwrap();
    }
    let folder = fs::read_dir(root.path()).unwrap().next().unwrap().unwrap().path();
    fs::write(folder.join("2-0.v999.json"), "from the future").unwrap();
    fs::write(folder.join("3-0.v1.json"), "{").unwrap();

    let mut last = store();
    let (history, notices) = last.load();
    last.save(&history, 4).unwrap();

    assert_eq!(history.classes.keys().collect::<Vec<_>>(), ["A", "B"]);
    assert!(notices[0].contains("newer Evenfork") && notices[1].contains("damaged"), "{notices:?}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    assert!(folder.join("2-0.v999.json").exists());
}

/// This text is what version 1 wrote. It must open, whole, in every later release.
#[test]
fn version_1_opens_whole() {
    let file = concat!(
        r#"{"runs":[{"at":5,"forks":2,"cores":4,"classes":1,"seconds":3.5,"fork_start":0.6,"fork_start_cpu":1.0,"#,
        r#""jit_share":0.25,"fork_memory":9,"fork_classes":800,"compiler":"c1-alone","cpu":6.5}],"#,
        r#""classes":{"A":{"at":5,"digest":7,"whole":true,"failed":false,"#,
        r#""passed_alone":true,"is_indivisible":true,"wall":[30],"cpu":[20],"wait":[10],"setup":[5],"#,
        r#""methods":{"test":{"outcome":"assumed","wall":[25],"cpu":[20]}}}},"rules":[{"rule":{"classes":["A"],"#,
        r#""effect":{"alone":true,"lock":"db","together":false,"fresh":true,"unsplit":true}},"digest":7,"runs_left":50}]}"#
    );
    let history: History = serde_json::from_str(file).unwrap();

    assert_eq!(serde_json::to_string(&history).unwrap(), file);
    assert_eq!(history.classes["A"].methods()["test"].outcome, Outcome::Assumed);
}

#[test]
fn a_class_whose_slices_repeat_much_work_stays_whole() {
    let is_indivisible = |sliced_cpu| {
        let (mut history, class) = (History::default(), TestClass::default());
        for (cpu, was_sliced) in [(30.0, false), (sliced_cpu, true)] {
            history.record_class(1, &class, &ClassReport { cpu, was_sliced, ..ClassReport::default() }, false, false);
        }
        history.classes[&class.name].is_indivisible
    };

    assert_eq!([is_indivisible(36.0), is_indivisible(90.0)], [false, true]);
}

#[test]
fn a_rise_needs_earlier_samples_and_must_last() {
    let rise = |samples: &[u32]| Samples(samples.into()).rise();

    assert_eq!(rise(&[100, 120, 2000, 2200]), Some((0.1, 2.0, 2)));
    assert_eq!(rise(&[100, 2000]), None);
    assert_eq!(rise(&[100, 120, 2000, 110]), None);
    assert_eq!(rise(&[10, 10, 400]), None);
}

/// The same holds for a ledger.
#[test]
fn a_ledger_of_version_1_opens_whole() {
    let file = concat!(
        r#"{"runs":[],"classes":{},"rules":[],"ledger":{"runs":[{"at":5,"millis":30,"tests":2,"failed":1,"is_full":true}],"#,
        r#""failures":[{"class":"A","method":"a","first_at":1,"last_at":2,"fate":"upkeep"},{"class":"A","method":"","#,
        r#""first_at":5,"last_at":5,"fate":{"open":{"commit":"ab12","branch":4,"code":1,"tests":2,"class":3}}}]}}"#
    );

    assert_eq!(serde_json::to_string(&serde_json::from_str::<History>(file).unwrap()).unwrap(), file);
}
