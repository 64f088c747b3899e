//! What `read_more` says.

use std::fmt;

use super::Handle;
use crate::Invalid;
use crate::marker::PREFIX;

/// How a footer starts. The handle and a colon follow.
pub(super) const FOOTER: &str = "[snugfit: read_more of ";

/// The result of one call of `read_more`. Give the model its `to_string()`: the content, a line break
/// and the footer. So the footer is always the last line, and the content is all before that break.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// A page, or the matches. Empty if there is nothing to show.
    pub content: String,
    /// One line that says what this is and how to go on, or what was wrong.
    pub footer: String,
    /// The `offset` that continues this answer, if there is more.
    pub next: Option<u64>,
    /// Whether the call failed, for MCP's `isError` and Anthropic's `is_error`.
    pub is_error: bool,
}

impl Answer {
    /// Says why there is nothing to show. `why` is a sentence without its full stop.
    pub fn failure(why: impl fmt::Display) -> Self {
        Self { content: String::new(), footer: format!("{PREFIX} {why}.]"), next: None, is_error: true }
    }

    /// Says that no output has this handle.
    pub fn gone(handle: Handle) -> Self {
        Self::failure(format_args!(
            "{handle} is not stored: it has expired, or the handle was miscopied. Check the handle, or run \
             the original tool again"
        ))
    }

    pub(super) fn new(handle: Handle, content: String, what: &str, next: Option<u64>) -> Self {
        let then = match next {
            Some(next) => format!("For more, repeat the call with offset={next}."),
            None => "End.".into(),
        };
        Self { content, footer: format!("{FOOTER}{handle}: {what}. {then}]"), next, is_error: false }
    }
}

impl From<Invalid> for Answer {
    fn from(invalid: Invalid) -> Self {
        Self::failure(invalid)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.content, if self.content.is_empty() { "" } else { "\n" }, self.footer)
    }
}
