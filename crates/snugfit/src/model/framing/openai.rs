//! OpenAI's GPT and o-series.

use super::Framing;
use crate::format::scanned::{Call, Message, Preamble, Reasoning, Tool, ToolResult};
use crate::json::Spacing;
use crate::model::Pricer;
use crate::size::Size;

pub(super) struct OpenAi;

impl Framing for OpenAi {
    fn text(&self, _: &Pricer, counted: u64) -> Size {
        Size::exact(counted)
    }

    fn request(&self, pricer: &Pricer, preamble: &Preamble<'_>) -> Size {
        let schema = preamble.response_schema.map(|format| pricer.json(format.schema, Spacing::Compact));
        Size::exact(3) + schema.unwrap_or_default()
    }

    fn tools(&self, pricer: &Pricer, preamble: &Preamble<'_>) -> Size {
        Size::between(12, 100) + preamble.tools.iter().map(|tool| self.tool(pricer, tool)).sum()
    }

    fn tool(&self, pricer: &Pricer, tool: &Tool<'_>) -> Size {
        pricer.json(tool.node, Spacing::Compact)
    }

    fn message(&self, pricer: &Pricer, message: &Message<'_>) -> Size {
        Size::exact(4 + u64::from(message.name.is_string())) + pricer.text(&message.name.text())
    }

    fn call(&self, pricer: &Pricer, call: &Call<'_>) -> Size {
        pricer.text(&call.name.text()) + pricer.json(call.arguments, Spacing::Compact) + Size::between(8, 16)
    }

    fn result(&self, _: &Pricer, _: &ToolResult<'_>) -> Size {
        Size::between(4, 16)
    }

    fn reasoning(&self, pricer: &Pricer, reasoning: &Reasoning<'_>) -> Size {
        let hidden = reasoning.hidden.text().len() as u64;
        pricer.opaque(reasoning.text).max(Size::between(hidden / 8, hidden / 4))
    }
}
