use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::classes::{ClassId, Facts};
use crate::history::History;
use crate::machine::Machine;
use crate::settings::{Forks, Settings};
use crate::suite::Suite;
use crate::wire::Message;

const FIELDS: usize = 3;
type Memory = [u64; FIELDS];

/// What an imagined test does with a field.
#[derive(Debug, Clone, Copy)]
enum Deed {
    Reads,
    Sets,
    Clears,
    Adds,
    SetsAndRestores,
}

fn class(id: ClassId) -> TestClass {
    TestClass { name: format!("C{id}"), ..TestClass::default() }
}

/// Runs a class, and returns the agent's report and what its reads saw.
fn perform(id: ClassId, tests: &[(usize, Deed)], memory: &mut Memory) -> (Message, Vec<u64>) {
    let (mut report, mut seen) = (Message::new("footprint").with("code", "S"), Vec::new());
    for (field, value) in memory.iter_mut().enumerate() {
        for (turn, (position, (_, deed))) in tests.iter().enumerate().filter(|(_, test)| test.0 == field).enumerate() {
            let (before, own) = (*value, 1 << (4 * id + position));
            *value = match deed {
                Deed::Sets => own,
                Deed::Clears => 0,
                Deed::Adds => before + own,
                Deed::Reads | Deed::SetsAndRestores => before,
            };
            let reads = !matches!(deed, Deed::Sets | Deed::Clears);
            seen.extend(reads.then_some(before));
            report = report
                .with_all("resource", (turn == 0).then(|| format!("field S#f{field}")))
                .with("step", format!("C{id}#t{position}"))
                .with_all("read", reads.then_some("reader"))
                .with_all("write", (!matches!(deed, Deed::Reads | Deed::Adds)).then_some("writer"))
                .with_all("change", (before != *value).then(|| format!("{before} {value} 0")));
        }
    }
    (report, seen)
}

fn recorded(suite: &Suite, reports: impl IntoIterator<Item = (ClassId, Message)>) -> Footprints {
    let mut recording = Recording::new(suite, Benign::with(&[]));
    reports.into_iter().for_each(|(id, report)| recording.note(&class(id), &report));
    recording.footprints.compacted(|_, _| true)
}

fn in_stock_order(classes: &[&[(usize, Deed)]]) -> Footprints {
    let mut memory = Memory::default();
    recorded(&Suite::default(), classes.iter().enumerate().map(|(id, tests)| (id, perform(id, tests, &mut memory).0)))
}

fn relations(
    footprints: &Footprints,
    classes: &[TestClass],
    benign: &[String],
) -> Vec<(Relation, ClassId, Vec<ClassId>)> {
    let analysis = Analysis::of(&Suite::default(), classes, footprints, &Benign::with(benign));
    let outline =
        |found: &Dependency| (found.relation, found.writer.class, found.others().map(|other| other.class).collect());
    analysis.dependencies.iter().map(outline).collect()
}

fn classes(count: usize) -> Vec<TestClass> {
    (0..count).map(class).collect()
}

fn any_suite() -> impl Strategy<Value = Vec<Vec<(usize, Deed)>>> {
    let deed = prop::sample::select(vec![
        Deed::Reads,
        Deed::Reads,
        Deed::Sets,
        Deed::Clears,
        Deed::Adds,
        Deed::SetsAndRestores,
    ]);
    prop::collection::vec(prop::collection::vec((0..FIELDS, deed), 0..3), 2..14)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_order_recorded_them_each_class_reads_what_it_reads_in_stock(
        tests in any_suite(),
        dice in prop::collection::vec(any::<(u8, u8)>(), 14),
    ) {
        let mut memory = Memory::default();
        let stock: Vec<_> = tests.iter().enumerate().map(|(id, own)| perform(id, own, &mut memory).1).collect();
        let (suite, classes) = (Suite { stock_forks: 1, ..Suite::default() }, classes(tests.len()));
        let mut order: Vec<ClassId> = (0..tests.len()).collect();
        order.sort_by_key(|&id| dice[id].0);
        let mut forks = [Memory::default(); 2];
        let reports = order.iter().map(|&id| (id, perform(id, &tests[id], &mut forks[usize::from(dice[id].0) % 2]).0));
        let footprints = recorded(&suite, reports);

        let ties = Ties::of(&suite, &Analysis::of(&suite, &classes, &footprints, &Benign::with(&[])));
        let settings = Settings { forks: Forks::Exactly(3), ..Settings::default() };
        let machine = Machine { cores: 4, total_memory: 1 << 36, usable_memory: 1 << 36 };
        let plan = crate::plan::plan(&suite, &classes, &History::default(), &ties, Default::default(), &settings, machine);
        let Some(mut assignments) = plan.assignments else { return Ok(()) };
        assignments.sort_by_key(|found| dice[found.unit.class].1);
        let mut forks = [Memory::default(); 2];
        for found in assignments {
            let mut own = Memory::default();
            let memory = if found.unit.own_jvm { &mut own } else { &mut forks[usize::from(dice[found.unit.class].1) % 2] };
            for id in found.classes {
                prop_assert_eq!(&perform(id, &tests[id], memory).1, &stock[id], "class {}", id);
            }
        }
    }
}

