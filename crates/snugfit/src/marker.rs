//! The words that snugfit leaves where it omits something. Each depends only on what it replaces,
//! so that the next call writes the same.

use std::fmt;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::format::scanned::MediaKind;
use crate::output::Handle;
pub(crate) use crate::readable::{Counted, Thousands};

/// The widest figure that a marker has room for.
pub(crate) const MANY: u64 = 999_999_999;
/// How every marker starts.
pub(crate) const PREFIX: &str = "[snugfit:";
/// How the stub of a cleared result starts.
pub(crate) const CLEARED: &str = "[snugfit: cleared";
/// The member that holds a marker inside a JSON object.
pub(crate) const DATA_KEY: &str = "snugfit";
/// Stands in a message that held only reasoning, since no message may be empty.
pub(crate) const REASONING_REMOVED: &str = "[snugfit: reasoning removed]";

/// Whether `text` holds a marker.
pub(crate) fn is_in(text: &str) -> bool {
    static FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(PREFIX));
    FINDER.find(text.as_bytes()).is_some()
}

/// `names` are ids and paths from the output, each after a space.
pub(crate) fn cleared(tokens: u64, handle: Option<Handle>, names: &str) -> String {
    let lead = if names.is_empty() { "" } else { ", which named" };
    let handle = handle.map(|handle| format!(" (read_more handle {handle})")).unwrap_or_default();
    format!("{CLEARED} {} tokens of old output{handle}{lead}{names}]", Thousands(tokens))
}

pub(crate) fn dropped_calls_named(names: &str) -> String {
    format!("{PREFIX} the removed calls named{names}]")
}

pub(crate) fn media_removed(kind: MediaKind) -> String {
    format!("{PREFIX} {} removed to fit the context window]", kind.noun())
}

pub(crate) fn passages_omitted(count: usize) -> String {
    omitted(count, "retrieved passage", "")
}

/// Marks a gap of `count` lines, items or the like. `more` is empty or starts with a space.
pub(crate) fn omitted(count: usize, noun: &str, more: &str) -> String {
    format!("{PREFIX} {} omitted.{more}]", Counted(count as u64, noun))
}

/// Marks the end of an array or object of which only the start is shown.
pub(crate) fn first_of(shown: usize, all: usize, noun: &str, more: &str) -> String {
    format!("{PREFIX} first {} of {} shown.{more}]", Thousands(shown as u64), Counted(all as u64, noun))
}

/// What the first marker in a tool result adds: the whole size, and how to get the rest.
pub(crate) fn about_result(tokens: u64, handle: Option<Handle>) -> String {
    about_output(format_args!("{} tokens", Thousands(tokens)), handle)
}

/// Like [`about_result`], with the size in any words.
pub(crate) fn about_output(size: impl fmt::Display, handle: Option<Handle>) -> String {
    let remedy = match handle {
        Some(handle) => format!("call read_more with handle {handle}"),
        None => "ask the tool for less at a time".into(),
    };
    format!(" The whole result is {size}; to see the rest, {remedy}.")
}

/// What the first marker in a user's message adds.
pub(crate) fn about_input(tokens: u64, summary: Option<&str>) -> String {
    let tokens = Thousands(tokens);
    match summary {
        None => format!(" The whole message is {tokens} tokens, too long for the context window."),
        Some(summary) => format!(" A model's summary of the whole message ({tokens} tokens):\n{summary}\n"),
    }
}
