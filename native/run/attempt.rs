//! Gathers what a fork says while it works on one assignment, and reconciles it test by test.

use std::collections::{HashMap, HashSet};

use crate::classes::{self, ClassId};
use crate::plan::{Assignment, Slicing};
use crate::schedule::ForkId;
use crate::verdict::{ClassReport, Ending, Failure, Outcome, Report, TestReport};
use crate::wire::Message;

const LEAST_ADDRESS_DIGITS: usize = 5;

pub struct Attempt {
    pub assignment: Assignment,
    /// The fork has said that it is done, and the host that all its results have arrived.
    pub done: bool,
    pub delivered: bool,
    /// How crowded the machine was meanwhile: 1 if every fork had a core whenever it wanted one.
    pub crowding: f64,
    /// The fork has offered the methods of its class to others.
    pub is_open: bool,
    has_claimed: bool,
    classes: Vec<ClassReport>,
    positions: HashMap<ClassId, usize>,
    /// The class that is running, and the fork's clocks when it began.
    current: Option<(ClassId, Clocks)>,
    /// Tests that the framework has planned and not yet accounted for.
    outstanding: HashMap<String, ClassId>,
    stray_failure: bool,
}

/// A moment on the build's clock, and the fork's CPU time until then.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clocks {
    pub wall: f64,
    pub cpu: f64,
}

impl Clocks {
    /// `epoch` is the moment on the build's clock at which the fork's began.
    pub fn read(message: &Message, epoch: f64) -> Self {
        Self { wall: epoch + seconds(message, "at"), cpu: seconds(message, "cpu") }
    }
}

pub fn seconds(message: &Message, key: &str) -> f64 {
    message.get::<f64>(key).unwrap_or(0.0) / 1e6
}

impl Attempt {
    pub fn new(assignment: Assignment, crowding: f64) -> Self {
        Self {
            assignment,
            done: false,
            delivered: false,
            crowding,
            is_open: false,
            has_claimed: false,
            classes: Vec::new(),
            positions: HashMap::new(),
            current: None,
            outstanding: HashMap::new(),
            stray_failure: false,
        }
    }

    pub fn current_class(&self) -> Option<(ClassId, f64)> {
        self.current.map(|(class, since)| (class, since.wall))
    }

    pub fn classes_begun(&self) -> usize {
        self.classes.len()
    }

    /// Moves on to another class, or to none.
    pub fn enter(&mut self, class: Option<ClassId>, now: Clocks) {
        if let Some((previous, since)) = self.current.take() {
            let results = &mut self.classes[self.positions[&previous]];
            results.wall += now.wall - since.wall;
            results.cpu += (now.cpu - since.cpu).max(0.0);
        }
        if let Some(class) = class {
            self.position(class, now.wall);
            self.current = Some((class, now));
        }
    }

    pub fn note(&mut self, message: &Message, epoch: f64) {
        let class = message.get("class");
        match message.verb.as_str() {
            // A fork that joins a class answers only for what it claims.
            "planned" if self.assignment.slicing == Slicing::Joins => {}
            "planned" => self
                .outstanding
                .extend(class.into_iter().flat_map(|class| message.all("id").map(move |id| (id.into(), class)))),
            "accounted" => message.all("id").for_each(|id| {
                self.outstanding.remove(id);
            }),
            _ => {
                let test = read_test(message, epoch);
                match class {
                    Some(class) => {
                        let position = self.position(class, test.start);
                        self.classes[position].tests.push(test);
                    }
                    None => self.stray_failure |= test.outcome == Outcome::Failed,
                }
            }
        }
    }

    /// Another fork has claimed this test.
    pub fn hand_over(&mut self, test: &str) {
        self.outstanding.remove(test);
    }

    pub fn take_over(&mut self, test: String, class: ClassId) {
        self.has_claimed = true;
        self.outstanding.insert(test, class);
    }

    fn position(&mut self, class: ClassId, start: f64) -> usize {
        *self.positions.entry(class).or_insert_with(|| {
            self.classes.push(ClassReport { class, start, ..ClassReport::default() });
            self.classes.len() - 1
        })
    }

    /// The class to hold responsible if the fork dies now.
    pub fn culprit(&self) -> Option<ClassId> {
        let only = (self.assignment.classes.len() == 1).then(|| self.assignment.classes[0]);
        self.current.map(|(class, _)| class).or(self.classes.last().map(|results| results.class)).or(only)
    }

    pub fn into_report(mut self, fork: ForkId, ending: Ending, retries: bool, sole_stock_fork: bool) -> Report {
        if ending == Ending::Finished {
            for (id, class) in std::mem::take(&mut self.outstanding) {
                let position = self.position(class, 0.0);
                self.classes[position].lost.push(id);
            }
        }
        for results in &mut self.classes {
            results.lost.sort();
            results.is_indivisible =
                matches!(self.assignment.slicing, Slicing::Allowed(_)) && !self.is_open && !results.failed();
            results.wait = (results.wall - results.cpu * self.crowding).max(0.0);
            if retries {
                results.retried = take_retried_failures(&mut results.tests);
            }
        }
        Report {
            assignment: self.assignment,
            fork,
            classes: self.classes,
            ending,
            stray_failure: self.stray_failure,
            sole_stock_fork,
            slices: None,
            has_claimed: self.has_claimed,
            has_diverged: false,
        }
    }
}

/// A failure that the tool's own retry overcame is the tool's flake, and needs no confirming.
fn take_retried_failures(tests: &mut Vec<TestReport>) -> Vec<TestReport> {
    let mut passed_later = HashSet::new();
    tests.reverse();
    let was_overcome = |test: &mut TestReport| {
        if test.outcome == Outcome::Passed {
            passed_later.insert(test.name.clone());
        }
        test.outcome == Outcome::Failed && passed_later.contains(&test.name)
    };
    let mut retried: Vec<_> = tests.extract_if(.., was_overcome).collect();
    tests.reverse();
    // Nested classes may have tests of one name, of which one passes and one stays broken.
    let broken: HashSet<_> = tests.iter().filter(|test| test.failure.is_some()).map(|test| &test.name).collect();
    retried.retain(|test| !broken.contains(&test.name));
    retried
}

fn read_test(message: &Message, epoch: f64) -> TestReport {
    let outcome = match message.text("outcome").as_str() {
        "PASSED" => Outcome::Passed,
        "SKIPPED" => Outcome::Skipped,
        "ASSUMED" => Outcome::Assumed,
        _ => Outcome::Failed,
    };
    let failure = || Failure {
        label: message.text("label"),
        class_name: message.text("class-name"),
        kind: message.text("kind"),
        message: message.text("message"),
        trace: message.text("trace"),
    };
    TestReport {
        name: message.text("name"),
        outcome,
        start: epoch + seconds(message, "at"),
        wall: seconds(message, "wall"),
        cpu: seconds(message, "cpu"),
        failure: (outcome == Outcome::Failed).then(|| Box::new(failure())),
        invocation: read_invocation(message),
    }
}

/// An invocation's place, and a digest of its name without that. There is none if the name shows an object's
/// address, which can be the same for two runs and yet differ between two forks.
pub fn read_invocation(message: &Message) -> Option<(u64, u64)> {
    let (place, name) = message.all("invocation").next()?.split_once('=')?;
    let is_address = |rest: &str| rest.bytes().take_while(u8::is_ascii_hexdigit).count() >= LEAST_ADDRESS_DIGITS;
    if name.split('@').skip(1).any(is_address) {
        return None;
    }
    Some((place.parse().ok()?, classes::digest(name.replacen(place, "", 1).as_bytes())))
}
