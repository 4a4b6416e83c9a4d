//! Turns what the agent saw a class use into its inputs. `Inputs.java` is the other end.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::bodies::{Bodies, Division};
use super::contents::is_own;
use super::inputs::Inputs;
use super::outline::Mention;
use crate::classes::{ClassId, TestClass};
use crate::footprint::{FIRST_DYNAMIC_PORT, Secrets, is_made_up};
use crate::schedule::ForkId;
use crate::suite::Suite;
use crate::wire::Message;

/// A class has this input if it ran too many methods to list.
const ANY_METHOD: &str = "method *";
const SYSTEM_FOLDERS: [&str; 3] = ["/dev", "/proc", "/sys"];

/// The agent's reports of one run.
#[derive(Default)]
pub struct Observed {
    names: IndexSet<String>,
    by_class: HashMap<ClassId, Vec<u32>>,
    latest_in_fork: HashMap<ForkId, Vec<u32>>,
}

/// What the reports come to, once the run is over.
pub struct Digested<'a> {
    observed: &'a Observed,
    inputs: &'a Inputs,
    /// By the agent's names. One that is no input has none.
    meanings: Vec<Option<String>>,
    /// Likewise, each method's class, as an entry of the class path, and its name.
    methods: Vec<Option<(usize, &'a str)>>,
    /// Of the classes whose methods the agent has told apart.
    divisions: HashMap<usize, Division>,
}

impl Observed {
    pub fn note(&mut self, suite: &Suite, fork: ForkId, classes: &[ClassId], report: &Message) {
        let gaps = report.all("gap").map(|gap| format!("unknown {gap}"));
        let names = report.all("input").map(String::from).chain(gaps);
        let own: Vec<u32> = names.map(|name| self.names.insert_full(name).0 as u32).collect();
        // TestNG sets a class up before it says that the class before has ended.
        let earlier = if suite.testng { self.latest_in_fork.insert(fork, own.clone()) } else { None };
        for &class in classes {
            self.by_class.entry(class).or_default().extend(own.iter().chain(earlier.iter().flatten()));
        }
    }

    pub fn digested<'a>(&'a self, suite: &Suite, inputs: &'a Inputs, scratch: &Path) -> Digested<'a> {
        let made: HashSet<&Path> =
            self.names.iter().filter_map(|name| name.strip_prefix("output ")).map(Path::new).collect();
        let class_path = suite.whole_class_path();
        let libraries: HashSet<PathBuf> = (class_path.iter().filter(|entry| !is_own(entry, &inputs.root)))
            .flat_map(|jar| jar.canonicalize().into_iter().chain([jar.clone()]))
            .collect();
        let temp = suite.property("java.io.tmpdir").map_or_else(std::env::temp_dir, |temp| suite.folder.join(temp));
        let is_input = |path: &Path, name: &str| {
            let is_temporary = path.starts_with(&temp) && !path.starts_with(&inputs.root);
            let is_built = inputs.outputs.iter().any(|output| path.starts_with(output));
            let is_tests =
                path.ancestors().any(|folder| made.contains(folder) && !is_build_folder(folder, &class_path));
            let is_nameless = is_made_up(name) && !class_path.iter().any(|entry| path.starts_with(entry));
            let is_scrap = (is_temporary || is_built) && (is_tests || is_nameless || path == temp)
                || is_tests && inputs.benign.covers(name);
            let foreign =
                SYSTEM_FOLDERS.iter().map(Path::new).chain([scratch]).chain(inputs.setup.java_home.as_deref());
            !is_scrap && !libraries.contains(path) && !{ foreign }.any(|folder| path.starts_with(folder))
        };
        let secrets = Secrets::of(suite);
        let meaning = |input: &String| {
            let (kind, name) = input.split_once(' ')?;
            let input = match kind {
                "output" | "bound" | "method" => return None,
                // The system chose it, for a server that the tests have started.
                "port" if name.parse().is_ok_and(|port: u16| port >= FIRST_DYNAMIC_PORT) => return None,
                "class" | "lines" => return (!is_of_a_library(name, inputs)).then(|| input.clone()),
                "file" | "folder" => {
                    let named = format!("{kind} {}", inputs.name_of(name.as_ref()));
                    is_input(name.as_ref(), &named).then_some(named)?
                }
                _ => input.clone(),
            };
            Some(if secrets.are_in(&input) { "unknown it builds a name from a secret".into() } else { input })
        };
        // This weaver copies a body into other classes, where it runs unseen.
        let is_woven = suite.jvm_args.iter().any(|arg| arg.contains("aspectj"));
        let method = |input: &'a String| {
            let (class, name) = input.strip_prefix("method ").filter(|_| !is_woven)?.split_once(';')?;
            Some((inputs.contents.find_class(class)?, name))
        };
        let methods: Vec<_> = self.names.iter().map(method).collect();
        let divisions = inputs.contents.divide(&methods.iter().flatten().map(|&(class, _)| class).collect());
        Digested { observed: self, inputs, meanings: self.names.iter().map(meaning).collect(), methods, divisions }
    }
}

