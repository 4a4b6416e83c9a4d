//! Lets more forks join a long class while it runs. `MethodFeeder.java` is the other end.

use std::collections::HashSet;

use super::attempt::{self, Attempt};
use super::state::State;
use crate::classes::ClassId;
use crate::plan::{Assignment, Slicing};
use crate::schedule::{Event, ForkId, Method, Slicer, SuiteId, Terms, Unit, UnitId, least_slice_seconds};
use crate::wire::Message;

/// A class whose first fork has offered its methods.
pub struct OpenClass {
    slicer: Slicer,
    first_fork: ForkId,
    load: Option<f64>,
    /// The further slices that were asked for, whether or not a fork has taken them.
    joiners: Vec<UnitId>,
    /// No more forks may join, so the number of slices is final.
    is_closed: bool,
    reported: usize,
}

#[derive(Clone, Copy)]
pub struct EndedSlice {
    /// How many slices its class has in all.
    pub count: usize,
    pub is_last: bool,
    pub has_diverged: bool,
}

impl State {
    pub(super) fn offered(&mut self, id: ForkId, message: &Message, now: f64) {
        let suite = self.fork(id).suite;
        let Terms { fork_start, ceiling, .. } = self.scheduler.terms(suite);
        let Some(attempt) = self.fork(id).attempts.back_mut() else { return };
        let (Slicing::Allowed(known), Some((class, since))) = (&attempt.assignment.slicing, attempt.current_class())
        else {
            return;
        };
        let least_seconds = least_slice_seconds(fork_start, now - since);
        let templates: HashSet<&str> = message.all("template").collect();
        let method = |(id, name): (&str, &str)| {
            let seats =
                known.get(name).filter(|_| templates.contains(id)).map_or(1, |known| known.seats(least_seconds));
            Method { id: id.into(), seconds: known.get(name).map(|known| known.seconds), seats: seats.min(ceiling) }
        };
        let methods = message.all("id").zip(message.all("method")).map(method).collect();
        let slicer = Slicer::new(methods, least_seconds);
        let load = attempt.assignment.unit.load;
        attempt.is_open = true;
        let open = OpenClass { slicer, first_fork: id, load, joiners: Vec::new(), is_closed: false, reported: 0 };
        self.desk(suite).open_classes.insert(class, open);
        self.call_joiners(suite, class);
    }

    /// The next method of the fork's class; from here on that fork answers for it.
    pub(super) fn claim(&mut self, id: ForkId) -> Option<Method> {
        let (suite, now) = (self.fork(id).suite, self.now());
        let class = self.fork(id).attempts.back()?.assignment.unit.class;
        let open = self.desk(suite).open_classes.get_mut(&class)?;
        let (method, first_fork) = (open.slicer.claim(id, now), open.first_fork);
        if open.slicer.is_exhausted() {
            self.close_class(suite, class);
        }
        let method = method?;
        if first_fork != id {
            let first_attempt = self.forks.get_mut(&first_fork).and_then(|fork| fork.attempts.back_mut());
            first_attempt.into_iter().for_each(|attempt| attempt.hand_over(&method.id));
        }
        self.fork(id).attempts.back_mut()?.take_over(method.id.clone(), class);
        Some(method)
    }

    /// Whether the fork is to run the next invocation of its shared method.
    pub(super) fn claim_invocation(&mut self, id: ForkId, message: &Message) -> Option<bool> {
        let (suite, class) = (self.fork(id).suite, self.fork(id).attempts.back()?.assignment.unit.class);
        let arguments = attempt::read_invocation(message).map(|(_, arguments)| arguments);
        // Arguments that cannot be compared count as different in each fork.
        self.desk(suite).open_classes.get_mut(&class)?.slicer.claim_invocation(id, arguments.unwrap_or(id as u64))
    }

    /// Queues a further slice of each class that needs one.
    pub(super) fn slice_late_classes(&mut self) {
        let open = self.desks.iter().enumerate().flat_map(|(suite, desk)| {
            desk.open_classes.iter().filter(|(_, open)| !open.is_closed).map(move |(&class, _)| (suite, class))
        });
        for (suite, class) in open.collect::<Vec<_>>() {
            self.call_joiners(suite, class);
        }
    }

    fn call_joiners(&mut self, suite: SuiteId, class: ClassId) {
        let (now, ceiling) = (self.now(), self.scheduler.terms(suite).ceiling);
        while !self.desk(suite).cancelled {
            let (seconds_left, id) = (self.scheduler.seconds_left(suite), self.new_unit_id());
            let desk = &mut self.desks[suite];
            let has_room = |open: &&mut OpenClass| {
                !open.is_closed
                    && open.joiners.len() + 1 < ceiling
                    && self.scheduler.has_room_for_slice(open.first_fork)
            };
            let Some(open) = desk.open_classes.get_mut(&class).filter(has_room) else { return };
            let Some(seconds) = open.slicer.another_slice(now, seconds_left) else { return };
            open.joiners.push(id);
            let unit = Unit { id, class, seconds, divisible_seconds: seconds, load: open.load, ..Unit::default() };
            let joiner =
                Assignment { unit: unit.clone(), classes: vec![class], slicing: Slicing::Joins, ..Default::default() };
            desk.queued.insert(id, joiner);
            self.schedule(Event::Sliced(suite, unit));
        }
    }

    /// Takes back the slices that no fork has begun.
    pub(super) fn close_class(&mut self, suite: SuiteId, class: ClassId) {
        let desk = &mut self.desks[suite];
        let Some(open) = desk.open_classes.get_mut(&class) else { return };
        open.is_closed = true;
        for unbegun in open.joiners.extract_if(.., |id| desk.queued.remove(id).is_some()) {
            self.scheduler.take_back(suite, unbegun);
        }
    }

    /// Counts an ended attempt, if it is one of the slices of a class.
    pub(super) fn end_slice(&mut self, suite: SuiteId, attempt: &Attempt) -> Option<EndedSlice> {
        let class = attempt.assignment.unit.class;
        if !attempt.is_open && attempt.assignment.slicing != Slicing::Joins {
            return None;
        }
        self.close_class(suite, class);
        let open = self.desk(suite).open_classes.get_mut(&class).filter(|open| open.slicer.is_sliced())?;
        open.reported += 1;
        let count = 1 + open.joiners.len();
        Some(EndedSlice { count, is_last: open.reported == count, has_diverged: open.slicer.has_diverged() })
    }
}
