//! Tells a suite's classes from others, without the build tool's own scan.

use std::path::PathBuf;

use globset::{Glob, GlobSet};

use crate::classes::outermost;
use crate::suite::{Suite, Tool};
use crate::wire::Message;

const SUREFIRE_INCLUDES: [&str; 4] = ["Test*", "*Test", "*Tests", "*TestCase"];
const FAILSAFE_INCLUDES: [&str; 3] = ["IT*", "*IT", "*ITCase"];

pub struct Members {
    class_folders: Vec<PathBuf>,
    source_folders: Vec<PathBuf>,
    includes: GlobSet,
    excludes: GlobSet,
}

impl Members {
    pub fn new(request: &Message, suite: &Suite) -> Self {
        let given: Vec<&str> = request.all("include").collect();
        let includes: &[&str] = match suite.tool {
            Tool::Gradle => &["*"],
            Tool::Maven if given.iter().any(|pattern| pattern.contains("%regex")) => &["*"],
            Tool::Maven if !given.is_empty() => &given,
            Tool::Maven if suite.integration => &FAILSAFE_INCLUDES,
            Tool::Maven => &SUREFIRE_INCLUDES,
        };
        Self {
            class_folders: request.all("test-folder").map(PathBuf::from).collect(),
            source_folders: request.all("source-folder").map(PathBuf::from).collect(),
            includes: globs(includes.iter().copied()),
            excludes: globs(request.all("exclude")),
        }
    }

    /// A folder that the user names may hold the reports of all suites, and any folder those of classes that are gone.
    pub fn has(&self, class: &str, may_be_anothers: bool) -> bool {
        let path = outermost(class).replace('.', "/");
        let is_in = |folders: &[PathBuf], endings: &[&str]| {
            folders.iter().any(|folder| endings.iter().any(|ending| folder.join(format!("{path}.{ending}")).exists()))
        };
        let exists =
            is_in(&self.class_folders, &["class"]) || is_in(&self.source_folders, &["java", "kt", "groovy", "scala"]);
        match may_be_anothers {
            true => exists && self.includes.is_match(&path) && !self.excludes.is_match(&path),
            false => exists || !self.class_folders.iter().any(|folder| folder.exists()),
        }
    }
}

/// Surefire's patterns, which may be lists, and may name a class as a file or with dots.
fn globs<'a>(patterns: impl Iterator<Item = &'a str>) -> GlobSet {
    let glob = |pattern: &str| {
        let stem = [".java", ".class", ".*"].iter().find_map(|end| pattern.strip_suffix(end)).unwrap_or(pattern);
        Glob::new(&format!("**/{}", stem.replace('.', "/"))).ok().filter(|_| !stem.is_empty())
    };
    GlobSet::new(patterns.flat_map(|list| list.split(',')).map(str::trim).filter_map(glob)).unwrap_or_default()
}
