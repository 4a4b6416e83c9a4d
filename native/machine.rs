//! What the machine offers, and how much of it is in use.

use std::collections::HashMap;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::processes::{Processes, identity};

pub const MB: u64 = 1 << 20;
/// Listing all processes is slow, so subprocesses are looked for only once so much memory has moved outside the forks.
const UNEXPLAINED: u64 = 64 * MB;

#[derive(Debug, Clone, Copy)]
pub struct Machine {
    /// Cores left by affinity and the container's quota.
    pub cores: usize,
    /// What a JVM takes for the machine's memory when it sizes its default heap.
    pub total_memory: u64,
    /// What forks may take between them.
    pub usable_memory: u64,
}

impl Machine {
    /// One with so many times the cores and the memory.
    pub fn times(self, multiple: usize) -> Self {
        let (total_memory, usable_memory) = (self.total_memory * multiple as u64, self.usable_memory * multiple as u64);
        Self { cores: self.cores * multiple, total_memory, usable_memory }
    }
}

/// Runs parallel work on so many threads, or with 0 on one for each core.
pub fn in_pool<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    // A pool of its own, because the global one would leave its threads behind in a daemon.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    pool.build_scoped(rayon::ThreadBuilder::run, |pool| pool.install(work)).expect("threads can be started")
}

/// Reads the live load of the machine and of single forks.
pub struct Gauge {
    system: System,
    /// For each fork, what its subprocesses held when they were last looked for.
    subprocess_memory: HashMap<u32, u64>,
    /// The memory that was free or the forks' own then.
    last_room: u64,
    most_room: u64,
}

impl Gauge {
    pub fn new() -> Result<Self, sysinfo::Error> {
        System::new().map(|system| Self { system, subprocess_memory: HashMap::new(), last_room: 0, most_room: 0 })
    }

    pub fn machine(&mut self) -> Machine {
        let (total_memory, free) = self.total_and_free();
        Machine {
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            total_memory,
            // The build tool's own JVM keeps growing while tests run.
            usable_memory: free / 100 * 85,
        }
    }

    fn total_and_free(&mut self) -> (u64, u64) {
        let own = std::process::id();
        self.refresh(&[own], identity());
        self.system.refresh_memory();
        let (total, free) = (self.system.total_memory(), self.system.available_memory());
        self.process(own).and_then(Process::cgroup_limits).map_or((total, free), |limits| {
            // The cgroup's own "free" figure counts the page cache as used.
            (total.min(limits.total_memory), free.min(limits.total_memory.saturating_sub(limits.rss)))
        })
    }

    /// Returns the memory that is free, and what each of these processes holds with its subprocesses.
    pub fn memory(&mut self, pids: &[u32]) -> (u64, HashMap<u32, u64>) {
        let (_, free) = self.total_and_free();
        self.refresh(pids, identity().with_memory());
        let mut held: HashMap<u32, u64> =
            pids.iter().filter_map(|&pid| Some((pid, self.process(pid)?.memory()))).collect();
        let room = free + held.values().sum::<u64>();
        self.most_room = self.most_room.max(room);
        if !held.is_empty()
            && room.abs_diff(self.last_room) > UNEXPLAINED
            && let Some(all) = Processes::list()
        {
            self.last_room = room;
            // Processes that share pages each count them, but they cannot hold more than has gone.
            let gone = self.most_room - room;
            self.subprocess_memory = pids.iter().map(|&pid| (pid, all.memory_below(pid).min(gone))).collect();
        }
        held.iter_mut().for_each(|(pid, bytes)| *bytes += self.subprocess_memory.get(pid).unwrap_or(&0));
        (free, held)
    }

    /// Takes a reading, and returns the share of all cores that sat idle since the last one.
    pub fn read(&mut self, pids: impl Iterator<Item = u32>) -> f64 {
        self.system.refresh_cpu_usage();
        self.refresh(&pids.collect::<Vec<_>>(), identity().with_cpu());
        1.0 - f64::from(self.system.global_cpu_usage()) / 100.0
    }

    pub fn cpu_seconds(&self, pid: u32) -> Option<f64> {
        Some(self.process(pid)?.accumulated_cpu_time() as f64 / 1e3)
    }

    /// Lets go of an ended process, for which a file stays open otherwise.
    pub fn forget(&mut self, pid: u32) {
        self.refresh(&[pid], identity());
    }

    fn process(&self, pid: u32) -> Option<&Process> {
        self.system.process(Pid::from_u32(pid))
    }

    fn refresh(&mut self, pids: &[u32], wanted: ProcessRefreshKind) {
        let pids: Vec<Pid> = pids.iter().copied().map(Pid::from_u32).collect();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, wanted);
    }
}
