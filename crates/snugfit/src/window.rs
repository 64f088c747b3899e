//! The plain sliding window, for callers who want just that. It can lose the task, marks nothing,
//! and moves on every call; [`fit`](crate::fit) does none of these.

use std::borrow::Cow;

use crate::json::{Body, Splice};
use crate::outline::Role;
use crate::request::Request;
use crate::write::without_options;
use crate::{Invalid, Options};

/// A message as a window sees it.
pub trait WindowMessage {
    /// `system`, `user`, `assistant`, `tool` and so on.
    fn role(&self) -> &str;

    /// Whether it answers a call in an earlier message.
    fn is_tool_result(&self) -> bool {
        matches!(self.role(), "tool" | "function")
    }
}

/// A message that knows its size.
pub trait TokenCount {
    /// Its tokens.
    fn token_count(&self) -> u64;
}

/// Keeps a leading system message, and then the newest messages up to the first that does not fit.
///
/// The result is empty if the system message alone is over `max_tokens`.
///
/// ```
/// use snugfit::{TokenCount, WindowMessage, truncate_context};
///
/// struct Message(&'static str, u64);
/// impl WindowMessage for Message {
///     fn role(&self) -> &str { self.0 }
/// }
/// impl TokenCount for Message {
///     fn token_count(&self) -> u64 { self.1 }
/// }
///
/// let sizes = [("system", 10), ("user", 20), ("assistant", 30), ("user", 25), ("assistant", 15)];
/// let messages = sizes.map(|(role, tokens)| Message(role, tokens));
/// let kept: Vec<u64> = truncate_context(&messages, 60).iter().map(|message| message.1).collect();
/// assert_eq!(kept, [10, 25, 15]);
/// ```
pub fn truncate_context<M: WindowMessage + TokenCount>(messages: &[M], max_tokens: u64) -> Vec<&M> {
    let (system, others) = messages.split_at(usize::from(messages.first().is_some_and(is_system)));
    let Some(mut left) = max_tokens.checked_sub(system.iter().map(M::token_count).sum()) else {
        return Vec::new();
    };
    let fits = |message: &&M| left.checked_sub(message.token_count()).map(|rest| left = rest).is_some();
    let kept = others.iter().rev().take_while(fits).count();
    system.iter().chain(&others[others.len() - kept..]).collect()
}

/// Keeps every system message and the last `keep` others, in order, less any tool results that
/// would open the window without their call.
pub fn window<M: WindowMessage>(messages: &[M], keep: usize) -> Vec<&M> {
    let others = || messages.iter().enumerate().filter(|(_, message)| !is_system(*message));
    let mut newest = others().skip(others().count().saturating_sub(keep));
    let start =
        newest.find(|(_, message)| !message.is_tool_result()).map_or(messages.len(), |(index, _)| index);
    let kept = messages.iter().enumerate().filter(|&(index, message)| index >= start || is_system(message));
    kept.map(|(_, message)| message).collect()
}

/// OpenAI's newer models call the system role `developer`.
fn is_system(message: &impl WindowMessage) -> bool {
    matches!(message.role(), "system" | "developer")
}

/// Which window [`window_json`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowLimit {
    /// That of [`truncate_context`].
    MaxTokens(u64),
    /// That of [`window`].
    Keep(usize),
}

/// The messages in a window.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Windowed {
    /// The input, in its own shape, with only those messages.
    pub body: String,
    /// Their positions in the input.
    pub kept: Vec<usize>,
    /// How many messages the input has.
    pub total: usize,
    /// The tokens of the system message, if it alone is over the limit.
    pub oversized_system: Option<u64>,
}

/// Takes a window of a request or a bare array of messages. A message without a `token_count` is
/// counted for the model that `options` or the body names.
///
/// # Errors
/// If the body or the options cannot be used.
pub fn window_json(
    body: &(impl AsRef<[u8]> + ?Sized),
    limit: WindowLimit,
    options: &Options,
) -> Result<Windowed, Invalid> {
    let request = Request::read(body.as_ref(), options)?;
    let entries: Vec<Entry> =
        (0..request.body.entries.len()).map(|index| entry(&request, index)).collect::<Result<_, _>>()?;
    let (kept, oversized_system) = match limit {
        WindowLimit::Keep(keep) => (window(&entries, keep), None),
        WindowLimit::MaxTokens(max_tokens) => {
            let system = entries.first().filter(|first| is_system(*first)).map(Entry::token_count);
            (truncate_context(&entries, max_tokens), system.filter(|&tokens| tokens > max_tokens))
        }
    };
    let kept: Vec<usize> = kept.iter().map(|entry| entry.index).collect();
    Ok(Windowed {
        body: with_only(&request.body, &kept).into_owned(),
        kept,
        total: entries.len(),
        oversized_system,
    })
}

struct Entry {
    index: usize,
    is_system: bool,
    is_tool_result: bool,
    tokens: u64,
}

impl WindowMessage for Entry {
    fn role(&self) -> &str {
        if self.is_system { "system" } else { "other" }
    }

    fn is_tool_result(&self) -> bool {
        self.is_tool_result
    }
}

impl TokenCount for Entry {
    fn token_count(&self) -> u64 {
        self.tokens
    }
}

fn entry(request: &Request<'_, '_>, index: usize) -> Result<Entry, Invalid> {
    let item = request.outline.alone(index);
    let document = request.body.document(index)?;
    let given = document.root().get("token_count").present().map(|count| {
        let at = format!("{}.token_count", request.outline.place(index));
        count.as_u64().ok_or_else(|| Invalid::shape(at, "expected a whole number that is not negative"))
    });
    let counted = item.weight.tokens + item.extras.reasoning.weight.tokens + item.extras.reminder.at_most;
    Ok(Entry {
        index,
        is_system: item.role == Role::Instruction,
        is_tool_result: item.role != Role::Assistant && !item.results.is_empty(),
        tokens: given.transpose()?.unwrap_or(counted),
    })
}

fn with_only<'a>(body: &Body<'a>, kept: &[usize]) -> Cow<'a, str> {
    let mut splice: Splice<'a> = without_options(body);
    if kept.is_empty() && !body.history.is_empty() {
        splice.replace(body.history, "[]");
    } else {
        let dropped = body.entries.iter().enumerate().filter(|(index, _)| kept.binary_search(index).is_err());
        dropped.for_each(|(_, entry)| splice.remove(entry));
    }
    splice.finish()
}
