//! What each family of models adds around content when it lays a request out as a prompt.
//!
//! Providers do not publish this. The layouts and constants are inferred from recorded counts.

mod claude;
mod gemini;
mod open;
mod openai;
mod typescript;

use super::{Family, Pricer};
use crate::format::scanned::{Call, Message, Preamble, Reasoning, Role, Tool, ToolResult};
use crate::json::{Json, Spacing};
use crate::size::Size;

/// One family's rules. Each sees scanned terms and the [`Pricer`], and nothing else.
pub(super) trait Framing {
    /// The size of a text in which the model's tokenizer finds `counted` tokens.
    fn text(&self, pricer: &Pricer, counted: u64) -> Size;

    /// What every request adds, with its response schema, its settings and the framing of its
    /// instructions. The instructions' own parts are priced apart.
    fn request(&self, pricer: &Pricer, preamble: &Preamble<'_>) -> Size;

    /// All the tools, of which there is at least one, and the choice among them.
    fn tools(&self, pricer: &Pricer, preamble: &Preamble<'_>) -> Size;

    /// One tool's definition. This is also what a deferred tool adds where the history loads it.
    fn tool(&self, pricer: &Pricer, tool: &Tool<'_>) -> Size;

    /// Tools that an entry of the history defines.
    fn added_tools(&self, pricer: &Pricer, tools: &[Tool<'_>]) -> Size {
        tools.iter().map(|tool| self.tool(pricer, tool)).sum()
    }

    /// What an entry adds to its parts, whatever its neighbours are.
    fn message(&self, pricer: &Pricer, message: &Message<'_>) -> Size;

    fn call(&self, pricer: &Pricer, call: &Call<'_>) -> Size;

    /// What a result adds to the parts inside it. It must not grow when they are shortened or cleared.
    fn result(&self, pricer: &Pricer, result: &ToolResult<'_>) -> Size;

    fn reasoning(&self, pricer: &Pricer, reasoning: &Reasoning<'_>) -> Size;

    /// A result that is JSON itself.
    fn data(&self, pricer: &Pricer, value: Json<'_>) -> Size {
        pricer.json(value, Spacing::Spaced)
    }

    /// What neighbouring entries add together. It runs on every call, so it does arithmetic only. The
    /// planner prices a run of plain messages in pieces, so the whole must cost no more than they do.
    fn run(&self, _pricer: &Pricer, _run: Run) -> Size {
        Size::default()
    }

    /// What a call adds when it is the only one in its run.
    fn lone_call(&self, _pricer: &Pricer, _call: &Call<'_>) -> Size {
        Size::default()
    }

    /// Whether results are written as JSON strings when their run has several.
    fn quotes_batches(&self, _pricer: &Pricer) -> bool {
        false
    }

    /// The tokens that come before a history that starts with this role.
    fn opening(&self, _pricer: &Pricer, _first: Role) -> u64 {
        0
    }

    /// The tokens that prompt a reply after a history that ends with this role.
    fn closing(&self, _pricer: &Pricer, _last: Role) -> u64 {
        0
    }
}

/// Consecutive entries of one role. Results come in a run of `Tool` or of `User`, by the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub role: Role,
    pub entries: u64,
    pub calls: u64,
    pub results: u64,
}

pub(super) fn of(family: Family) -> &'static dyn Framing {
    match family {
        Family::OpenAi => &openai::OpenAi,
        Family::Claude => &claude::Claude,
        Family::Gemini => &gemini::Gemini,
        _ => &open::Open,
    }
}
