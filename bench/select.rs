//! Times selection, with the planning that follows, after one class has changed, and reports its peak memory (Linux).
//!
//! `cargo bench --bench select -- [CLASSES]`. A tenth of the classes are tests, each of which runs a quarter of the
//! methods of 200 others.
//! A cold run has none of the files in the system's cache.

mod common;

use std::env;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use evenfork::machine::Gauge;
use evenfork::plan::{Prepared, Stores, prepare};
use evenfork::select::{Mode, Observed, Outcome};
use evenfork::settings::Settings;
use evenfork::suite::Suite;
use evenfork::verdict::{ClassReport, TestReport, Verdict};
use evenfork::wire::Message;
use zip::write::SimpleFileOptions;

const JARS: usize = 300;
const ENTRIES_PER_JAR: usize = 500;
const USED: usize = 200;
const NAMED: usize = 8;
const METHODS: usize = 16;
/// Classes name only others in the same component of this size.
const COMPONENT: usize = 500;

fn main() {
    let count = env::args().find_map(|arg| arg.parse().ok()).unwrap_or(50_000);
    if let Ok(task) = env::var("EVENFORK_BENCH_TASK") {
        let [state, mode, folder] = task.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("no task") };
        return measure(folder.as_ref(), count, Mode::named(mode), state);
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let class_file = generate(folder, count);
    for mode in [Mode::Changed, Mode::Static, Mode::Modules] {
        let edit = |text: &str| {
            let mut bytes = class_file.clone();
            common::rename(&mut bytes, "text 0", text);
            fs::write(folder.join(format!("target/{}.class", path(1))), bytes).unwrap();
        };
        edit("text 0");
        pass_all(folder, count, mode);
        edit("edited");
        for state in ["cold", "warm", "warm", "warm"] {
            if state == "cold" {
                evict(folder);
            }
            // A process for each measurement, so that the peak memory is selection's alone.
            let task = format!("{state} {} {}", mode.name(), folder.display());
            Command::new(env::current_exe().unwrap())
                .arg(count.to_string())
                .env("EVENFORK_BENCH_TASK", task)
                .status()
                .unwrap();
        }
    }
}

fn path(id: usize) -> String {
    format!("p{:05}/Class{id:07}", id / 50)
}

fn neighbour(id: usize, step: usize) -> usize {
    id / COMPONENT * COMPONENT + (id + step * 7) % COMPONENT
}

/// Returns the file of the class that is to change.
fn generate(folder: &Path, count: usize) -> Vec<u8> {
    let placeholder = |index: usize| format!("Placeholder{index:08}");
    let method = |index: usize| {
        let other = placeholder(1 + index % NAMED);
        format!(
            "int method{index}(String name) {{ var made = new {other}(); return made.hashCode() + name.indexOf(\"text {index}\"); }}\n"
        )
    };
    let others: String = (1..=NAMED).map(|index| format!("class {} {{}}", placeholder(index))).collect();
    let source = format!("{others} class {} {{ {} }}", placeholder(0), (0..METHODS).map(method).collect::<String>());
    let scratch = tempfile::tempdir().unwrap();
    let template = common::compile(scratch.path(), &placeholder(0), &source);
    let class_file = |id| {
        let mut bytes = template.clone();
        (0..=NAMED).for_each(|index| common::rename(&mut bytes, &placeholder(index), &path(neighbour(id, index))));
        bytes
    };
    for id in 0..count {
        let file = folder.join(format!("target/{}.class", path(id)));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, class_file(id)).unwrap();
    }
    for jar in 0..JARS {
        let mut writer = zip::ZipWriter::new(BufWriter::new(File::create(folder.join(format!(".{jar}.jar"))).unwrap()));
        let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        for entry in 0..ENTRIES_PER_JAR {
            writer.start_file(format!("org/library{jar}/part{}/Entry{entry}.class", entry / 25), stored).unwrap();
            writer.write_all(&template).unwrap();
        }
        writer.finish().unwrap();
    }
    println!("{count} classes of {} bytes, and {JARS} jars of {ENTRIES_PER_JAR} classes", template.len());
    class_file(1)
}

fn select(folder: &Path, count: usize, mode: Mode, stores: &mut Stores) -> (Suite, Prepared) {
    let jars = (0..JARS).map(|jar| folder.join(format!(".{jar}.jar")));
    let suite = Suite {
        candidates: (0..count).step_by(10).map(|id| path(id).replace('/', ".")).collect(),
        class_path: std::iter::once(folder.join("target")).chain(jars).collect(),
        test_folders: vec![folder.join("target")],
        folder: folder.into(),
        stock_forks: 1,
        ..Suite::default()
    };
    let settings = Settings { select: mode, root: folder.into(), ..Settings::default() };
    let prepared = prepare(&suite, stores, &settings, Gauge::new().unwrap().machine());
    (suite, prepared)
}

fn pass_all(folder: &Path, count: usize, mode: Mode) {
    let history = folder.join(".history");
    let mut stores = Stores::new(&history, mode.name());
    let (suite, Prepared { classes, selection, plan, .. }) = select(folder, count, mode, &mut stores);
    let (mut verdict, mut observed) = (Verdict::default(), Observed::default());
    for class in 0..classes.len() {
        let used = (0..USED).flat_map(|step| {
            let name = path(neighbour(class * 10, step)).replace('/', ".");
            let methods = (0..METHODS).filter(move |method| (method + class + step) % 4 == 0);
            [format!("class {name}")].into_iter().chain(methods.map(move |at| format!("method {name};method{at}")))
        });
        observed.note(&suite, 0, &[class], &Message::new("footprint").with_all("input", used));
        verdict.settled.insert(class, ClassReport { class, tests: vec![TestReport::default()], ..Default::default() });
    }
    let (needs, scratch) = (&plan.scope.needs, &history);
    let outcome =
        Outcome { suite: &suite, classes: &classes, verdict: &verdict, observed: &observed, needs, scratch, at: 0 };
    stores.passes.save(&selection.unwrap().remember(outcome), 0).unwrap();
}

fn evict(folder: &Path) {
    assert!(Command::new("sync").status().unwrap().success());
    #[cfg(target_os = "linux")]
    for found in walkdir::WalkDir::new(folder) {
        let file = File::open(found.unwrap().path()).unwrap();
        rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
    }
}

fn measure(folder: &Path, count: usize, mode: Mode, state: &str) {
    let start = Instant::now();
    let (_, prepared) = select(folder, count, mode, &mut Stores::new(&folder.join(".history"), mode.name()));
    let (millis, tests) = (start.elapsed().as_millis(), prepared.classes.len());
    let selected = tests - prepared.plan.scope.left_out.len();
    assert!(selected > 0);
    println!(
        "{}, {state}: {selected} of {tests} tests in {millis} ms, peak memory {}",
        mode.name(),
        common::peak_memory()
    );
}
