//! Forms units from classes, the rules, and what the tests declare.

use std::collections::{BTreeSet, HashMap};

use super::{Assignment, Estimate, limits};
use crate::classes::{ClassId, Lock, TestClass};
use crate::footprint::Ties;
use crate::schedule::Unit;
use crate::settings::Rule;
use crate::suite::Suite;

/// Groups that footprints ask for share a JVM until they take this long, since each JVM starts cold.
const LEAST_GROUP_SECONDS: f64 = 8.0;

pub fn set_ups(classes: &[TestClass]) -> Vec<ClassId> {
    let is_set_up = |&id: &ClassId| {
        let facts = &classes[id].facts;
        !facts.is_abstract && !facts.testng.has_tests && !facts.testng.suite_set_ups.is_empty()
    };
    (0..classes.len()).filter(is_set_up).collect()
}

/// The class with which engines run that find their tests without being asked, such as Cucumber's.
pub fn carrier(suite: &Suite, classes: &[TestClass]) -> Option<ClassId> {
    let set_ups = set_ups(classes);
    let mut candidates = (0..classes.len()).filter(|id| !set_ups.contains(id));
    // Shards must agree on it, and stock order may be that of a machine's file system.
    if suite.share.is_some() { candidates.min_by_key(|&id| &classes[id].name) } else { candidates.next() }
}

pub fn assignment(members: Vec<ClassId>, classes: &[TestClass], estimates: &[Estimate]) -> Assignment {
    let seconds: f64 = members.iter().map(|&id| estimates[id].seconds).sum();
    let cpu: f64 = members.iter().map(|&id| estimates[id].cpu).sum();
    let locks: BTreeSet<&Lock> = members.iter().flat_map(|&id| &classes[id].facts.locks).collect();
    let unit = Unit {
        id: 0,
        class: members.first().copied().unwrap_or_default(),
        seconds,
        cpu,
        divisible_seconds: 0.0,
        load: members.iter().all(|&id| estimates[id].known).then(|| (cpu / seconds).clamp(0.02, 1.0)),
        locks: locks.into_iter().cloned().collect(),
        alone: members.iter().any(|&id| classes[id].facts.isolated),
        own_jvm: members.len() > 1,
        fixture: None,
        package: None,
    };
    Assignment { unit, classes: members, ..Assignment::default() }
}

