//! The short summary for a CI job's page.

use super::console::{count, duration, printable};
use super::json::{Ending, Outcome, Run, SuiteRun, TestRun};

const TESTS_LISTED: usize = 10;
const ADVICE_LISTED: usize = 3;
const MESSAGE_CHARACTERS: usize = 200;

pub fn summary(run: &Run) -> String {
    let mut blocks = vec![format!("### Evenfork: {}", headline(run))];
    let saved = (run.saved.0 > 0.0).then(|| format!("An estimated {} less than stock.", duration(run.saved.0)));
    let bound = run.bound.as_ref().map(|bound| format!("Bounded by {}.", text(bound)));
    blocks.push(saved.into_iter().chain(bound).collect::<Vec<_>>().join(" "));
    let mut section = |title: &str, most: usize, items: Vec<String>| {
        let more = items.len().checked_sub(most + 1).map(|more| format!("and {} more", more + 1));
        let lines: String = items.into_iter().take(most).chain(more).map(|item| format!("\n- {item}")).collect();
        blocks.extend((!lines.is_empty()).then(|| format!("**{title}**\n{lines}")));
    };
    let faults = run.suites.iter().flat_map(|suite| &suite.faults).map(|fault| text(fault));
    section("Failed", TESTS_LISTED, faults.chain(listed(run, Outcome::Failed)).collect());
    section("Flaky", TESTS_LISTED, listed(run, Outcome::Flaky).collect());
    let mut advice: Vec<_> =
        run.suites.iter().flat_map(|suite| suite.advice.iter().map(move |it| (suite, it))).collect();
    advice.sort_by(|a, b| b.1.saves.0.total_cmp(&a.1.saves.0));
    let advice = advice.iter().take(ADVICE_LISTED).map(|(suite, advice)| {
        let place = if run.suites.len() > 1 { format!(" in {}", text(&suite.name)) } else { String::new() };
        format!("{}{place}: {}. {}", duration(advice.saves.0), text(&advice.finding), text(&advice.remedy))
    });
    section("What would save most", ADVICE_LISTED, advice.collect());
    let stock = run.stepped_aside.iter().map(|aside| text(&format!("{}: {}", aside.suite, aside.reason)));
    section("Ran as stock", TESTS_LISTED, stock.collect());
    blocks.retain(|block| !block.is_empty());
    format!("\n{}\n", blocks.join("\n\n"))
}

fn headline(run: &Run) -> String {
    let with = |outcome| tests(run).filter(|(_, test)| test.outcome == outcome).count();
    let all = format!("{} in {}", count(tests(run).count(), "test"), duration(run.seconds.0));
    match run.result {
        Ending::Unknown => "all suites ran as stock".into(),
        Ending::Passed => format!("passed, {all}"),
        Ending::Cancelled => format!("cancelled after {all}"),
        Ending::Failed if with(Outcome::Failed) == 0 => format!("failed, {all}"),
        Ending::Failed => format!("{} failed of {all}", with(Outcome::Failed)),
    }
}

/// Each with the name of its class.
fn tests(run: &Run) -> impl Iterator<Item = (&str, &TestRun)> {
    let classes = run.suites.iter().flat_map(|suite: &SuiteRun| &suite.classes);
    classes.flat_map(|class| class.tests.iter().map(|test| (class.name.as_str(), test)))
}

fn listed(run: &Run, outcome: Outcome) -> impl Iterator<Item = String> {
    tests(run).filter(move |(_, test)| test.outcome == outcome).map(|(class, test)| {
        let first_line = test.failure.iter().filter_map(|failure| failure.message.lines().find(|it| !it.is_empty()));
        let message: String =
            first_line.flat_map(|line| ": ".chars().chain(line.chars())).take(MESSAGE_CHARACTERS).collect();
        text(&format!("{class}#{}{message}", test.name))
    })
}

/// Markdown lets a backslash stand before any ASCII punctuation, and then takes that as it is.
fn text(raw: &str) -> String {
    let escaped = |c: char| (c.is_ascii_punctuation() && c != ',').then_some('\\').into_iter().chain([c]);
    printable(raw).chars().flat_map(escaped).collect()
}
