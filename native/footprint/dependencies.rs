//! Finds the dependencies between classes in stock order, and between the tests of each class.

use std::collections::{BTreeMap, HashMap, HashSet};

use std::sync::Arc;

use super::{Benign, Effect, Footprints, Name, Step, Touch};
use crate::classes::{ClassId, TestClass};
use crate::settings::Settings;
use crate::suite::Suite;

/// The system hands out ports from here on, so a test that binds one has as a rule just been given it.
pub const FIRST_DYNAMIC_PORT: u16 = 32768;
/// Of a class's tests that leave a resource changed, so many are paired with other classes.
const MOST_LEAKS: usize = 8;
static UNTRACED_READ: Step = Step { test: None, read: Some(Vec::new()), write: None, effect: None };

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// The others read what the writer has left.
    WriteThenRead,
    /// The others read it before the writer changes it, and would see the change if they came later.
    ReadThenWrite,
    /// A later test of the writer's class replaces the change, so the others see it only if that class is split.
    Leak,
    /// A file or a port that they cannot use at the same time.
    Exclusive,
}

#[derive(Debug, Clone, Copy)]
pub struct Party<'a> {
    pub class: ClassId,
    pub step: &'a Step,
}

#[derive(Debug)]
pub struct Dependency<'a> {
    pub resource: &'a str,
    pub relation: Relation,
    pub writer: Party<'a>,
    /// The leaks of one resource share its readers, who so include the writer's own class.
    others: Arc<[Party<'a>]>,
}

/// One class's use of a resource.
#[derive(Debug, Clone, Copy)]
pub(super) struct Use<'a> {
    pub class: ClassId,
    steps: &'a [Step],
    is_port: bool,
}

/// A resource that some class writes, with its users in stock order.
pub(super) struct Shared<'a> {
    pub resource: &'a str,
    pub uses: Vec<Use<'a>>,
}

pub struct Analysis<'a> {
    pub footprints: &'a Footprints,
    pub dependencies: Vec<Dependency<'a>>,
    pub(super) shared: Vec<Shared<'a>>,
}

impl<'a> Dependency<'a> {
    pub fn others(&self) -> impl Iterator<Item = Party<'a>> {
        self.others.iter().copied().filter(|other| self.relation != Relation::Leak || other.class != self.writer.class)
    }

    pub fn is_within_a_class(&self) -> bool {
        self.others().all(|other| other.class == self.writer.class)
    }
}

impl<'a> Use<'a> {
    /// The step that reads what earlier classes left.
    pub fn incoming_read(&self) -> Option<&'a Step> {
        self.steps.first().filter(|step| step.read.is_some())
    }

    /// The step whose change outlasts the class. A port may stay bound, for all that the agent sees.
    pub fn lasting_change(&self) -> Option<&'a Step> {
        if self.is_port {
            return self.first_write();
        }
        self.last_effect().filter(|step| step.effect != Some(Effect::Restored))
    }

    /// Whether it leaves what a fresh JVM would not have.
    pub fn pollutes(&self) -> bool {
        self.lasting_change().is_some_and(|step| step.effect == Some(Effect::Changed))
    }

    fn last_effect(&self) -> Option<&'a Step> {
        self.steps.iter().rfind(|step| step.effect.is_some())
    }

    pub fn first_write(&self) -> Option<&'a Step> {
        self.steps.iter().find(|step| step.writes())
    }

    /// Each slice runs the set-up, so that counts for several.
    pub fn is_used_by_several_tests(&self) -> bool {
        self.steps.len() > 1 || self.steps.iter().any(|step| step.test.is_none())
    }

    /// The tests whose change a later test replaces, rather than the tear-down that every slice runs.
    fn leaks(&self) -> impl Iterator<Item = &'a Step> {
        let last = self.last_effect().filter(|step| step.test.is_some());
        let is_leak = move |step: &&Step| {
            step.effect == Some(Effect::Changed) && last.is_some_and(|last| !std::ptr::eq(last, *step))
        };
        self.steps.iter().filter(is_leak).take(MOST_LEAKS)
    }

    fn party(&self, step: &'a Step) -> Party<'a> {
        Party { class: self.class, step }
    }
}

