//! A fitted body in terms of the one that arrived, for hosts that hold the request as objects.

use std::sync::Arc;

use crate::json::Body;
use crate::write::{History, Rewritten};

/// How to get a fitted request from the one that arrived without parsing
/// [`Fitted::body`](crate::Fitted::body). In every case the `snugfit` field goes too.
#[derive(Clone, Debug)]
pub enum Delta {
    /// Nothing else differs.
    Same,
    /// Only the history differs.
    History {
        /// The top-level field that holds it. `None` if the request is a bare array.
        field: Option<&'static str>,
        /// The whole of the new history, in order.
        entries: Vec<FittedEntry>,
    },
    /// Only this top-level field differs, and it holds no list. The host takes it from the body.
    Field(&'static str),
    /// The change is of another kind, so the host has to parse the body.
    Other,
}

/// One entry of a fitted history. It has an [`index`](Self::index), [`json`](Self::json), or both.
#[derive(Clone)]
pub struct FittedEntry {
    index: Option<usize>,
    rewritten: Option<Arc<Rewritten>>,
}

impl FittedEntry {
    /// Its position in the history that arrived. `None` for an entry that snugfit added.
    pub fn index(&self) -> Option<usize> {
        self.index
    }

    /// Its text, if snugfit edited or added it. `None` if it is the input's entry, unchanged.
    pub fn json(&self) -> Option<&str> {
        self.rewritten.as_ref().map(|rewritten| &*rewritten.text)
    }
}

impl std::fmt::Debug for FittedEntry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FittedEntry").field("index", &self.index).field("json", &self.json()).finish()
    }
}

impl Delta {
    pub(super) fn unchanged(body: &Body<'_>) -> Self {
        if body.is_wrapped { Self::Other } else { Self::Same }
    }

    pub(super) fn of(body: &Body<'_>, history: &History<'_>) -> Self {
        if body.is_wrapped {
            return Self::Other;
        }
        if !body.has_list() {
            return body.history_field.map_or(Self::Other, Self::Field);
        }
        let entries = history.entries.iter().map(|entry| FittedEntry {
            index: (!entry.is_new).then_some(entry.index),
            rewritten: entry.rewritten.clone(),
        });
        Self::History { field: body.history_field, entries: entries.collect() }
    }
}
