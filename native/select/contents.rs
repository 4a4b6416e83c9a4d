//! What a suite's class path holds before its tests run: the build's own entries one by one, and libraries as a whole.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;
use zip::ZipArchive;

use super::bodies::Division;
use super::links::{Find, Links, Sight};
use super::outline::outline;
use crate::classes::digest;
use crate::machine;
use crate::suite::Suite;

/// A larger resource is data, and is neither held in memory nor searched for the names of classes.
const LARGEST_SEARCHED: u64 = 4 << 20;
const ENGINE_SERVICE: &str = "META-INF/services/org.junit.platform.engine.TestEngine";

/// These differ from one build of the same code to the next.
const BUILD_STAMPS: [&str; 4] = ["META-INF/MANIFEST.MF", "META-INF/maven/", "build-info.properties", "git.properties"];

/// All copies of one name along the class path.
#[derive(Debug, Default)]
pub struct Entry {
    pub raw: u64,
    /// Without debug information, for a class.
    pub digest: u64,
    pub links: Links,
}

#[derive(Default)]
pub struct Contents {
    /// Sorted, and with slashes.
    pub names: Vec<String>,
    pub entries: Vec<Entry>,
    /// Of the libraries' contents, their order, and the own classes that stand in for theirs.
    pub libraries: u64,
    pub library_packages: HashSet<String>,
    /// A library may find tests without being asked, as Cucumber does.
    pub has_other_engine: bool,
    /// The folders and jars that hold the entries.
    pub sources: Vec<PathBuf>,
}

/// Whether a class path entry is the build's own output, rather than a library.
pub fn is_own(entry: &Path, root: &Path) -> bool {
    let is_built = |path: &Path| {
        let mut folders = path.iter().map(|folder| folder.to_string_lossy());
        // A cache of libraries may lie within the checkout.
        let first = folders.find(|folder| folder.starts_with('.') || ["target", "build"].contains(&&**folder));
        first.is_some_and(|folder| !folder.starts_with('.'))
    };
    !entry.is_file() || entry.strip_prefix(root).is_ok_and(is_built)
}

/// Digests of a suite's class path without its test folders, and of those. What cannot be read counts as empty.
pub fn code_and_tests(suite: &Suite, root: &Path, with_resources: bool) -> (u64, u64) {
    let digest_of = |entries: &[PathBuf]| {
        let contents = Contents::read(entries, root, false).unwrap_or_default();
        let is_stamp = |id: usize| BUILD_STAMPS.iter().any(|stamp| contents.names[id].contains(stamp));
        let counts = |&id: &usize| contents.is_class(id) || with_resources && !is_stamp(id);
        combine([
            contents.digest_of((0..contents.names.len()).filter(counts), |entry| entry.digest),
            contents.libraries,
        ])
    };
    let code: Vec<PathBuf> =
        suite.class_path.iter().filter(|entry| !suite.test_folders.contains(entry)).cloned().collect();
    machine::in_pool(0, || (digest_of(&code), digest_of(&suite.test_folders)))
}

