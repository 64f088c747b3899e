//! What snugfit tells its caller. A report holds sizes and positions, never message text.

mod attributes;
mod blocks;
mod display;
mod measures;

use std::fmt;

use serde::{Serialize, Serializer};

pub use self::attributes::Attribute;
pub use self::blocks::{BeforeAfter, Block, Blocks};
pub(crate) use self::measures::demand;
use crate::Format;

/// The account of one fit. It prints readably, and serialises to the documented JSON.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// What became of the request.
    pub status: Status,
    /// The model that tokens were counted for, as it was named.
    pub model: Option<String>,
    /// The wire format that the body was read in.
    pub format: Format,
    /// The most input tokens allowed.
    pub budget: u64,
    /// Where the budget came from.
    pub budget_from: BudgetSource,
    /// Tokens in the request as it arrived.
    pub requested: u64,
    /// The best estimate of the tokens in the request as it leaves.
    pub tokens: u64,
    /// An upper bound on `tokens`. This is the figure that is held to the budget.
    pub at_most: u64,
    /// Tokens by block. The `after` figures add up to `tokens`.
    pub blocks: Blocks<BeforeAfter>,
    /// Every cut, in the order of the history.
    pub changes: Vec<Change>,
    /// What was noticed and not changed.
    pub findings: Vec<Finding>,
    /// The input tokens that the provider reported, once an [`Exchange`](crate::Exchange) has seen its reply.
    pub used: Option<u64>,
    /// How many earlier attempts the provider refused.
    pub retries: u8,
}

/// The size of a request.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Count {
    /// The model that tokens were counted for, as it was named.
    pub model: Option<String>,
    /// The wire format that the body was read in.
    pub format: Format,
    /// The best estimate of what the provider will report.
    pub tokens: u64,
    /// An upper bound, whose margin grows with what is uncertain in this request.
    pub at_most: u64,
    /// Tokens by block. They add up to `tokens`.
    pub blocks: Blocks<u64>,
    /// What was noticed on the way.
    pub findings: Vec<Finding>,
}

/// Defines an enum whose variants have one name, used in JSON and in text alike.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$doc])* #[serde(rename = $text)] $variant,)+ }

        impl $name {
            /// Every variant, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name that reports and options use.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}
pub(crate) use named_enum;

named_enum! {
    /// What became of a request.
    Status {
        /// It fitted as it was.
        Unchanged = "unchanged",
        /// It was cut to fit.
        Fitted = "fitted",
        /// It was refused.
        Overflow = "overflow",
        /// It has a finding that the caller made fatal.
        Rejected = "rejected",
    }
}

impl Status {
    /// Whether the request may not be sent.
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Overflow | Self::Rejected)
    }
}

named_enum! {
    /// Where a budget came from.
    BudgetSource {
        /// The `budget` option.
        Budget = "budget",
        /// The `window` option, less room for the reply.
        Window = "window",
        /// The window that the server states, or is asked for (Ollama's `num_ctx`), less room for the reply.
        Server = "server",
        /// The model's limits in the `models` option, less room for the reply.
        Models = "models",
        /// The model's limits in the catalogue, less room for the reply.
        Catalogue = "catalogue",
        /// What the provider's replies have taught.
        Learned = "learned",
        /// Nowhere: an exchange sent the request with no budget, and `budget` is 0.
        Unknown = "unknown",
    }
}

named_enum! {
    /// The kinds of cut.
    ChangeKind {
        /// A tool result was shortened.
        CapToolResult = "cap_tool_result",
        /// A retrieved passage was left out.
        DropPassage = "drop_passage",
        /// An old tool result became a stub.
        ClearToolResult = "clear_tool_result",
        /// An old image, document or recording became a stub.
        DropMedia = "drop_media",
        /// Old steps gave way to a note.
        DropHistory = "drop_history",
        /// Old steps gave way to a summary.
        SummarizeHistory = "summarize_history",
        /// Old or invalidated reasoning was removed.
        DropReasoning = "drop_reasoning",
        /// A reply lost its citations, because a source that they could point at was cut.
        DropCitations = "drop_citations",
        /// A user's message was shortened or summarised.
        ShortenUserInput = "shorten_user_input",
    }
}

