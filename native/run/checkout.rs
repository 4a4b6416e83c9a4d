//! Enters a run into its suite's ledger, with what git and the class path say of the checkout.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::classes::{self, ClassId};
use crate::history::{Checkout, Ledger, PastRun, Seen, Version};
use crate::report::Console;
use crate::select;
use crate::verdict::{self, ClassReport, Fault, Outcome, TestReport, Verdict};

/// Failures on other branches stay open, and each of their commits costs a question to git.
const COMMITS_ASKED: usize = 8;

/// CI systems check out no branch, often a shallow clone, and for a pull request a new merge commit each time.
const BRANCH_VARIABLES: [&str; 7] = [
    "GITHUB_HEAD_REF",
    "GITHUB_REF",
    "CI_COMMIT_REF_NAME",
    "BUILD_SOURCEBRANCH",
    "BRANCH_NAME",
    "CIRCLE_BRANCH",
    "BUILDKITE_BRANCH",
];

pub fn enter(ledger: &mut Ledger, console: Console, root: &Path, verdict: &Verdict, at: u64, seconds: f64) {
    let Console { suite, classes } = console;
    let results = || verdict.settled.values();
    let seen = seen(console, verdict);
    ledger.record_run(PastRun {
        at,
        millis: (seconds * 1e3) as u64,
        tests: results().map(|class| class.tests.len()).sum(),
        failed: seen.values().filter(|&&how| how == Seen::Failed).count().max(verdict.faults.len()),
        is_full: !suite.filtered && verdict.left_out.is_empty() && suite.share.is_none() && !verdict.is_cancelled,
    });
    let ids: HashMap<&str, ClassId> = classes.iter().zip(0..).map(|(class, id)| (class.name.as_str(), id)).collect();
    let mut passes: HashMap<ClassId, HashSet<&str>> = HashMap::new();
    let passed = |class: &str, method: &str| {
        let results = ids.get(class).and_then(|id| verdict.settled.get(id));
        results
            .is_some_and(|results| passes.entry(results.class).or_insert_with(|| passed_in(results)).contains(method))
    };
    let mut checkout = Live { console, root, ids: &ids, head: None, digests: None, ancestry: HashMap::new() };
    ledger.follow_failures(at, seen, passed, &mut checkout);
}

/// The methods of which a test passed, and the empty one for the class. A failure beside that counts first.
fn passed_in(results: &ClassReport) -> HashSet<&str> {
    results.tests.iter().filter(|test| test.outcome == Outcome::Passed).flat_map(|test| [test.method(), ""]).collect()
}

fn seen<'a>(console: Console<'a>, verdict: &'a Verdict) -> BTreeMap<(&'a str, &'a str), Seen> {
    let name = |class: &ClassId| console.classes[*class].name.as_str();
    let method = |test: &'a TestReport| if test.is_class_level() { "" } else { test.method() };
    let mut seen = BTreeMap::new();
    for (class, suspect) in verdict.cleared.iter().filter(|(_, suspect)| suspect.is_failure()) {
        let methods = suspect.tests.iter().map(method).chain(suspect.tests.is_empty().then_some(""));
        seen.extend(methods.map(|method| ((name(class), method), Seen::Flaked)));
    }
    for (class, results) in &verdict.settled {
        seen.extend(results.retried.iter().map(|test| ((name(class), method(test)), Seen::Flaked)));
        seen.extend(results.failures().map(|test| ((name(class), method(test)), Seen::Failed)));
    }
    for fault in &verdict.faults {
        match fault {
            Fault::Crashed(class) | Fault::TimedOut(class) | Fault::LostTests(class, _) => {
                seen.insert((name(class), ""), Seen::Failed);
            }
            Fault::FailsInStockOrder(class, tests) => {
                seen.extend(tests.iter().map(|test| ((name(class), verdict::method_of(test)), Seen::Failed)));
            }
            Fault::NeverRan(_) | Fault::Unplanned => {}
        }
    }
    seen
}

struct Live<'a> {
    console: Console<'a>,
    root: &'a Path,
    ids: &'a HashMap<&'a str, ClassId>,
    /// The commit and the branch.
    head: Option<(Option<String>, Option<u64>)>,
    digests: Option<(u64, u64)>,
    ancestry: HashMap<String, bool>,
}

impl Live<'_> {
    fn git(&self, arguments: &[&str]) -> Option<String> {
        let mut git = Command::new("git");
        // A partial clone would otherwise ask its server for a commit that it lacks.
        git.env("GIT_NO_LAZY_FETCH", "1").current_dir(self.root).args(arguments).stdin(Stdio::null());
        let output = git.output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).into())
    }

    fn head(&mut self) -> (Option<String>, Option<u64>) {
        let ask = || {
            let answer = self.git(&["rev-parse", "HEAD", "--abbrev-ref", "HEAD"]).unwrap_or_default();
            let (commit, checked_out) = answer.trim().split_once('\n').unzip();
            let variables = &self.console.suite.variables;
            let of_ci = |name: &&str| variables.iter().find(|(key, value)| key == name && !value.is_empty());
            let branch = BRANCH_VARIABLES.iter().find_map(of_ci).map(|(_, value)| value.as_str());
            let branch = branch.or(checked_out.filter(|&name| name != "HEAD"));
            (commit.map(String::from), branch.map(|name| classes::digest(name.as_bytes())))
        };
        let head = self.head.clone().unwrap_or_else(ask);
        self.head.insert(head).clone()
    }
}