impl Contents {
    pub fn read(class_path: &[PathBuf], root: &Path, searches_resources: bool) -> io::Result<Self> {
        let (own, libraries): (Vec<&Path>, Vec<&Path>) =
            class_path.iter().map(PathBuf::as_path).partition(|entry| is_own(entry, root));
        let listings: Vec<Vec<String>> = own.par_iter().map(|entry| list(entry)).collect::<io::Result<_>>()?;
        let mut names: Vec<String> = listings.iter().flatten().map(|name| unversioned(name).into()).collect();
        names.par_sort_unstable();
        names.dedup();
        let classes: HashMap<&str, u32> =
            names.iter().zip(0..).filter_map(|(name, id)| Some((name.strip_suffix(".class")?, id))).collect();
        let find = |name: &str| classes.get(name).copied();
        let read_own = || {
            let sources = own.par_iter().zip(&listings);
            sources.map(|(source, names)| read_all(source, names, &find, searches_resources)).collect::<Vec<_>>()
        };
        let (copies, libraries) =
            rayon::join(read_own, || libraries.par_iter().map(|jar| Library::read(jar, &find)).collect::<Vec<_>>());

        let mut contents = Self::default();
        contents.entries.resize_with(names.len(), Entry::default);
        for (listing, copies) in listings.iter().zip(copies) {
            for (name, copy) in listing.iter().zip(copies?) {
                let id = names.binary_search_by(|known| known.as_str().cmp(unversioned(name)));
                contents.entries[id.expect("all were listed")].add(copy, &name[..name.len() - unversioned(name).len()]);
            }
        }
        let mut digests = Vec::new();
        for library in libraries {
            let library = library?;
            digests.push(library.digest);
            digests.extend(library.shadowed.iter().map(|&id| contents.entries[id as usize].digest));
            contents.library_packages.extend(library.packages);
            contents.has_other_engine |= library.is_other_engine;
        }
        // Which of two copies is loaded depends on where the own entries stand among the libraries.
        let is_shadowing = digests.len() > class_path.len() - own.len();
        digests.extend(class_path.iter().filter(|_| is_shadowing).map(|entry| u64::from(own.contains(&&**entry))));
        Ok(Self {
            libraries: combine(digests),
            names,
            sources: own.into_iter().map(PathBuf::from).collect(),
            ..contents
        })
    }

    /// Reads these classes again. One that has changed meanwhile, or that has several copies, stays undivided.
    pub fn divide(&self, classes: &HashSet<usize>) -> HashMap<usize, Division> {
        let mut divisions = HashMap::new();
        for source in self.sources.iter().filter(|_| !classes.is_empty()) {
            let mut jar = source.is_file().then(|| open(source).ok()).flatten();
            let mut divide = |id: usize| {
                let mut bytes = Vec::new();
                match &mut jar {
                    Some(jar) => jar.by_name(&self.names[id]).ok()?.read_to_end(&mut bytes),
                    None => File::open(source.join(&self.names[id])).ok()?.read_to_end(&mut bytes),
                }
                .ok()?;
                let outline = outline(&bytes).filter(|outline| outline.digest == self.entries[id].digest)?;
                Some((id, Division::of(&outline)))
            };
            divisions.extend(classes.iter().filter_map(|&id| divide(id)));
        }
        divisions
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.binary_search_by(|known| known.as_str().cmp(name)).ok()
    }

    pub fn find_class(&self, class: &str) -> Option<usize> {
        self.find(&format!("{}.class", class.replace('.', "/")))
    }

    pub fn starting_with(&self, prefix: &str) -> std::ops::Range<usize> {
        let first = self.names.partition_point(|name| name.as_str() < prefix);
        first..first + self.names[first..].partition_point(|name| name.starts_with(prefix))
    }

    pub fn class_name(&self, id: usize) -> Option<String> {
        Some(self.names[id].strip_suffix(".class")?.replace('/', "."))
    }

    pub fn is_class(&self, id: usize) -> bool {
        self.names[id].ends_with(".class")
    }

    /// Of these entries' names and contents.
    pub fn digest_of(&self, ids: impl Iterator<Item = usize>, content: impl Fn(&Entry) -> u64) -> u64 {
        let mut bytes = Vec::new();
        for id in ids {
            bytes.extend_from_slice(self.names[id].as_bytes());
            bytes.extend(content(&self.entries[id]).to_le_bytes());
        }
        digest(&bytes)
    }
}

impl Entry {
    fn add(&mut self, copy: Self, release: &str) {
        if self.raw == 0 && release.is_empty() {
            *self = copy;
            return;
        }
        let release = digest(release.as_bytes());
        self.raw = combine([self.raw, copy.raw, release]);
        self.digest = combine([self.digest, copy.digest, release]);
        self.links.targets.extend(copy.links.targets);
        self.links.sight = self.links.sight.max(copy.links.sight);
    }

