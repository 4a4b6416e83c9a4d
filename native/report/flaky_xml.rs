//! Adds cleared failures to the build tool's JUnit XML, as the `flakyFailure` that CI servers know.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use quick_xml::Reader;
use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};

use crate::classes::TestClass;
use crate::verdict::{Doubt, Failure, Verdict};

pub struct Flake {
    class: String,
    /// The names that its test case may have; none if the class failed as a whole.
    names: Vec<String>,
    failure: Failure,
}

impl Flake {
    pub fn all(verdict: &Verdict, classes: &[TestClass]) -> Vec<Self> {
        let mut flakes = Vec::new();
        for (&class, suspect) in verdict.cleared.iter().filter(|(_, suspect)| suspect.is_failure()) {
            let class = &classes[class].name;
            for test in &suspect.tests {
                let failure = test.failure.as_deref().cloned().unwrap_or_default();
                let names =
                    if test.is_class_level() { Vec::new() } else { vec![test.name.clone(), failure.label.clone()] };
                flakes.push(Self { class: class.clone(), names, failure });
            }
            if suspect.doubt == Doubt::Crashed || suspect.tests.is_empty() {
                let failure = Failure {
                    kind: "evenfork".into(),
                    message: "the first attempt did not finish".into(),
                    ..Failure::default()
                };
                flakes.push(Self { class: class.clone(), names: Vec::new(), failure });
            }
        }
        flakes
    }

    /// How well a test case fits: one of the same class will do if none has the name.
    fn fit(&self, file_name: &str, case: &Case) -> u8 {
        let is_within = |name: &str| {
            name.strip_prefix(&self.class).is_some_and(|rest| rest.is_empty() || rest.starts_with(['$', '.', '-']))
        };
        if !is_within(&case.class_name) && !file_name.strip_prefix("TEST-").is_some_and(is_within) {
            return 0;
        }
        1 + 2 * u8::from(self.names.contains(&case.name)) + u8::from(case.class_name == self.failure.class_name)
    }

    fn element(&self) -> String {
        let text = |raw: &str| {
            let allowed = |c: char| !c.is_control() && c < '\u{fffe}' || matches!(c, '\n' | '\t') || c > '\u{ffff}';
            escape(raw.replace(|c| !allowed(c), "?")).into_owned()
        };
        let Failure { kind, message, trace, .. } = &self.failure;
        format!(
            r#"<flakyFailure message="{}" type="{}"><stackTrace>{}</stackTrace></flakyFailure>"#,
            text(message),
            text(kind),
            text(trace)
        )
    }
}

struct Case {
    name: String,
    class_name: String,
    /// The offset just past its opening tag.
    content: usize,
    is_empty: bool,
}

pub fn mark_flakes(folder: &Path, flakes: &[Flake]) -> io::Result<()> {
    if flakes.is_empty() || !folder.is_dir() {
        return Ok(());
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.starts_with("TEST-") && name.ends_with(".xml") {
            // An older run may have left a broken file, which is none of this run's.
            let cases = fs::read(folder.join(&name)).and_then(|xml| test_cases(&xml)).unwrap_or_default();
            files.push((name, cases, Vec::new()));
        }
    }
    for flake in flakes {
        let cases = files.iter().enumerate().flat_map(|(file, (name, cases, _))| {
            cases.iter().enumerate().map(move |(index, case)| (flake.fit(name, case), std::cmp::Reverse((file, index))))
        });
        if let Some((1.., std::cmp::Reverse((file, index)))) = cases.max() {
            files[file].2.push((index, flake));
        }
    }
    for (name, cases, mut marks) in files.into_iter().filter(|(.., marks)| !marks.is_empty()) {
        let path = folder.join(name);
        let mut xml = fs::read(&path)?;
        // From the end, so that the offsets before each change still hold.
        marks.sort_by_key(|(index, _)| std::cmp::Reverse(*index));
        for of_case in marks.chunk_by(|a, b| a.0 == b.0) {
            let Case { content, is_empty, .. } = cases[of_case[0].0];
            let elements: String = of_case.iter().map(|(_, flake)| flake.element()).collect();
            let (range, text) = if is_empty {
                (content - 2..content, format!(">{elements}</testcase>"))
            } else {
                (content..content, elements)
            };
            xml.splice(range, text.bytes());
        }
        let mut draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        draft.write_all(&xml)?;
        draft.persist(path)?;
    }
    Ok(())
}

fn test_cases(xml: &[u8]) -> io::Result<Vec<Case>> {
    let mut reader = Reader::from_reader(xml);
    let mut cases = Vec::new();
    loop {
        let (tag, is_empty) = match reader.read_event().map_err(io::Error::other)? {
            Event::Start(tag) => (tag, false),
            Event::Empty(tag) => (tag, true),
            Event::Eof => return Ok(cases),
            _ => continue,
        };
        if tag.name().as_ref() == "testcase" {
            let content = reader.buffer_position() as usize;
            cases.push(Case {
                name: attribute(&tag, "name"),
                class_name: attribute(&tag, "classname"),
                content,
                is_empty,
            });
        }
    }
}

pub fn attribute(tag: &BytesStart, name: &str) -> String {
    let value = tag
        .try_get_attribute(name)
        .ok()
        .flatten()
        .and_then(|found| found.normalized_value(quick_xml::XmlVersion::Implicit1_0).ok());
    value.unwrap_or_default().into_owned()
}
