//! Keeps secrets out of stored names and reports: a test may build a path, a key or a message from one.

use std::path::Path;

use crate::classes;
use crate::suite::Suite;

const SECRET_WORDS: [&str; 8] = ["secret", "token", "pass", "_pwd", "credential", "key", "auth", "private"];
/// A shorter value would also match what is no secret.
const SHORTEST_SECRET: usize = 8;
/// The same for a value with both letters and digits.
const SHORTEST_MIXED_SECRET: usize = 5;
const TEST_FILTERS: [&str; 2] = ["test", "it.test"];
/// A value this long that has a digit and is no path counts as secret under any name.
const SHORTEST_TOKEN: usize = 20;

/// The values of properties and variables that look secret.
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn of(suite: &Suite) -> Self {
        let on_command_line = suite.jvm_args.iter().filter_map(|arg| arg.strip_prefix("-D")?.split_once('='));
        let given = suite
            .properties
            .iter()
            .chain(&suite.system_properties)
            .chain(&suite.variables)
            .chain(suite.build_properties.iter().filter(|(name, _)| Self::is_name_of_one(name)))
            .map(|(name, value)| (&**name, &**value));
        let is_secret = |(name, value): &(&str, &str)| {
            let has_digit = value.contains(|c: char| c.is_ascii_digit());
            let is_mixed = has_digit && value.contains(char::is_alphabetic) && value.len() >= SHORTEST_MIXED_SECRET;
            let is_token = value.len() >= SHORTEST_TOKEN
                && has_digit
                && !Path::new(value).is_absolute()
                && !TEST_FILTERS.contains(name);
            is_token || (is_mixed || value.len() >= SHORTEST_SECRET) && Self::is_name_of_one(name)
        };
        let mut secrets: Vec<String> =
            given.chain(on_command_line).filter(is_secret).map(|(_, value)| value.into()).collect();
        // Such as a project's key, which is its package.
        secrets.retain(|secret| !suite.candidates.iter().any(|class| class.contains(secret)));
        // One that is part of another must not be masked first, and leave the rest of that in view.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self(secrets)
    }

    pub fn is_name_of_one(name: &str) -> bool {
        SECRET_WORDS.iter().any(|word| name.to_lowercase().contains(word))
    }

    /// A password such as "postgres" stands in many a name that was not built from it.
    pub fn are_in(&self, name: &str) -> bool {
        let is_a_word =
            |secret: &str| secret.len() == SHORTEST_SECRET && secret.chars().all(|c| c.is_ascii_lowercase());
        self.0.iter().any(|secret| name.contains(secret) && !is_a_word(secret))
    }

    pub fn masked(&self, name: &str) -> String {
        self.0.iter().filter(|secret| name.contains(*secret)).fold(name.to_string(), |name, secret| {
            name.replace(secret, &format!("<secret {:04x}>", classes::digest(secret.as_bytes()) as u16))
        })
    }
}