impl Shared<'_> {
    /// Whether all forks see the same one. Each has its own memory, and its own temporary folder.
    pub fn is_outside_jvm(&self) -> bool {
        ["file ", "folder ", "port "].iter().any(|kind| self.resource.starts_with(kind))
    }
}

impl<'a> Analysis<'a> {
    pub fn with(settings: &Settings, suite: &Suite, classes: &[TestClass], footprints: &'a Footprints) -> Self {
        match footprints.is_empty() {
            true => Self { footprints, dependencies: Vec::new(), shared: Vec::new() },
            false => Self::of(suite, classes, footprints, &Benign::with(&settings.benign)),
        }
    }

    pub fn of(suite: &Suite, classes: &[TestClass], footprints: &'a Footprints, benign: &Benign) -> Self {
        let mut shared = shared_resources(classes, footprints, benign);
        if let Some(size) = suite.classes_per_fork {
            // Memory ends with each of stock's JVMs.
            let in_each_jvm = |whole: Shared<'a>| {
                let is_one = whole.is_outside_jvm();
                let jvms = whole.uses.chunk_by(|a, b| is_one || a.class / size == b.class / size);
                jvms.map(|uses| Shared { resource: whole.resource, uses: uses.to_vec() }).collect::<Vec<_>>()
            };
            shared = shared.into_iter().flat_map(in_each_jvm).collect();
        }
        let mut dependencies = Vec::new();
        for one in &shared {
            between_classes(one, &mut dependencies);
            one.uses.iter().for_each(|own| within_class(one.resource, own, &mut dependencies));
        }
        Self { footprints, dependencies, shared }
    }

    /// Each resource, with the number of classes that it concerns and its dependencies.
    pub fn by_resource(&self) -> impl Iterator<Item = (&'a str, usize, &[Dependency<'a>])> {
        self.dependencies.chunk_by(|a, b| a.resource == b.resource).map(|found| {
            let lists =
                found.chunk_by(|a, b| Arc::ptr_eq(&a.others, &b.others)).flat_map(|alike| alike[0].others.iter());
            let parties = lists.chain(found.iter().map(|one| &one.writer));
            (found[0].resource, parties.map(|party| party.class).collect::<HashSet<_>>().len(), found)
        })
    }

    /// The classes that use a file which some class leaves changed.
    pub fn users_of_changed_files(&self) -> HashSet<ClassId> {
        let lasts = |own: &Use| !own.is_port && own.lasting_change().is_some();
        let changed = self.shared.iter().filter(|shared| shared.is_outside_jvm() && shared.uses.iter().any(lasts));
        changed.flat_map(|shared| &shared.uses).map(|own| own.class).collect()
    }

    /// The resource that concerns the most classes, and their number.
    pub fn widest(&self) -> Option<(&'a str, usize)> {
        self.by_resource().map(|(resource, classes, _)| (resource, classes)).max_by_key(|&(_, classes)| classes)
    }
}

fn shared_resources<'a>(classes: &[TestClass], footprints: &'a Footprints, benign: &Benign) -> Vec<Shared<'a>> {
    let current: Vec<_> =
        classes.iter().enumerate().filter_map(|(id, class)| Some((id, footprints.of_unchanged(class)?))).collect();
    let mut uses: HashMap<Name, Vec<Use>> = HashMap::new();
    for touch in current.iter().flat_map(|(_, footprint)| &footprint.touches) {
        if touch.steps.iter().any(Step::writes) && !benign.covers(footprints.name(touch.resource)) {
            uses.entry(touch.resource).or_default();
        }
    }
    // Listing the properties or a folder reads each entry.
    let mut entries: HashMap<Name, Vec<Name>> = HashMap::new();
    for &resource in uses.keys() {
        let listing = listing_of(footprints.name(resource)).filter(|listing| !benign.covers(listing));
        if let Some(listing) = listing.and_then(|listing| footprints.names.get_index_of(&listing)) {
            entries.entry(listing as Name).or_default().push(resource);
        }
    }
    for (class, footprint) in current {
        let touched = footprint.touches.iter().map(|Touch { resource, steps }| (*resource, steps.as_slice()));
        let read = footprint.reads.iter().map(|&resource| (resource, std::slice::from_ref(&UNTRACED_READ)));
        let direct = touched.chain(read);
        let listed = direct
            .clone()
            .flat_map(|(listing, steps)| entries.get(&listing).into_iter().flatten().map(move |&entry| (entry, steps)));
        for (resource, steps) in direct.chain(listed) {
            if let Some(users) =
                uses.get_mut(&resource).filter(|users| users.last().is_none_or(|last| last.class != class))
            {
                users.push(Use { class, steps, is_port: footprints.name(resource).starts_with("port ") });
            }
        }
    }
    let by_name: BTreeMap<&str, Vec<Use>> =
        uses.into_iter().map(|(name, uses)| (footprints.name(name), uses)).collect();
    let is_fixed = |resource: &str, uses: &[Use]| {
        let port = resource.strip_prefix("port ").and_then(|port| port.parse::<u16>().ok());
        port.is_none_or(|port| {
            port < FIRST_DYNAMIC_PORT || uses.iter().flat_map(|own| own.steps).filter(|step| step.writes()).count() > 1
        })
    };
    by_name
        .into_iter()
        .filter(|(resource, uses)| is_fixed(resource, uses))
        .map(|(resource, uses)| Shared { resource, uses })
        .collect()
}