#[test]
fn readers_are_paired_with_the_changes_around_them() {
    let footprints =
        in_stock_order(&[&[(0, Deed::Reads)], &[(0, Deed::Sets)], &[(0, Deed::Reads)], &[(1, Deed::Reads)]]);

    let expected = [(Relation::ReadThenWrite, 1, vec![0]), (Relation::WriteThenRead, 1, vec![2])];
    assert_eq!(relations(&footprints, &classes(4), &[]), expected);
    assert_eq!(relations(&footprints, &classes(4), &["field s#F*".into()]), []);
    assert_eq!(relations(&footprints, &classes(4), &["code S".into()]), []);
}

#[test]
fn state_that_is_restored_or_overwritten_ties_nothing() {
    let footprints =
        in_stock_order(&[&[(0, Deed::SetsAndRestores), (1, Deed::Sets)], &[(0, Deed::Reads), (1, Deed::Sets)]]);

    assert_eq!(relations(&footprints, &classes(2), &[]), []);
}

#[test]
fn a_change_that_a_later_test_undoes_only_keeps_its_class_whole() {
    let footprints = in_stock_order(&[&[(0, Deed::Sets), (0, Deed::Clears)], &[(0, Deed::Reads)]]);
    let (suite, classes) = (Suite::default(), classes(2));
    let ties = Ties::of(&suite, &Analysis::of(&suite, &classes, &footprints, &Benign::with(&[])));

    assert_eq!(relations(&footprints, &classes, &[]), [(Relation::Leak, 0, vec![1])]);
    assert_eq!((ties.groups.len(), Vec::from_iter(ties.unsplit)), (0, vec![0]));
}

#[test]
fn such_a_change_is_found_also_where_its_class_cleans_up_after_another() {
    let footprints = in_stock_order(&[&[(0, Deed::Sets)], &[(0, Deed::Sets), (0, Deed::Clears)], &[(0, Deed::Reads)]]);

    assert_eq!(
        relations(&footprints, &classes(3), &[]),
        [(Relation::WriteThenRead, 1, vec![2]), (Relation::Leak, 1, vec![2])]
    );
}

#[test]
fn a_librarys_field_counts_only_where_the_project_has_it_changed() {
    let found = |frames: &str| {
        let step = Message::new("footprint")
            .with("code", "a.Test")
            .with("resource", "field lib.Registry#ALL")
            .with("step", "");
        let reports = [(0, step.clone().with("read", frames).with("change", "0 1 0")), (1, step.with("read", ""))];
        relations(&recorded(&Suite::default(), reports), &classes(2), &[]).len()
    };

    assert_eq!(found("lib.Registry.add(Registry.java:1)\na.Test.runs(Test.java:2)"), 1);
    assert_eq!(found("lib.Registry.add(Registry.java:1)\nlib.Boot.start(Boot.java:2)"), 0);
}

#[test]
fn a_project_in_a_frameworks_package_keeps_its_fields() {
    assert!(!Benign::with(&[]).covers("field org.springframework.samples.Shop#ALL"));
}

#[test]
fn an_edit_makes_only_its_own_class_stale() {
    let footprints = in_stock_order(&[&[(0, Deed::Sets)], &[(0, Deed::Reads)], &[(0, Deed::Reads)]]);
    let mut classes = classes(3);
    classes[1].facts = Facts { digest: 1, ..Facts::default() };

    assert_eq!(relations(&footprints, &classes, &[]), [(Relation::WriteThenRead, 0, vec![2])]);
}

#[test]
fn a_filtered_recording_does_not_replace_a_whole_one() {
    let mut stored = in_stock_order(&[&[(0, Deed::Sets)], &[(0, Deed::Reads)]]);
    let mut filtered = Recording::new(&Suite::default(), Benign::with(&[]));
    filtered.note(&class(0), &Message::new("footprint"));
    stored.merge(filtered.finish(9, &classes(2), |_| true));

    assert_eq!(relations(&stored, &classes(2), &[]), [(Relation::WriteThenRead, 0, vec![1])]);
}

#[test]
fn names_keep_no_secret_and_no_temporary_file() {
    let suite = Suite { properties: vec![("API_TOKEN".into(), "hunter2hunter2".into())], ..Suite::default() };
    let touch = |report: Message, name| report.with("resource", name).with("step", "").with("read", "");
    let names = ["file ./hunter2hunter2.txt", "file ${tmp}/junit8812345678901/a", "file ./kept"];
    let text =
        serde_json::to_string(&recorded(&suite, [(0, names.into_iter().fold(Message::new("footprint"), touch))]))
            .unwrap();

    assert!(text.contains("file ./<secret ") && text.contains("file ./kept"), "{text}");
    assert!(!text.contains("hunter2") && !text.contains("junit"), "{text}");
}

/// This text is what version 1 wrote. It must open, whole, in every later release.
#[test]
fn version_1_opens_whole() {
    let file = concat!(
        r#"{"names":["a gap","a.Code","env HOME","field S#f","test","S.m(S.java:1)"],"classes":{"C0":{"at":5,"#,
        r#""digest":0,"is_partial":true,"gaps":[0],"code":[1],"reads":[2],"touches":[{"resource":3,"steps":["#,
        r#"{"test":4,"read":[5],"write":[],"effect":"changed"},{"effect":"restored"},{"effect":"cleaned"}]}]}}}"#
    );
    let footprints: Footprints = serde_json::from_str(file).unwrap();

    assert_eq!(serde_json::to_string(&footprints).unwrap(), file);
    assert_eq!(footprints.name(footprints.of_unchanged(&class(0)).unwrap().touches[0].resource), "field S#f");
}
