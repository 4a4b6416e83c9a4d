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
        for pattern in &patterns {
            // A library that is added takes effect at once, before the next recording leaves its fields out.
            let pattern = pattern.strip_prefix("code ").map_or(pattern.clone(), |class| format!("field {class}#*"));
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
