//! Which classes must run before a class, so that it finds what it finds in the stock build.

use std::collections::BTreeSet;

use super::Analysis;
use super::dependencies::Use;
use crate::classes::ClassId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Need {
    pub reader: ClassId,
    pub writer: ClassId,
    /// It ends with the JVM, unlike a file.
    pub is_in_memory: bool,
}

#[derive(Debug, Default)]
pub struct Needs {
    by_reader: Vec<Need>,
    by_writer: Vec<Need>,
}

impl Needs {
    /// From the first lasting change on, each class needs the writer before it: any of them may be what cleans up.
    pub fn from_analysis(analysis: &Analysis) -> Self {
        let mut needs = Vec::new();
        for shared in &analysis.shared {
            let is_in_memory = !shared.is_outside_jvm();
            let lasts = |own: &Use| if is_in_memory { own.pollutes() } else { own.lasting_change().is_some() };
            let first = shared.uses.iter().position(lasts);
            let last = shared.uses.iter().rposition(|own| own.incoming_read().is_some());
            let chain = first.zip(last).and_then(|(first, last)| shared.uses.get(first..=last)).unwrap_or_default();
            let mut writer = None;
            for own in chain {
                needs.extend(writer.map(|writer| Need { reader: own.class, writer, is_in_memory }));
                writer = own.first_write().map(|_| own.class).or(writer);
            }
        }
        needs.into_iter().collect()
    }

    pub fn all(&self) -> &[Need] {
        &self.by_reader
    }

    pub fn of(&self, reader: ClassId) -> impl Iterator<Item = &Need> {
        let first = self.by_reader.partition_point(|need| need.reader < reader);
        self.by_reader[first..].iter().take_while(move |need| need.reader == reader)
    }

    pub fn readers_of(&self, writer: ClassId) -> impl Iterator<Item = ClassId> {
        let first = self.by_writer.partition_point(|need| need.writer < writer);
        self.by_writer[first..].iter().take_while(move |need| need.writer == writer).map(|need| need.reader)
    }
}

impl FromIterator<Need> for Needs {
    fn from_iter<I: IntoIterator<Item = Need>>(needs: I) -> Self {
        let by_reader: Vec<Need> = needs.into_iter().collect::<BTreeSet<_>>().into_iter().collect();
        let mut by_writer = by_reader.clone();
        by_writer.sort_by_key(|need| need.writer);
        Self { by_reader, by_writer }
    }
}

/// These, and all that `next` leads to from them.
pub fn closure(start: impl IntoIterator<Item = usize>, next: impl Fn(usize) -> Vec<usize>) -> BTreeSet<usize> {
    let mut pending: Vec<usize> = start.into_iter().collect();
    let mut reached: BTreeSet<usize> = pending.iter().copied().collect();
    while let Some(id) = pending.pop() {
        pending.extend(next(id).into_iter().filter(|&other| reached.insert(other)));
    }
    reached
}