/// One unit for each class, or for each group that must stay together, in stock order.
pub fn group(
    suite: &Suite,
    classes: &[TestClass],
    estimates: &[Estimate],
    rules: &[Rule],
    ties: &Ties,
    set_ups: &[ClassId],
    left_out: &BTreeSet<ClassId>,
) -> Vec<Assignment> {
    let selections: Vec<Vec<ClassId>> =
        rules.iter().map(|rule| rule.select(classes.iter().map(|class| class.name.as_str()))).collect();
    let mut groups = Groups::new(classes.len());
    ties.groups.iter().filter(|group| group.len() > 1).for_each(|group| groups.join(group));
    let grouped: BTreeSet<ClassId> = ties.groups.iter().flatten().copied().collect();
    if suite.classes_per_fork.is_none() {
        groups.join_short(grouped.iter().copied().filter(|&id| !classes[id].facts.isolated), estimates);
    }
    for (_, selected) in rules.iter().zip(&selections).filter(|(rule, _)| rule.effect.together) {
        groups.join(selected);
    }
    if suite.jvm_per_class() {
        // They hold no tests as a rule, and need not cost a JVM each.
        groups.join(&(0..classes.len()).filter(|&id| classes[id].facts.is_abstract).collect::<Vec<_>>());
    } else {
        testng_dependencies(classes).iter().for_each(|related| groups.join(related));
    }
    groups.members.iter_mut().for_each(|members| members.retain(|id| !left_out.contains(id)));
    let is_work = |members: &Vec<ClassId>| !members.iter().all(|id| set_ups.contains(id));
    let mut assignments: Vec<_> =
        groups.members.into_iter().filter(is_work).map(|members| assignment(members, classes, estimates)).collect();

    let position_of: HashMap<ClassId, usize> = assignments
        .iter()
        .enumerate()
        .flat_map(|(position, found)| found.classes.iter().map(move |&id| (id, position)))
        .collect();
    for (rule, selected) in rules.iter().zip(&selections) {
        for &position in selected.iter().filter_map(|id| position_of.get(id)) {
            let Assignment { unit, stock_flags, is_unsplit, .. } = &mut assignments[position];
            *is_unsplit |= rule.effect.unsplit || rule.effect.together;
            unit.alone |= rule.effect.alone;
            unit.own_jvm |= rule.effect.fresh;
            *stock_flags |= rule.effect.fresh;
            unit.locks.extend(rule.effect.lock.clone().map(|name| Lock { name, read_only: false }));
        }
    }
    let mut tie = |class: &ClassId, effect: &dyn Fn(&mut Assignment)| {
        if let Some(&position) = position_of.get(class) {
            effect(&mut assignments[position]);
        }
    };
    grouped.iter().for_each(|class| tie(class, &|found| found.unit.own_jvm = true));
    ties.unsplit.iter().for_each(|class| tie(class, &|found| found.is_unsplit = true));
    ties.share_temp
        .iter()
        .for_each(|class| tie(class, &|found| (found.unit.own_jvm, found.stock_flags) = (true, true)));
    ties.locks.iter().for_each(|(class, lock)| tie(class, &|found| found.unit.locks.push(lock.clone())));
    ties.orders
        .iter()
        .filter(|(first, _)| !left_out.contains(first))
        .for_each(|(first, second)| tie(second, &|found| found.after.push(*first)));
    assignments
}

/// Sets of classes of which none may run without the others.
pub fn companions(classes: &[TestClass], rules: &[Rule]) -> Vec<Vec<ClassId>> {
    let together = rules.iter().filter(|rule| rule.effect.together);
    let by_rule = together.map(|rule| rule.select(classes.iter().map(|class| class.name.as_str())));
    by_rule.chain(testng_dependencies(classes)).collect()
}

/// The companions, or all classes if a shard would miss a suite set-up.
pub fn inseparable(classes: &[TestClass], rules: &[Rule]) -> Vec<Vec<ClassId>> {
    limits::unshareable_set_up(classes)
        .map_or_else(|| companions(classes, rules), |_| vec![(0..classes.len()).collect()])
}

/// Sets of classes that `dependsOnGroups` and `dependsOnMethods` tie to each other, each in stock order.
fn testng_dependencies(classes: &[TestClass]) -> Vec<Vec<ClassId>> {
    let dependent = |class: &&TestClass| {
        !class.facts.testng.needed_groups.is_empty() || !class.facts.testng.needed_classes.is_empty()
    };
    let related = |class: &TestClass| {
        let needs = &class.facts.testng;
        // TestNG reads these names as regular expressions; comparing up to the first operator errs towards joining.
        let matches = |pattern: &String, name: &str| {
            pattern.find(['*', '[', '(', '+', '?', '|', '\\']).map_or(pattern == name, |at| {
                pattern.contains('|') || name.starts_with(&pattern[..pattern.floor_char_boundary(at.saturating_sub(1))])
            })
        };
        let is_needed = |other: &TestClass| {
            other.name == class.name
                || needs.needed_classes.iter().any(|pattern| other.members.iter().any(|name| matches(pattern, name)))
                || needs
                    .needed_groups
                    .iter()
                    .any(|pattern| other.facts.testng.groups.iter().any(|name| matches(pattern, name)))
        };
        (0..classes.len()).filter(|&id| is_needed(&classes[id])).collect()
    };
    classes.iter().filter(dependent).map(related).collect()
}

