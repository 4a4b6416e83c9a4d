//! The things that a class's outcome can rest on, each under a name, and their present digests.
//!
//! | Name | Stands for |
//! |---|---|
//! | `class C`, `lines C` | One of the build's classes, without and with debug information |
//! | `resource N` | An entry of the class path |
//! | `file P`, `folder P` | A file's content, or the names in a folder |
//! | `property K`, `env K` | A value that the build gives, or with `*` all of them |
//! | `reach C` | All that `C` leads to in the class graph |
//! | `all …` | Something that counts for every class, in words for people |
//!
//! What is absent has a digest too. Any other name, such as `process git`, has none, so its class always runs.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use super::Mode;
use super::contents::{Contents, combine, digest_file};
use super::graph::Graph;
use super::links::Sight;
use super::setup::{Setup, digest_all, digest_setting};
use crate::footprint::Benign;
use crate::settings::FILE_NAME;
use crate::suite::Suite;

const LIBRARIES: &str = "the libraries";
const DESCRIPTOR: &str = "the module descriptor";
const CLASSES: &str = "the classes";
const RESOURCES: &str = "the resources";
const MODULE_FILES: &str = "the module's files";
const BUILD_FILES: [&str; 3] = ["pom.xml", "build.gradle", "build.gradle.kts"];
/// As the endings of source files, and as the folders that hold them.
const LANGUAGES: [&str; 5] = ["java", "kt", "kotlin", "scala", "groovy"];
const SET_UPS: &str = "the suite's set-up classes";
const ABSENT: u64 = 0;
const A_FOLDER: u64 = 1;

pub struct Inputs {
    pub contents: Contents,
    pub setup: Setup,
    pub root: PathBuf,
    pub benign: Benign,
    /// The classes that set up a whole TestNG suite.
    pub set_ups: Vec<String>,
    folder: PathBuf,
    /// Folders that the build and Evenfork write to.
    pub outputs: Vec<PathBuf>,
    /// A file that changes after this may not be what a test has read.
    since: SystemTime,
    graph: OnceLock<Graph>,
    module_files: OnceLock<Option<u64>>,
}

impl Inputs {
    pub fn read(suite: &Suite, root: &Path, history: &Path, benign: Benign, mode: Mode) -> io::Result<Self> {
        let since = SystemTime::now();
        let built = suite.test_folders.iter().filter_map(|folder| {
            folder.ancestors().find(|folder| folder.ends_with("target") || folder.ends_with("build")).or(Some(folder))
        });
        Ok(Self {
            contents: Contents::read(&suite.whole_class_path(), root, mode == Mode::Static)?,
            setup: Setup::of(suite, root),
            root: root.into(),
            benign,
            set_ups: Vec::new(),
            folder: suite.folder.clone(),
            outputs: built.chain([history]).map(PathBuf::from).collect(),
            since,
            graph: OnceLock::new(),
            module_files: OnceLock::new(),
        })
    }

    /// Those that count for every class.
    pub fn common(&self, mode: Mode) -> Vec<String> {
        let mut parts: Vec<&str> = self.setup.parts.iter().map(|(name, _)| *name).collect();
        parts.extend([LIBRARIES, DESCRIPTOR, SET_UPS]);
        parts.extend((mode == Mode::Modules).then_some(CLASSES));
        let mut names = Vec::new();
        if mode != Mode::Changed {
            parts.extend([RESOURCES, MODULE_FILES]);
            names.extend(["property *", "env *"].map(String::from));
        }
        parts.into_iter().map(|part| format!("all {part}")).chain(names).collect()
    }

    pub fn all_classes() -> String {
        format!("all {CLASSES}")
    }

    pub fn graph(&self) -> &Graph {
        self.graph.get_or_init(|| Graph::of(&self.contents))
    }

    pub fn digest(&self, input: &str) -> Option<u64> {
        let contents = &self.contents;
        let (kind, name) = input.split_once(' ')?;
        Some(match kind {
            "class" => contents.find_class(name).map_or(ABSENT, |id| contents.entries[id].digest),
            "lines" => contents.find_class(name).map_or(ABSENT, |id| contents.entries[id].raw),
            "reach" => self.graph().reach(contents.find_class(name)?),
            "resource" => contents.find(name).map_or_else(
                || u64::from(!contents.starting_with(&format!("{}/", name.trim_end_matches('/'))).is_empty()),
                |id| contents.entries[id].raw,
            ),
            "file" => self.of_file(&self.path_of(name))?,
            "folder" => of_folder(&self.path_of(name)),
            "property" => digest_setting(&self.setup.properties, kind, name, &self.benign),
            "env" => digest_setting(&self.setup.variables, kind, name, &self.benign),
            "all" => self.of_part(name)?,
            _ => return None,
        })
    }

