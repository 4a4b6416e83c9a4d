//! History on disk: immutable files, published by rename and merged on read, so builds need no lock.
//!
//! A run writes everything that it read plus its own results, then removes the files that it read.

use std::fs;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::History;

pub trait Stored: Default + Serialize + DeserializeOwned {
    const KIND: &str;
    /// Files end in `.v<version>.json`.
    const VERSION: u32;

    /// Folds in a file that was written later than all that is held so far.
    fn merge(&mut self, newer: Self);
}

pub struct Store<T = History> {
    folder: PathBuf,
    /// Files that the next write makes redundant.
    superseded: Vec<PathBuf>,
    content: PhantomData<T>,
}

impl Store {
    pub fn new(root: &Path, suite_key: &str) -> Self {
        let readable: String =
            suite_key.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(80).collect();
        let digest = blake3::hash(suite_key.as_bytes()).to_hex();
        Self::at(root.join(format!("{readable}-{}", &digest[..8])))
    }

    pub fn at(folder: PathBuf) -> Self {
        Self { folder, superseded: Vec::new(), content: PhantomData }
    }

    /// For what else is kept of the same suite.
    pub fn beside<T: Stored>(&self) -> Store<T> {
        Store { folder: self.folder.join(format!("{}s", T::KIND)), superseded: Vec::new(), content: PhantomData }
    }
}

impl<T: Stored> Store<T> {
    /// Reads all that can be read, and returns a notice for each file that cannot.
    pub fn load(&mut self) -> (T, Vec<String>) {
        let (mut history, mut notices) = (T::default(), Vec::new());
        let mut paths: Vec<_> =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.sort();
        for path in paths {
            let mut skip = |why: &str| notices.push(format!("skipped the {} file {}: {why}", T::KIND, path.display()));
            match version_of(&path).map(|version| (version, fs::read(&path))) {
                None => {}
                Some((version, Ok(bytes))) if version == T::VERSION => {
                    match serde_json::from_slice(&bytes) {
                        Ok(file) => history.merge(file),
                        Err(_) => skip("it is damaged; the next one that is saved replaces it"),
                    }
                    self.superseded.push(path);
                }
                // A build that runs beside this one has just replaced it.
                Some((_, Err(error))) if error.kind() == ErrorKind::NotFound => {}
                Some((_, Err(error))) => skip(&error.to_string()),
                Some(_) => skip("a newer Evenfork wrote it"),
            }
        }
        (history, notices)
    }

    /// On failure, returns a notice.
    pub fn save(&mut self, history: &T, at: u64) -> Result<(), String> {
        self.publish(history, at).map_err(|error| {
            format!("cannot save history in {}: {error}; set `history` to a writable folder", self.folder.display())
        })?;
        for path in self.superseded.drain(..) {
            // Whatever stays behind is merged and removed by a later run.
            let _ = fs::remove_file(path);
        }
        Ok(())
    }

    fn publish(&self, history: &T, at: u64) -> io::Result<()> {
        let unique = getrandom::u32().map_err(io::Error::other)?;
        let path = self.folder.join(format!("{at:013}-{unique:08x}.v{}.json", T::VERSION));
        publish(&path, |out| Ok(serde_json::to_writer(out, history)?))
    }
}

/// Writes a file under another name and then renames it, so that nobody sees half of it.
pub fn publish(path: &Path, write: impl FnOnce(&mut BufWriter<&fs::File>) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    // The usual permissions, not a temporary file's: CI caches are often saved by another user.
    let draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    let mut out = BufWriter::new(draft.as_file());
    write(&mut out)?;
    out.flush()?;
    drop(out);
    draft.persist(path)?;
    Ok(())
}

fn version_of(path: &Path) -> Option<u32> {
    path.file_name()?.to_str()?.strip_suffix(".json")?.rsplit_once(".v")?.1.parse().ok()
}
