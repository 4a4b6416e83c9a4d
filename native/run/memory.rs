//! Tells the scheduler how much memory is left, and ends the forks that it evicts.

use super::state::{SAMPLE_SECONDS, State};
use crate::processes;
use crate::schedule::{Event, ForkId, MemoryReading};
use crate::wire::Message;

/// A JVM can fill 25 MB in this time.
const TIGHT_SECONDS: f64 = 0.025;
/// For an evicted fork's shutdown hooks, which write its coverage.
const GRACE_SECONDS: f64 = 5.0;

impl State {
    pub(super) fn sample_memory(&mut self) {
        let now = self.now();
        let pids: Vec<u32> = self.forks.values().filter_map(|fork| fork.pid).collect();
        let (free, held) = self.gauge.memory(&pids);
        let mut reading = MemoryReading { free, forks: Vec::new(), is_hard_limit: cfg!(target_os = "linux") };
        for (&id, fork) in &mut self.forks {
            let Some((&pid, &bytes)) = fork.pid.and_then(|pid| held.get_key_value(&pid)) else { continue };
            fork.record.memory = fork.record.memory.max(bytes);
            reading.forks.push((id, bytes));
            // Again each time, since its tests go on and may start further processes.
            fork.evicted_at.inspect(|at| processes::end(pid, now - at < GRACE_SECONDS));
        }
        self.next_memory_sample = self.now() + if reading.is_tight() { TIGHT_SECONDS } else { SAMPLE_SECONDS };
        self.schedule(Event::Memory(reading));
    }

    pub(super) fn evict(&mut self, id: ForkId) {
        let now = self.now();
        let fork = self.fork(id);
        fork.evicted_at = Some(now);
        let (suite, pid) = (fork.suite, fork.pid.expect("only forks that were measured are evicted"));
        processes::end(pid, true);
        // What the agent has reported of its classes may be only a part.
        let classes = fork.attempts.iter().flat_map(|attempt| &attempt.assignment.classes);
        let gap = Message::new("footprint").with_all("class", classes).with("gap", "memory ran out");
        let desk = self.desk(suite);
        desk.note_footprint(id, &gap);
        let text = desk
            .roster
            .console()
            .notice("memory has all but run out, so a fork is ended; what it was running runs again later");
        self.order(suite, Message::new("info").with("text", text));
    }
}
