//! Caps one tool's output before it reaches a conversation, and reads the rest back for the model.
//!
//! The caller keeps the outputs; the crate `snugfit-store` does so in SQLite.
//!
//! ```
//! use snugfit::output::{OutputBudget, ReadMore, ToolCall, cap};
//!
//! let log: String = (0..5_000).map(|step| format!("step {step} went well\n")).collect();
//! let budget = OutputBudget::new(500, Some("gpt-4o"))?;
//! let capped = cap(&log, &budget, ToolCall::default(), |_handle| true);
//! let handle = capped.report.handle.expect("the log is over the budget");
//!
//! let query = ReadMore { search: Some("step 2500".into()), ..ReadMore::new(handle) };
//! let Ok(answer) = query.answer(log.as_bytes(), &budget);
//! assert!(answer.content.contains("step 2500 went well"));
//! # Ok::<(), snugfit::Invalid>(())
//! ```

mod answer;
mod budget;
mod cap;
mod handle;
mod intake;
mod page;
mod pattern;
mod pointer;
mod read_more;
mod search;
mod tool;

pub use self::answer::Answer;
pub use self::budget::OutputBudget;
pub use self::cap::{CapReport, Capped, ToolCall, cap};
pub use self::handle::Handle;
pub(crate) use self::handle::Source;
pub use self::intake::Intake;
pub use self::read_more::{ReadMore, Stored};
pub use self::tool::{READ_MORE, is_read_more, mcp_tool_definition, tool_definition};
use crate::json::Document;

/// The largest output that is held in memory whole. A larger one is treated as text, even if it is JSON.
pub const LARGEST_WHOLE: usize = 32 << 20;

fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// The output as a JSON object or array, if it is one.
fn as_json(bytes: &[u8]) -> Option<Document<'_>> {
    Document::parse(without_bom(str::from_utf8(bytes).ok()?))
}

/// `bytes` as text, with `\xNN` for each byte that is not UTF-8, so that nothing is lost.
fn readable(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// The start of the character that `at` is in, or the end of `bytes`.
fn character_start(bytes: &[u8], at: usize) -> usize {
    let at = at.min(bytes.len());
    let continues = |at: &usize| bytes.get(*at).is_some_and(|byte| byte & 0xc0 == 0x80);
    (at.saturating_sub(3)..=at).rev().find(|at| !continues(at)).unwrap_or(at)
}
