//! Open models, and those that are not known. The host's chat template decides their layout and the
//! request does not show it, so each figure is a typical one with a bound for the other hosts.

use snugfit_tokens::Tokenizer;

use super::{Framing, typescript};
use crate::format::scanned::{Call, Message, Preamble, Reasoning, Tool, ToolKind, ToolResult};
use crate::json::{Spacing, quote};
use crate::model::{Family, Model, Pricer};
use crate::size::Size;

const RESULT: Size = Size::between(4, 16);
const SCHEMA_INSTRUCTIONS: u64 = 150;
const BUILT_IN_TOOL: Size = Size::between(200, 2000);

struct Template {
    /// The text's size in hundredths of the tokenizer's count. Newer generations change vocabulary.
    text_percent: Size,
    /// With any default system prompt.
    request: Size,
    message: Size,
    /// The instructions that come with tools.
    tools: Size,
    /// Beyond its name and arguments.
    call: Size,
}

/// Each pair is the estimate and the bound.
const fn row([text, request, message, tools, call]: [(u64, u64); 5]) -> Template {
    const fn size((tokens, at_most): (u64, u64)) -> Size {
        Size::between(tokens, at_most)
    }
    Template {
        text_percent: size(text),
        request: size(request),
        message: size(message),
        tools: size(tools),
        call: size(call),
    }
}

#[rustfmt::skip]
fn template(model: Model) -> Template {
    let has_vocabulary = model.tokenizer != Tokenizer::O200k;
    row(match model.family {
        //                                        text, %     request    message  tools       call
        Family::GptOss                        => [(100, 100), (66, 100), (4, 6),  (30, 50),   (10, 28)],
        _ if !has_vocabulary                  => [(108, 150), (3, 260),  (4, 6),  (200, 600), (16, 40)],
        Family::Llama if model.is_since(4, 0) => [(100, 115), (5, 45),   (5, 6),  (640, 660), (12, 24)],
        Family::Llama                         => [(100, 102), (30, 45),  (5, 6),  (90, 220),  (12, 24)],
        Family::Qwen if model.is_since(3, 5)  => [(100, 102), (5, 64),   (5, 6),  (200, 230), (20, 36)],
        Family::Qwen                          => [(100, 102), (3, 40),   (5, 6),  (76, 200),  (14, 36)],
        Family::DeepSeek                      => [(100, 102), (2, 104),  (2, 4),  (210, 240), (24, 60)],
        Family::Mistral                       => [(100, 102), (1, 20),   (2, 3),  (4, 40),    (0, 24)],
        Family::Kimi                          => [(100, 102), (4, 40),   (4, 6),  (0, 100),   (12, 40)],
        Family::Glm                           => [(100, 102), (10, 20),  (2, 4),  (88, 130),  (12, 36)],
        Family::MiniMax                       => [(100, 102), (20, 50),  (5, 6),  (100, 200), (24, 48)],
        // Gemma.
        _                                     => [(100, 102), (8, 100),  (5, 6),  (0, 100),   (6, 30)],
    })
}

pub(super) struct Open;

impl Framing for Open {
    fn text(&self, pricer: &Pricer, counted: u64) -> Size {
        let percent = template(pricer.model).text_percent;
        Size::between(counted * percent.tokens / 100, counted * percent.at_most / 100)
    }

    fn request(&self, pricer: &Pricer, preamble: &Preamble<'_>) -> Size {
        let template = template(pricer.model);
        let instructions = if preamble.instructions.is_empty() { Size::default() } else { template.message };
        // Most hosts only steer the decoder with a schema. Some also show it to the model.
        let schema = preamble.response_schema.map(|format| {
            let shown = format.schema.unwrapped(|schema| pricer.json(schema, Spacing::Spaced));
            Size::between(0, SCHEMA_INSTRUCTIONS + shown.at_most * 3 / 2)
        });
        template.request + instructions + schema.unwrap_or_default()
    }

    fn tools(&self, pricer: &Pricer, preamble: &Preamble<'_>) -> Size {
        template(pricer.model).tools + preamble.tools.iter().map(|tool| self.tool(pricer, tool)).sum()
    }

    fn tool(&self, pricer: &Pricer, tool: &Tool<'_>) -> Size {
        let size = if matches!(tool.kind, ToolKind::BuiltIn(_)) {
            pricer.opaque(tool.node) + BUILT_IN_TOOL
        } else if pricer.model.family == Family::GptOss {
            let mut declaration = String::new();
            typescript::declare(tool, &mut declaration);
            pricer.text(&declaration)
        } else {
            pricer.text(&format!(
                r#"{{"type": "function", "function": {{"name": {}, "description": {}, "parameters": {}}}}}"#,
                quote(&tool.name.text()),
                quote(&tool.description.text()),
                tool.schema.render(Spacing::Spaced)
            ))
        };
        // Some templates indent the JSON.
        size + Size::between(0, size.at_most / 3)
    }

    fn message(&self, pricer: &Pricer, message: &Message<'_>) -> Size {
        template(pricer.model).message + Size::between(0, pricer.text(&message.name.text()).at_most)
    }

    fn call(&self, pricer: &Pricer, call: &Call<'_>) -> Size {
        let arguments = call.arguments.unwrapped(|arguments| pricer.json(arguments, Spacing::Spaced));
        template(pricer.model).call + pricer.text(&call.name.text()) + arguments
    }

    fn result(&self, _: &Pricer, _: &ToolResult<'_>) -> Size {
        RESULT
    }

    fn reasoning(&self, pricer: &Pricer, reasoning: &Reasoning<'_>) -> Size {
        let hidden = reasoning.hidden.text().len() as u64;
        pricer.opaque(reasoning.text).max(Size::between(hidden / 8, hidden / 4)) + Size::between(0, 8)
    }
}
