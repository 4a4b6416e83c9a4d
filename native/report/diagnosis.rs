//! What `diagnose` prints.

use super::Console;
use crate::classes::ClassId;
use crate::settings::{Effect, Rule};
use crate::suite::Tool;
use crate::verdict::{Diagnosis, Selector};

impl Console<'_> {
    pub fn diagnosing(&self, class: ClassId) -> String {
        self.line(&format!("diagnosing {}; this runs it, and parts of the suite, many times", self.classes[class].name))
    }

    pub fn diagnosis(&self, diagnosis: &Diagnosis, failing: &Selector) -> String {
        let names = |selectors: &[Selector]| {
            selectors.iter().map(|selector| self.selector(selector)).collect::<Vec<_>>().join(", ")
        };
        let alone = self.command(std::slice::from_ref(failing));
        let with_patient = |others: &[Selector]| [others, std::slice::from_ref(failing)].concat();
        let rule = |others: &[Selector], effect| {
            let classes =
                with_patient(others).iter().map(|selector| self.classes[selector.class].name.clone()).collect();
            Some(Rule { classes, effect })
        };
        let (finding, reproduce, remedy) = match diagnosis {
            Diagnosis::Broken => ("is broken: it fails alone, and after the other classes".into(), Some(alone), None),
            Diagnosis::Flaky { failures, runs } => (
                format!("is flaky alone: it failed {failures} of {runs} runs ({}%)", 100 * failures / runs),
                Some(alone),
                None,
            ),
            Diagnosis::Needs(others) => (
                format!("needs {} to run first", names(others)),
                Some(alone),
                rule(others, Effect { together: true, ..Effect::default() }),
            ),
            Diagnosis::PollutedBy(others) => {
                let command = self.command(&with_patient(others));
                (
                    format!("is polluted by {}", names(others)),
                    Some(command),
                    rule(&[], Effect { fresh: true, ..Effect::default() }),
                )
            }
            Diagnosis::CollidesWith(others) => {
                let forks =
                    if self.suite.tool == Tool::Maven { " -DforkCount=2" } else { " (with maxParallelForks = 2)" };
                let lock =
                    Effect { lock: Some(format!("beside {}", self.classes[failing.class].name)), ..Effect::default() };
                (
                    format!("collides with {}", names(others)),
                    Some(self.command(&with_patient(others)) + forks),
                    rule(others, lock),
                )
            }
            Diagnosis::SensitiveToLoad => {
                let remedy = rule(&[], Effect { alone: true, ..Effect::default() });
                (
                    "is sensitive to load: it fails only while all cores are busy".into(),
                    Some(alone + " (on a busy machine)"),
                    remedy,
                )
            }
            Diagnosis::NothingFound => {
                ("passed alone, after and beside the other classes, and under load".into(), None, None)
            }
        };
        let mut lines = vec![self.line(&format!("{} {finding}", self.selector(failing)))];
        lines.extend(reproduce.map(|command| self.line(&format!("to reproduce it: {command}"))));
        lines.extend(
            remedy.map(|rule| {
                format!("{}\n{rule}", self.line("until it is fixed, this rule in evenfork.toml avoids it:"))
            }),
        );
        lines.join("\n")
    }

    fn selector(&self, selector: &Selector) -> String {
        let name = &self.classes[selector.class].name;
        if selector.methods.is_empty() { name.clone() } else { format!("{name}#{}", selector.methods.join("+")) }
    }

    /// A command for the stock build that runs these, in this order where the tool can be told one.
    fn command(&self, selectors: &[Selector]) -> String {
        let arguments = match self.suite.tool {
            Tool::Maven => {
                let tests: Vec<String> = selectors.iter().map(|selector| self.selector(selector)).collect();
                let order = match selectors {
                    [_] => "",
                    _ if tests.is_sorted() => " -Dsurefire.runOrder=alphabetical",
                    _ => " -Dsurefire.runOrder=reversealphabetical",
                };
                format!("{}{order}", quote(&format!("-Dtest={}", tests.join(","))))
            }
            Tool::Gradle => {
                let filters = selectors.iter().flat_map(|Selector { class, methods }| {
                    let name = &self.classes[*class].name;
                    methods
                        .iter()
                        .map(move |method| format!("{name}.{method}"))
                        .chain(methods.is_empty().then(|| name.clone()))
                });
                filters.map(|filter| format!("--tests {}", quote(&filter))).collect::<Vec<_>>().join(" ")
            }
        };
        format!("{} -Devenfork.skip=true {arguments}", self.suite.stock_command)
    }
}

/// Makes one word of the text for a POSIX shell.
fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
