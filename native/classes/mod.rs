//! What the class files say about a suite's tests, read without loading them.

mod facts;
mod fixture;
mod path;
mod services;

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

pub use facts::{Facts, Lock, digest};
pub use services::outside_service;

use crate::suite::Suite;

/// A class's place in stock order.
pub type ClassId = usize;

#[derive(Debug, Clone, Default)]
pub struct TestClass {
    pub name: String,
    /// The candidates that run as this class: itself and those nested in it.
    pub members: Vec<String>,
    /// Its own facts, with those of its nested classes, ancestors and composed annotations.
    pub facts: Facts,
}

impl TestClass {
    /// Gradle hands over every class of the test folders. JUnit 3's tests have no annotation to tell them by.
    pub fn is_helper(&self) -> bool {
        self.facts.test_methods == 0 && !self.name.contains("Test")
    }
}

/// Reads the suite's classes, in stock order.
pub fn scan(suite: &Suite) -> Vec<TestClass> {
    let files = read_with_relatives(suite);
    let mut classes: Vec<TestClass> = Vec::new();
    let mut positions = HashMap::new();
    let mut seen = HashSet::new();
    for candidate in suite.candidates.iter().filter(|&candidate| seen.insert(candidate)) {
        // Sent to different forks, an outer class and its nested one would both run the nested tests.
        let name = if suite.jvm_per_class() { candidate } else { outermost(candidate) };
        let position = *positions.entry(name).or_insert_with(|| {
            classes.push(TestClass { name: name.into(), ..TestClass::default() });
            classes.len() - 1
        });
        classes[position].members.push(candidate.clone());
    }
    classes.par_iter_mut().for_each(|class| class.facts = gather(&class.members, &files));
    classes
}

pub fn outermost(name: &str) -> &str {
    let simple = name.rfind('.').map_or(0, |dot| dot + 1);
    let dollar = name[simple..].find('$').filter(|&at| at > 0);
    dollar.map_or(name, |at| &name[..simple + at])
}

fn read_with_relatives(suite: &Suite) -> HashMap<String, facts::ClassFile> {
    let class_path = path::ClassPath::new(&suite.class_path);
    let mut files = HashMap::new();
    let mut asked: HashSet<String> = suite.candidates.iter().cloned().collect();
    let mut wanted: Vec<(String, bool)> = asked.iter().map(|name| (name.clone(), true)).collect();
    while !wanted.is_empty() {
        let read = |(name, search_jars): (String, bool)| {
            let file = facts::parse(&class_path.read(&name, search_jars)?)?;
            Some((name, file))
        };
        let found: Vec<_> = wanted.into_par_iter().filter_map(read).collect();
        wanted = Vec::new();
        for (name, file) in found {
            // Opening every jar is slow, and only the project's own jars hold its base classes.
            let unread = file.relatives.iter().filter(|&relative| asked.insert(relative.clone()));
            wanted.extend(unread.map(|relative| (relative.clone(), same_owner(&name, relative))));
            files.insert(name, file);
        }
    }
    files
}

fn same_owner(one: &str, other: &str) -> bool {
    one.split('.').take(2).eq(other.split('.').take(2))
}

fn gather(members: &[String], files: &HashMap<String, facts::ClassFile>) -> Facts {
    let mut facts = Facts::default();
    let mut seen: HashSet<&String> = members.iter().collect();
    let mut pending: Vec<&String> = members.iter().collect();
    while let Some(name) = pending.pop() {
        if let Some(file) = files.get(name) {
            facts.absorb(&file.facts);
            pending.extend(file.relatives.iter().filter(|&relative| seen.insert(relative)));
        }
    }
    facts.is_abstract = members.iter().all(|name| files.get(name).is_some_and(|file| file.facts.is_abstract));
    facts
}

/// Whether any of them starts an application context.
pub fn boot(classes: &[TestClass]) -> bool {
    classes.iter().any(|class| class.facts.boots)
}

pub fn use_testng(classes: &[TestClass]) -> bool {
    classes.iter().any(|class| class.facts.testng.has_tests)
}
