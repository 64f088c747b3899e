//! The ladder's settings.

use crate::report::named_enum;

named_enum! {
    /// The rungs of the ladder, in the order in which they are tried.
    Rung {
        /// Cap the newest tool results.
        Cap = "cap",
        /// Drop the lowest-ranked passages.
        Passages = "passages",
        /// Clear old results, then drop old steps.
        History = "history",
        /// Shorten or summarise what users wrote.
        UserInput = "user_input",
    }
}

/// How far snugfit may go, and how it shares out the budget. Shares run from 0 to 1.
///
/// The *room* is the budget less the instructions, the task and pins. A conversation keeps its
/// prompt cache only while its policy stays the same.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    /// The last rung to try before refusing.
    pub stop_after: Rung,
    /// The share of the room that one step's results may take. A half leaves as much for the steps before it.
    pub result_share: f64,
    /// The share of the room that the history is cut down to. Less makes cuts rarer and so cheaper,
    /// and more keeps more.
    pub history_share: f64,
    /// The share of the room for the users' earlier messages in the note, since users state rules once.
    pub quote_share: f64,
    /// The share of the budget that a long history cannot take from passages.
    pub passage_reserve: f64,
    /// Tools whose results never become stubs. They still go when their step does.
    pub never_clear: Vec<String>,
    /// Let a system message in mid-history go with its step, for callers who add one on every turn.
    pub drop_reminders: bool,
    /// The slot for a summary. Without it, a tenth of the budget up to 2,000 tokens.
    pub summary_tokens: Option<u64>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            stop_after: Rung::UserInput,
            result_share: 0.5,
            history_share: 0.6,
            quote_share: 0.15,
            passage_reserve: 0.1,
            never_clear: Vec::new(),
            drop_reminders: false,
            summary_tokens: None,
        }
    }
}