    fn read(name: &str, mut file: impl Read, find: &impl Find, searches_resources: bool) -> io::Result<Self> {
        let mut bytes = Vec::with_capacity(16 << 10);
        file.by_ref().take(LARGEST_SEARCHED).read_to_end(&mut bytes)?;
        let is_whole = (bytes.len() as u64) < LARGEST_SEARCHED;
        let raw = if is_whole { digest(&bytes) } else { digest_stream(bytes.chain(file))? };
        let (digest, links) = match name.ends_with(".class").then(|| outline(&bytes).filter(|_| is_whole)) {
            Some(Some(outline)) => (outline.digest, Links::of_class(&outline, find)),
            Some(None) => (raw, Links { sight: Sight::AllClasses, ..Links::default() }),
            None if searches_resources && is_whole => (raw, Links::of_resource(&bytes, find)),
            None => (raw, Links::default()),
        };
        Ok(Self { raw, digest, links })
    }
}

pub fn combine(digests: impl IntoIterator<Item = u64>) -> u64 {
    digest(&digests.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>())
}

fn digest_stream(content: impl Read) -> io::Result<u64> {
    Ok(digest(blake3::Hasher::new().update_reader(content)?.finalize().as_bytes()))
}

/// A jar counts by its entries, and not by when they were packed.
pub fn digest_file(path: &Path) -> io::Result<u64> {
    match path.extension().is_some_and(|extension| extension == "jar") {
        true => Library::read(path, &|_: &str| None).map(|library| library.digest),
        false => digest_stream(File::open(path)?),
    }
}

/// An entry of a multi-release jar counts as a further copy of the plain one.
fn unversioned(name: &str) -> &str {
    name.strip_prefix("META-INF/versions/").and_then(|rest| rest.split_once('/')).map_or(name, |(_, plain)| plain)
}

fn open(jar: &Path) -> io::Result<ZipArchive<BufReader<File>>> {
    Ok(ZipArchive::new(BufReader::new(File::open(jar)?))?)
}

fn list(source: &Path) -> io::Result<Vec<String>> {
    if source.is_file() {
        let archive = open(source)?;
        let names = archive.file_names().flatten().filter(|name| !name.ends_with('/'));
        return Ok(names.map(String::from).collect());
    }
    let mut names = Vec::new();
    for found in WalkDir::new(source).follow_links(true).into_iter().filter(|_| source.exists()) {
        let found = found?;
        let name = found.path().strip_prefix(source).unwrap_or(found.path()).to_string_lossy();
        names.extend(found.file_type().is_file().then(|| name.replace(std::path::MAIN_SEPARATOR, "/")));
    }
    // Copies of one name are added in this order.
    names.sort_unstable();
    Ok(names)
}

fn read_all(source: &Path, names: &[String], find: &(impl Find + Sync), searches: bool) -> io::Result<Vec<Entry>> {
    if source.is_file() {
        let mut archive = open(source)?;
        return names.iter().map(|name| Entry::read(name, archive.by_name(name)?, find, searches)).collect();
    }
    names.par_iter().map(|name| Entry::read(name, File::open(source.join(name))?, find, searches)).collect()
}

#[derive(Default)]
struct Library {
    digest: u64,
    packages: HashSet<String>,
    shadowed: Vec<u32>,
    is_other_engine: bool,
}

impl Library {
    /// The jar's directory has a checksum of each entry, so nothing is unpacked.
    fn read(jar: &Path, find: &impl Find) -> io::Result<Self> {
        let Ok(archive) = open(jar) else {
            // Class paths also hold POMs and native libraries.
            return Ok(Self { digest: digest(&fs::read(jar)?), ..Self::default() });
        };
        let is_junit = jar.file_name().is_some_and(|name| name.to_string_lossy().starts_with("junit-"));
        let (mut library, mut bytes) = (Self::default(), Vec::new());
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index)?;
            let name = entry.name()?;
            bytes.extend_from_slice(name.as_bytes());
            bytes.extend(entry.crc32().to_le_bytes().into_iter().chain(entry.size().to_le_bytes()));
            library.is_other_engine |= !is_junit && name == ENGINE_SERVICE;
            let Some(class) = name.strip_suffix(".class").filter(|class| !class.ends_with("-info")) else { continue };
            library.shadowed.extend(find(class));
            let package = class.rsplit_once('/').map_or("", |(package, _)| package);
            if !library.packages.contains(package) {
                library.packages.insert(package.into());
            }
        }
        Ok(Self { digest: digest(&bytes), ..library })
    }
}
