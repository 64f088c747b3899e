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

pub(crate) use self::replay::plan;
pub(crate) use self::steps::Steps;
use crate::size::Weight;

/// What remains of a history.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// The items that stay, in order.
    pub kept: Vec<Kept>,
    /// The note that stands for the rest.
    pub note: Option<NotePlan>,
}

#[derive(Debug)]
pub(crate) struct Kept {
    pub index: usize,
    pub edit: Edit,
}

/// What to do to one item. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Edit {
    /// By position among the item's results.
    pub results: Vec<(usize, ResultCut)>,
    /// Shorten the user's words and media to this.
    pub input_limit: Option<Weight>,
    pub drop_media: bool,
    pub drop_reasoning: bool,
    pub drop_citations: bool,
}

impl Edit {
    pub fn is_empty(&self) -> bool {
        !self.cuts_content() && !self.drop_reasoning && !self.drop_citations
    }

    /// Whether it touches a result, or what a user sent.
    fn cuts_content(&self) -> bool {
        !self.results.is_empty() || self.input_limit.is_some() || self.drop_media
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
    pub request: Option<(Quote, Option<Weight>)>,
}

/// Where the note goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Host {
    /// At the end of this user message.
    Item(usize),
    /// In a new user message, before this item.
    Before(usize),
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
