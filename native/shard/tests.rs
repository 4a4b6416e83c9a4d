use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::verify::problems;
use super::*;
use crate::plan::Estimate;
use crate::suite::Suite;
use crate::verdict::{ClassReport, Verdict};

fn classes(count: usize) -> Vec<TestClass> {
    (0..count).map(|id| TestClass { name: format!("a.C{id}"), ..TestClass::default() }).collect()
}

fn plan(seconds: &[f64], together: &[Vec<ClassId>]) -> PlanFile {
    let estimates: Vec<_> =
        seconds.iter().map(|&seconds| Estimate { seconds, cpu: seconds, ..Default::default() }).collect();
    let mut plan = PlanFile::default();
    plan.add("suite", &classes(seconds.len()), &estimates, together, 0.0);
    plan
}

fn share(index: usize, count: usize, plan: Option<&PlanFile>) -> Share {
    Share { shard: Shard { index, count }, deal: plan.map(|plan| Arc::new(plan.deal(count))) }
}

fn receipt(share: &Share, classes: &[TestClass], companions: &[Vec<ClassId>]) -> Receipt {
    let mut verdict = Verdict::default();
    verdict.elsewhere = share.elsewhere("suite", classes, companions);
    verdict.settled = (0..classes.len())
        .map(|id| (id, ClassReport { tests: vec![Default::default()], ..Default::default() }))
        .collect();
    let mut receipt = Receipt::new(share);
    receipt.suites.insert(
        "suite".into(),
        SuiteReceipt::new(&Suite { name: "app".into(), ..Suite::default() }, 7, classes, &verdict, Default::default()),
    );
    receipt
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..Default::default() })]

    #[test]
    fn machines_agree_whatever_their_stock_order_and_keep_groups_whole(
        seconds in prop::collection::vec(0.0..100.0, 8..60),
        (count, new, has_plan) in (1..12usize, 0..8usize, any::<bool>()),
        (by_plan, by_rule) in (prop::collection::vec(0..4usize, 0..4), prop::collection::vec(4..8usize, 0..4)),
    ) {
        let plan = has_plan.then(|| plan(&seconds, std::slice::from_ref(&by_plan)));
        let all = seconds.len() + new;
        let on_machine = |index: usize| {
            let mut classes = classes(all);
            classes.rotate_right(index % all);
            let moved = by_rule.iter().map(|id| (id + index) % all).collect();
            receipt(&share(index, count, plan.as_ref()), &classes, &[moved])
        };

        let receipts: Vec<Receipt> = (1..=count).map(on_machine).collect();

        prop_assert_eq!(problems(&receipts.iter().collect::<Vec<_>>()), Vec::<String>::new());
        let home = |id: &ClassId| receipts.iter().position(|it| it.suites["suite"].done.contains(&format!("a.C{id}")));
        prop_assert!(by_rule.iter().all(|id| home(id) == home(&by_rule[0])));
        prop_assert!(!has_plan || by_plan.iter().all(|id| home(id) == home(&by_plan[0])));
    }
}

#[test]
fn machines_agree_on_the_class_that_carries_other_engines() {
    let suite = Suite { share: Some(share(1, 2, None)), ..Suite::default() };
    let mut classes = classes(3);
    classes.reverse();

    assert_eq!(crate::plan::carrier(&suite, &classes), Some(2));
}

#[test]
fn a_giant_class_gets_a_shard_to_itself() {
    let plan = plan(&[10.0, 10.0, 30.0, 5.0, 5.0], &[]);

    assert_eq!(share(2, 2, Some(&plan)).elsewhere("suite", &classes(5), &[]), [2].into());
}

