//! Deals the invocations of one parameterized method to the forks that share it.
//!
//! Every fork walks the method's whole stream of arguments, and runs those that it reaches first. That runs each
//! invocation once only if all streams are alike, so each step is compared.

use std::collections::HashMap;

use super::ForkId;

#[derive(Debug, Default)]
pub struct Dealer {
    /// The digest of each invocation's arguments, as the first fork to reach it saw them.
    dealt: Vec<u64>,
    positions: HashMap<ForkId, usize>,
    has_ended: bool,
    /// The forks saw different streams, so their results do not add up to the method's.
    pub has_diverged: bool,
}

impl Dealer {
    pub fn join(&mut self, fork: ForkId) {
        self.positions.insert(fork, 0);
    }

    /// Whether the fork is to run the next invocation of its stream.
    pub fn claim(&mut self, fork: ForkId, arguments: u64) -> bool {
        let position = self.positions.entry(fork).or_default();
        let earlier = self.dealt.get(*position).copied();
        *position += 1;
        self.has_diverged |= earlier.map_or(self.has_ended, |earlier| earlier != arguments);
        if earlier.is_none() {
            self.dealt.push(arguments);
        }
        earlier.is_none()
    }

    /// The fork's stream has ended.
    pub fn leave(&mut self, fork: ForkId) {
        let seen = self.positions[&fork];
        // A method that is skipped as a whole would be reported by each of its forks.
        self.has_diverged |= seen < self.dealt.len() || seen == 0 && self.positions.len() > 1;
        self.has_ended = true;
    }
}
