//! A constraint on how some classes run, written by the user or learned from a cleared failure.

use std::fmt;

use globset::{Glob, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// Patterns over a class's full or simple name.
    pub classes: Vec<String>,
    pub effect: Effect,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    /// No other test of the build runs meanwhile.
    pub alone: bool,
    /// Classes that hold the same lock never overlap.
    pub lock: Option<String>,
    /// The classes share one JVM, in the order of the patterns.
    pub together: bool,
    /// Each class gets a JVM of its own, with the stock flags.
    pub fresh: bool,
    /// The classes are never sliced.
    pub unsplit: bool,
}

impl Rule {
    pub(super) fn check_patterns(&self) -> Result<(), String> {
        let is_path = |pattern: &&String| {
            pattern.contains(['/', '\\', '#', ',']) || pattern.ends_with(".java") || pattern.ends_with(".class")
        };
        if let Some(pattern) = self.classes.iter().find(is_path) {
            return Err(format!("{pattern:?} is not one class name; list names like \"com.acme.*Test\""));
        }
        self.globs().map(drop).map_err(|error| error.to_string())
    }

    fn globs(&self) -> Result<GlobSet, globset::Error> {
        let mut globs = GlobSetBuilder::new();
        for pattern in &self.classes {
            globs.add(Glob::new(pattern)?);
        }
        globs.build()
    }

    /// The positions of the names that match: by pattern first, then in the order given.
    pub fn select<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<usize> {
        let globs = self.globs().unwrap_or_default();
        let first_pattern = |name: &str| {
            let simple = name.rsplit('.').next().unwrap_or(name);
            globs.matches(name).into_iter().chain(globs.matches(simple)).min()
        };
        let mut found: Vec<_> =
            names.enumerate().filter_map(|(position, name)| Some((first_pattern(name)?, position))).collect();
        found.sort_unstable();
        found.into_iter().map(|(_, position)| position).collect()
    }
}

/// The rule as lines of `evenfork.toml`.
impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "[[rule]]\nclasses = {}", toml::Value::from(self.classes.clone()))?;
        let Effect { alone, lock, together, fresh, unsplit } = &self.effect;
        if let Some(lock) = lock {
            write!(out, "\nlock = {}", toml::Value::from(lock.as_str()))?;
        }
        let switches = [("alone", alone), ("together", together), ("fresh", fresh), ("unsplit", unsplit)];
        switches.iter().filter(|(_, on)| **on).try_for_each(|(key, _)| write!(out, "\n{key} = true"))
    }
}
