//! What was done to an entry, and why.

use std::collections::BTreeSet;

use super::{ExplainedEntry, Snapshot};
use crate::outline::{Item, Outline, Reach, Role};
use crate::report::named_enum;
use crate::request::Request;
use crate::{ChangeKind, Report, Status};

const FITS: &str = "there is room for it";
const REFUSED: &str = "the request was refused";
/// The reasons that say no more than their fates do.
pub(super) const PLAIN_REASONS: [&str; 2] = [FITS, REFUSED];

named_enum! {
    /// What a fit did to one entry. Of several things, it is the one latest in this list.
    Fate {
        /// All that it held is sent.
        Kept = "kept",
        /// It lost its reasoning, its citations or some search results.
        Trimmed = "trimmed",
        /// A tool result in it was shortened.
        Capped = "capped",
        /// A user's words were shortened.
        Shortened = "shortened",
        /// A tool result or media in it became a stub.
        Cleared = "cleared",
        /// A note stands in its place.
        Dropped = "dropped",
        /// A summary stands in its place.
        Summarized = "summarized",
        /// snugfit wrote it.
        Added = "added",
        /// The request was refused, so nothing is sent.
        Unsent = "unsent",
    }
}

impl Fate {
    pub(super) fn is_gone(self) -> bool {
        matches!(self, Self::Dropped | Self::Summarized)
    }

    fn after(kind: ChangeKind) -> (Self, &'static str) {
        match kind {
            ChangeKind::DropReasoning => (Self::Trimmed, "its reasoning is old or stale"),
            ChangeKind::DropCitations => (Self::Trimmed, "a source that it could cite was cut"),
            ChangeKind::DropPassage => (Self::Trimmed, "its lowest search results made room"),
            ChangeKind::CapToolResult => (Self::Capped, "over a result's share of the room"),
            ChangeKind::ShortenUserInput => (Self::Shortened, "too long to send whole"),
            ChangeKind::ClearToolResult => (Self::Cleared, "old results give way to stubs"),
            ChangeKind::DropMedia => (Self::Cleared, "old media gives way to stubs"),
            ChangeKind::DropHistory => (Self::Dropped, "the oldest steps give way to a note"),
            ChangeKind::SummarizeHistory => (Self::Summarized, "the oldest steps become a summary"),
        }
    }
}

/// The reason for each entry of a history that arrived.
pub(super) struct Reasons<'r> {
    outline: &'r Outline,
    pins: BTreeSet<usize>,
    task: Option<usize>,
    latest: Option<usize>,
    cuts: Vec<Option<(Fate, &'static str)>>,
    is_refused: bool,
}

impl<'r> Reasons<'r> {
    pub fn new(request: &'r Request<'_, '_>, report: &Report) -> Self {
        let outline = &request.outline;
        let mut cuts = vec![None; outline.items.len()];
        for change in report.changes.iter().filter(|change| change.at.field == outline.place(0).field) {
            let (start, end) = change.at.entries.unwrap_or_default();
            for cut in cuts.get_mut(start..end).unwrap_or_default() {
                *cut = Some(Fate::after(change.kind)).max(*cut);
            }
        }
        Self {
            outline,
            pins: request.options.pin.iter().copied().collect(),
            task: outline.items.iter().position(|item| !item.words.is_zero()),
            latest: outline.items.iter().rposition(|item| !item.words.is_zero()),
            cuts,
            is_refused: matches!(report.status, Status::Overflow | Status::Rejected),
        }
    }

    pub fn entry(&self, index: usize, before: Snapshot) -> ExplainedEntry {
        let item = self.outline.alone(index);
        let why_kept = match Some(index) {
            _ if self.outline.items[index].reach == Reach::Unread => "a compaction stands in for it",
            _ if item.role == Role::Instruction => "instructions are never cut",
            _ if self.pins.contains(&index) => "it is pinned",
            index if index == self.latest => "it is the latest user message",
            index if index == self.task => "it is the task",
            _ if self.is_refused => REFUSED,
            _ => FITS,
        };
        let uncut = if self.is_refused { Fate::Unsent } else { Fate::Kept };
        let (fate, reason) = match self.cuts[index] {
            Some((fate, _)) if fate.is_gone() && Some(index) == self.latest => {
                (fate, "its place went, and the note carries its words")
            }
            cut => cut.unwrap_or((uncut, why_kept)),
        };
        let is_landmark = [self.task, self.latest].contains(&Some(index));
        ExplainedEntry { index: Some(index), fate, reason, before: Some(before), is_landmark, ..added(item) }
    }
}

pub(super) fn added(item: &Item) -> ExplainedEntry {
    let role = match item.role {
        Role::Instruction => "system",
        // Some formats send results as a user's message.
        Role::User if item.results.is_empty() || !item.words.is_zero() => "user",
        Role::Assistant => "assistant",
        Role::User | Role::Tool => "tool",
    };
    let reason = if item.extras.note.is_some() { "the note on the steps that went" } else { "the passages" };
    ExplainedEntry {
        index: None,
        role,
        fate: Fate::Added,
        reason,
        before: None,
        after: None,
        is_landmark: true,
    }
}

/// Accounts for text that snugfit put into an entry that arrived, which no change of that entry lists.
pub(super) fn notice_additions(entry: &mut ExplainedEntry, sent: &Item) {
    let tokens = entry.tokens();
    let (fate, reason) = match entry.fate {
        // A stored note that is rewritten is reported as dropped history, yet its entry stays.
        Fate::Dropped | Fate::Summarized => (Fate::Trimmed, "its stored note was rewritten"),
        Fate::Kept if tokens.before == tokens.after => return,
        Fate::Kept if sent.extras.note.is_some() => {
            (Fate::Kept, "it also carries the note on the steps that went")
        }
        Fate::Kept if tokens.after > tokens.before => (Fate::Kept, "it also carries the passages"),
        Fate::Kept => (Fate::Trimmed, "a new note absorbs its stored one"),
        _ => return,
    };
    (entry.fate, entry.reason, entry.is_landmark) = (fate, reason, true);
}
