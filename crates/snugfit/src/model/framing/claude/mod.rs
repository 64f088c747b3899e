//! Anthropic's Claude.

mod figures;
mod render;

use self::figures::{BUILT_IN, Layout, NEWEST, ToolPrompt};
use super::{Framing, Run};
use crate::format::scanned::{
    Call, Kind, Message, Preamble, Reasoning, Role, Thinking, Tool, ToolChoice, ToolKind, ToolResult,
};
use crate::json::Spacing;
use crate::model::Pricer;
use crate::size::Size;

/// The bound allows for the turn that is put before a history which starts with the assistant.
const REQUEST: Size = Size::between(0, 20);
const THINKING: Size = Size::between(29, 31);
/// Recorded both with instructions of its own and without.
const ADAPTIVE_THINKING: Size = Size::between(0, 20);
const TASK_BUDGET: Size = Size::between(35, 50);
/// The line that names the tool which must be called, without the name.
const NAMED_CHOICE: Size = Size::exact(2);
/// What surrounds a deferred tool where it is loaded.
const LOADING: Size = Size::between(11, 14);
/// What announces a tool that a system message adds.
const ADDITION: Size = Size::between(34, 50);
/// A result's reference to a tool, which may be one that the request does not defer.
const REFERENCE: Size = Size::between(0, 40);
const FAILURE: Size = Size::between(8, 9);
/// A built-in tool with no recorded count.
const OTHER_BUILT_IN: Size = Size::between(1000, 3000);
const REASONING: Size = Size::between(16, 40);
/// The characters of a signature that hold no reasoning.
const SIGNATURE_ENVELOPE: u64 = 300;

pub(super) struct Claude;

impl Framing for Claude {
    /// The vocabularies are measured, not published, so even plain text has a small margin.
    fn text(&self, pricer: &Pricer, counted: u64) -> Size {
        let percent = if is_recorded(pricer) { 2 } else { 15 };
        Size::between(counted, counted + counted * percent / 100)
    }

    fn request(&self, pricer: &Pricer, preamble: &Preamble<'_>) -> Size {
        let layout = Layout::of(pricer.model);
        let mut size = REQUEST + Size::exact(layout.request);
        if !preamble.instructions.is_empty() {
            let system = layout.system.max(u64::from(!preamble.tools.is_empty()));
            size += Size::between(system, system + preamble.instructions.len() as u64);
        }
        if let Some(format) = preamble.response_schema {
            size += prompt(pricer, layout.schema)
                + pricer.text(&format.schema.unwrapped(render::response_schema));
        }
        if preamble.task_budget {
            size += TASK_BUDGET;
        }
        size + match preamble.thinking {
            Thinking::On => THINKING,
            Thinking::Adaptive => ADAPTIVE_THINKING,
            Thinking::Unstated | Thinking::Off => Size::default(),
        }
    }

    fn tools(&self, pricer: &Pricer, preamble: &Preamble<'_>) -> Size {
        let row = ToolPrompt::of(pricer.model);
        let (auto, forced) = if preamble.serial_calls { row.serial } else { (row.auto, row.forced) };
        let instructions = match preamble.tool_choice {
            ToolChoice::Auto | ToolChoice::None => prompt(pricer, auto),
            ToolChoice::Required => prompt(pricer, forced),
            ToolChoice::Named(name) => prompt(pricer, forced) + NAMED_CHOICE + pricer.text(&name.text()),
        };
        let defers = preamble.tools.iter().any(|tool| tool.deferred);
        let shown = preamble.tools.iter().filter(|tool| !tool.deferred);
        instructions
            + prompt(pricer, if defers { Layout::of(pricer.model).deferral } else { 0 })
            + shown.map(|tool| self.tool(pricer, tool)).sum()
    }

    fn tool(&self, pricer: &Pricer, tool: &Tool<'_>) -> Size {
        let definition = match tool.kind {
            ToolKind::BuiltIn(kind) => built_in(pricer, &kind.text()),
            ToolKind::Function | ToolKind::Freeform => pricer.text(&render::tool(tool)),
        };
        let examples = pricer.json(tool.examples, Spacing::Spaced);
        // How examples are laid out is not recorded.
        let examples = Size::between(examples.tokens, 3 * examples.at_most);
        definition + examples + if tool.deferred { LOADING } else { Size::between(1, 2) }
    }