#[test]
fn each_kind_of_disagreement_is_named() {
    let (classes, plan) = (classes(2), plan(&[2.0, 1.0], &[]));
    let of = |index, count| receipt(&share(index, count, Some(&plan)), &classes, &[]);
    let (mut other_code, mut other_plan) = (of(2, 2), of(2, 2));
    other_code.suites.values_mut().for_each(|suite| suite.code += 1);
    other_plan.plan = None;
    let said = |second: &Receipt| problems(&[&of(1, 2), second]).join("\n");

    assert_eq!(problems(&[&of(1, 2)]), ["shard 2/2 is missing", "in app, 1 class never ran: a.C1"]);
    assert!(said(&of(1, 2)).contains("1 class ran twice: a.C0"));
    assert!(said(&of(2, 3)).contains("shards 1/2 and 2/3 are of different splits"));
    assert!(said(&other_code).contains("shards 1/2 and 2/2 ran different code in app"));
    assert!(said(&other_plan).contains("followed different plans"));
    let mut unmatched = of(1, 1);
    unmatched.suites.values_mut().for_each(|suite| suite.tests = 0);
    assert_eq!(problems(&[&unmatched]), ["no shard ran a test; check the build's filters and tags"]);
}

#[test]
fn a_shard_is_refused_by_its_value_or_read_from_the_ci_system() {
    let of_ci = |pairs: &[(&str, &str)]| {
        let variables: Vec<_> = pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Shard::of_ci(&variables).map(|shard| shard.to_string())
    };

    for value in ["0/4", "5/4", "2", "1/0", "-1/4", "1/9999", "2 of 4"] {
        assert!(Shard::parse(value).unwrap_err().ends_with(&format!("{value:?}")));
    }
    assert_eq!(Shard::parse("2 / 4"), Ok(Shard { index: 2, count: 4 }));
    assert_eq!(of_ci(&[("CI_NODE_INDEX", "2"), ("CI_NODE_TOTAL", "4")]).unwrap(), "2/4");
    assert_eq!(of_ci(&[("CI_NODE_TOTAL", "1")]).unwrap(), "1/1");
    assert_eq!(of_ci(&[("CIRCLE_NODE_INDEX", "0"), ("CIRCLE_NODE_TOTAL", "4")]).unwrap(), "1/4");
    assert_eq!(of_ci(&[("BUILDKITE_PARALLEL_JOB", "3"), ("BUILDKITE_PARALLEL_JOB_COUNT", "4")]).unwrap(), "4/4");
    assert!(of_ci(&[("SYSTEM_JOBPOSITIONINPHASE", "0"), ("SYSTEM_TOTALJOBSINPHASE", "4")]).is_err());
    assert!(of_ci(&[]).unwrap_err().contains("-Devenfork.shard=2/4"));
}

/// This text is what version 1 wrote. It must open, whole, in every later release.
#[test]
fn a_plan_of_version_1_opens_however_it_was_saved_and_a_damaged_one_is_refused() {
    let text = "version = 1\nclasses = 3\n\n[suite.suite]\ntogether = [[\n    \"a.C0\",\n    \"a.C2\",\n]]\n\n\
        [suite.suite.cost]\n\"a.C0\" = 1200\n\"a.C1\" = 1\n\"a.C2\" = 57000\n";
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("plan.toml");
    let read =
        |text: &str| fs::write(&path, text).map(|()| PlanFile::read(&path)).unwrap().map(|plan| plan.deal(2).digest);
    let written = plan(&[1.234, 0.0, 56.7], &[vec![2, 0]]);
    written.write(&path).unwrap();

    assert!(fs::read_to_string(&path).unwrap().ends_with(text));
    assert_eq!(read(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), Ok(written.deal(2).digest));
    assert!(read(text.rsplit_once("\"a.C2\" =").unwrap().0).unwrap_err().contains("names 2 classes"));
    assert!(read(&text.replace("= 1200", "= -1")).unwrap_err().contains("line 11"));
    assert!(read(&text.replace("version = 1", "version = 2")).unwrap_err().contains("version 2"));
    assert!(read("").unwrap_err().contains("plan.toml is damaged"));
}
