use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zip::write::SimpleFileOptions;

use super::bodies::{Division, Packed};
use super::contents::{Contents, Entry};
use super::graph::Graph;
use super::links::Links;
use super::outline::{Mention, outline};
use super::*;
use crate::footprint::closure;
use crate::history::Stored;

const SAMPLE: &str = r#"
import java.lang.annotation.*;
@Target({ElementType.TYPE, ElementType.TYPE_USE, ElementType.PARAMETER}) @Retention(RetentionPolicy.RUNTIME)
@interface Tag { int[] value() default {}; }
@Tag({1, 2}) class Sample extends java.util.ArrayList<@Tag(3) String> {
  record Pair(@Tag(4) int left) {}
  long big = 5_000_000_000L;
  int f(@Tag(6) int input) {
    java.util.List<String> local = new java.util.ArrayList<>();
    switch (input) { case 1: case 2: case 3: input += 700; }
    switch (input) { case 10: case 8000: local.add("nine" + input); }
    try { return local.stream().map(text -> text + "ten").hashCode(); } catch (ArithmeticException e) { return 11; }
  }
}"#;

fn compiled(source: &str, flag: &str) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Sample.java"), source).unwrap();
    let lean = "-J-XX:TieredStopAtLevel=1";
    assert!(Command::new("javac").args([lean, flag, "Sample.java"]).current_dir(&folder).status().unwrap().success());
    ["Sample", "Sample$Pair"].map(|name| fs::read(folder.path().join(format!("{name}.class"))).unwrap()).into()
}

fn digests(source: &str, flag: &str) -> Vec<u64> {
    compiled(source, flag).iter().map(|bytes| outline(bytes).unwrap().digest).collect()
}

#[test]
fn a_digest_ignores_debug_information_and_nothing_else() {
    let original = digests(SAMPLE, "-g");

    assert_eq!(digests(&SAMPLE.replace("local", "renamed").replace('\n', "\n\n"), "-g"), original);
    assert_eq!(digests(SAMPLE, "-g:none"), original);
    let edits = [
        ("{1, 2}", "{1, 9}"),
        ("Tag(3)", "Tag(0)"),
        ("Tag(4)", "Tag(0)"),
        ("Tag(6)", "Tag(0)"),
        (") String>", ") Integer>"),
        ("5_000", "6_000"),
        ("700", "701"),
        ("8000", "8001"),
        ("nine", "ten"),
        ("Arithmetic", "Security"),
    ];
    edits.par_iter().for_each(|(old, new)| assert_ne!(digests(&SAMPLE.replace(old, new), "-g"), original, "{old}"));
}

#[test]
fn an_edit_is_to_one_body_unless_others_could_feel_it() {
    let many: String = (0..70).map(|id| format!("int m{id:02}() {{ return {id}00; }}\n")).collect();
    let source = SAMPLE.replace("long big", &format!("{many} long big"));
    let divide = |source: &str| Division::of(&outline(&compiled(source, "-g")[0]).unwrap());
    let original = divide(&source);
    let edits = [
        ("+= 700", "+= 701", Some("f")),
        ("Arithmetic", "Security", Some("f")),
        ("return 6900", "return 1", Some("m69")),
        ("text + \"ten\"", "text.trim() + \"ten\"", Some("lambda$f$0")),
        ("5_000", "6_000", None),
        ("Tag(6)", "Tag(0)", None),
        ("int m69", "short m69", None),
        ("return 11;", "return e instanceof Tag ? 1 : 0;", None),
    ];

    edits.par_iter().for_each(|(old, new, method)| {
        let edited = divide(&source.replace(old, new)).edits_since(&original.packed());
        assert_eq!(edited, method.map(|name| original.bodies_named(name)), "{old}");
        assert!(edited.is_none_or(|bodies| bodies.count_ones() == 1 && bodies & original.bodies_named("m10") == 0));
    });
}

#[test]
fn a_damaged_class_file_is_refused_or_outlined() {
    let bytes = compiled(SAMPLE, "-g").remove(0);

    assert!((0..bytes.len()).all(|length| outline(&bytes[..length]).is_none()));
    for (at, flip) in (0..bytes.len()).flat_map(|at| [(at, 0x01), (at, 0xff)]) {
        let mut damaged = bytes.clone();
        damaged[at] ^= flip;
        outline(&damaged).as_ref().map(Division::of);
    }
}

fn jar(path: &Path, year: u16, entries: &[(&str, &str)]) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut writer = zip::ZipWriter::new(fs::File::create(path).unwrap());
    let time = zip::DateTime::from_date_and_time(year, 1, 1, 0, 0, 0).unwrap();
    for (name, content) in entries {
        writer.start_file(*name, SimpleFileOptions::default().last_modified_time(time)).unwrap();
        writer.write_all(content.as_bytes()).unwrap();
    }
    writer.finish().unwrap();
    path.into()
}

