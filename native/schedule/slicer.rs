//! Hands out the methods of one running class, and says when another fork should join it.
//!
//! Slices are not cut in advance: each fork in the class claims the next method when it is free. So
//! stale history can neither lose a test nor unbalance the slices, and a first run can slice too.

use std::collections::{HashMap, VecDeque};

use super::ForkId;
use super::invocations::Dealer;

/// Methods that take more than this share of a slice start first. The others keep stock's order, which is the one
/// that they are known to pass in.
const LONG_METHOD_SHARE: f64 = 0.25;

#[derive(Debug, Clone)]
pub struct Method {
    pub id: String,
    /// If history knows.
    pub seconds: Option<f64>,
    /// How many forks may share its invocations.
    pub seats: usize,
}

#[derive(Debug)]
pub struct Slicer {
    /// A shared method stands here once for each seat, with that share of its seconds.
    unclaimed: VecDeque<Method>,
    dealers: HashMap<String, Dealer>,
    /// Each fork's method, and when it claimed that.
    claims: HashMap<ForkId, (Method, f64)>,
    finished: usize,
    finished_seconds: f64,
    least_seconds: f64,
    /// The class's own unit, and those that were asked for.
    slices: usize,
}

/// The shortest slice that repays a JVM's start, its cold code and the class's set-up.
pub fn least_slice_seconds(fork_start: f64, setup: f64) -> f64 {
    1.0 + 2.0 * (fork_start + setup)
}

impl Slicer {
    pub fn new(methods: Vec<Method>, least_seconds: f64) -> Self {
        let seats = |method: Method| {
            let (seats, seconds) = (method.seats, method.seconds.map(|seconds| seconds / method.seats as f64));
            std::iter::repeat_n(Method { seconds, ..method }, seats)
        };
        Self {
            unclaimed: methods.into_iter().flat_map(seats).collect(),
            dealers: HashMap::new(),
            claims: HashMap::new(),
            finished: 0,
            finished_seconds: 0.0,
            least_seconds,
            slices: 1,
        }
    }

    /// Ends the fork's method, and gives it the next.
    pub fn claim(&mut self, fork: ForkId, now: f64) -> Option<Method> {
        if let Some((ended, since)) = self.claims.remove(&fork) {
            if let Some(dealer) = self.dealers.get_mut(&ended.id) {
                dealer.leave(fork);
                self.unclaimed.retain(|seat| seat.id != ended.id);
            }
            self.finished += 1;
            self.finished_seconds += now - since;
        }
        let method = self.unclaimed.pop_front()?;
        if method.seats > 1 {
            self.dealers.entry(method.id.clone()).or_default().join(fork);
        }
        self.claims.insert(fork, (method.clone(), now));
        Some(method)
    }

    /// Whether the fork is to run the next invocation of its method, if that is shared.
    pub fn claim_invocation(&mut self, fork: ForkId, arguments: u64) -> Option<bool> {
        Some(self.dealers.get_mut(&self.claims.get(&fork)?.0.id)?.claim(fork, arguments))
    }

    pub fn has_diverged(&self) -> bool {
        self.dealers.values().any(|dealer| dealer.has_diverged)
    }

    pub fn is_exhausted(&self) -> bool {
        self.unclaimed.is_empty()
    }

    pub fn is_sliced(&self) -> bool {
        self.slices > 1
    }

    /// The seconds of another slice, if without it the class would outlast the rest of its suite.
    pub fn another_slice(&mut self, now: f64, suite_seconds_left: f64) -> Option<f64> {
        let spent = self.finished_seconds + self.claims.values().map(|(_, since)| now - since).sum::<f64>();
        // The first methods pay for loading classes, and say little about the others.
        let usual = if spent < self.least_seconds { 0.0 } else { spent / (self.finished + self.claims.len()) as f64 };
        let waiting = self.unclaimed.iter().map(|method| method.seconds.unwrap_or(usual));
        let rests =
            self.claims.values().map(|(method, since)| (method.seconds.unwrap_or(usual) - (now - since)).max(0.0));
        // A fork that outstays its seat is doing the work of the empty ones.
        let seated = self
            .claims
            .values()
            .filter(|(method, _)| method.seats > 1 && self.unclaimed.iter().any(|seat| seat.id == method.id));
        let taken: f64 = seated.map(|(method, since)| (now - since - method.seconds.unwrap_or(0.0)).max(0.0)).sum();
        let (unclaimed, claimed): (f64, f64) = ((waiting.clone().sum::<f64>() - taken).max(0.0), rests.clone().sum());
        let longest = waiting.chain(rests).fold(0.0, f64::max);
        let on_their_way = self.slices.saturating_sub(self.claims.len());
        let seconds = ((unclaimed + claimed) / (self.slices + 1) as f64).min(unclaimed / (on_their_way + 1) as f64);
        // No slice can shorten the longest method.
        let seconds = seconds.min((unclaimed + claimed - longest) / self.slices as f64);
        let is_late = (unclaimed + claimed) / self.slices as f64 > suite_seconds_left;
        if !is_late || seconds < self.least_seconds || self.unclaimed.len() <= on_their_way {
            return None;
        }
        self.slices += 1;
        let least = LONG_METHOD_SHARE * (unclaimed + claimed) / self.slices as f64;
        let long = |method: &Method| {
            let seconds = method.seconds.map(|seconds| seconds * method.seats as f64);
            seconds.filter(|&seconds| seconds > least).unwrap_or(0.0)
        };
        self.unclaimed.make_contiguous().sort_by(|a, b| long(b).total_cmp(&long(a)));
        Some(seconds)
    }
}
