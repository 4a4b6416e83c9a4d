//! Reads the times of classes and tests from the JUnit XML that Surefire, Gradle and Ant write.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use quick_xml::Reader;
use quick_xml::encoding::DecodingReader;
use quick_xml::events::{BytesStart, Event};
use walkdir::WalkDir;

use crate::classes::outermost;
use crate::report::attribute;
use crate::verdict::{ClassReport, Outcome, TestReport};

#[derive(Default)]
pub struct Reports {
    /// By the class that a fork is handed, with only the wall times filled in.
    pub classes: BTreeMap<String, ClassReport>,
    /// Each with what is wrong with it.
    pub broken: Vec<(PathBuf, String)>,
}

/// A `testsuite` element.
#[derive(Default)]
struct Section {
    name: String,
    seconds: f64,
    /// Each with its `classname`.
    cases: Vec<(String, TestReport)>,
}

pub fn read(folder: &Path) -> Reports {
    let mut reports = Reports::default();
    // TestNG and Ant write a test into several files, so the last that has its class counts.
    let mut cases: BTreeMap<(String, String), Vec<TestReport>> = BTreeMap::new();
    let files = WalkDir::new(folder).sort_by_file_name().into_iter().flatten().map(|entry| entry.into_path());
    for path in files.filter(|path| path.extension().is_some_and(|ending| ending == "xml") && path.is_file()) {
        let parsed = File::open(&path).map_err(Box::from).and_then(|file| parse(BufReader::new(file)));
        let sections = parsed.map_err(|error| reports.broken.push((path, error.to_string()))).unwrap_or_default();
        for section in sections {
            let owner = section.owner();
            if let Some(owner) = &owner {
                // An outer class's time may hold those of its nested ones, or may not.
                let class = reports.classes.entry(owner.clone()).or_default();
                class.wall = class.wall.max(section.seconds);
            }
            let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for (class, test) in section.cases {
                found.entry((owner.clone().unwrap_or_else(|| outermost(&class).into()), class)).or_default().push(test);
            }
            cases.extend(found);
        }
    }
    cases.into_iter().for_each(|((owner, _), tests)| reports.classes.entry(owner).or_default().tests.extend(tests));
    reports.classes.retain(|name, class| !name.is_empty() && !class.tests.is_empty());
    for class in reports.classes.values_mut() {
        class.wall = class.wall.max(class.tests.iter().map(|test| test.wall).sum());
    }
    reports
}

impl Section {
    /// The class that runs all of it. A name may also be a display name, or that of a TestNG suite.
    fn owner(&self) -> Option<String> {
        let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
        let (package, simple) = self.name.rsplit_once('.').unwrap_or_default();
        let is_a_class = package.starts_with(char::is_lowercase)
            && simple.starts_with(char::is_uppercase)
            && self.name.split('.').all(is_word);
        let mut classes = self.cases.iter().map(|(class, _)| outermost(class));
        let only = classes.next().filter(|first| classes.all(|class| class == *first));
        if is_a_class { Some(outermost(&self.name).into()) } else { only.map(String::from) }
    }
}

/// XML of another kind has no sections.
fn parse(file: impl BufRead) -> Result<Vec<Section>, Box<dyn Error>> {
    let mut reader = Reader::from_reader(DecodingReader::new(file));
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut closed): (Vec<Section>, _) = (Vec::new(), Vec::new());
    let (mut buffer, mut depth) = (Vec::new(), 0);
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Decl(declaration) => {
                declaration.encoder().into_iter().for_each(|encoding| reader.get_mut().set_encoding(encoding));
            }
            Event::Start(tag) => {
                depth += 1;
                let mut mark = |outcome| {
                    let case = open.last_mut().and_then(|section| section.cases.last_mut());
                    case.into_iter().for_each(|(_, test)| test.outcome = outcome);
                };
                match tag.name().as_ref() {
                    "testsuites" => {}
                    "testsuite" => open.push(section(&tag)?),
                    _ if depth == 1 => return Ok(Vec::new()),
                    "failure" | "error" => mark(Outcome::Failed),
                    "skipped" => mark(Outcome::Skipped),
                    "testcase" => {
                        let test =
                            TestReport { name: attribute(&tag, "name"), wall: seconds(&tag)?, ..Default::default() };
                        open.last_mut()
                            .ok_or("a testcase is in no testsuite")?
                            .cases
                            .push((class_name(&tag, "classname"), test));
                    }
                    _ => {}
                }
            }
            Event::End(tag) => {
                depth -= 1;
                closed.extend(open.pop_if(|_| tag.name().as_ref() == "testsuite"));
                if depth == 0 {
                    return Ok(closed);
                }
            }
            Event::Eof => return Err(if depth == 0 { "it holds no XML" } else { "it is cut off" }.into()),
            _ => {}
        }
    }
}

fn section(tag: &BytesStart) -> Result<Section, String> {
    // Ant's merged report has the package apart.
    let (package, name) = (attribute(tag, "package"), class_name(tag, "name"));
    let name = if package.is_empty() || name.contains('.') { name } else { format!("{package}.{name}") };
    Ok(Section { name, seconds: seconds(tag)?, cases: Vec::new() })
}

/// Without the `reportNameSuffix` that Surefire adds in brackets.
fn class_name(tag: &BytesStart, key: &str) -> String {
    attribute(tag, key).split('(').next().unwrap_or_default().into()
}

/// Surefire has written both "1,234.5" and, under some locales, "0,5".
fn seconds(tag: &BytesStart) -> Result<f64, String> {
    let text = attribute(tag, "time");
    let plain = text.replace(',', if text.contains('.') { "" } else { "." });
    match plain.trim() {
        "" => Ok(0.0),
        plain => (plain.parse().ok().filter(|seconds: &f64| seconds.is_finite()).map(|seconds| seconds.max(0.0)))
            .ok_or_else(|| format!("time=\"{text}\" is no number of seconds")),
    }
}