named_enum! {
    /// The kinds of thing that snugfit notices.
    FindingKind {
        /// The history arrived with a call or result that lacks its partner.
        BrokenHistory = "broken_history",
        /// The provider will add content that is not in the body.
        UnmeasuredContent = "unmeasured_content",
        /// A tool result or passage seems to have been cut before it got here.
        IncompleteInput = "incomplete_input",
        /// A summary failed, timed out, was empty or ran long, so the request has none there.
        SummaryFailed = "summary_failed",
        /// The model's window is not known, so an exchange has no budget for the request.
        UnknownWindow = "unknown_window",
        /// An exchange sent the request over its budget, since it only observes or the provider manages the context.
        OverBudget = "over_budget",
        /// A cut invalidated the thinking of an open tool round, and the provider is asked to drop it.
        StaleThinking = "stale_thinking",
        /// The provider refused an attempt, as too long or for stale thinking.
        RefusedUpstream = "refused_upstream",
        /// The server reports reading far less than was sent.
        TruncatedUpstream = "truncated_upstream",
        /// The reply stopped because the window was full.
        ReplyCutAtWindow = "reply_cut_at_window",
    }
}

impl FindingKind {
    /// The kinds that are known before a request is sent, and so can be in
    /// [`Options::fail_on`](crate::Options::fail_on).
    pub fn stoppable() -> impl Iterator<Item = Self> {
        let from_reply = [Self::RefusedUpstream, Self::TruncatedUpstream, Self::ReplyCutAtWindow];
        Self::ALL.iter().copied().filter(move |kind| !from_reply.contains(kind))
    }
}

/// One cut.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// What was done.
    pub kind: ChangeKind,
    /// Where, in the request as it arrived.
    pub at: Place,
    /// Tokens there before.
    pub before: u64,
    /// Tokens there after, markers included.
    pub after: u64,
    /// The id of a dropped passage, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

impl Change {
    pub(crate) fn new(kind: ChangeKind, at: Place, before: u64, after: u64) -> Self {
        Self { kind, at, before, after, id: None }
    }
}

/// Something that was noticed and left as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// What was noticed.
    pub kind: FindingKind,
    /// Where, in the request as it arrived.
    pub at: Place,
    /// The evidence.
    pub why: String,
}

/// Why a request was refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Breakdown {
    /// The tokens that remain, at most, after every cut that is allowed.
    pub needed: u64,
    /// The bytes that remain, if they are over their limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<OverLimit>,
    /// The images that remain, if they are over their limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<OverLimit>,
    /// The largest items, largest first. What a cut of the history could remove is left out.
    pub largest: Vec<LargeItem>,
    /// What would help, as sentences.
    pub remedies: Vec<String>,
}

/// A limit other than tokens that a refused request is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct OverLimit {
    /// What remains after every cut that is allowed.
    pub needed: u64,
    /// The most that is allowed.
    pub limit: u64,
}

/// One of the largest items in a refused request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct LargeItem {
    /// Where it is.
    pub at: Place,
    /// The block that holds most of it.
    pub block: Block,
    /// Its size.
    pub tokens: u64,
}

/// A position in a request: `tools`, `messages[3]`, or `messages[2..40]` for entries 2 to 39.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The top-level field.
    pub field: &'static str,
    /// The first entry, and the one after the last. `None` means the whole field.
    pub entries: Option<(usize, usize)>,
}

impl Place {
    pub(crate) fn field(field: &'static str) -> Self {
        Self { field, entries: None }
    }

    pub(crate) fn entry(field: &'static str, index: usize) -> Self {
        Self { field, entries: Some((index, index + 1)) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.entries {
            None => f.write_str(self.field),
            Some((start, end)) if end == start + 1 => write!(f, "{}[{start}]", self.field),
            Some((start, end)) => write!(f, "{}[{start}..{end}]", self.field),
        }
    }
}

impl Serialize for Place {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
