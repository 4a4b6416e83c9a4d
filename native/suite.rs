//! One Surefire or Failsafe execution, or one Gradle `Test` task, as its plugin describes it.

use std::path::PathBuf;

use indexmap::IndexSet;

use crate::shard::Share;
use crate::wire::Message;

#[derive(Debug, Clone, Default)]
pub struct Suite {
    /// For people: the module and goal, or the task's path.
    pub name: String,
    /// For history: the same in every checkout of the project.
    pub key: String,
    /// For shards: the same also where Gradle names the project after the checkout's folder.
    pub shared_key: String,
    /// The class files that the tool would hand to its framework, in stock order.
    pub candidates: Vec<String>,
    pub class_path: Vec<PathBuf>,
    /// The folders on the class path that hold the tests and their resources.
    pub test_folders: Vec<PathBuf>,
    pub jvm_args: Vec<String>,
    /// System properties, configuration parameters and environment variables that the build sets.
    pub properties: Vec<(String, String)>,

    /// The build's own properties, which can reach tests through resources and so may have to be masked.
    pub build_properties: Vec<(String, String)>,

    /// The rest of this group tells selection whether the suite is set up as before.
    pub system_properties: Vec<(String, String)>,
    /// The whole environment of its JVMs.
    pub variables: Vec<(String, String)>,
    /// Entries that the tool adds to `class_path`, or puts in the place of some.
    pub more_class_path: Vec<PathBuf>,
    pub java: PathBuf,
    /// The folder in which its tests run.
    pub folder: PathBuf,
    /// The machine's locale and time zone.
    pub locale: Vec<String>,
    /// The tool's version and its other settings, in any form.
    pub configuration: Vec<String>,
    pub configuration_files: Vec<PathBuf>,

    pub stock_forks: usize,
    /// The user wrote the stock fork count, which makes it a ceiling.
    pub stock_forks_written: bool,
    /// The highest fork number that stock could hand out, if the build makes use of fork numbers.
    pub highest_fork_number: Option<u32>,
    /// A JVM is replaced after this many classes.
    pub classes_per_fork: Option<usize>,
    pub integration: bool,
    /// The longest chain of modules that cannot start before this suite has ended.
    pub followers: usize,
    /// The tool can start a fork with a jar standing in for each folder of its class path.
    pub takes_stand_ins: bool,
    /// The framework takes all of a fork's classes at once.
    pub testng: bool,
    /// The tool's own setting runs tests on several threads in a fork.
    pub threads: bool,
    /// The tool runs failed tests again in their fork.
    pub retries: bool,
    /// The tool stops or skips tests after this many failures.
    pub failure_limit: Option<usize>,
    /// A filter given for this run may leave tests out.
    pub filtered: bool,
    /// The tool runs again the tests that failed in its last run of this suite.
    pub is_retry: bool,
    /// The class to diagnose, instead of running the suite.
    pub diagnose: Option<String>,
    /// The class or test whose dependencies to show, instead of running the suite.
    pub explain: Option<String>,
    /// Its classes go into the plan for shards, and do not run.
    pub plans: bool,
    /// Set by the core, if the build is a shard.
    pub share: Option<Share>,
    /// The command that runs this suite.
    pub stock_command: String,
    pub tool: Tool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Tool {
    #[default]
    Maven,
    Gradle,
}

impl Tool {
    pub fn named(name: &str) -> Self {
        if name == "gradle" { Self::Gradle } else { Self::Maven }
    }
}

impl Suite {
    pub fn from_message(message: &Message) -> Self {
        let positive = |key| message.get(key).filter(|&count: &usize| count > 0);
        let mut candidates: Vec<String> = message.all("class").map(String::from).collect();
        match message.text("order").as_str() {
            "alphabetical" => candidates.sort(),
            "reversealphabetical" => candidates.sort_by(|a, b| b.cmp(a)),
            _ => {}
        }
        Self {
            name: message.text("name"),
            key: message.text("key"),
            shared_key: message.get("shared-key").unwrap_or_else(|| message.text("key")),
            candidates,
            class_path: message.all("class-path").map(PathBuf::from).collect(),
            test_folders: message.all("test-folder").map(PathBuf::from).collect(),
            jvm_args: message.all("jvm-args").flat_map(str::split_whitespace).map(unquote).collect(),
            properties: message.pairs("property"),
            build_properties: message.pairs("build-property"),
            system_properties: message.pairs("system-property"),
            variables: message.pairs("variable"),
            more_class_path: message.all("more-class-path").map(PathBuf::from).collect(),
            java: message.text("java").into(),
            folder: message.text("folder").into(),
            locale: message.all("locale").map(String::from).collect(),
            configuration: message.all("configuration").map(String::from).collect(),
            configuration_files: message.all("configuration-file").map(PathBuf::from).collect(),
            stock_forks: positive("stock-forks").unwrap_or(1),
            stock_forks_written: message.flag("stock-forks-written"),
            highest_fork_number: message.get("highest-fork-number"),
            classes_per_fork: positive("classes-per-fork"),
            integration: message.flag("integration") || message.all("task").any(names_integration_tests),
            followers: positive("followers").unwrap_or(0),
            takes_stand_ins: message.flag("takes-stand-ins"),
            testng: message.flag("testng"),
            threads: message.flag("threads"),
            retries: message.flag("retries"),
            failure_limit: positive("failure-limit"),
            filtered: message.flag("filtered"),
            is_retry: message.flag("is-retry"),
            diagnose: message.get("diagnose"),
            explain: message.get("explain"),
            plans: message.all("plan").next().is_some(),
            share: None,
            stock_command: message.text("stock-command"),
            tool: Tool::named(&message.text("tool")),
        }
    }

