//! What history knows of a parameterized method's arguments: whether every JVM lists the same ones.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::verdict::TestReport;

/// Each shared invocation costs every fork a question to the core.
const LEAST_MEAN_SECONDS: f64 = 0.01;

#[derive(Debug, Serialize, Deserialize)]
pub struct Invocations {
    /// Of the names of all invocations, each with its place.
    digest: u64,
    /// The run before had the same digest.
    pub is_repeatable: bool,
    pub longest_millis: u32,
}

impl Invocations {
    /// There are none unless the names tell all invocations apart, since only names can be compared.
    pub fn of(tests: &[&TestReport], earlier: Option<&Self>) -> Option<Self> {
        let invocations: Vec<(u64, u64)> = tests.iter().map(|test| test.invocation).collect::<Option<_>>()?;
        let distinct: HashSet<u64> = invocations.iter().map(|(_, arguments)| *arguments).collect();
        let seconds: f64 = tests.iter().map(|test| test.wall).sum();
        if distinct.len() < tests.len().max(2) || seconds < LEAST_MEAN_SECONDS * tests.len() as f64 {
            return None;
        }
        let placed = invocations.iter().map(|(place, arguments)| arguments.wrapping_mul(2 * place + 1));
        let digest = placed.fold(0, u64::wrapping_add);
        Some(Self {
            digest,
            is_repeatable: earlier.is_some_and(|earlier| earlier.digest == digest),
            longest_millis: tests.iter().map(|test| (test.wall * 1e3) as u32).max()?,
        })
    }
}
