//! How a suite's JVMs are set up, in a form that is the same in every checkout.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};

use crate::classes::digest;
use crate::footprint::{Benign, Secrets};
use crate::suite::Suite;

/// The JVM reads such properties and variables before any hook could tell.
const JVM_PROPERTIES: [&str; 12] =
    ["java.", "javax.", "jdk.", "sun.", "com.sun.", "user.", "file.", "native.", "line.", "os.", "stdout.", "stderr."];
const JVM_VARIABLES: [&str; 9] = [
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "LC_MESSAGES",
    "TZ",
    "JAVA_TOOL_OPTIONS",
    "JDK_JAVA_OPTIONS",
    "_JAVA_OPTIONS",
    "LD_LIBRARY_PATH",
];
/// These steer the build tool or Evenfork.
const BUILD_PROPERTIES: [&str; 5] = ["evenfork.", "org.gradle.", "maven.", "surefire.", "style."];
const SECRET_DIGESTS: u64 = 1 << 16;
const COVERAGE_AGENTS: [&str; 5] = ["jacoco", "kover", "coverage", "clover", "cobertura"];

pub struct Setup {
    pub properties: BTreeMap<String, String>,
    pub variables: BTreeMap<String, String>,
    pub java_home: Option<PathBuf>,
    /// Each with its words for people.
    pub parts: Vec<(&'static str, u64)>,
}

impl Setup {
    pub fn of(suite: &Suite, root: &Path) -> Self {
        let places = [(Some(root.into()), "${root}"), (std::env::home_dir(), "~")];
        let places = places.map(|(path, name)| (path.filter(|path: &PathBuf| path.parent().is_some()), name));
        let portable = |text: &str| {
            let known = places.iter().filter_map(|(path, name)| Some((path.as_ref()?.to_str()?, name)));
            known.fold(text.to_string(), |text, (path, name)| text.replace(path, name))
        };
        let pairs = |(name, value): (&str, &str)| (name.to_string(), portable(value));
        let on_command_line = suite.jvm_args.iter().filter_map(|arg| arg.strip_prefix("-D"));
        let properties: BTreeMap<String, String> = on_command_line
            .map(|given| given.split_once('=').unwrap_or((given, "")))
            .chain(suite.system_properties.iter().map(|(name, value)| (name.as_str(), value.as_str())))
            // `-Dtest` names the class to explain.
            .filter(|(name, _)| *name != "test" && !BUILD_PROPERTIES.iter().any(|prefix| name.starts_with(prefix)))
            .map(pairs)
            .collect();
        let variables: BTreeMap<String, String> =
            suite.variables.iter().map(|(name, value)| pairs((name, value))).collect();

        let java = fs::canonicalize(&suite.java).unwrap_or_else(|_| suite.java.clone());
        let java_home = java.ancestors().find(|folder| folder.join("release").is_file()).map(PathBuf::from);
        let release = java_home.as_ref().and_then(|home| fs::read_to_string(home.join("release")).ok());
        let options = suite.jvm_args.iter().filter(|arg| !arg.starts_with("-D")).map(|arg| {
            let in_file = arg.strip_prefix('@').and_then(|file| fs::read_to_string(suite.folder.join(file)).ok());
            portable(in_file.as_ref().unwrap_or(arg))
        });
        let of_jvm = (properties.iter())
            .filter(|(name, _)| JVM_PROPERTIES.iter().any(|prefix| name.starts_with(prefix)))
            .chain(variables.iter().filter(|(name, _)| JVM_VARIABLES.contains(&name.as_str())));
        let in_files = suite.configuration_files.iter().filter_map(|file| fs::read_to_string(file).ok());
        let parts = vec![
            ("the JDK", digest_all([release.unwrap_or_else(|| java.display().to_string()), format!("{OS} {ARCH}")])),
            ("the JVM's options", digest_all(options)),
            ("the JVM's own properties, locale or time zone", digest_all(lines(of_jvm).chain(suite.locale.clone()))),
            (
                "the suite's configuration",
                digest_all(suite.configuration.iter().map(|text| portable(text)).chain(in_files)),
            ),
        ];
        Self { properties, variables, java_home, parts }
    }
}

/// Of one property or variable, or of `*`: all but the benign ones, which differ from run to run.
pub fn digest_setting(settings: &BTreeMap<String, String>, kind: &str, name: &str, benign: &Benign) -> u64 {
    let whole = || digest_all(lines(settings.get_key_value(name).into_iter()));
    match name {
        "*" => digest_all(lines(settings.iter().filter(|(name, _)| !benign.covers(&format!("{kind} {name}"))))),
        // Too few bits to confirm a guess.
        _ if Secrets::is_name_of_one(name) => whole() % SECRET_DIGESTS,
        _ => whole(),
    }
}

pub fn measures_coverage(suite: &Suite) -> bool {
    // A path with spaces has come apart.
    let line = suite.jvm_args.join(" ");
    let mut agents = line.split("-javaagent:").skip(1).filter_map(|rest| rest.split(".jar").next());
    let is_for_coverage = |agent: &str| {
        let jar = agent.rsplit(['/', '\\']).next().unwrap_or(agent).to_lowercase();
        COVERAGE_AGENTS.iter().any(|name| jar.contains(name))
    };
    // Classes that were instrumented beforehand need such a library instead.
    agents.any(is_for_coverage) || ["org.jacoco.agent", "clover", "scoverage"].iter().any(|name| suite.has_jar(name))
}

fn lines<'a>(pairs: impl Iterator<Item = (&'a String, &'a String)>) -> impl Iterator<Item = String> {
    pairs.map(|(name, value)| format!("{name}={value}"))
}

pub fn digest_all(texts: impl IntoIterator<Item = String>) -> u64 {
    digest(texts.into_iter().map(|text| text + "\0").collect::<String>().as_bytes())
}
