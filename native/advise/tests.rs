use std::fs;

use super::audit::audit;
use super::*;
use crate::suite::Tool;
use crate::verdict::Outcome;

/// Each class with its seconds and its tests' outcomes, and the names of the broken files.
fn read(files: &[(&str, &[u8])]) -> (Vec<String>, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, content)| fs::write(folder.path().join(name), content).unwrap());
    let reports = junit_xml::read(folder.path());
    let class = |(name, class): (&String, &ClassReport)| {
        let outcomes: Vec<Outcome> = class.tests.iter().map(|test| test.outcome).collect();
        format!("{name} {} {outcomes:?}", class.wall)
    };
    let broken = reports.broken.iter().map(|(path, _)| path.file_name().unwrap().to_str().unwrap().into());
    (reports.classes.iter().map(class).collect(), broken.collect())
}

#[test]
fn reports_count_for_the_class_that_a_fork_is_handed() {
    let nested = br#"<testsuite name="a.OuterTest$In" time="2"><testcase name="x" classname="a.OuterTest$In" time="2">
        <flakyFailure type="E"><stackTrace>&lt;</stackTrace></flakyFailure></testcase></testsuite>"#;
    let of_a_suite =
        br#"<testsuite name="a.AllTests" time="1,203.5"><testcase name="x" classname="a.One" time="1,200.0">
        <error/></testcase><testcase name="x" classname="a.Two" time="0,5"><skipped/></testcase></testsuite>"#;
    let testng = br#"<testsuite name="TestSuite" time="9"><testcase name="x" classname="a.NgTest" time="4"/>
        <testcase name="x" classname="Ng2Test" time="1"/></testsuite>"#;
    let again =
        br#"<testsuite name="a.NgTest" time="4"><testcase name="x" classname="a.NgTest" time="4"/></testsuite>"#;
    let display_name = br#"<testsuite name="Cart.add" time="3"><testcase name="adds()" classname="a.CartTest" time="1">
        <failure message="m">trace</failure></testcase><system-out><![CDATA[<testcase>]]></system-out></testsuite>"#;
    let ant = br#"<testsuites><testsuite package="a" name="AntTest" time="7"><properties/>
        <testcase name="x" classname="a.AntTest" time="6"/></testsuite></testsuites>"#;

    let (classes, broken) = read(&[
        ("1.xml", br#"<testsuite name="a.OuterTest(java17)" time="2.5" tests="0"/>"#),
        ("2.xml", nested),
        ("3.xml", of_a_suite),
        ("4.xml", testng),
        ("5.xml", again),
        ("6.xml", display_name),
        ("7.xml", ant),
        ("failsafe-summary.xml", b"<failsafe-summary><completed>1</completed></failsafe-summary>"),
    ]);

    let expected = [
        "Ng2Test 1 [Passed]",
        "a.AllTests 1203.5 [Failed, Skipped]",
        "a.AntTest 7 [Passed]",
        "a.CartTest 3 [Failed]",
        "a.NgTest 4 [Passed]",
        "a.OuterTest 2.5 [Passed]",
    ];
    assert_eq!((classes, broken), (expected.map(String::from).into(), vec![]));
}

#[test]
fn any_encoding_reads_alike_and_a_broken_file_is_named() {
    let xml = |encoding: &str| {
        format!(
            "<?xml version='1.0' encoding='{encoding}'?>\r\n<testsuite name='a.É'><testcase name='x' time='1'/></testsuite>"
        )
    };
    let latin: Vec<u8> = xml("ISO-8859-1").chars().map(|c| c as u8).collect();
    let wide: Vec<u8> = format!("\u{feff}{}", xml("UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let plain = xml("UTF-8");

    for content in [latin, wide, format!("\u{feff}{plain}").into()] {
        let (classes, broken) = read(&[
            ("cut.xml", &plain.as_bytes()[..plain.len() - "</testsuite>".len()]),
            ("empty.xml", b""),
            ("good.xml", &content),
            ("soon.xml", b"<testsuite name='a.B' time='soon'/>"),
            ("zeros.xml", &[0xff; 40]),
        ]);

        assert_eq!(classes, ["a.É 1 [Passed]"]);
        assert_eq!(broken, ["cut.xml", "empty.xml", "soon.xml", "zeros.xml"]);
    }
}

/// The forks, whether threads run over classes and over methods, and the first word of each finding.
fn audited(tool: Tool, library: &str, settings: &str) -> (usize, bool, bool, String) {
    let pairs = settings.split(' ').filter_map(|pair| pair.split_once('='));
    let pairs = pairs.map(|(name, value)| (name.replace("J.", "junit.jupiter.execution.parallel."), value.to_string()));
    let (properties, mut given): (Vec<_>, Vec<_>) = pairs.partition(|(name, _)| name.contains('.'));
    given.insert(0, ("version".into(), "3.5.4".into()));
    let stock_forks = if tool == Tool::Gradle { 8 } else { 1 };
    let suite = Suite {
        tool,
        stock_forks,
        properties,
        class_path: library.split(' ').map(Into::into).collect(),
        ..Suite::default()
    };
    let Audit { forks, threads, findings, .. } = audit(&suite, given, 4);
    let subjects: Vec<&str> = findings.iter().filter_map(|finding| finding.split(' ').next()).collect();
    (
        forks,
        threads.over_classes,
        threads.over_methods,
        subjects.join(" ").replace("junit.jupiter.execution.parallel.", "J."),
    )
}

#[test]
fn the_mode_is_what_takes_effect() {
    let (old, jupiter) = ("junit-4.13.jar", "junit-jupiter-api-5.13.jar junit-platform-commons-1.13.jar");
    let cases = [
        (old, "", (1, false, false, "")),
        (old, "forkCount=1.5C", (6, false, false, "")),
        (old, "forkCount=2 version=2.12.4", (1, false, false, "forkCount")),
        (old, "forkMode=perthread threadCount=3 version=2.22.2", (3, false, false, "")),
        (old, "forkMode=always", (1, false, false, "forkMode")),
        (old, "forkMode=never version=3.0.0-M5", (0, false, false, "")),
        (
            old,
            "parallel=methods threadCount=2 useUnlimitedThreads=true version=3.6.1",
            (1, false, true, "useUnlimitedThreads"),
        ),
        ("testng-7.jar", "parallel=tests", (1, false, false, "parallel=tests")),
        (old, "forkCount=0 argLine=-ea", (0, false, false, "argLine")),
        (old, "threadCount=4", (1, false, false, "threadCount")),
        (old, "parallel=methods threadCount=4 forkCount=2", (2, false, true, "")),
        (old, "parallel=classes", (1, true, false, "parallel=classes")),
        (old, "parallel=all useUnlimitedThreads=true threadCount=2", (1, true, true, "threadCount")),
        (old, "parallel=classes threadCount=2 reuseForks=false", (1, false, false, "threads")),
        (old, "J.enabled=true", (1, false, false, "J.enabled")),
        (jupiter, "parallel=methods threadCount=4", (1, false, false, "parallel threadCount")),
        (jupiter, "J.enabled=true", (1, false, false, "J.enabled")),
        (jupiter, "J.mode.default=concurrent", (1, false, false, "J.mode.default")),
        (jupiter, "J.enabled=true J.mode.default=concurrent", (1, true, true, "")),
        (
            jupiter,
            "J.enabled=true J.mode.classes.default=concurrent J.config.fixed.parallelism=2",
            (1, true, false, "J.config.fixed.parallelism"),
        ),
    ];

    for (library, settings, (forks, classes, methods, findings)) in cases {
        assert_eq!(audited(Tool::Maven, library, settings), (forks, classes, methods, findings.into()), "{settings}");
    }
    assert_eq!(audited(Tool::Gradle, jupiter, "workers=2"), (2, false, false, "maxParallelForks=8".into()));
}

#[test]
fn reports_from_elsewhere_go_to_the_suite_that_includes_their_class() {
    let sources = tempfile::tempdir().unwrap();
    let names = ["a.CartTest", "a.CartIT", "a.CartIntegrationTest", "a.GoneTest"];
    fs::create_dir(sources.path().join("a")).unwrap();
    names[..3].iter().for_each(|name| fs::write(sources.path().join(name.replace('.', "/") + ".java"), "").unwrap());
    let members = |key, pattern, integration| {
        let request = Message::new("advise").with("source-folder", sources.path().display()).with(key, pattern);
        let members = Members::new(&request, &Suite { integration, ..Suite::default() });
        names.into_iter().filter(|name| members.has(name, true)).collect::<Vec<_>>()
    };

    assert_eq!(members("exclude", "**/*IntegrationTest.java", false), ["a.CartTest"]);
    assert_eq!(members("exclude", "", true), ["a.CartIT"]);
    assert_eq!(members("include", "a.*IntegrationTest, Other", true), ["a.CartIntegrationTest"]);
}
