//! The shape of `run.json`, which `docs/report.md` describes and `page/run.d.ts` mirrors.

use serde::{Deserialize, Serialize, Serializer};

use crate::classes::ClassId;
use crate::forecast;

/// It rises when a field is removed or changes its meaning.
pub const VERSION: u32 = 1;

/// Written to the millisecond.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
pub struct Seconds(pub f64);

impl Serialize for Seconds {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_f64((self.0 * 1e3).round() / 1e3)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub version: u32,
    pub project: String,
    pub at: u64,
    pub cores: usize,
    pub result: Ending,
    pub seconds: Seconds,
    pub saved: Seconds,
    pub bound: Option<String>,
    pub forecast: Option<Forecast>,
    pub suites: Vec<SuiteRun>,
    pub stepped_aside: Vec<SteppedAside>,
}

/// In order of weight.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// Evenfork ran no suite.
    Unknown,
    #[default]
    Passed,
    Cancelled,
    Failed,
}

#[derive(Serialize, Deserialize)]
pub struct SteppedAside {
    pub suite: String,
    pub reason: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct SuiteRun {
    pub name: String,
    #[serde(skip)]
    pub is_retry: bool,
    pub result: Ending,
    pub start: Seconds,
    pub seconds: Seconds,
    pub saved: Seconds,
    pub bound: Option<String>,
    pub plan: Option<String>,
    pub faults: Vec<String>,
    pub forks: Vec<ForkLife>,
    pub classes: Vec<ClassRun>,
    pub advice: Vec<Advice>,
    pub forecast: Option<Forecast>,
    pub past: Past,
    pub rules: Vec<String>,
    pub dependencies: Option<Dependencies>,
}

#[derive(Serialize, Deserialize)]
pub struct ForkLife {
    pub number: u32,
    pub start: Seconds,
    pub end: Seconds,
    pub confirms: bool,
    pub spans: Vec<Span>,
}

#[derive(Serialize, Deserialize)]
pub struct Span {
    pub class: ClassId,
    pub start: Seconds,
    pub seconds: Seconds,
    pub waiting: Seconds,
    pub setup: Seconds,
    pub tests: usize,
    pub failed: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ClassRun {
    pub name: String,
    pub seconds: Seconds,
    pub cpu: Seconds,
    pub runs: u32,
    pub left_out: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selected_since: Option<String>,
    pub tests: Vec<TestRun>,
}

#[derive(Serialize, Deserialize)]
pub struct TestRun {
    pub name: String,
    pub outcome: Outcome,
    pub seconds: Seconds,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Skipped,
    Flaky,
    Failed,
}

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    pub trace: String,
}

#[derive(Serialize, Deserialize)]
pub struct Advice {
    pub saves: Seconds,
    pub finding: String,
    pub remedy: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Forecast {
    pub seconds: Seconds,
    pub cores: Vec<Prediction>,
    pub machines: Vec<Prediction>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Prediction {
    pub count: usize,
    pub seconds: Seconds,
}

impl From<&forecast::Forecast> for Forecast {
    fn from(forecast: &forecast::Forecast) -> Self {
        let predictions = |points: &[(usize, f64)]| {
            points.iter().map(|&(count, seconds)| Prediction { count, seconds: Seconds(seconds) }).collect()
        };
        let (cores, machines) = (predictions(&forecast.cores), predictions(&forecast.machines));
        Self { seconds: Seconds(forecast.seconds), cores, machines }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Past {
    pub is_short: bool,
    pub runs: Vec<PastRun>,
    pub slower: Vec<Slower>,
    pub records: Vec<TestRecord>,
}

#[derive(Serialize, Deserialize)]
pub struct PastRun {
    pub at: u64,
    pub seconds: Seconds,
    pub tests: usize,
    pub failed: usize,
    pub is_full: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Slower {
    pub class: String,
    pub method: String,
    pub before: Seconds,
    pub now: Seconds,
    pub runs: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub struct TestRecord {
    pub class: String,
    pub method: String,
    pub runs: u32,
    pub seconds: Seconds,
    #[serde(flatten)]
    pub fates: Fates,
    pub score: i32,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Fates {
    pub code: u16,
    pub upkeep: u16,
    pub both: u16,
    pub flaky: u16,
    pub open: u16,
}

#[derive(Serialize, Deserialize)]
pub struct Dependencies {
    pub summary: String,
    pub gaps: Vec<String>,
    pub stale: usize,
    pub resources: Vec<Resource>,
    pub benign: Vec<String>,
    pub built_in_benign: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Resource {
    pub name: String,
    pub classes: usize,
    pub findings: Vec<Finding>,
    pub more: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub sentence: String,
    pub stacks: Vec<Stack>,
}

#[derive(Serialize, Deserialize)]
pub struct Stack {
    pub title: String,
    pub frames: Vec<String>,
}
