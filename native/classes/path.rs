//! Finds class files on a class path.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use zip::ZipArchive;

type Jar = Mutex<ZipArchive<BufReader<File>>>;

pub struct ClassPath<'a> {
    folders: Vec<&'a Path>,
    jars: Vec<(&'a Path, OnceLock<Option<Jar>>)>,
}

impl<'a> ClassPath<'a> {
    pub fn new(entries: &'a [PathBuf]) -> Self {
        let (folders, jars): (Vec<_>, Vec<_>) = entries.iter().map(PathBuf::as_path).partition(|entry| entry.is_dir());
        Self { folders, jars: jars.into_iter().map(|jar| (jar, OnceLock::new())).collect() }
    }

    pub fn read(&self, class: &str, search_jars: bool) -> Option<Vec<u8>> {
        let entry = format!("{}.class", class.replace('.', "/"));
        let in_folder = self.folders.iter().find_map(|folder| fs::read(folder.join(&entry)).ok());
        in_folder.or_else(|| search_jars.then(|| self.read_from_jars(&entry))?)
    }

    fn read_from_jars(&self, entry: &str) -> Option<Vec<u8>> {
        self.jars.iter().find_map(|(path, jar)| {
            let open = || ZipArchive::new(BufReader::new(File::open(path).ok()?)).ok().map(Mutex::new);
            let mut jar = jar.get_or_init(open).as_ref()?.lock().ok()?;
            let mut bytes = Vec::new();
            jar.by_name(entry).ok()?.read_to_end(&mut bytes).ok()?;
            Some(bytes)
        })
    }
}