impl Checkout for Live<'_> {
    fn follows(&mut self, earlier: &Version) -> bool {
        let (head, branch) = self.head();
        // A branch goes on although it is amended or rebased.
        if earlier.branch.is_some() && earlier.branch == branch {
            return true;
        }
        // With neither git nor a branch, the order of the runs is all the ancestry there is.
        let Some(commit) = earlier.commit.as_deref() else { return earlier.branch.is_none() };
        if head.as_deref() == Some(commit) {
            return true;
        }
        // History comes through shared caches, so it must not be able to give git an option.
        let is_a_hash = commit.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_a_hash && !self.ancestry.contains_key(commit) && self.ancestry.len() < COMMITS_ASKED {
            let answer = self.git(&["merge-base", "--is-ancestor", commit, "HEAD"]).is_some();
            self.ancestry.insert(commit.into(), answer);
        }
        self.ancestry.get(commit).copied().unwrap_or(false)
    }

    fn version(&mut self, class: &str) -> Version {
        let Console { suite, classes } = self.console;
        let (code, tests) = *self.digests.get_or_insert_with(|| select::code_and_tests(suite, self.root, true));
        let (commit, branch) = self.head();
        Version { commit, branch, code, tests, class: classes[self.ids[class]].facts.digest }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::classes::{Facts, TestClass};
    use crate::history::Fate;
    use crate::suite::Suite;

    struct Project {
        folder: tempfile::TempDir,
        ledger: Ledger,
        runs: u64,
    }

    impl Project {
        fn new() -> Self {
            let project = Self { folder: tempfile::tempdir().unwrap(), ledger: Ledger::default(), runs: 0 };
            project.git("init --initial-branch=main");
            project.git("commit --allow-empty --message=first");
            project
        }

        fn git(&self, arguments: &str) {
            let mut git = Command::new("git");
            git.current_dir(&self.folder).args(["-c", "user.name=test", "-c", "user.email=test@localhost"]);
            assert!(git.args(arguments.split(' ')).output().unwrap().status.success(), "{arguments}");
        }

        /// Runs one test with these versions of the code, of its helpers and of its class.
        fn run(&mut self, outcome: Outcome, [code, helper, class]: [u64; 3]) {
            let [main, test] = [("main", code), ("test", helper)].map(|(name, version)| {
                let folder = self.folder.path().join(name);
                fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join("file"), version.to_string())).unwrap();
                folder
            });
            let suite = Suite { class_path: vec![test.clone(), main], test_folders: vec![test], ..Suite::default() };
            let facts = Facts { digest: class, ..Facts::default() };
            let classes = [TestClass { name: "A".into(), facts, ..TestClass::default() }];
            let tests = vec![TestReport { name: "test(int)[1]".into(), outcome, ..TestReport::default() }];
            let mut verdict = Verdict::default();
            verdict.settled.insert(0, ClassReport { tests, ..ClassReport::default() });
            let before = serde_json::to_string(&self.ledger).unwrap();
            self.runs += 1;
            let console = Console { suite: &suite, classes: &classes };
            enter(&mut self.ledger, console, self.folder.path(), &verdict, self.runs, 1.0);
            // A cache may bring an older file back.
            self.ledger.merge(serde_json::from_str(&before).unwrap());
        }

        /// With none for a failure that is open.
        fn fates(&self) -> Vec<Option<Fate>> {
            let fates = self.ledger.failures.iter().map(|failure| failure.fate.clone());
            fates.map(|fate| Some(fate).filter(|fate| !matches!(fate, Fate::Open(_)))).collect()
        }
    }

    #[test]
    fn a_failure_counts_once_by_what_changed_between_its_last_run_and_its_pass() {
        let mut project = Project::new();

        for mended in [[1, 1, 1], [2, 1, 1], [2, 2, 1], [1, 2, 1], [1, 2, 2], [2, 2, 2]] {
            project.run(Outcome::Failed, [0, 0, 0]);
            project.run(Outcome::Failed, [1, 1, 1]);
            project.run(Outcome::Skipped, [3, 3, 3]);
            project.run(Outcome::Passed, mended);
        }

        assert_eq!(
            project.fates(),
            [Fate::Flaky, Fate::Code, Fate::Code, Fate::Upkeep, Fate::Upkeep, Fate::Both].map(Some)
        );
        assert_eq!(project.ledger.runs.len(), 24);
    }

    #[test]
    fn only_a_pass_on_a_descendant_or_the_same_branch_ends_a_failure() {
        let mut project = Project::new();
        project.git("checkout -b feature");
        project.git("commit --allow-empty --message=breaks");
        project.run(Outcome::Failed, [1, 0, 0]);

        project.git("checkout main");
        project.run(Outcome::Passed, [0, 0, 0]);
        assert_eq!(project.fates(), [None]);

        project.git("checkout -b next feature");
        project.git("commit --allow-empty --message=mends");
        project.git("commit --allow-empty --message=more");
        project.run(Outcome::Passed, [1, 0, 1]);
        assert_eq!(project.fates(), [Some(Fate::Upkeep)]);

        project.run(Outcome::Failed, [1, 0, 1]);
        project.git("commit --amend --allow-empty --message=other");
        project.run(Outcome::Passed, [2, 0, 1]);
        assert_eq!(project.fates()[1], Some(Fate::Code));
    }
}
