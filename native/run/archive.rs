//! Makes a class-data archive while a suite runs, so that its later JVMs load their frameworks ready-made.
//!
//! The first forks list the classes that they load. A JVM of our own, which runs no test, then dumps the longest
//! list. Whatever goes wrong on the way, the suite just goes on without an archive.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::schedule::ForkId;
use crate::suite::Suite;
use crate::wire::Message;

const LEAST_JAVA: u32 = 17;
/// One fork alone may have run a class without tests, and loaded next to nothing.
const LISTS_COMPARED: usize = 3;
/// The user's options that decide how objects are laid out, which an archive must match.
const LAYOUT_OPTIONS: [&str; 5] = ["-Xmx", "-XX:+Use", "-XX:-Use", "-XX:+Unlock", "-XX:ObjectAlignment"];

#[derive(Default)]
pub struct Archive {
    folder: PathBuf,
    layout_args: Vec<String>,
    stage: Stage,
}

#[derive(Default)]
enum Stage {
    #[default]
    Off,
    /// No fork has said yet which JVM it is, and others would refuse our options.
    UnknownJvm,
    Listing {
        listers: HashMap<ForkId, Option<Jvm>>,
        complete: Vec<(PathBuf, Jvm)>,
    },
    Dumping(Dump),
    Ready,
}

struct Jvm {
    home: PathBuf,
    class_path: String,
}

struct Dump(Child);

impl Archive {
    pub fn new(folder: PathBuf, suite: &Suite) -> Self {
        let is_layout = |arg: &&String| LAYOUT_OPTIONS.iter().any(|start| arg.starts_with(start));
        let stage = if fs::create_dir(&folder).is_ok() { Stage::UnknownJvm } else { Stage::Off };
        Self { folder, layout_args: suite.jvm_args.iter().filter(is_layout).cloned().collect(), stage }
    }

    /// What a new fork gets. With any of these, its class path must have no folders.
    pub fn jvm_args(&mut self, fork: ForkId) -> Vec<String> {
        if let Stage::Dumping(Dump(child)) = &mut self.stage {
            match child.try_wait() {
                Ok(None) => {}
                Ok(Some(status)) if status.success() => self.stage = Stage::Ready,
                _ => self.stage = Stage::Off,
            }
        }
        match &mut self.stage {
            Stage::Listing { listers, .. } => {
                listers.insert(fork, None);
                vec![format!("-XX:DumpLoadedClassList={}", list_of(&self.folder, fork).display())]
            }
            // Its warnings would go to the stream that carries Surefire's results.
            Stage::Ready => vec![self.archive_arg(), "-Xlog:cds*=off".into()],
            _ => Vec::new(),
        }
    }

    /// Takes in a fork's description of its JVM.
    pub fn learn(&mut self, fork: ForkId, jvm: &Message) {
        let name = jvm.text("vm.name");
        let is_able = (name.contains("OpenJDK") || name.contains("HotSpot"))
            && jvm.get("specification.version").is_some_and(|version: u32| version >= LEAST_JAVA)
            && jvm.text("vm.info").contains("sharing");
        match &mut self.stage {
            // A JVM that rejects our archive does without the JDK's too, and is slower than stock.
            _ if !is_able => self.stage = Stage::Off,
            Stage::UnknownJvm => self.stage = Stage::Listing { listers: HashMap::new(), complete: Vec::new() },
            Stage::Listing { listers, .. } => {
                let described = Jvm { home: jvm.text("home").into(), class_path: jvm.text("class-path") };
                listers.entry(fork).and_modify(|known| *known = Some(described));
            }
            _ => {}
        }
    }

    pub fn fork_ended(&mut self, fork: ForkId, in_order: bool) {
        let Stage::Listing { listers, complete } = &mut self.stage else { return };
        complete
            .extend(listers.remove(&fork).flatten().filter(|_| in_order).map(|jvm| (list_of(&self.folder, fork), jvm)));
        if complete.len() >= LISTS_COMPARED {
            let size = |(list, _): &(PathBuf, Jvm)| fs::metadata(list).map_or(0, |file| file.len());
            let longest = complete.drain(..).max_by_key(size);
            self.stage = longest.and_then(|(list, jvm)| self.dump(&list, &jvm)).map_or(Stage::Off, Stage::Dumping);
        }
    }

    fn dump(&self, list: &Path, jvm: &Jvm) -> Option<Dump> {
        let mut command = Command::new(jvm.home.join("bin").join("java"));
        command.args(&self.layout_args).args(["-Xshare:dump", &self.archive_arg(), "-cp", &jvm.class_path]);
        command.arg(format!("-XX:SharedClassListFile={}", list.display())).current_dir(&self.folder);
        // They may name an agent, which would change the classes.
        command.env_remove("JAVA_TOOL_OPTIONS").env_remove("JDK_JAVA_OPTIONS").env_remove("_JAVA_OPTIONS");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok().map(Dump)
    }

    fn archive_arg(&self) -> String {
        format!("-XX:SharedArchiveFile={}", self.folder.join("classes.jsa").display())
    }
}

fn list_of(folder: &Path, fork: ForkId) -> PathBuf {
    folder.join(format!("{fork}.classlist"))
}

impl Drop for Dump {
    fn drop(&mut self) {
        // As a rule it has ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