#[test]
fn libraries_count_by_content_order_and_shadowing_but_not_by_time_or_place() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path();
    let library = |name: &str, year, content| jar(&root.join(".m2/build").join(name), year, &[("a/A.class", content)]);
    let (one, other) = (library("one.jar", 2000, "1"), library("other.jar", 2000, "2"));
    let own = |name: &str, entry| jar(&root.join("target").join(name), 2000, &[(entry, "3")]);
    let (plain, shadow) = (own("plain.jar", "a/B.class"), own("shadow.jar", "a/A.class"));
    let digest = |class_path: &[&PathBuf]| {
        Contents::read(&class_path.iter().copied().cloned().collect::<Vec<_>>(), root, false).unwrap().libraries
    };

    assert_eq!(digest(&[&one]), digest(&[&plain, &library("repacked.jar", 2020, "1")]));
    let class_paths: [&[&PathBuf]; 6] =
        [&[&one], &[&other], &[&one, &other], &[&other, &one], &[&shadow, &one], &[&one, &shadow]];
    assert_eq!(BTreeSet::from(class_paths.map(digest)).len(), class_paths.len());
}

#[test]
fn a_multi_release_entry_counts_for_its_class() {
    let root = tempfile::tempdir().unwrap();
    let digest = |release: &str, content| {
        let versioned = format!("META-INF/versions/{release}/a/A.class");
        let jar = jar(&root.path().join("build/own.jar"), 2000, &[("a/A.class", "1"), (&versioned, content)]);
        let contents = Contents::read(&[jar], root.path(), false).unwrap();
        contents.entries[contents.find_class("a.A").unwrap()].digest
    };

    assert_eq!(BTreeSet::from([digest("11", "2"), digest("11", "3"), digest("17", "2"), digest("11", "2")]).len(), 3);
}

#[test]
fn resources_lead_to_the_classes_that_they_name() {
    let find =
        |name: &str| ["a/Service", "a/Bean", "a/Stored"].iter().position(|known| *known == name).map(|at| at as u32);
    let targets = |bytes: &[u8]| Links::of_resource(bytes, &find).targets.iter().map(|link| link.0).collect::<Vec<_>>();

    assert_eq!(targets(b"# providers\r\na.Service\r\n"), [0]);
    assert_eq!(targets(b"<bean factory=\"a.Bean.make\"/> a.Other"), [1]);
    assert_eq!(targets(b"\xac\xed\0\x05sr\0\x08a.Storedserial"), [2]);
}

#[test]
fn version_1_opens_whole() {
    let stored = r#"{"inputs":[["class a.B",7],["",9]],"classes":{"a.BTest":{"at":5,"ran_for":{"changed":"class a.B"},"doubt":null,"passes":[{"mode":"changed","tests":2,"was_first":true,"after":3,"inputs":[0]}]},"a.CTest":{"at":5,"ran_for":null,"doubt":"flaky","passes":[]}},"graph":[1]}"#;

    let passes: Passes = serde_json::from_str(stored).unwrap();

    assert_eq!(serde_json::to_string(&passes.compacted(|_, _| true)).unwrap(), stored);
}

#[test]
fn of_two_concurrent_builds_the_later_answers_for_a_class_with_its_own_inputs() {
    let build = |at, class: &str, input: &str| {
        let mut passes = Passes::default();
        let inputs = vec![passes.intern(input.into(), at)];
        passes.divisions.insert(inputs[0], Packed::from_iter([at]));
        let record = passes.classes.entry(class.into()).or_default();
        record.at = at;
        record.add(Pass {
            mode: Mode::Changed,
            tests: 1,
            was_first: false,
            after: 0,
            inputs,
            bodies: Packed::default(),
        });
        passes
    };
    let mut merged = build(2, "A", "later");

    merged.merge(build(1, "A", "earlier"));
    merged.merge(build(1, "B", "other"));

    let input_of = |class: &str| merged.inputs[merged.classes[class].passes[0].inputs[0] as usize].0.as_str();
    assert_eq!([input_of("A"), input_of("B")], ["later", "other"]);
    let division_of = |class: &str| merged.divisions[&merged.classes[class].passes[0].inputs[0]].numbers();
    assert_eq!([division_of("A"), division_of("B")], [[2], [1]]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn a_reach_changes_just_when_it_holds_the_changed_class(
        edges in prop::collection::vec(prop::collection::vec(0..12usize, 0..3), 12),
        changed in 0..12usize,
    ) {
        let graph = |change: u64| {
            let entry = |id: usize| Entry {
                raw: 0,
                digest: 100 + id as u64 + if id == changed { change } else { 0 },
                links: Links {
                    targets: edges[id].iter().map(|&target| (target as u32, Mention::Anywhere)).collect(),
                    ..Links::default()
                },
            };
            let names = (0..12).map(|id| format!("C{id:02}.class")).collect();
            Graph::of(&Contents { names, entries: (0..12).map(entry).collect(), ..Contents::default() })
        };
        let (before, after) = (graph(0), graph(50));
        let witnesses = after.witnesses(|id| id == changed);

        for (id, witness) in witnesses.into_iter().enumerate() {
            let reaches = closure([id], |id| edges[id].clone()).contains(&changed);
            prop_assert_eq!(before.reach(id) != after.reach(id), reaches);
            prop_assert_eq!(witness, reaches.then_some(changed));
        }
    }
}
