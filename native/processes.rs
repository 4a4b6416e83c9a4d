//! Which processes are the build's forks and their subprocesses, and how they are ended.

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, Signal, System};

/// Windows reuses the ids of parents, which can close a circle.
const MOST_GENERATIONS: usize = 16;

pub fn identity() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks()
}

/// A JVM that a wrapper has put in a container reports an id that is another process's here.
pub fn is_subprocess(pid: u32) -> bool {
    let parent = |&child: &u32| {
        let (mut alone, child) = (System::new().ok()?, Pid::from_u32(child));
        alone.refresh_processes_specifics(ProcessesToUpdate::Some(&[child]), false, identity());
        alone.process(child)?.parent().map(Pid::as_u32)
    };
    std::iter::successors(Some(pid), parent).skip(1).take(MOST_GENERATIONS).any(|pid| pid == std::process::id())
}

/// Lets a fork shut down, or kills it. Its subprocesses would outlive it, and are killed either way.
pub fn end(pid: u32, is_patient: bool) {
    let Some(all) = Processes::list() else { return };
    let signal = if is_patient { Signal::Term } else { Signal::Kill };
    all.0.process(Pid::from_u32(pid)).and_then(|fork| fork.kill_with(signal));
    all.below(pid).for_each(|process| _ = process.kill());
}

/// Apart from the gauge's, since each process in a list keeps a file open.
pub struct Processes(System);

impl Processes {
    pub fn list() -> Option<Self> {
        let mut all = System::new().ok()?;
        all.refresh_processes_specifics(ProcessesToUpdate::All, true, identity().with_memory());
        Some(Self(all))
    }

    fn below(&self, pid: u32) -> impl Iterator<Item = &Process> {
        self.0.processes().values().filter(move |process| {
            let ancestors = std::iter::successors(process.parent(), |&pid| self.0.process(pid)?.parent());
            ancestors.take(MOST_GENERATIONS).any(|ancestor| ancestor.as_u32() == pid)
        })
    }

    pub fn memory_below(&self, pid: u32) -> u64 {
        self.below(pid).map(Process::memory).sum()
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::{BufRead, BufReader, Read};
    use std::process::{Command, Stdio};

    use super::{Processes, end, is_subprocess};
    use crate::machine::MB;

    #[test]
    fn a_forks_subprocesses_count_towards_its_memory_and_end_with_it() {
        let holder = "sh -c 'held=$(yes x | head -c 20000000); (echo ready; exec sleep 600); true'; true";
        let mut fork =
            Command::new("sh").args(["-c", holder]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut output = BufReader::new(fork.stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();

        assert!(Processes::list().unwrap().memory_below(fork.id()) > 15 * MB);
        assert!(is_subprocess(fork.id()) && !is_subprocess(1) && !is_subprocess(std::process::id()));

        end(fork.id(), true);
        fork.wait().unwrap();
        // The pipe stays open while any of them lives.
        output.read_to_end(&mut Vec::new()).unwrap();
    }
}
