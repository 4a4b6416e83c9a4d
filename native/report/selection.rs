//! Says which classes run, and why.

use std::collections::BTreeMap;

use super::Console;
use super::console::{count, duration};
use crate::classes::ClassId;
use crate::select::{Mode, Passes, Reason, Selection};

const REASONS_LISTED: usize = 3;

impl Console<'_> {
    pub fn selection(&self, selection: &Selection, asked: Mode) -> String {
        let mut mode = format!("select = {}", asked.name());
        if selection.mode != asked {
            mode += ", by the class graph since tests share a JVM's threads";
        }
        let mut tally: BTreeMap<&Reason, usize> = BTreeMap::new();
        selection.reasons.iter().flatten().for_each(|reason| *tally.entry(reason).or_default() += 1);
        if tally.contains_key(&Reason::Coverage) {
            return self
                .line("all tests run, since the build measures coverage; coverage = \"partial\" lets it select");
        }
        let (selected, all) = (tally.values().sum::<usize>(), count(self.classes.len(), "class"));
        if selected == 0 {
            return self.line(&format!("no change affects its {all} ({mode})"));
        }
        let mut reasons: Vec<(&Reason, usize)> = tally.into_iter().collect();
        reasons.sort_by_key(|&(_, classes)| std::cmp::Reverse(classes));
        let mut texts: Vec<String> = reasons
            .iter()
            .take(REASONS_LISTED)
            .map(|(reason, classes)| format!("{classes} since {}", why(reason)))
            .collect();
        let others: usize = reasons.iter().skip(REASONS_LISTED).map(|(_, classes)| classes).sum();
        texts.extend((others > 0).then(|| format!("{others} for other reasons")));
        self.line(&format!("selected {selected} of {all} ({mode}): {}", texts.join("; ")))
    }

    pub fn left_out(&self, selection: &Selection, classes: &[ClassId], seconds: f64) -> String {
        let tests: Vec<usize> = selection.tests_in(classes, self.classes).filter(|&tests| tests > 0).collect();
        self.line(&format!(
            "left out {} in {}, which saved about {} of test time",
            count(tests.iter().sum(), "test"),
            count(tests.len(), "class"),
            duration(seconds)
        ))
    }

    /// For `explain`: what the last run that selected did with a class, and what one would do now.
    pub(super) fn choices(&self, passes: &Passes, now: Option<&Selection>, id: ClassId) -> Vec<String> {
        let class = &self.classes[id];
        let last = passes.last_choice(&class.name).filter(|reason| *reason != Some(&Reason::Recording)).map(|reason| {
            match reason {
                Some(reason) => format!("The last run that selected ran it, since {}.", why(reason)),
                None => "The last run that selected left it out, since it had passed with the same inputs.".into(),
            }
        });
        let next = now.map(|selection| match &selection.reasons[id] {
            Some(reason) => format!("Now it would run, since {}.", why(reason)),
            None => {
                let inputs = selection.pass(id, class).map_or(0, |pass| pass.inputs.len());
                format!("Now it would be left out, since none of its {} has changed.", count(inputs, "input"))
            }
        });
        last.into_iter().chain(next).collect()
    }
}

pub(super) fn why(reason: &Reason) -> String {
    match reason {
        Reason::Changed(input) => format!("{} changed", thing(input)),
        Reason::New => "no pass is on record".into(),
        Reason::Failed => "the last run failed or did not end".into(),
        Reason::Flaky => "the last run was flaky".into(),
        Reason::Uncertain(input) => match input.split_once(' ').unwrap_or_default() {
            ("unknown", gap) => format!("the footprint is unknown ({gap})"),
            ("process" | "connection" | "port", _) => format!("what comes from {input} is unknown"),
            _ => format!("{} changed during the last run, or cannot be read", thing(input)),
        },
        Reason::Moved => "other classes now leave state for it".into(),
        Reason::After(class) => format!("{class} runs and leaves state"),
        Reason::NeededBy(class) => format!("{class} needs it"),
        Reason::Suite => "the suite runs as a whole".into(),
        Reason::Coverage => "the build measures coverage".into(),
        Reason::Recording => "the run records".into(),
    }
}

fn thing(input: &str) -> String {
    match input.split_once(' ').unwrap_or_default() {
        ("all", words) => words.into(),
        ("lines", class) => format!("the lines of {class}"),
        ("reach", _) => "a class in reach".into(),
        ("property", "*") => "the properties".into(),
        ("env", "*") => "the environment".into(),
        _ => input.into(),
    }
}
