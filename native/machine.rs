//! What the machine offers, and how much of it is in use.

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

pub const MB: u64 = 1 << 20;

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
}

pub struct Usage {
    pub cpu_seconds: f64,
    pub memory: u64,
}

impl Gauge {
    pub fn new() -> Result<Self, sysinfo::Error> {
        System::new().map(|system| Self { system })
    }

    pub fn machine(&mut self) -> Machine {
        let system = &mut self.system;
        system.refresh_memory();
        let own = Pid::from_u32(std::process::id());
        let only_identity = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), true, only_identity);
        let (mut total, mut available) = (system.total_memory(), system.available_memory());
        if let Some(limits) = system.process(own).and_then(|process| process.cgroup_limits()) {
            total = total.min(limits.total_memory);
            // The cgroup's own "free" figure counts the page cache as used.
            available = available.min(limits.total_memory.saturating_sub(limits.rss));
        }
        Machine {
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            total_memory: total,
            // The build tool's own JVM keeps growing while tests run.
            usable_memory: available / 100 * 85,
        }
    }

    /// Takes a reading, and returns the share of all cores that sat idle since the last one.
    pub fn read(&mut self, pids: impl Iterator<Item = u32>) -> f64 {
        let pids: Vec<_> = pids.map(Pid::from_u32).collect();
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
        self.system.refresh_cpu_usage();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, wanted);
        1.0 - f64::from(self.system.global_cpu_usage()) / 100.0
    }

    pub fn usage(&self, pid: u32) -> Option<Usage> {
        let process = self.system.process(Pid::from_u32(pid))?;
        Some(Usage { cpu_seconds: process.accumulated_cpu_time() as f64 / 1e3, memory: process.memory() })
    }

    /// Lets go of an ended process, for which a file stays open otherwise.
    pub fn forget(&mut self, pid: u32) {
        let pids = [Pid::from_u32(pid)];
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, nothing);
    }
}
