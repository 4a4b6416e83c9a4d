//! Says whether a Surefire 2 that the user has not chosen may give way to one that Evenfork can drive.

use walkdir::WalkDir;

use crate::wire::Message;

/// Parameters that mean the same in both versions.
const STEADY_PARAMETERS: [&str; 12] = [
    "argLine",
    "includes",
    "excludes",
    "systemPropertyVariables",
    "environmentVariables",
    "skip",
    "skipTests",
    "testFailureIgnore",
    "redirectTestOutputToFile",
    "trimStackTrace",
    "workingDirectory",
    "runOrder",
];
const NEWLY_INCLUDED: [&str; 5] = ["Tests.java", "Tests.kt", "Tests.groovy", "Tests.scala", "Tests.class"];
/// Of JUnit Platform 1. Surefire 2.22 finds no tests with later ones, and Evenfork drives no earlier one.
const SHARED_PLATFORMS: std::ops::RangeInclusive<u32> = 7..=11;

/// Whether both versions would run the same tests of the module that the message describes.
/// Resolving its libraries may download POMs, so the host first asks without them.
pub fn runs_the_same_tests(module: &Message) -> bool {
    let knows_junit5 = module.text("version").starts_with("2.22.");
    // A parent that names an older version does so on purpose.
    (module.flag("is-bound-by-maven") || knows_junit5)
        && !module.flag("has-providers")
        && module.all("parameter").all(|name| STEADY_PARAMETERS.contains(&name))
        && (!module.flag("is-resolved")
            || uses_frameworks_of_both(module, knows_junit5) && !has_sources_treated_differently(module, knows_junit5))
}

/// The new version must not start to run tests that the old one ignores.
fn uses_frameworks_of_both(module: &Message, knows_junit5: bool) -> bool {
    let has = |start: &str| module.all("artifact").any(|artifact| artifact.starts_with(start));
    let (has_junit4, has_testng) = (has("junit:junit:jar:4."), has("org.testng:testng:"));
    if !has("org.junit.") {
        return has_junit4 || has_testng;
    }
    knows_junit5
        && { SHARED_PLATFORMS }.any(|minor| has(&format!("org.junit.platform:junit-platform-engine:jar:1.{minor}.")))
        && has("org.junit.jupiter:junit-jupiter-engine:")
        && !has_testng
        && (!has_junit4 || has("org.junit.vintage:"))
}

/// Surefire 3 treats the module path differently, and 2.12 runs no class named *Tests.
fn has_sources_treated_differently(module: &Message, includes_as_today: bool) -> bool {
    let is_different = |name: &str| {
        name == "module-info.java" || !includes_as_today && NEWLY_INCLUDED.iter().any(|end| name.ends_with(end))
    };
    let roots = module.all("sources").filter(|root| std::path::Path::new(root).is_dir());
    roots.flat_map(WalkDir::new).any(|file| file.map_or(true, |file| is_different(&file.file_name().to_string_lossy())))
}

#[cfg(test)]
mod tests {
    use super::*;

    const JUNIT4: &str = "junit:junit:jar:4.13.2";
    const JUPITER: &str = "org.junit.jupiter:junit-jupiter-engine:jar:5.8.2";
    const PLATFORM: &str = "org.junit.platform:junit-platform-engine:jar:1.8.2";

    fn module(version: &str, artifacts: &[&str]) -> Message {
        let module = Message::new("raise").with("version", version).with("is-bound-by-maven", version == "2.12.4");
        module.with("is-resolved", true).with_all("artifact", artifacts)
    }

    #[test]
    fn a_framework_that_the_old_version_ignores_keeps_it() {
        let vintage = "org.junit.vintage:junit-vintage-engine:jar:5.8.2";
        let late_platform = "org.junit.platform:junit-platform-engine:jar:1.12.0";
        for (version, artifacts, is_raised) in [
            ("2.12.4", &[JUNIT4][..], true),
            ("2.12.4", &[JUPITER, PLATFORM], false),
            ("2.19.1", &[JUNIT4], false),
            ("2.22.2", &[JUPITER, PLATFORM], true),
            ("2.22.2", &[JUPITER, late_platform], false),
            ("2.22.2", &[JUPITER, PLATFORM, JUNIT4], false),
            ("2.22.2", &[JUPITER, PLATFORM, JUNIT4, vintage], true),
        ] {
            assert_eq!(runs_the_same_tests(&module(version, artifacts)), is_raised, "{version} with {artifacts:?}");
        }
    }

    #[test]
    fn a_class_or_a_parameter_that_the_new_version_reads_differently_keeps_the_old() {
        let sources = tempfile::tempdir().unwrap();
        std::fs::write(sources.path().join("AllTests.java"), "").unwrap();
        let with_class = |version| module(version, &[JUNIT4]).with("sources", sources.path().display());

        assert!(!runs_the_same_tests(&with_class("2.12.4")));
        assert!(runs_the_same_tests(&with_class("2.22.2")));
        assert!(!runs_the_same_tests(&with_class("2.22.2").with("parameter", "forkMode")));
    }
}
