//! Which parallel mode a suite is set to, and which of its settings do nothing or clash.

use std::collections::HashMap;

use crate::plan::platform_parameter;
use crate::suite::{Suite, Tool};

const THREAD_COUNTS: [&str; 4] = ["threadCount", "threadCountSuites", "threadCountClasses", "threadCountMethods"];
const JUPITER: &str = "junit.jupiter.execution.parallel.";
const VINTAGE: &str = "junit.vintage.execution.parallel.";

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Threads {
    pub over_classes: bool,
    pub over_methods: bool,
}

#[derive(Debug)]
pub struct Audit {
    /// 0 if tests run inside Maven.
    pub forks: usize,
    pub has_jvm_per_class: bool,
    pub threads: Threads,
    pub findings: Vec<String>,
}

struct Auditor<'a> {
    suite: &'a Suite,
    /// The tool's settings that the user wrote, by the tool's own names.
    given: HashMap<String, String>,
    audit: Audit,
}

pub fn audit(suite: &Suite, given: Vec<(String, String)>, cores: usize) -> Audit {
    let audit = Audit {
        forks: suite.stock_forks,
        has_jvm_per_class: suite.jvm_per_class(),
        threads: Threads::default(),
        findings: Vec::new(),
    };
    let given = given.into_iter().filter(|(_, value)| !value.trim().is_empty()).collect();
    let mut auditor = Auditor { suite, given, audit };
    match suite.tool {
        Tool::Maven => auditor.surefire_forks(cores),
        Tool::Gradle => auditor.gradle_forks(),
    }
    auditor.tool_threads();
    auditor.jupiter_threads();
    auditor.vintage_threads();
    auditor.threads_beside_forks();
    auditor.audit
}

