//! Divides a class into the bodies of its methods and the frame around them, so that an edit to a body selects only
//! the tests that ran it.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD as BASE64;
use serde::{Deserialize, Serialize};

use super::contents::combine;
use super::outline::Outline;
use crate::classes::digest;

/// Some of a class's bodies, with a bit for each name. In a larger class, several names share a bit.
pub type Bodies = u64;

pub struct Division {
    /// Of the frame, and then of the bodies of each bit.
    digests: Vec<u64>,
    /// Sorted. Overloads count as one.
    names: Vec<Vec<u8>>,
}

/// Numbers as one text. Few are ever needed, and reading millions from JSON would take most of a selection's time.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Packed(String);

impl Division {
    pub fn of(outline: &Outline) -> Self {
        let mut by_name: BTreeMap<&[u8], Vec<u64>> = BTreeMap::new();
        let (mut frame, mut end) = (Vec::new(), 0);
        for (name, body) in &outline.bodies {
            frame.push(digest(&outline.resolved[end..body.start]));
            by_name.entry(name).or_default().push(digest(&outline.resolved[body.clone()]));
            end = body.end;
        }
        frame.push(digest(&outline.resolved[end..]));
        // The verifier loads types for bodies that never run, and a library's may be absent.
        let types: BTreeSet<&[u8]> = outline.types().filter(|name| !name.starts_with(b"java/")).collect();
        frame.extend(types.into_iter().map(digest));

        let mut by_bit = vec![Vec::new(); by_name.len().min(Bodies::BITS as usize)];
        for (position, overloads) in by_name.values().enumerate() {
            by_bit[position % Bodies::BITS as usize].extend(overloads);
        }
        let digests = std::iter::once(frame).chain(by_bit).map(combine).collect();
        Self { digests, names: by_name.into_keys().map(Vec::from).collect() }
    }

    /// A method that is part of the frame has none.
    pub fn bodies_named(&self, method: &str) -> Bodies {
        // A class file spells some characters unlike UTF-8.
        let unlisted = if method.is_ascii() { 0 } else { Bodies::MAX };
        let position = self.names.binary_search_by(|name| name.as_slice().cmp(method.as_bytes()));
        position.map_or(unlisted, |position| 1 << (position % Bodies::BITS as usize))
    }

    pub fn packed(&self) -> Packed {
        self.digests.iter().copied().collect()
    }

    /// The bodies that differ from those of an earlier version, if nothing else does.
    pub fn edits_since(&self, earlier: &Packed) -> Option<Bodies> {
        let earlier = earlier.numbers();
        let is_same_frame = earlier.len() == self.digests.len() && earlier[0] == self.digests[0];
        let edited = earlier.iter().zip(&self.digests).skip(1).enumerate().filter(|(_, (old, new))| old != new);
        is_same_frame.then(|| edited.fold(0, |bodies, (bit, _)| bodies | 1 << bit)).filter(|&bodies| bodies != 0)
    }
}

impl Packed {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A damaged text has none.
    pub fn numbers(&self) -> Vec<u64> {
        BASE64.decode(&self.0).unwrap_or_default().as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
    }
}

impl FromIterator<u64> for Packed {
    fn from_iter<I: IntoIterator<Item = u64>>(numbers: I) -> Self {
        Self(BASE64.encode(numbers.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>()))
    }
}