fn listing_of(resource: &str) -> Option<String> {
    match resource.split_once(' ')? {
        (kind @ ("property" | "env"), _) => Some(format!("{kind} *")),
        ("file", path) => Some(format!("folder {}", path.rsplit_once('/')?.0)),
        _ => None,
    }
}

fn between_classes<'a>(shared: &Shared<'a>, found: &mut Vec<Dependency<'a>>) {
    let Shared { resource, uses } = shared;
    let reader = |own: &Use<'a>| own.incoming_read().map(|step| own.party(step));
    let turns: Vec<_> =
        uses.iter().map(|own| (reader(own), own.lasting_change().map(|step| own.party(step)))).collect();
    in_order(resource, &turns, |a, b| a.class == b.class, found);
    let readers: Arc<[Party]> = uses.iter().filter_map(reader).collect();
    for own in uses {
        own.leaks().for_each(|step| add(found, resource, Relation::Leak, own.party(step), readers.clone()));
    }
    let first_writer = uses.iter().find_map(|own| own.first_write().map(|step| own.party(step)));
    if let Some(writer) = first_writer.filter(|_| shared.is_outside_jvm()) {
        let others = uses.iter().filter(|own| own.class != writer.class);
        let others = others.filter_map(|own| own.first_write().or(own.steps.first()).map(|step| own.party(step)));
        add(found, resource, Relation::Exclusive, writer, others.collect());
    }
}

/// The set-up and the tear-down come first and last in every order, so only tests count.
fn within_class<'a>(resource: &'a str, own: &Use<'a>, found: &mut Vec<Dependency<'a>>) {
    let tests = own.steps.iter().filter(|step| step.test.is_some());
    let turn = |step: &'a Step| {
        let changes = step.effect.is_some() || own.is_port && step.writes();
        (step.read.is_some().then(|| own.party(step)), changes.then(|| own.party(step)))
    };
    in_order(resource, &tests.map(turn).collect::<Vec<_>>(), |a, b| std::ptr::eq(a.step, b.step), found);
}

/// Pairs each reader with the last change before it and the first after it. A turn is a read, then a change.
fn in_order<'a>(
    resource: &'a str,
    turns: &[(Option<Party<'a>>, Option<Party<'a>>)],
    is_same: impl Fn(&Party, &Party) -> bool,
    found: &mut Vec<Dependency<'a>>,
) {
    let mut previous: Option<Party> = None;
    for stretch in turns.split_inclusive(|(_, change)| change.is_some()) {
        let readers = || stretch.iter().filter_map(|(read, _)| *read);
        if let Some(writer) = previous {
            add(found, resource, Relation::WriteThenRead, writer, readers().collect());
        }
        previous = stretch.last().and_then(|(_, change)| *change);
        if let Some(writer) = previous {
            let earlier = readers().filter(|reader| !is_same(reader, &writer)).collect();
            add(found, resource, Relation::ReadThenWrite, writer, earlier);
        }
    }
}

fn add<'a>(
    found: &mut Vec<Dependency<'a>>,
    resource: &'a str,
    relation: Relation,
    writer: Party<'a>,
    others: Arc<[Party<'a>]>,
) {
    let dependency = Dependency { resource, relation, writer, others };
    if dependency.others().next().is_some() {
        found.push(dependency);
    }
}
