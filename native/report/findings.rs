//! Puts dependencies into words, for the console and the page alike.

use std::collections::BTreeSet;

use super::Console;
use super::console::{count, list};
use super::json::{Dependencies, Finding, Resource, Stack};
use crate::footprint::{Analysis, Benign, Dependency, Footprints, Party, Relation, Ties, Trace};

/// For each resource. Those that tie many tests have a dependency for each of them.
const FINDINGS_SHOWN: usize = 200;

impl Console<'_> {
    /// A dependency as far as it concerns `others`, with the stacks of the write and of their first access.
    pub(super) fn finding(&self, footprints: &Footprints, dependency: &Dependency, others: &[Party]) -> Finding {
        let Dependency { resource, relation, writer, .. } = *dependency;
        let name = |party: &Party| self.test_name(footprints, party);
        let mut names: Vec<String> = others.iter().map(name).collect();
        names.dedup();
        let (author, readers) = (name(&writer), list(names.iter().map(String::as_str)));
        let read = if names.len() == 1 { "reads" } else { "read" };
        let sentence = match relation {
            Relation::WriteThenRead => format!("{readers} {read} {resource} as {author} leaves it"),
            Relation::ReadThenWrite => format!("{readers} {read} {resource} before {author} changes it"),
            Relation::Leak => format!(
                "{readers} {read} {resource}, which {author} leaves changed until a later test of its class changes it again"
            ),
            Relation::Exclusive => format!("{readers} cannot use {resource} while {author} does"),
        };
        let stack = |verb: &str, party: &Party, trace: &Option<Trace>| {
            let frames = trace.as_ref().filter(|frames| !frames.is_empty())?;
            let frames = frames.iter().map(|&frame| footprints.name(frame).into()).collect();
            Some(Stack { title: format!("{verb} by {}", name(party)), frames })
        };
        // A change within an object is seen only afterwards; the test got at the object here.
        let write = stack("written", &writer, &writer.step.write)
            .or_else(|| stack("fetched and changed", &writer, &writer.step.read));
        let access = others.iter().find_map(|other| {
            let written = || stack("written", other, &other.step.write).filter(|_| relation == Relation::Exclusive);
            written().or_else(|| stack("read", other, &other.step.read))
        });
        Finding { sentence, stacks: write.into_iter().chain(access).collect() }
    }

    /// A suite class's tests bear the names of other classes.
    fn test_name(&self, footprints: &Footprints, party: &Party) -> String {
        let class = &self.classes[party.class].name;
        match party.step.test.map(|test| footprints.name(test)) {
            Some(test) if test.contains('#') => test.into(),
            Some(test) => format!("{class}#{test}"),
            None => class.clone(),
        }
    }

    pub(super) fn summary(&self, analysis: &Analysis) -> String {
        let recorded = self.classes.iter().filter(|class| analysis.footprints.of_unchanged(class).is_some()).count();
        let within = analysis.dependencies.iter().filter(|found| found.is_within_a_class()).count();
        let between = count(analysis.dependencies.len() - within, "dependency");
        let mut text =
            format!("{} recorded, with {between} between classes and {within} within them", count(recorded, "class"));
        let tied = Ties::of(self.suite, analysis).tied_classes().len();
        if let Some((resource, classes)) = analysis.widest().filter(|_| tied > 0) {
            text +=
                &format!("; the order matters for {}, and {resource} joins the most ({classes})", count(tied, "class"));
        }
        text
    }

    pub fn recorded(&self, analysis: &Analysis) -> String {
        self.line(&self.summary(analysis))
    }

    /// The resources that join the most classes come first.
    pub fn findings(&self, analysis: &Analysis, benign: &[String]) -> Dependencies {
        let footprints = analysis.footprints;
        let resource = |(name, classes, found): (&str, usize, &[Dependency])| Resource {
            name: name.into(),
            classes,
            findings: found
                .iter()
                .take(FINDINGS_SHOWN)
                .map(|one| self.finding(footprints, one, &one.others().collect::<Vec<_>>()))
                .collect(),
            more: found.len().saturating_sub(FINDINGS_SHOWN),
        };
        let mut resources: Vec<Resource> = analysis.by_resource().map(resource).collect();
        resources.sort_by_key(|resource| std::cmp::Reverse(resource.classes));
        Dependencies {
            summary: self.summary(analysis),
            gaps: self.gap_reasons(footprints).into_iter().map(String::from).collect(),
            stale: self.classes.iter().filter(|class| footprints.is_stale(class)).count(),
            resources,
            benign: benign.into(),
            built_in_benign: Benign::built_in().map(String::from).collect(),
        }
    }

    pub(super) fn gap_reasons<'a>(&self, footprints: &'a Footprints) -> BTreeSet<&'a str> {
        let current = self.classes.iter().filter_map(|class| footprints.of_unchanged(class));
        current.flat_map(|footprint| &footprint.gaps).map(|&gap| footprints.name(gap)).collect()
    }

    pub fn gaps(&self, footprints: &Footprints) -> Option<String> {
        let reasons = self.gap_reasons(footprints);
        let text = || format!("some footprints are unknown beyond what they hold: {}", list(reasons.iter().copied()));
        (!reasons.is_empty()).then(|| self.line(&text()))
    }
}
