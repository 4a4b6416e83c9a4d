//! Finds out by experiment why one class fails.

use std::collections::BTreeSet;

use super::{Cancelled, ClassReport, Ending, Happening, Judge, Report, Runner, bisect};
use crate::classes::ClassId;
use crate::plan::Assignment;

/// Runs alone go on up to the larger count while they have taken less than this long.
const RUNS_ALONE: (usize, usize) = (3, 10);
const ALONE_SECONDS: f64 = 20.0;

/// A class, or some of its methods.
#[derive(Debug, Clone, PartialEq)]
pub struct Selector {
    pub class: ClassId,
    pub methods: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Diagnosis {
    Broken,
    Flaky { failures: usize, runs: usize },
    Needs(Vec<Selector>),
    PollutedBy(Vec<Selector>),
    CollidesWith(Vec<Selector>),
    SensitiveToLoad,
    NothingFound,
}

impl<R: Runner> Judge<'_, R> {
    /// Returns the diagnosis, and the methods of the class that were seen to fail.
    /// `under_load` runs its argument while every core is kept busy.
    pub fn diagnose(
        mut self,
        class: ClassId,
        under_load: impl Fn(&mut dyn FnMut()),
    ) -> Result<(Diagnosis, Selector), Cancelled> {
        let mut patient = Patient { class, failed: BTreeSet::new() };
        let diagnosis = self.examine(&mut patient, under_load)?;
        Ok((diagnosis, Selector { class, methods: patient.failed.into_iter().collect() }))
    }

    fn examine(
        &mut self,
        patient: &mut Patient,
        under_load: impl Fn(&mut dyn FnMut()),
    ) -> Result<Diagnosis, Cancelled> {
        let (mut failures, mut runs) = (0, 0);
        while runs < RUNS_ALONE.0 || runs < RUNS_ALONE.1 && self.runner.seconds() < ALONE_SECONDS {
            failures += usize::from(self.fails_after(patient, &[], None)?);
            runs += 1;
        }
        if 0 < failures && failures < runs {
            return Ok(Diagnosis::Flaky { failures, runs });
        }
        let fails_alone = failures > 0;
        let others = |range: std::ops::Range<ClassId>| {
            range.filter(|id| !self.case.plan.set_ups.contains(id)).collect::<Vec<_>>()
        };
        let (earlier, later) = (others(0..patient.class), others(patient.class + 1..self.case.classes.len()));
        for candidates in [&earlier, &later] {
            if candidates.is_empty() || self.fails_after(patient, candidates, None)? == fails_alone {
                continue;
            }
            let classes = bisect::narrow(candidates, |part| Ok(self.fails_after(patient, part, None)? != fails_alone))?;
            let found = self.down_to_methods(classes, |judge, only| {
                Ok(judge.fails_after(patient, &[only.0], Some(only))? != fails_alone)
            })?;
            return Ok(if fails_alone { Diagnosis::Needs(found) } else { Diagnosis::PollutedBy(found) });
        }
        if fails_alone {
            return Ok(Diagnosis::Broken);
        }
        // Before collisions, since any busy neighbour would look like one.
        let mut fails_under_load = Ok(false);
        under_load(&mut || fails_under_load = self.fails_after(patient, &[], None));
        if fails_under_load? {
            return Ok(Diagnosis::SensitiveToLoad);
        }
        let all = [earlier, later].concat();
        if all.is_empty() || !self.collides(patient, &all, None)? {
            return Ok(Diagnosis::NothingFound);
        }
        let classes = bisect::narrow(&all, |part| self.collides(patient, part, None))?;
        Ok(Diagnosis::CollidesWith(
            self.down_to_methods(classes, |judge, only| judge.collides(patient, &[only.0], Some(only)))?,
        ))
    }

    fn down_to_methods(
        &mut self,
        classes: Vec<ClassId>,
        mut has_effect: impl FnMut(&mut Self, (ClassId, Vec<String>)) -> Result<bool, Cancelled>,
    ) -> Result<Vec<Selector>, Cancelled> {
        let [class] = classes[..] else {
            return Ok(classes.into_iter().map(|class| Selector { class, methods: Vec::new() }).collect());
        };
        let results = self.probe(self.in_isolation(classes))?.of(class);
        let all: BTreeSet<&str> =
            results.tests.iter().filter(|test| !test.is_class_level()).map(|test| test.method()).collect();
        let all: Vec<String> = all.into_iter().map(String::from).collect();
        let methods = bisect::narrow(&all, |part| has_effect(self, (class, part.to_vec())))?;
        Ok(vec![Selector {
            class,
            methods: if methods.len() < all.len() || all.len() == 1 { methods } else { Vec::new() },
        }])
    }

    fn fails_after(
        &mut self,
        patient: &mut Patient,
        earlier: &[ClassId],
        only: Option<(ClassId, Vec<String>)>,
    ) -> Result<bool, Cancelled> {
        let probe = Assignment { only, ..self.in_isolation([earlier, &[patient.class]].concat()) };
        Ok(patient.failed_in(&self.probe(probe)?))
    }

    /// Runs the patient over and over in one fork, while the others run in a second.
    fn collides(
        &mut self,
        patient: &mut Patient,
        others: &[ClassId],
        only: Option<(ClassId, Vec<String>)>,
    ) -> Result<bool, Cancelled> {
        let beside = |judge: &Self, classes: Vec<ClassId>| {
            let mut assignment = judge.in_isolation(classes);
            // Neither their load nor their locks may keep them apart.
            (assignment.unit.alone, assignment.unit.load, assignment.unit.locks) = (false, Some(0.0), Vec::new());
            assignment
        };
        let again = beside(self, vec![patient.class]);
        self.runner.submit(vec![Assignment { only, ..beside(self, others.to_vec()) }, again.clone()]);
        let (mut others_running, mut collided) = (true, false);
        let mut own_runs: Vec<ClassReport> = Vec::new();
        let mut failed_others: Vec<ClassReport> = Vec::new();
        while let Some(happening) = self.runner.next()? {
            let Happening::Report(report) = happening else { continue };
            self.runner.discard(report.assignment.unit.id);
            if report.assignment.classes == again.classes {
                collided |= patient.failed_in(&report);
                own_runs.push(report.of(patient.class));
                if others_running && !collided {
                    self.runner.submit(vec![again.clone()]);
                }
            } else {
                others_running = false;
                failed_others = report.classes.into_iter().filter(ClassReport::failed).collect();
            }
        }
        // Of two that want one resource either may lose, so a neighbour that fails only here counts too.
        for other in failed_others.into_iter().filter(|_| !collided) {
            let overlapped =
                own_runs.iter().any(|own| own.start <= other.start + other.wall && other.start <= own.start + own.wall);
            if overlapped && !self.probe(self.in_isolation(others.to_vec()))?.of(other.class).failed() {
                return Ok(true);
            }
        }
        Ok(collided)
    }
}

struct Patient {
    class: ClassId,
    failed: BTreeSet<String>,
}

impl Patient {
    fn failed_in(&mut self, report: &Report) -> bool {
        let results = report.of(self.class);
        self.failed
            .extend(results.failures().filter(|test| !test.is_class_level()).map(|test| test.method().to_string()));
        results.failed() || report.ending == Ending::Crashed(Some(self.class))
    }
}