/// Tests make sure that such a folder exists, but what it holds is the build's.
fn is_build_folder(folder: &Path, class_path: &[PathBuf]) -> bool {
    class_path.iter().any(|entry| entry.starts_with(folder))
}

/// A class that is absent elsewhere may appear in the build one day.
fn is_of_a_library(class: &str, inputs: &Inputs) -> bool {
    let package = class.rsplit_once('.').map_or("", |(package, _)| package).replace('.', "/");
    let is_shared = || !inputs.contents.starting_with(&format!("{package}/")).is_empty();
    inputs.contents.find_class(class).is_none()
        && (class.contains(['/', '['])
            || class.contains("$$")
            || class.contains("$MockitoMock$")
            || !is_shared()
                && (inputs.contents.library_packages.contains(&package)
                    || inputs.benign.covers(&format!("code {class}"))))
}

impl Digested<'_> {
    pub fn has(&self, class: ClassId) -> bool {
        self.observed.by_class.contains_key(&class)
    }

    /// Adds what shapes a class although none of its code runs.
    pub fn inputs_of(&self, id: ClassId, class: &TestClass) -> BTreeSet<String> {
        let contents = &self.inputs.contents;
        let seen = self.observed.by_class.get(&id).into_iter().flatten();
        let mut inputs: BTreeSet<String> = seen.filter_map(|&name| self.meanings[name as usize].clone()).collect();
        let (nested, declared) = (|id| self.nested(id), |id| self.declared(id));
        let ran = inputs.iter().filter_map(|input| contents.find_class(input.strip_prefix("class ")?));
        // Scala and Kotlin give some closures names like those of generated classes, which have no probes.
        let unprobed = |id: usize| nested(id).filter(|&inner| contents.names[inner].contains("$$"));
        let used = closure(ran.chain(self.own_entries(class)), |id| declared(id).chain(unprobed(id)).collect());
        // A static method that is called through a subclass can be hidden there.
        let called = used.iter().flat_map(|&id| &contents.entries[id].links.targets);
        let called = called.filter(|(_, mention)| *mention == Mention::StaticCall).map(|&(target, _)| target as usize);
        let heirs = called.filter(|id| !used.contains(id)).collect::<HashSet<_>>().into_iter().flat_map(|heir| {
            let line = closure([heir], |id| declared(id).collect());
            if line.is_disjoint(&used) { HashSet::new() } else { line }
        });
        for name in used.iter().copied().chain(heirs).filter_map(|id| contents.class_name(id)) {
            inputs.extend(name.rsplit_once('.').map(|(package, _)| format!("class {package}.package-info")));
            inputs.insert(format!("class {name}"));
        }
        inputs
    }

    pub fn division_of(&self, input: &str) -> Option<(usize, &Division)> {
        let entry = self.inputs.contents.find_class(input.strip_prefix("class ")?)?;
        Some((entry, self.divisions.get(&entry)?))
    }

    /// The bodies that a class ran, by entry. There are none if that is unknown.
    pub fn bodies_of(&self, id: ClassId, class: &TestClass) -> Option<HashMap<usize, Bodies>> {
        let too_many = self.observed.names.get_index_of(ANY_METHOD);
        let seen =
            self.observed.by_class.get(&id).filter(|seen| too_many.is_none_or(|at| !seen.contains(&(at as u32))))?;
        // People expect any edit to a test to run it.
        let mut bodies: HashMap<_, _> = self.own_entries(class).into_iter().map(|own| (own, Bodies::MAX)).collect();
        for (entry, method) in seen.iter().filter_map(|&name| self.methods[name as usize]) {
            *bodies.entry(entry).or_default() |=
                self.divisions.get(&entry).map_or(0, |found| found.bodies_named(method));
        }
        Some(bodies)
    }

    /// The framework looks for tests in the nested classes of the class and of its ancestors.
    fn own_entries(&self, class: &TestClass) -> HashSet<usize> {
        closure(self.inputs.contents.find_class(&class.name), |id| self.declared(id).chain(self.nested(id)).collect())
    }

    fn nested(&self, entry: usize) -> Range<usize> {
        let contents = &self.inputs.contents;
        contents.starting_with(&contents.names[entry].replace(".class", "$"))
    }

    fn declared(&self, entry: usize) -> impl Iterator<Item = usize> {
        let targets = self.inputs.contents.entries[entry].links.targets.iter();
        targets.filter(|(_, mention)| *mention == Mention::Declaration).map(|&(target, _)| target as usize)
    }
}

fn closure(start: impl IntoIterator<Item = usize>, next: impl Fn(usize) -> Vec<usize>) -> HashSet<usize> {
    crate::footprint::closure(start, next).into_iter().collect()
}