    pub fn whole_class_path(&self) -> Vec<PathBuf> {
        let entries: IndexSet<&PathBuf> = self.class_path.iter().chain(&self.more_class_path).collect();
        entries.into_iter().cloned().collect()
    }

    pub fn jvm_per_class(&self) -> bool {
        self.classes_per_fork == Some(1)
    }

    /// The rest of the last JVM argument that starts with `prefix`; the JVM lets the last one win.
    pub fn jvm_option(&self, prefix: &str) -> Option<&str> {
        self.jvm_args.iter().rev().find_map(|arg| arg.strip_prefix(prefix))
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        let listed = self.properties.iter().find(|(key, _)| key == name);
        listed.map(|(_, value)| value.as_str()).or_else(|| self.jvm_option(&format!("-D{name}=")))
    }

    pub fn has_jar(&self, name_part: &str) -> bool {
        let mut names = self.class_path.iter().filter_map(|entry| entry.file_name()?.to_str());
        names.any(|name| name.ends_with(".jar") && name.contains(name_part))
    }

    pub fn is_debugged(&self) -> bool {
        self.jvm_option("-agentlib:jdwp").or(self.jvm_option("-Xrunjdwp")).is_some()
    }
}

/// Gradle has no Failsafe, so only a task's name tells.
fn names_integration_tests(task: &str) -> bool {
    let lower = task.to_lowercase();
    let stem = ["Tests", "Test", "tests", "test"].iter().find_map(|end| task.strip_suffix(end)).unwrap_or(task);
    let ends_in_word = |word| stem.strip_suffix(word).is_some_and(|rest: &str| rest.ends_with(char::is_lowercase));
    ["integ", "functional", "acceptance", "e2e", "endtoend", "smoke", "system"].iter().any(|word| lower.contains(word))
        || ["i", "it", "int"].iter().any(|word| stem.eq_ignore_ascii_case(word))
        || ["IT", "It", "Int"].into_iter().any(ends_in_word)
}

fn unquote(arg: &str) -> String {
    arg.trim_matches(['"', '\'']).into()
}

#[cfg(test)]
mod tests {
    use super::names_integration_tests;

    #[test]
    fn integration_tasks_are_told_by_whole_words() {
        let integration = ["integTest", "testIntegration", "e2eTest", "itest", "intTests", "dbIT", "apiIntTest"];
        let ordinary = ["test", "unitTest", "lintTest", "testKit", "jvmTest", "splitTests", "JUNITTest"];

        assert!(integration.into_iter().all(names_integration_tests));
        assert!(!ordinary.into_iter().any(names_integration_tests));
    }
}
