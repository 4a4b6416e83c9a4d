use std::fs;

use serde_json::{Value, json};

use super::Report;
use super::json::{Ending, Seconds, SuiteRun};

fn suite(name: &str, start: f64, seconds: f64, result: Ending) -> SuiteRun {
    let bound = Some(format!("the bound of {name}"));
    SuiteRun {
        name: name.into(),
        start: Seconds(start),
        seconds: Seconds(seconds),
        result,
        bound,
        ..Default::default()
    }
}

fn written(suites: Vec<SuiteRun>) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let mut report = Report::new(folder.path().into(), "project".into(), 0, 2);
    suites.into_iter().for_each(|suite| report.add(suite));
    report.write(&[], None);
    serde_json::from_slice(&fs::read(folder.path().join("run.json")).unwrap()).unwrap()
}

#[test]
fn the_wall_time_is_that_in_which_any_suite_ran() {
    let times = [("late", 30.0, 5.0), ("long", 1.0, 10.0), ("within", 2.0, 3.0), ("across", 9.0, 4.0)];

    let run =
        written(times.into_iter().map(|(name, start, seconds)| suite(name, start, seconds, Ending::Passed)).collect());

    assert_eq!((&run["seconds"], &run["bound"]), (&json!(17.0), &json!("the bound of long, in long")));
}

#[test]
fn a_retry_decides_for_its_suite_and_a_namesake_does_not() {
    let second = |is_retry| SuiteRun { is_retry, ..suite("a", 1.0, 1.0, Ending::Passed) };
    let run = |is_retry| written(vec![second(is_retry), suite("a", 0.0, 1.0, Ending::Failed)]);

    assert_eq!((&run(true)["result"], &run(true)["suites"][0]["seconds"]), (&json!("passed"), &json!(2.0)));
    assert_eq!(run(false)["result"], "failed");
}

#[test]
fn a_folder_that_cannot_be_written_costs_a_warning() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut report = Report::new(file.path().join("evenfork"), "project".into(), 0, 2);
    report.add(suite("a", 0.0, 1.0, Ending::Passed));

    assert!(report.write(&[], None).text("warn").contains("cannot write the report"));
}
