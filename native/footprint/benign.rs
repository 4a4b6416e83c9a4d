//! The list of state that ties no test to another: ours, and what the user adds.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

pub const KINDS: [&str; 8] = ["code", "type", "field", "property", "env", "file", "folder", "port"];
const BUILT_IN: &str = include_str!("benign.txt");

pub struct Benign {
    /// In lower case, as the agent takes them.
    pub patterns: Vec<String>,
    globs: GlobSet,
}

impl Benign {
    pub fn built_in() -> impl Iterator<Item = &'static str> {
        BUILT_IN.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
    }

    pub fn with(added: &[String]) -> Self {
        let patterns: Vec<String> =
            Self::built_in().map(str::to_lowercase).chain(added.iter().map(|line| line.to_lowercase())).collect();
        let mut globs = GlobSetBuilder::new();
        // A library that the user adds takes effect at once. Ours must not: the project may live in such a package.
        let added_code =
            added.iter().filter_map(|line| Some(format!("field {}#*", line.strip_prefix("code ")?).to_lowercase()));
        for pattern in patterns.iter().cloned().chain(added_code) {
            let parts: Vec<String> = pattern.split('*').map(globset::escape).collect();
            let glob = GlobBuilder::new(&parts.join("*").replace("**", "*")).backslash_escape(false).build();
            globs.add(glob.expect("all but `*` is escaped"));
        }
        Self { patterns, globs: globs.build().expect("the patterns are small") }
    }

    pub fn covers(&self, resource: &str) -> bool {
        self.globs.is_match(resource.to_lowercase())
    }
}
