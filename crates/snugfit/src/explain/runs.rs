//! Folds a long history into a number of runs that does not grow with it.

use std::collections::BTreeMap;

use super::{ExplainedEntry, Explanation, Fate};
use crate::BeforeAfter;

/// A history of up to this many entries is not folded.
const SHORT: usize = 20;
/// The entries at each end of a long history that stand alone.
const ENDS: usize = 2;

/// Neighbouring entries that are shown together.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a>(pub &'a [ExplainedEntry]);

/// The entries of a run that have the same fate for the same reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunPart {
    /// What was done to them.
    pub fate: Fate,
    /// Why.
    pub reason: &'static str,
    /// How many they are.
    pub entries: u64,
    /// Their tokens together.
    pub tokens: BeforeAfter,
}

impl Explanation {
    /// The entries in order. In a long history, those between its landmarks come in runs: first what
    /// went, then what was cut, then what is whole.
    pub fn runs(&self) -> Vec<Run<'_>> {
        let entries = &self.entries;
        let end_of =
            |is: fn(Fate) -> bool| entries.iter().rposition(|entry| is(entry.fate)).map(|last| last + 1);
        let borders = [end_of(Fate::is_gone), end_of(|fate| fate != Fate::Kept)];
        let stands_alone = |position: usize| {
            entries.len() <= SHORT
                || entries[position].is_landmark
                || !(ENDS..entries.len() - ENDS).contains(&position)
        };
        let (mut runs, mut start) = (Vec::new(), 0);
        for end in 1..=entries.len() {
            if stands_alone(end - 1) || stands_alone(end) || borders.contains(&Some(end)) {
                match &entries[start..end] {
                    // Folding these would save nothing.
                    few @ [_, _] => runs.extend(few.chunks(1).map(Run)),
                    run => runs.push(Run(run)),
                }
                start = end;
            }
        }
        runs
    }
}

impl Run<'_> {
    /// Its positions in the history that arrived, as in `3` or `4-37`, or `+` for an added entry.
    pub fn label(&self) -> String {
        match [self.0.first(), self.0.last()].map(|entry| entry?.index) {
            [Some(first), Some(last)] if first < last => format!("{first}-{last}"),
            [Some(only), _] => only.to_string(),
            [None, _] => "+".into(),
        }
    }

    /// Its entries, summed up by fate and reason.
    pub fn parts(&self) -> Vec<RunPart> {
        let mut parts = BTreeMap::new();
        for entry @ &ExplainedEntry { fate, reason, .. } in self.0 {
            let empty = RunPart { fate, reason, entries: 0, tokens: BeforeAfter::default() };
            let part = parts.entry((fate, reason)).or_insert(empty);
            part.entries += 1;
            part.tokens.before += entry.tokens().before;
            part.tokens.after += entry.tokens().after;
        }
        parts.into_values().collect()
    }
}
