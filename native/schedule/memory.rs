//! Follows the memory that is left, and takes forks away before the system would kill the build for want of it.

use std::cmp::Reverse;

use super::{Command, ForkId, Scheduler, State};
use crate::machine::MB;

/// Of the memory that is theirs or free, forks may hold this share.
const USABLE: f64 = 0.9;
/// With this much free for each fork, none is evicted, however much they hold.
const AMPLE: u64 = 256 * MB;
/// From this share on, the rest can go between two samples of the load.
const TIGHT: f64 = 0.4;

#[derive(Debug, Default)]
pub struct MemoryReading {
    pub free: u64,
    /// What each fork holds, with its subprocesses.
    pub forks: Vec<(ForkId, u64)>,
    /// The system kills processes once nothing is free.
    pub is_hard_limit: bool,
}

impl MemoryReading {
    fn room(&self) -> f64 {
        self.free as f64 + self.held()
    }

    fn held(&self) -> f64 {
        self.forks.iter().map(|&(_, bytes)| bytes as f64).sum()
    }

    fn is_running_out(&self) -> bool {
        self.is_hard_limit && self.held() > USABLE * self.room() && self.free < AMPLE * self.forks.len() as u64
    }

    /// Whether the next reading should come soon.
    pub fn is_tight(&self) -> bool {
        self.is_hard_limit && self.forks.len() > 1 && self.held() > TIGHT * self.room()
    }
}

impl Scheduler {
    pub(super) fn follow_memory(&mut self, mut reading: MemoryReading) {
        self.budget.memory = (USABLE * reading.room()) as u64;
        reading.forks.retain(|(id, _)| self.forks.contains_key(id));
        for &(id, bytes) in &reading.forks {
            let fork = self.fork(id);
            fork.memory = fork.memory.max(bytes);
            let suite = fork.suite;
            let terms = &mut self.queue(suite).terms;
            terms.fork_memory = terms.fork_memory.max(bytes);
        }
        if reading.is_running_out() && !self.is_evicting() {
            reading.forks.sort_by_key(|&(_, bytes)| Reverse(bytes));
            self.evict(reading.forks.into_iter().map(|(id, _)| id));
        }
    }

    pub(super) fn is_evicting(&self) -> bool {
        self.forks.values().any(|fork| fork.is_evicted)
    }

    /// Ends half of the running forks, since all may still be growing. A suite keeps as many as stock has.
    fn evict(&mut self, largest_first: impl Iterator<Item = ForkId>) {
        let mut wanted = self.forks.values().filter_map(|fork| fork.unit()).count().div_ceil(2);
        for id in largest_first {
            let suite = self.forks[&id].suite;
            let others = self.active_forks(suite).saturating_sub(1);
            if wanted == 0 || self.forks[&id].unit().is_none() || others < self.suites[&suite].terms.stock_forks {
                continue;
            }
            wanted -= 1;
            self.queue(suite).terms.ceiling = others;
            self.forget_warmth(id);
            let fork = self.fork(id);
            (fork.state, fork.is_evicted) = (State::Retiring, true);
            self.commands.push(Command::Evict(id));
        }
    }
}