    fn of_part(&self, name: &str) -> Option<u64> {
        let contents = &self.contents;
        let ids = || 0..contents.entries.len();
        Some(match name {
            LIBRARIES => contents.libraries,
            SET_UPS => combine(self.set_ups.iter().filter_map(|class| self.digest(&format!("reach {class}")))),
            DESCRIPTOR => contents.digest_of(contents.find_class("module-info").into_iter(), |entry| entry.raw),
            CLASSES => {
                let reads_files = contents.entries.iter().any(|entry| entry.links.sight == Sight::AllClassFiles);
                let classes = ids().filter(|&id| contents.is_class(id));
                contents.digest_of(classes, |entry| if reads_files { entry.raw } else { entry.digest })
            }
            RESOURCES => {
                // Maven writes the time into these when it packs a module.
                let counts = |&id: &usize| !contents.is_class(id) && !contents.names[id].starts_with("META-INF/maven/");
                contents.digest_of(ids().filter(counts), |entry| entry.raw)
            }
            MODULE_FILES => (*self.module_files.get_or_init(|| self.of_module_files()))?,
            _ => self.setup.parts.iter().find(|(part, _)| *part == name)?.1,
        })
    }

    fn of_file(&self, path: &Path) -> Option<u64> {
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => Some(A_FOLDER),
            Ok(found) if found.is_file() && found.modified().ok()? <= self.since => digest_file(path).ok(),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Some(ABSENT),
            _ => None,
        }
    }

    /// Without an agent, any file of the module may be a test's data, unless it is compiled or Git ignores it.
    fn of_module_files(&self) -> Option<u64> {
        let (outputs, sources) = (self.outputs.clone(), self.folder.join("src"));
        let is_own = move |found: &ignore::DirEntry| {
            let (path, name) = (found.path(), found.file_name().to_string_lossy());
            let in_sources = path.strip_prefix(&sources).ok().map(|rest| rest.iter().count());
            let is_module = || in_sources.is_none() && BUILD_FILES.iter().any(|name| path.join(name).exists());
            match found.file_type().is_some_and(|kind| kind.is_dir()) {
                true => !name.starts_with('.') && !outputs.iter().any(|output| output == path) && !is_module(),
                false => found.depth() > 1 || !BUILD_FILES.contains(&&*name) && name != FILE_NAME,
            }
        };
        let mut walk = ignore::WalkBuilder::new(&self.folder);
        walk.hidden(false).require_git(false).git_global(false).filter_entry(is_own).sort_by_file_name(Ord::cmp);
        let is_compiled = |path: &Path| {
            let is_language = |name: &OsStr| LANGUAGES.iter().any(|language| name == *language);
            let mut folders = path.strip_prefix(&self.folder).unwrap_or(path).iter();
            let class = || path.with_extension("class");
            let has_class = |depth| {
                self.contents.find(&self.name_of(&class()).split('/').skip(depth).collect::<Vec<_>>().join("/"))
            };
            path.extension().is_some_and(is_language)
                && (folders.any(is_language) || (0..path.iter().count()).any(|depth| has_class(depth).is_some()))
        };
        let mut digests = Vec::new();
        for found in walk.build() {
            let path = found.ok()?.into_path();
            if !is_compiled(&path) && path.is_file() {
                digests.extend([digest_all([self.name_of(&path)]), digest_file(&path).ok()?]);
            }
        }
        Some(combine(digests))
    }

    /// A path in a form that holds in other checkouts.
    pub fn name_of(&self, path: &Path) -> String {
        let in_root = path.strip_prefix(&self.root).ok().map(|rest| Path::new(".").join(rest));
        let in_home = || Some(Path::new("~").join(path.strip_prefix(std::env::home_dir()?).ok()?));
        let name = in_root.or_else(in_home).unwrap_or_else(|| path.into());
        name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    fn path_of(&self, name: &str) -> PathBuf {
        let in_home = name.strip_prefix("~/").zip(std::env::home_dir());
        in_home.map_or_else(|| self.root.join(name), |(rest, home)| home.join(rest))
    }
}

fn of_folder(path: &Path) -> u64 {
    let Ok(entries) = fs::read_dir(path) else { return ABSENT };
    let mut names: Vec<String> = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into()).collect();
    names.sort_unstable();
    digest_all(names)
}
