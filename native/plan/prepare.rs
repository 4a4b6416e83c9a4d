//! Reads all that is known of a suite, selects, and plans.

use std::path::Path;

use super::{Plan, Scope, limits, plan, rules, units};
use crate::classes::{self, TestClass};
use crate::footprint::{Analysis, Footprints, Needs, Ties};
use crate::history::{History, Store};
use crate::machine::{self, Machine};
use crate::select::{self, Mode, Passes, Question, Selection};
use crate::settings::Settings;
use crate::shard::Share;
use crate::suite::Suite;

/// Where all that is kept of one suite stands.
pub struct Stores<'a> {
    root: &'a Path,
    pub history: Store,
    pub footprints: Store<Footprints>,
    pub passes: Store<Passes>,
}

pub struct Prepared {
    pub classes: Vec<TestClass>,
    pub history: History,
    pub footprints: Footprints,
    pub selection: Option<Selection>,
    pub notices: Vec<String>,
    pub plan: Plan,
}

impl<'a> Stores<'a> {
    pub fn new(root: &'a Path, suite_key: &str) -> Self {
        let history = Store::new(root, suite_key);
        Self { root, footprints: history.beside(), passes: history.beside(), history }
    }
}

pub fn prepare(suite: &Suite, stores: &mut Stores, settings: &Settings, machine: Machine) -> Prepared {
    // What several threads do at once cannot be told apart.
    let can_record = suite.diagnose.is_none() && !limits::runs_threads(suite);
    let mode = Mode::of_run(suite, settings, can_record);
    let threads = if mode.is_some() { machine.cores } else { machine.cores.min(1 + suite.candidates.len() / 100) };
    machine::in_pool(threads, || prepare_for(mode, can_record, suite, stores, settings, machine))
}

fn prepare_for(
    mode: Option<Mode>,
    can_record: bool,
    suite: &Suite,
    stores: &mut Stores,
    settings: &Settings,
    machine: Machine,
) -> Prepared {
    let Stores { root, history, footprints, passes } = stores;
    let read_classes = || (classes::scan(suite), mode.map(|mode| select::read_inputs(suite, settings, root, mode)));
    let load = || (history.load(), footprints.load(), mode.map(|_| passes.load()).unwrap_or_default());
    let ((classes, inputs), ((history, mut notices), (mut footprints, of_footprints), (passes, of_passes))) =
        rayon::join(read_classes, load);
    notices.extend(of_footprints.into_iter().chain(of_passes));
    let inputs = inputs.and_then(|read| read.map_err(|notice| notices.push(notice)).ok());

    let selects = inputs.is_some() && settings.select != Mode::All;
    if selects && suite.explain.is_none() {
        footprints.presume_current(&classes);
    }
    let analysis = Analysis::with(settings, suite, &classes, &footprints);
    let (ties, needs) = (Ties::of(suite, &analysis), Needs::from_analysis(&analysis));
    let companions = match mode.is_some() || settings.record {
        true => units::companions(&classes, &rules(settings, &history, &classes)),
        false => Vec::new(),
    };
    let selection = mode.zip(inputs).map(|(mode, inputs)| {
        let companions = &companions;
        let question = Question { suite, classes: &classes, history: &history, needs: &needs, companions, settings };
        Selection::new(question, mode, inputs, passes)
    });
    let by_footprints = selects && mode == Some(Mode::Changed);
    let of_share =
        |share: &Share| share.elsewhere(&suite.shared_key, &classes, &units::inseparable(&classes, &settings.rules));
    let elsewhere = suite.share.as_ref().map(of_share).unwrap_or_default();
    let scope = Scope {
        left_out: selection.iter().flat_map(Selection::left_out).chain(elsewhere.iter().copied()).collect(),
        elsewhere,
        records: can_record && settings.record || by_footprints,

        needs,
        companions,
    };
    let plan = plan(suite, &classes, &history, &ties, scope, settings, machine);
    Prepared { classes, history, footprints, selection, notices, plan }
}
