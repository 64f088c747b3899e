//! The planner. It sees sizes and structure, never JSON, and says what to keep.
//!
//! A request contains all its predecessors, so [`replay`] walks the history and decides at each
//! point where the model was called just what it decided then. Cuts therefore stay put with no
//! state. The walk works on prefix sums and cursors that only advance, so it is linear.

mod cut;
mod ledger;
mod outcome;
mod pairing;
mod replay;
mod squeeze;
mod steps;

use std::sync::Arc;

pub(crate) use self::replay::plan;
pub(crate) use self::steps::{InputCuts, Steps};

use crate::outline::{Outline, ReasoningKind, Role};
use crate::size::Weight;
use crate::sparse::{Sparse, impl_blank};

/// What a plan has to work within.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub budget: Weight,
    /// The part of the budget that is left for passages, unless nothing else makes the request fit.
    pub reserve: Weight,
    /// The tokens to keep in the note for a summary.
    pub summary: u64,
    /// Whether the latest user message may be shortened.
    pub may_cut_latest: bool,
}

/// What remains of a history.
#[derive(Debug)]
pub(crate) struct Plan {
    /// The items that stay, in order.
    pub kept: Vec<Kept>,
    /// The note that stands for the rest.
    pub note: Option<NotePlan>,
    pub recall: Option<Recall>,
    /// The latest user message.
    latest: Option<Quote>,
    /// Whether it comes from the replay, which is skipped for a request that fits.
    pub is_replayed: bool,
}

impl Plan {
    pub fn keeping_all(outline: &Outline) -> Self {
        let kept = (0..outline.items.len()).map(|index| Kept { index, edit: Sparse::default() }).collect();
        Self { kept, note: None, recall: None, latest: None, is_replayed: false }
    }

    /// Whether it drops steps, or clears results or media.
    pub fn cuts_history(&self) -> bool {
        let clears = |edit: &Edit| {
            edit.drop_media || edit.results.iter().any(|(_, cut)| matches!(cut, ResultCut::Clear(_)))
        };
        self.note.is_some() || self.kept.iter().any(|kept| clears(&kept.edit))
    }

    /// How the latest user message is shortened, if it is.
    pub fn latest_input(&self) -> Option<&InputCut> {
        let carried = self.note.as_ref().and_then(|note| note.request.as_ref());
        match carried.filter(|(quote, _)| Some(*quote) == self.latest) {
            Some((_, cut)) => cut.as_ref(),
            None => self
                .kept
                .iter()
                .find(|kept| Some(Quote::Item(kept.index)) == self.latest)?
                .edit
                .input
                .as_ref(),
        }
    }

    /// Gives back the thinking of a tool round that is still open, and says where that is.
    pub fn restore_open_thinking(&mut self, outline: &Outline) -> Option<usize> {
        let is_assistant = |kept: &&mut Kept| outline.items[kept.index].role == Role::Assistant;
        let newest = self.kept.iter_mut().rfind(is_assistant)?;
        let is_open = !outline.items[newest.index].calls.is_empty();
        (is_open && std::mem::take(&mut newest.edit.drop_reasoning)).then_some(newest.index)
    }

    pub fn keeps_reasoning(&self, index: usize) -> bool {
        self.kept.iter().rfind(|kept| kept.index == index).is_some_and(|kept| !kept.edit.drop_reasoning)
    }

    /// Removes the thinking before item `end`. Says whether there was any.
    pub fn drop_reasoning(&mut self, outline: &Outline, end: usize) -> bool {
        let stale = self.kept.iter_mut().take_while(|kept| kept.index < end).filter(|kept| {
            !kept.edit.drop_reasoning
                && matches!(
                    outline.items[kept.index].reasoning_kind,
                    ReasoningKind::Removable | ReasoningKind::Alone
                )
        });
        stale.map(|kept| kept.edit.drop_reasoning = true).count() > 0
    }
}

#[derive(Debug)]
pub(crate) struct Kept {
    pub index: usize,
    pub edit: Sparse<Edit>,
}

/// What to do to one item. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Edit {
    /// By position among the item's results.
    pub results: Vec<(usize, ResultCut)>,
    /// Whether its step has several results, which some models count differently.
    pub in_batch: bool,
    pub input: Option<InputCut>,
    /// Keep only this many of a user's search results.
    pub passages: Option<usize>,
    pub drop_media: bool,
    pub drop_reasoning: bool,
    pub drop_citations: bool,
}
impl_blank!(Edit);

impl Edit {
    pub fn is_empty(&self) -> bool {
        !self.cuts_content() && !self.drop_reasoning && !self.drop_citations
    }

    /// Whether it touches a result, or what a user sent.
    fn cuts_content(&self) -> bool {
        !self.results.is_empty() || self.input.is_some() || self.passages.is_some() || self.drop_media
    }
}

/// Shortens a user's words and media.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InputCut {
    pub limit: Weight,
    /// To stand in the gap.
    pub summary: Option<Arc<str>>,
}

impl From<Weight> for InputCut {
    fn from(limit: Weight) -> Self {
        Self { limit, summary: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ResultCut {
    /// Keep as much as fits.
    Cap(Weight),
    /// Leave a stub of at most this size.
    Clear(Weight),
}

#[derive(Debug)]
pub(crate) struct NotePlan {
    pub host: Host,
    /// The user's earlier messages, newest first.
    pub earlier: Vec<Quote>,
    /// The request that was current when its place was dropped, and what it is shortened to.
    pub request: Option<(Quote, Option<InputCut>)>,
    /// If the note has a slot for a summary, the items that each cut dropped.
    pub summarized: Option<Vec<Vec<usize>>>,
    /// Without a new summary, a note with a slot keeps the one that it had.
    pub summary: Option<Arc<str>>,
}

/// The stub that also lists the ids and paths in dropped calls: its item, its position among that
/// item's results, and the room for the list.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recall {
    pub index: usize,
    pub position: usize,
    pub limit: Weight,
}

/// Where the note goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Host {
    /// At the end of this user message.
    Item(usize),
    /// In a new user message, before this item.
    Before(usize),
}

impl Host {
    pub fn item(self) -> Option<usize> {
        match self {
            Self::Item(index) => Some(index),
            Self::Before(_) => None,
        }
    }
}

/// Where a user's words come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Quote {
    Item(usize),
    /// One of the earlier messages in a stored note.
    Stored(usize),
    /// The request in a stored note.
    StoredRequest,
}

/// The least that the request can be brought to.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub needed: Weight,
}
