//! The core of Evenfork. Every decision is made here; the Java side starts forks when told.
//!
//! ```text
//! settings + machine + history + classes + footprints -> select -> plan -> schedule <-> forks
//!                                                                             |
//!                                                         verdict -> history, footprints, passes, reports
//! ```

mod advise;
pub mod classes;
pub mod footprint;
pub mod forecast;
pub mod history;
mod jni;
pub mod machine;
pub mod plan;
mod processes;
mod raise;
mod report;
mod run;
pub mod schedule;
pub mod select;
pub mod settings;
pub mod shard;
pub mod suite;
pub mod verdict;
pub mod wire;