    fn added_tools(&self, pricer: &Pricer, tools: &[Tool<'_>]) -> Size {
        // The first tool of a request also brings the instructions for tools.
        let instructions = if pricer.has_tools { 0 } else { ToolPrompt::of(pricer.model).auto };
        Size::between(0, prompt(pricer, instructions).at_most)
            + tools.iter().map(|tool| ADDITION + self.tool(pricer, tool)).sum()
    }

    fn message(&self, pricer: &Pricer, message: &Message<'_>) -> Size {
        let mut size = pricer.text(&message.name.text());
        let mut names = Vec::new();
        for part in &message.parts {
            match &part.kind {
                Kind::Call(call) => names.push(call.name),
                Kind::State { loads } if !loads.is_empty() => size += ADDITION,
                // Text can take a token more where it meets its neighbours.
                Kind::Text(_) => size += Size::between(0, 1),
                _ => {}
            }
        }
        let parallel = Layout::of(pricer.model).parallel;
        if names.len() > 1 && parallel > 0 {
            // Each result of a batch repeats its tool's name, which only the call gives.
            let label = Size::between(parallel, parallel + 4);
            size += names.iter().map(|name| label + pricer.text(&name.text())).sum();
        }
        size
    }

    fn call(&self, pricer: &Pricer, call: &Call<'_>) -> Size {
        pricer.text(&render::call(call))
    }

    fn result(&self, pricer: &Pricer, result: &ToolResult<'_>) -> Size {
        let exchange = Layout::of(pricer.model).exchange;
        let references = result.parts.iter().filter(|part| matches!(part.kind, Kind::State { .. }));
        Size::between(exchange, exchange + 3)
            + references.map(|_| REFERENCE).sum()
            + if result.failed { FAILURE } else { Size::default() }
    }

    /// The text may be a summary. The signature holds all of the reasoning, encrypted.
    fn reasoning(&self, pricer: &Pricer, reasoning: &Reasoning<'_>) -> Size {
        let shown = pricer.text(&reasoning.text.text());
        let hidden = reasoning.hidden.text().len() as u64;
        let encrypted = Size::between(hidden.saturating_sub(SIGNATURE_ENVELOPE) * 2 / 9, hidden * 2 / 5);
        REASONING + Size::between(shown.tokens, shown.at_most * 5 / 4).max(encrypted)
    }

    /// Entries of one role are joined into one turn.
    fn run(&self, pricer: &Pricer, run: Run) -> Size {
        let joins = run.entries.saturating_sub(1);
        match run.role {
            Role::User => Size::exact(Layout::of(pricer.model).turn + joins),
            Role::Tool => Size::exact(Layout::of(pricer.model).turn),
            Role::Instruction => Size::between(2 + joins, 4 + joins),
            Role::Assistant => Size::default(),
        }
    }
}

/// Whether counts were recorded for this version, with the vocabulary that it is counted in.
fn is_recorded(pricer: &Pricer) -> bool {
    pricer.model.version.is_some_and(|version| ((3, 0)..=NEWEST).contains(&version))
}

/// Instructions that the provider writes, and rewrites for each generation.
fn prompt(pricer: &Pricer, tokens: u64) -> Size {
    Size::between(tokens, if is_recorded(pricer) { tokens + tokens / 25 } else { 2 * tokens })
}

fn built_in(pricer: &Pricer, kind: &str) -> Size {
    let (name, date) = kind.rsplit_once('_').unwrap_or((kind, ""));
    let mut versions = BUILT_IN.iter().filter(|(known, ..)| *known == name);
    let size = match versions.clone().find(|(_, dates, _)| dates.contains(&date)) {
        Some(&(.., tokens)) => prompt(pricer, tokens),
        None => versions.next().map_or(OTHER_BUILT_IN, |&(.., tokens)| Size::between(tokens, 2 * tokens)),
    };
    // The same definition takes about a third more in the newer vocabulary.
    if pricer.model.is_since(4, 7) { Size::between(size.tokens * 4 / 3, size.at_most * 3 / 2) } else { size }
}