impl Auditor<'_> {
    fn get(&self, name: &str) -> Option<String> {
        self.given.get(name).map(|value| value.trim().into())
    }

    fn is(&self, name: &str, value: &str) -> bool {
        self.get(name).is_some_and(|given| given.eq_ignore_ascii_case(value))
    }

    fn find(&mut self, finding: String) {
        self.audit.findings.push(finding);
    }

    /// For each of these that is set.
    fn idle(&mut self, names: &[&str], reason: &str) {
        let set = names.iter().filter(|&&name| self.given.contains_key(name));
        self.audit.findings.extend(set.map(|name| format!("{name} has no effect, since {reason}")));
    }

    fn surefire_version(&self) -> (u32, u32) {
        let version = self.get("version").unwrap_or_default();
        let mut parts = version.split(['.', '-']).map(|part| part.parse().unwrap_or(0));
        (parts.next().unwrap_or(0), parts.next().unwrap_or(0))
    }

    fn surefire_forks(&mut self, cores: usize) {
        if self.surefire_version() < (2, 14) && self.surefire_version().0 > 0 {
            self.idle(&["forkCount", "reuseForks"], "it needs Surefire 2.14 or later");
            self.given.retain(|name, _| name != "forkCount" && name != "reuseForks");
        }
        if let Some(count) = self.get("forkCount") {
            let per_core = count.strip_suffix('C').and_then(|factor| factor.trim().parse::<f64>().ok());
            let per_core = per_core.map(|factor| ((factor * cores as f64) as usize).max(usize::from(factor > 0.0)));
            match per_core.or(count.parse().ok()) {
                Some(forks) => self.audit.forks = forks,
                None => self.find(format!("forkCount={count} is neither a number nor one followed by C")),
            }
        }
        self.audit.has_jvm_per_class = self.is("reuseForks", "false");
        let is_milestone = self.get("version").is_some_and(|version| ("3.0.0-M1"..="3.0.0-M7").contains(&&*version));
        match self.get("forkMode").map(|mode| mode.to_lowercase()).as_deref() {
            None | Some("once") => {}
            Some(_) if self.surefire_version().0 >= 3 && !is_milestone => {
                self.idle(&["forkMode"], "Surefire 3 has dropped it")
            }
            Some(mode) => {
                self.idle(&["forkCount"], "forkMode overrides it");
                self.audit.has_jvm_per_class |= mode != "never" && mode != "none";
                self.audit.forks = match mode {
                    "never" | "none" => 0,
                    "perthread" => self.given.remove("threadCount").and_then(|count| count.parse().ok()).unwrap_or(1),
                    _ => 1,
                };
            }
        }
        if self.audit.forks == 0 {
            self.idle(&["argLine", "reuseForks", "jvm"], "tests run inside Maven");
            self.audit.has_jvm_per_class = false;
        }
    }

    fn gradle_forks(&mut self) {
        let workers = self.get("workers").and_then(|count| count.parse().ok()).unwrap_or(usize::MAX);
        if self.audit.forks > workers {
            let forks = self.audit.forks;
            self.find(format!("maxParallelForks={forks} acts as {workers}, which is the build's limit on workers"));
            self.audit.forks = workers;
        }
    }

    /// Surefire's own, and TestNG's.
    fn tool_threads(&mut self) {
        let counts = [&THREAD_COUNTS[..], &["useUnlimitedThreads", "perCoreThreadCount"]].concat();
        let Some(mode) = self.get("parallel").filter(|mode| !["none", "false"].contains(&mode.as_str())) else {
            return self.idle(&counts, "parallel is not set");
        };
        let is_testng = self.suite.testng || self.suite.has_jar("testng");
        let is_unified = self.surefire_version() >= (3, 6);
        let is_passed_on = is_unified && (self.suite.has_jar("junit-vintage") || !self.suite.has_jar("junit-jupiter"));
        if self.suite.has_jar("junit-platform") && !is_testng && !is_passed_on {
            let reason = format!("the JUnit Platform has switches of its own, such as {JUPITER}enabled");
            return self.idle(&[&["parallel"], &counts[..]].concat(), &reason);
        }
        if is_testng && mode == "tests" && !self.given.contains_key("suiteXmlFiles") {
            return self
                .find("parallel=tests has no effect, since all classes form one test without a suite XML file".into());
        }
        if is_unified {
            self.idle(&["useUnlimitedThreads", "threadCountSuites"], "Surefire ignores it from 3.6 on");
        } else if self.is("useUnlimitedThreads", "true") {
            self.idle(&["threadCount", "perCoreThreadCount"], "useUnlimitedThreads is set");
        } else if !is_testng && THREAD_COUNTS.iter().all(|&name| !self.given.contains_key(name)) {
            self.find(format!("parallel={mode} needs threadCount or useUnlimitedThreads"));
        }
        let mode = mode.to_lowercase();
        let is_both = ["all", "both"].contains(&mode.as_str());
        self.audit.threads = Threads {
            // TestNG's methods are those of all classes.
            over_classes: is_both || mode != "methods" || is_testng,
            over_methods: is_both || mode.contains("methods"),
        };
    }

    fn jupiter_threads(&mut self) {
        let names = ["enabled", "mode.default", "mode.classes.default", "config.strategy", "config.fixed.parallelism"];
        let keys = names.map(|name| format!("{JUPITER}{name}"));
        let [enabled, methods, classes, strategy, fixed] = &keys.each_ref().map(String::as_str);
        let set = keys.iter().filter_map(|key| Some((key.clone(), platform_parameter(self.suite, key)?)));
        self.given.extend(set);
        if !self.suite.has_jar("junit-jupiter") {
            return self.idle(&[enabled, methods, classes, strategy, fixed], "the suite does not use Jupiter");
        }
        if !self.is(enabled, "true") {
            return self.idle(&[methods, classes, strategy, fixed], &format!("{enabled} is not true"));
        }
        if !self.is(strategy, "fixed") {
            self.idle(&[fixed], &format!("{strategy} is not fixed"));
        }
        let over_methods = self.is(methods, "concurrent");
        let over_classes = self.get(classes).map_or(over_methods, |_| self.is(classes, "concurrent"));
        if !over_methods && !over_classes {
            self.find(format!("{enabled} affects only tests marked @Execution, since {methods} is not concurrent"));
        }
        self.audit.threads = Threads { over_classes, over_methods };
    }

    fn vintage_threads(&mut self) {
        let is_on = |name| platform_parameter(self.suite, &format!("{VINTAGE}{name}")).is_some_and(|on| on == "true");
        if self.suite.has_jar("junit-vintage") && is_on("enabled") {
            self.audit.threads.over_classes |= is_on("classes");
            self.audit.threads.over_methods |= is_on("methods");
        }
    }

    fn threads_beside_forks(&mut self) {
        let reason = match self.suite.tool {
            _ if self.audit.has_jvm_per_class => "each JVM gets one class",
            Tool::Maven if self.audit.forks > 1 => "Surefire hands several forks one class at a time",
            _ => return,
        };
        if std::mem::take(&mut self.audit.threads.over_classes) {
            self.find(format!("threads over classes have no effect, since {reason}"));
        }
    }
}
