//! The build's report: gathered suite by suite, and written once as `run.json`, `report.html` and `summary.md`.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::console::printable;
use super::json::{self, Ending, Forecast, Run, Seconds, SteppedAside, SuiteRun};
use super::markdown;
use crate::history::publish;
use crate::shard::Shard;
use crate::wire::Message;

const PAGE: &str = include_str!("page/index.html");
const STYLE: &str = include_str!("page/style.css");
const SCRIPT: &str = concat!(
    include_str!("page/dom.js"),
    include_str!("page/summary.js"),
    include_str!("page/timeline.js"),
    include_str!("page/tests.js"),
    include_str!("page/history.js"),
    include_str!("page/dependencies.js"),
    include_str!("page/main.js"),
);

pub struct Report {
    folder: PathBuf,
    run: Run,
}

impl Report {
    pub fn new(folder: PathBuf, project: String, at: u64, cores: usize) -> Self {
        let run = Run {
            version: json::VERSION,
            project,
            at,
            cores,
            result: Ending::Unknown,
            seconds: Seconds(0.0),
            saved: Seconds(0.0),
            bound: None,
            forecast: None,
            suites: Vec::new(),
            stepped_aside: Vec::new(),
        };
        Self { folder, run }
    }

    pub fn add(&mut self, suite: SuiteRun) {
        self.run.suites.push(suite);
    }

    pub fn add_stepped_aside(&mut self, suite: String, reason: String) {
        self.run.stepped_aside.push(SteppedAside { suite, reason });
    }

    /// The shards' clocks are laid over each other, and each gets fork numbers of its own.
    pub fn add_shard(&mut self, shard: Shard, run: Run) {
        let forks = self.run.suites.iter().flat_map(|suite| &suite.forks);
        let numbers_taken = forks.map(|fork| fork.number).max().unwrap_or(0);
        for mut suite in run.suites {
            suite.name = format!("{} (shard {shard})", suite.name);
            suite.forks.iter_mut().for_each(|fork| fork.number += numbers_taken);
            self.run.suites.push(suite);
        }
        for SteppedAside { suite, reason } in run.stepped_aside {
            self.add_stepped_aside(format!("{suite} (shard {shard})"), reason);
        }
    }

    /// Those of the build as a whole.
    pub fn add_faults(&mut self, faults: &[String]) {
        let suite = || SuiteRun {
            name: "all shards".into(),
            result: Ending::Failed,
            faults: faults.into(),
            ..Default::default()
        };
        self.run.suites.extend((!faults.is_empty()).then(suite));
    }

    /// Writes the files, unless no suite came up, and answers with the lines to print.
    pub fn write(&mut self, variables: &[(String, String)], shard_folder: Option<&Path>) -> Message {
        let answer = Message::new("reported");
        if self.run.suites.is_empty() && self.run.stepped_aside.is_empty() {
            return answer;
        }
        self.sum_up();
        let summary = markdown::summary(&self.run);
        let line = |text: String| printable(&format!("evenfork: {text}"));
        if let Err(error) = self.write_files(&summary, shard_folder) {
            return answer.with("warn", line(format!("cannot write the report in {}: {error}", self.folder.display())));
        }
        let variable = |name: &str| variables.iter().find(|(key, value)| key == name && !value.is_empty());
        let appended = variable("GITHUB_STEP_SUMMARY").map(|(_, path)| {
            let file = File::options().create(true).append(true).open(path);
            file.and_then(|mut file| file.write_all(summary.as_bytes()))
                .map_err(|error| line(format!("cannot add to the job's summary in {path}: {error}")))
        });
        let upload = format!("##vso[task.uploadsummary]{}", self.folder.join("summary.md").display());
        let has_run = !self.run.suites.is_empty();
        answer
            .with_all("warn", appended.and_then(Result::err))
            .with_all("info", variable("TF_BUILD").map(|_| printable(&upload)))
            .with_all("info", has_run.then(|| line(format!("see {}", self.folder.join("report.html").display()))))
    }

    fn sum_up(&mut self) {
        let run = &mut self.run;
        run.suites.sort_by(|a, b| a.start.0.total_cmp(&b.start.0));
        for retry in run.suites.extract_if(.., |suite| suite.is_retry).collect::<Vec<_>>() {
            if let Some(first) = run.suites.iter_mut().find(|suite| suite.name == retry.name) {
                first.absorb(retry);
            }
        }
        // Suites may overlap, and the build does other work between them.
        let (mut seconds, mut covered) = (0.0, 0.0f64);
        for suite in &run.suites {
            let end = covered.max(suite.start.0 + suite.seconds.0);
            (seconds, covered) = (seconds + end - covered.max(suite.start.0), end);
        }
        let overlap = seconds / run.suites.iter().map(|suite| suite.seconds.0).sum::<f64>().max(f64::EPSILON);
        let longest = run.suites.iter().max_by(|a, b| a.seconds.0.total_cmp(&b.seconds.0));
        run.result = run.suites.iter().map(|suite| suite.result).max().unwrap_or(Ending::Unknown);
        run.seconds = Seconds(seconds);
        run.saved = Seconds(overlap * run.suites.iter().map(|suite| suite.saved.0).sum::<f64>());
        run.bound = longest.and_then(|suite| match (&suite.bound, run.suites.len()) {
            (Some(bound), 2..) => Some(format!("{bound}, in {}", suite.name)),
            (bound, _) => bound.clone(),
        });
        run.forecast = run.suites.iter().filter_map(|suite| suite.forecast.clone()).reduce(|mut sum, next| {
            sum.all_seconds().zip(next.clone().all_seconds()).for_each(|(sum, next)| *sum += *next);
            sum
        });
        run.forecast.iter_mut().flat_map(Forecast::all_seconds).for_each(|seconds| *seconds *= overlap);
    }

    fn write_files(&self, summary: &str, shard_folder: Option<&Path>) -> io::Result<()> {
        let json = serde_json::to_vec(&self.run)?;
        let write = |name: &str, bytes: &[u8]| publish(&self.folder.join(name), |out| out.write_all(bytes));
        write("run.json", &json)?;
        shard_folder.map(|folder| publish(&folder.join("run.json"), |out| out.write_all(&json))).transpose()?;
        write("summary.md", summary.as_bytes())?;
        write("report.html", page(&json)?.as_bytes())
    }
}

impl Forecast {
    fn all_seconds(&mut self) -> impl Iterator<Item = &mut f64> {
        let predictions = self.cores.iter_mut().chain(&mut self.machines);
        predictions.map(|prediction| &mut prediction.seconds.0).chain([&mut self.seconds.0])
    }
}

/// The run is packed, which keeps the page small and leaves no user's text for the HTML parser to see.
fn page(json: &[u8]) -> io::Result<String> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::new(2));
    packer.write_all(json)?;
    let data = BASE64_STANDARD.encode(packer.finish()?);
    Ok(PAGE.replacen("/* style */", STYLE, 1).replacen("/* script */", SCRIPT, 1).replacen("{run}", &data, 1))
}
