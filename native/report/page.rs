//! `report.html`: one file for the whole build, written again as each suite adds to it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use askama::Template;

use super::Console;
use super::findings::Finding;
use crate::footprint::{Analysis, Benign, Dependency};

/// For each resource. Those that tie many tests have a dependency for each of them.
const FINDINGS_SHOWN: usize = 200;

#[derive(Template)]
#[template(path = "page.html")]
pub struct Page {
    folder: PathBuf,
    suites: BTreeMap<String, Section>,
    added_benign: BTreeSet<String>,
}

struct Section {
    summary: String,
    gaps: Vec<String>,
    stale: usize,
    /// Those that join the most classes come first.
    resources: Vec<Resource>,
}

struct Resource {
    name: String,
    classes: usize,
    findings: Vec<Finding>,
    left_out: usize,
}

impl Page {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, suites: BTreeMap::new(), added_benign: BTreeSet::new() }
    }

    pub fn add(&mut self, console: Console, analysis: &Analysis, benign: &[String]) -> io::Result<PathBuf> {
        let footprints = analysis.footprints;
        let resource = |(name, classes, found): (&str, usize, &[Dependency])| Resource {
            name: name.into(),
            classes,
            findings: found
                .iter()
                .take(FINDINGS_SHOWN)
                .map(|one| console.finding(footprints, one, &one.others))
                .collect(),
            left_out: found.len().saturating_sub(FINDINGS_SHOWN),
        };
        let mut resources: Vec<Resource> = analysis.by_resource().map(resource).collect();
        resources.sort_by_key(|resource| std::cmp::Reverse(resource.classes));
        let section = Section {
            summary: console.summary(analysis),
            gaps: console.gap_reasons(footprints).into_iter().map(String::from).collect(),
            stale: console.classes.iter().filter(|class| footprints.is_stale(class)).count(),
            resources,
        };
        self.suites.insert(console.suite.name.clone(), section);
        self.added_benign.extend(benign.iter().cloned());
        self.write()
    }

    fn built_in_benign(&self) -> Vec<&'static str> {
        Benign::built_in().collect()
    }

    fn write(&self) -> io::Result<PathBuf> {
        fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::Builder::new().make_in(&self.folder, |path| fs::File::create_new(path))?;
        draft.write_all(self.render().map_err(io::Error::other)?.as_bytes())?;
        let path = self.folder.join("report.html");
        draft.persist(&path)?;
        Ok(path)
    }
}
