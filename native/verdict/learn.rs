//! Derives from each cleared failure the narrowest rule that avoids it.

use std::collections::BTreeSet;

use super::{Cancelled, Doubt, Ending, Judge, Report, Runner, Suspect, bisect};
use crate::classes::ClassId;
use crate::plan::Assignment;
use crate::settings::{Effect, Rule};

/// Probes may take this long, or half as long as the suite did. Past that, rules are wider.
const PROBE_SECONDS: f64 = 30.0;
/// A failure beside more classes than this points at the load, not at one of them.
const MOST_NEIGHBOURS: usize = 8;
/// A class runs alone instead if its neighbours take longer than this, and so many times its own length.
const LOCK_SECONDS: f64 = 15.0;
const LOCK_FACTOR: f64 = 3.0;

impl<R: Runner> Judge<'_, R> {
    pub(super) fn learn(&mut self) -> Result<(), Cancelled> {
        let deadline = self.runner.seconds() + PROBE_SECONDS.max(self.runner.seconds() / 2.0);
        let in_force = self.case.history.rules_in_force(self.case.classes);

        for (class, suspect) in self.verdict.cleared.clone() {
            if suspect.was_sliced {
                self.add_rule(vec![class], Effect { unsplit: true, ..Effect::default() });
                continue;
            }
            let name = &self.case.classes[class].name;
            let has_rule = |effect: fn(&Effect) -> bool| {
                in_force.iter().any(|rule| rule.classes.contains(name) && effect(&rule.effect))
            };
            // Whether it passes after these classes; unknown when there is no time to try.
            let passes_after = |judge: &mut Self, earlier: &[ClassId], stock_flags: bool| {
                let report = judge.probe_before(deadline, [earlier, &[class]].concat(), stock_flags)?;
                Ok(report.map(|report| passes(&report, class, &suspect)))
            };
            let passes_alone = match suspect.passes_alone {
                None if !self.case.suite.jvm_per_class() => passes_after(self, &[], true)?,
                known => known,
            };
            if passes_alone == Some(false) && class > 0 {
                let earlier: Vec<ClassId> = (0..class).collect();
                let mut needed = bisect::narrow(&earlier, |part| Ok(passes_after(self, part, true)? == Some(true)))?;
                needed.push(class);
                self.add_rule(needed, Effect { together: true, ..Effect::default() });
                continue;
            }
            // Its fork once more, but with the machine to itself.
            let as_before = suspect.before.is_empty() && suspect.stock_flags;
            let fork_is_harmless =
                if as_before { Some(true) } else { passes_after(self, &suspect.before, suspect.stock_flags)? };
            let neighbours = self.neighbours(&suspect);
            let fresh = Effect { fresh: true, ..Effect::default() };
            if has_rule(|effect| effect.fresh || effect.unsplit || effect.lock.is_some()) {
                // A narrower rule has already failed to help.
                self.add_rule(vec![class], Effect { alone: true, ..fresh });
                continue;
            }
            if fork_is_harmless != Some(true) {
                self.add_rule(vec![class], fresh);
            }
            if fork_is_harmless == Some(false) {
                continue;
            }
            // A lock also keeps the neighbours from each other, and from being sliced.
            let lock_is_cheap =
                self.cost(neighbours.iter().copied()) <= LOCK_SECONDS + LOCK_FACTOR * self.cost([class]);
            if (1..=MOST_NEIGHBOURS).contains(&neighbours.len()) && lock_is_cheap {
                self.keep_apart(class, neighbours, &in_force);
            } else {
                self.add_rule(vec![class], Effect { alone: true, ..Effect::default() });
            }
        }
        Ok(())
    }

    /// Probes these classes in a fresh JVM, if that can be done in time.
    fn probe_before(
        &mut self,
        deadline: f64,
        classes: Vec<ClassId>,
        stock_flags: bool,
    ) -> Result<Option<Report>, Cancelled> {
        if self.halted || self.runner.seconds() + self.cost(classes.iter().copied()) > deadline {
            return Ok(None);
        }
        self.probe(Assignment { stock_flags, ..self.in_isolation(classes) }).map(Some)
    }

    /// Runs an assignment only to see what happens; the build tool hears nothing of it.
    pub(super) fn probe(&mut self, assignment: Assignment) -> Result<Report, Cancelled> {
        let (report, _) = self.run_one(assignment)?;
        self.runner.discard(report.assignment.unit.id);
        Ok(report)
    }

    /// The classes that were running in other forks when the suspect went wrong.
    fn neighbours(&self, suspect: &Suspect) -> BTreeSet<ClassId> {
        let (from, to) = suspect.window;
        self.spans
            .iter()
            .filter(|(_, fork, start, end)| *fork != suspect.fork && *start <= to && *end >= from)
            .map(|span| span.0)
            .collect()
    }

    /// Classes that collide with a common third most likely want the same resource, so they share its lock.
    fn keep_apart(&mut self, class: ClassId, mut classes: BTreeSet<ClassId>, in_force: &[Rule]) {
        classes.insert(class);
        let mut names: BTreeSet<String> = classes.iter().map(|&id| self.case.classes[id].name.clone()).collect();
        let shares_a_class =
            |rule: &Rule| rule.effect.lock.is_some() && rule.classes.iter().any(|name| names.contains(name));
        let merged: Vec<Rule> = self.verdict.learned.extract_if(.., |rule| shares_a_class(rule)).collect();
        let known_lock =
            in_force.iter().chain(&merged).find(|rule| shares_a_class(rule)).and_then(|rule| rule.effect.lock.clone());
        let lock = known_lock.unwrap_or_else(|| format!("beside {}", self.case.classes[class].name));
        names.extend(merged.into_iter().flat_map(|rule| rule.classes));
        self.verdict.learned.push(Rule {
            classes: names.into_iter().collect(),
            effect: Effect { lock: Some(lock), ..Effect::default() },
        });
    }

    pub(super) fn add_rule(&mut self, classes: Vec<ClassId>, effect: Effect) {
        let classes = classes.into_iter().map(|id| self.case.classes[id].name.clone()).collect();
        self.verdict.learned.push(Rule { classes, effect });
    }
}

fn passes(report: &Report, class: ClassId, suspect: &Suspect) -> bool {
    let doubted = if suspect.doubt == Doubt::Crashed { &[][..] } else { &suspect.tests };
    report.ending == Ending::Finished && report.of(class).clears(doubted)
}