/// Deals ordinary units, longest first, into one balanced batch for each fork.
pub fn batch(assignments: Vec<Assignment>, forks: usize, classes_per_fork: Option<usize>) -> Vec<Assignment> {
    let (apart, mut ordinary): (Vec<_>, Vec<_>) =
        assignments.into_iter().partition(|found| found.unit.alone || found.stock_flags);
    ordinary.sort_by(|a, b| b.unit.seconds.total_cmp(&a.unit.seconds));
    let room = classes_per_fork.unwrap_or(usize::MAX);
    let mut batches: Vec<Vec<Assignment>> = vec![Vec::new(); forks.max(ordinary.len().div_ceil(room))];
    let mut seconds = vec![0.0f64; batches.len()];
    // A batch holds its locks throughout, so all that take one go into the same batch.
    let mut locked_batch = None;
    for next in ordinary {
        let open = (0..batches.len()).filter(|&index| batches[index].len() < room);
        let shortest = open.min_by(|&a, &b| seconds[a].total_cmp(&seconds[b])).unwrap_or(0);
        let index = if next.unit.locks.is_empty() || classes_per_fork.is_some() {
            shortest
        } else {
            *locked_batch.get_or_insert(shortest)
        };
        seconds[index] += next.unit.seconds;
        batches[index].push(next);
    }
    let merged = batches.into_iter().filter_map(|mut parts| {
        parts.sort_by_key(|part| part.unit.class);
        // Groups interleave as in stock, unless a rule has ordered one.
        let keeps_stock_order = parts.iter().all(|part| part.classes.is_sorted());
        let mut merged = parts.into_iter().reduce(|mut whole, part| {
            let (first, second) = (whole.unit.seconds, part.unit.seconds);
            whole.unit.load =
                whole.unit.load.zip(part.unit.load).map(|(a, b)| (a * first + b * second) / (first + second));
            whole.unit.seconds += second;
            whole.unit.locks.extend(part.unit.locks);
            whole.after.extend(part.after);
            whole.classes.extend(part.classes);
            whole
        })?;
        if keeps_stock_order {
            merged.classes.sort_unstable();
        }
        Some(merged)
    });
    let mut all: Vec<_> = merged.chain(apart).collect();
    all.iter_mut().for_each(|assignment| assignment.unit.own_jvm = true);
    all
}

/// Disjoint, ordered sets of classes.
struct Groups {
    members: Vec<Vec<ClassId>>,
    group_of: Vec<usize>,
}

impl Groups {
    fn new(classes: usize) -> Self {
        Self { members: (0..classes).map(|id| vec![id]).collect(), group_of: (0..classes).collect() }
    }

    /// Joins the short ones among the groups of these classes. Any union of them in stock order is as good.
    fn join_short(&mut self, classes: impl Iterator<Item = ClassId>, estimates: &[Estimate]) {
        let homes: BTreeSet<usize> = classes.map(|id| self.group_of[id]).collect();
        let (mut short, mut sum) = (Vec::new(), 0.0);
        for home in homes {
            let seconds: f64 = self.members[home].iter().map(|&id| estimates[id].seconds).sum();
            if seconds < LEAST_GROUP_SECONDS {
                short.push(home);
                sum += seconds;
            }
            if sum >= LEAST_GROUP_SECONDS {
                self.join(&std::mem::take(&mut short));
                sum = 0.0;
            }
        }
        self.join(&short);
    }

    /// Keeps the given order; where that joins groups that were formed before, stock order decides.
    fn join(&mut self, classes: &[ClassId]) {
        let Some(&home) = classes.iter().min() else { return };
        let mut joined: Vec<ClassId> =
            classes.iter().flat_map(|&id| std::mem::take(&mut self.members[self.group_of[id]])).collect();
        if joined.len() == classes.len() {
            joined = classes.to_vec();
        } else {
            joined.sort_unstable();
        }
        joined.iter().for_each(|&id| self.group_of[id] = home);
        self.members[home] = joined;
    }
}
