//! All the text that users read, made once for both build tools.

mod advice;
mod audit;
mod console;
mod diagnosis;
mod explanation;
mod files;
mod findings;
mod flaky_xml;
pub mod json;
mod markdown;
mod past;
mod results;
mod selection;
mod tally;
#[cfg(test)]
mod tests;

pub use audit::Outlook;
pub use console::{Console, Progress, count, list, printable};
pub use files::Report;
pub use flaky_xml::{Flake, attribute, mark_flakes};
pub use tally::Tally;

use crate::suite::Tool;

pub fn help(tool: &str) -> String {
    let [plan, verify] = match Tool::named(tool) {
        Tool::Maven => ["evenfork:plan", "evenfork:verify-shards"],
        Tool::Gradle => ["evenforkPlan", "evenforkVerifyShards"],
    };
    let [help, advise, diagnose, explain] = match Tool::named(tool) {
        Tool::Maven => ["evenfork:help", "evenfork:advise", "evenfork:diagnose -Dtest=X", "evenfork:explain -Dtest=X"],
        Tool::Gradle => ["evenforkHelp", "evenforkAdvise", "evenforkDiagnose -Dtest=X", "evenforkExplain -Dtest=X"],
    };
    format!(
        r#"evenfork runs the build's tests in balanced forks, with the stock build's verdict.

Goals
  {help:28}prints this text
  {advise:28}audits the parallel settings, and predicts the gain from XML reports (-Dreports=<folder>)
  {diagnose:28}finds out why the class X fails
  {explain:28}shows what X depends on, what depends on it, and why it is selected
  {plan:28}writes the plan by which shards divide the classes
  {verify:28}checks that the shards ran every class once, and merges their results (-Dreceipts=<folder>)

Keys, in evenfork.toml at the build's root or as -Devenfork.<key>=<value>
  skip = true                 runs the stock build
  forks = "auto"              or a number; either also spreads integration tests
  history = "<folder>"        where timings are kept; by default in the build tool's cache
  flaky = "report"            or "fail": whether a failure that was cleared fails the build
  record = true               records what tests touch, to find their dependencies
  benign = ["field a.B#c"]    state that ties no test to another
  select = "all"              or "changed", "static" or "modules": runs only what a change can affect
  coverage = "full"           or "partial": whether a build that measures coverage may select
  shard = "2/4"               or "ci": runs one CI machine's part of the classes
  plan = "<file>"             the plan that balances the shards

Rules, in evenfork.toml
  [[rule]]
  classes = ["*DatabaseTest"]
  lock = "database"           these never overlap with others that hold the lock
  alone = true                nothing else runs meanwhile
  together = true             one JVM for them all, in the order listed
  fresh = true                a JVM for each, with the stock flags
  unsplit = true              all of a class's methods run in one fork"#
    )
}
