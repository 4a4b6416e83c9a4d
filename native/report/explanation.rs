//! What `explain` prints.

use super::Console;
use super::console::{count, list, printable};
use super::json::Finding;
use crate::classes::ClassId;
use crate::footprint::{Analysis, Dependency, Footprint, Footprints, Party};
use crate::select::{Passes, Selection};

const FINDINGS_LISTED: usize = 30;
const ALIKE_LISTED: usize = 3;

impl Console<'_> {
    pub fn explanation(
        &self,
        analysis: &Analysis,
        (passes, selection): (&Passes, Option<&Selection>),
        class: ClassId,
        method: Option<&str>,
    ) -> String {
        let choices =
            self.choices(passes, selection, class).into_iter().map(|line| format!("\n  {}", printable(&line)));
        self.dependencies(analysis, class, method) + &choices.collect::<String>()
    }

    fn dependencies(&self, analysis: &Analysis, class: ClassId, method: Option<&str>) -> String {
        let (footprints, name) = (analysis.footprints, &self.classes[class].name);
        let Some(footprint) = footprints.of_unchanged(&self.classes[class]) else {
            if self.classes[class].facts.is_abstract {
                return self.line(&format!("{name} is abstract, so its tests are recorded with its subclasses"));
            }
            let state = if footprints.is_stale(&self.classes[class]) {
                "has changed since it was recorded"
            } else {
                "has not been recorded"
            };
            return self.line(&format!("{name} {state}; run {} -Devenfork.record=true", self.suite.stock_command));
        };
        let is_subject = |party: &Party| {
            let test = || party.step.test.and_then(|test| footprints.name(test).rsplit('#').next());
            party.class == class && method.is_none_or(|method| test().is_none_or(|test| test == method))
        };
        let (mut needs, mut needed, mut within) = (Vec::new(), Vec::new(), Vec::new());
        for dependency in &analysis.dependencies {
            match is_subject(&dependency.writer) {
                true if method.is_none() && dependency.is_within_a_class() => {
                    within.push((dependency, dependency.others().collect()))
                }
                true => needed.push((dependency, dependency.others().collect())),
                false => {
                    let own: Vec<Party> = dependency.others().filter(is_subject).collect();
                    needs.extend((!own.is_empty()).then_some((dependency, own)));
                }
            }
        }
        let subject = method.map_or(name.clone(), |method| format!("{name}#{method}"));
        let mut lines = vec![format!("evenfork {}: {subject}", self.suite.name)];
        lines.extend(extent(footprints, footprint).into_iter().map(|line| format!("  {line}")));
        if needs.is_empty() && needed.is_empty() && within.is_empty() {
            let none =
                if footprint.gaps.is_empty() { "No dependency was found." } else { "Its dependencies are unknown." };
            lines.push(format!("  {none}"));
        }
        for (title, found) in
            [("It depends on:", needs), ("These depend on it:", needed), ("Between its own tests:", within)]
        {
            lines.extend((!found.is_empty()).then(|| format!("  {title}")));
            let listed = worth_listing(&found);
            lines.extend(
                listed.iter().flat_map(|(dependency, others)| paragraph(self.finding(footprints, dependency, others))),
            );
            let more = found.len() - listed.len();
            lines.extend((more > 0).then(|| format!("    and {more} more, in report.html")));
        }
        lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
    }
}

type Concern<'a> = (&'a Dependency<'a>, Vec<Party<'a>>);

/// Most tests may leak the same state, and they must not crowd out the other findings.
fn worth_listing<'a>(found: &'a [Concern]) -> Vec<&'a Concern<'a>> {
    let alike = found.chunk_by(|(a, _), (b, _)| (a.resource, a.relation) == (b.resource, b.relation));
    alike.flat_map(|alike| alike.iter().take(ALIKE_LISTED)).take(FINDINGS_LISTED).collect()
}

/// How much the class touches, and what the recording could not follow.
fn extent(footprints: &Footprints, footprint: &Footprint) -> Vec<String> {
    let resources = footprint.touches.iter().map(|touch| touch.resource).chain(footprint.reads.iter().copied());
    let names: Vec<&str> = resources.map(|name| footprints.name(name)).collect();
    let of_kind = |kind: &'static str| names.iter().filter_map(move |name| name.strip_prefix(kind)?.strip_prefix(' '));
    let jars = footprint.code.iter().filter(|&&code| footprints.name(code).ends_with(".jar")).count();
    let mut counts = vec![count(footprint.code.len() - jars, "class"), count(jars, "jar")];
    let kinds = [
        ("field", "static field"),
        ("property", "property"),
        ("env", "environment variable"),
        ("file", "file"),
        ("resource", "resource"),
        ("port", "port"),
    ];
    counts.extend(kinds.map(|(kind, noun)| count(of_kind(kind).count(), noun)));
    counts.retain(|text| !text.starts_with("0 "));
    let mut lines =
        vec![format!("Its class touches {}.", if counts.is_empty() { "nothing".into() } else { counts.join(", ") })];
    let mut say = |start: &str, items: Vec<&str>| {
        lines.extend((!items.is_empty()).then(|| format!("{start} {}.", list(items.into_iter()))))
    };
    say("It starts", of_kind("process").collect());
    say("It opens a connection", of_kind("connection").collect());
    say("It may touch more:", footprint.gaps.iter().map(|&gap| footprints.name(gap)).collect());
    lines.extend(
        footprint.is_partial.then(|| "It was filtered or failed when it was recorded, so it may touch more.".into()),
    );
    lines
}

fn paragraph(finding: Finding) -> Vec<String> {
    let mut lines = vec![format!("    {}", finding.sentence)];
    for stack in finding.stacks {
        lines.push(format!("      {}", stack.title));
        lines.extend(stack.frames.iter().map(|frame| format!("        at {frame}")));
    }
    lines
}
