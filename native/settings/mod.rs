//! `evenfork.toml`, and the `-Devenfork.<key>` properties that override it.

mod file;
mod rule;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use rule::{Effect, Rule};

use crate::footprint::KINDS;
use crate::select::Mode;
use crate::shard::Shard;

pub const FILE_NAME: &str = "evenfork.toml";
const PROPERTY_PREFIX: &str = "evenfork.";
const KEYS: [&str; 10] =
    ["skip", "forks", "history", "flaky", "record", "benign", "select", "coverage", "shard", "plan"];
const MOST_FORKS: usize = 1024;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Forks {
    /// Like `Auto`, but suites that look unsafe to spread keep their stock fork count.
    #[default]
    Unset,
    Auto,
    Exactly(usize),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sharding {
    Given(Shard),
    /// As the CI system's variables say.
    Ci,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Settings {
    pub skip: bool,
    pub forks: Forks,
    pub history: Option<PathBuf>,
    pub fail_on_flaky: bool,
    pub record: bool,
    /// Patterns of state that ties no test to another.
    pub benign: Vec<String>,
    pub select: Mode,
    /// Selection may leave tests out although the build measures coverage.
    pub partial_coverage: bool,
    pub shard: Option<Sharding>,
    pub plan: Option<PathBuf>,
    pub rules: Vec<Rule>,
    /// The build's folder.
    pub root: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct SettingsError {
    /// A file and line, or a property.
    place: String,
    problem: String,
}

impl Settings {
    pub fn load(root: &Path) -> Result<Self, SettingsError> {
        let mut settings = Self { root: root.into(), ..Self::default() };
        file::read_into(&mut settings, &root.join(FILE_NAME))?;
        Ok(settings)
    }

    /// Applies the properties that start with `evenfork.`, in order.
    pub fn overridden(mut self, properties: &[(String, String)]) -> Result<Self, SettingsError> {
        for (name, value) in properties {
            match name.strip_prefix(PROPERTY_PREFIX) {
                // Builds keep the plugin's version in a property of this name.
                None | Some("version") => {}
                Some(key) => self
                    .set(key, value)
                    .map_err(|problem| SettingsError { place: format!("property {name}"), problem })?,
            }
        }
        Ok(self)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let value = value.trim();
        match key {
            // Gradle passes a bare `-Devenfork.skip` as an empty value.
            "skip" => self.skip = value.is_empty() || parse_switch(key, value)?,
            "record" => self.record = value.is_empty() || parse_switch(key, value)?,
            "benign" => self.benign.push(parse_benign(value)?),
            "forks" => self.forks = parse_forks(value)?,
            "history" => self.history = Some(self.path(key, value)?),
            "plan" => self.plan = Some(self.path(key, value)?),
            "shard" if value.eq_ignore_ascii_case("ci") => self.shard = Some(Sharding::Ci),
            "shard" => self.shard = Some(Sharding::Given(Shard::parse(value)?)),
            "flaky" => self.fail_on_flaky = choose(key, value, &["report", "fail"])? == "fail",
            "select" => self.select = Mode::named(choose(key, value, &Mode::NAMES)?),
            "coverage" => self.partial_coverage = choose(key, value, &["full", "partial"])? == "partial",
            _ => return Err(unknown_key(key, &KEYS)),
        }
        Ok(())
    }

    fn path(&self, key: &str, value: &str) -> Result<PathBuf, String> {
        if value.is_empty() {
            return Err(format!("`{key}` is empty; name a path, or leave the key out"));
        }
        if value.contains(char::is_control) {
            return Err(format!("`{key}` holds a control character; {}", file::BACKSLASH_HINT));
        }
        let in_home = value.strip_prefix("~/").zip(std::env::home_dir());
        Ok(in_home.map_or_else(|| self.root.join(value), |(rest, home)| home.join(rest)))
    }
}

fn parse_forks(value: &str) -> Result<Forks, String> {
    match value.parse() {
        Ok(count @ 1..=MOST_FORKS) => Ok(Forks::Exactly(count)),
        _ if value.eq_ignore_ascii_case("auto") => Ok(Forks::Auto),
        _ => Err(format!(
            "`forks` is \"auto\" or a number from 1 to {MOST_FORKS}, not {value:?}{}",
            suggestion(value, &["auto"])
        )),
    }
}

fn parse_benign(value: &str) -> Result<String, String> {
    let (kind, name) = value.split_once(char::is_whitespace).unwrap_or((value, ""));
    let (kind, name) = (kind.to_lowercase(), name.trim());
    let example = "as in \"field com.acme.Ids#next\"";
    if !KINDS.contains(&kind.as_str()) || name.is_empty() || name.contains(char::is_control) {
        let (kinds, hint) = (KINDS.join(", "), if name.is_empty() { String::new() } else { suggestion(&kind, &KINDS) });
        return Err(format!("`benign` takes a kind ({kinds}) and a name, {example}, not {value:?}{hint}"));
    }
    match kind.as_str() {
        "field" if !name.contains(['#', '*']) => Err(format!("`benign` needs a # before a field's name, {example}")),
        // Paths are recorded with forward slashes, and from the folder in which the tests run.
        "file" | "folder" if name.starts_with(['/', '.', '~', '$', '*']) || name.contains(':') => {
            Ok(format!("{kind} {}", name.replace('\\', "/")))
        }
        "file" | "folder" => Ok(format!("{kind} ./{}", name.replace('\\', "/"))),
        _ => Ok(format!("{kind} {name}")),
    }
}

fn parse_switch(key: &str, value: &str) -> Result<bool, String> {
    Ok(choose(key, value, &["true", "false"])? == "true")
}

fn choose<'a>(key: &str, value: &str, choices: &[&'a str]) -> Result<&'a str, String> {
    let chosen = choices.iter().find(|choice| choice.eq_ignore_ascii_case(value));
    chosen
        .copied()
        .ok_or_else(|| format!("`{key}` is {}, not {value:?}{}", choices.join(" or "), suggestion(value, choices)))
}

fn unknown_key(key: &str, known: &[&str]) -> String {
    let known_list = known.join(", ");
    format!("unknown key `{}` (the keys are {known_list}){}", key.escape_debug(), suggestion(key, known))
}

fn suggestion(typed: &str, known: &[&str]) -> String {
    let typed = typed.to_lowercase();
    let scored = known.iter().map(|name| (strsim::jaro_winkler(&typed, name), name));
    let best = scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, name)| format!("; did you mean `{name}`?")).unwrap_or_default()
}
