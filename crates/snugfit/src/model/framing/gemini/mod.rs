//! Google's Gemini.

mod bare;
mod python;
mod shape;
mod tagged;

use self::shape::Shape;
use super::Framing;
use crate::format::scanned::{Call, Kind, Message, Preamble, Reasoning, Tool, ToolKind, ToolResult};
use crate::json::{Json, Spacing};
use crate::model::{Host, Pricer};
use crate::size::Size;

/// The newest version with recorded counts.
const NEWEST: (u8, u8) = (3, 7);

const REQUEST: Size = Size::between(0, 4);
/// No count is recorded for a built-in tool. Google reports what it fetches apart from the prompt.
const BUILT_IN: Size = Size::between(0, 300);
/// The characters of a signature that hold no reasoning.
const SIGNATURE_ENVELOPE: u64 = 100;
/// A shorter signature is a stand-in, which says nothing of the reasoning's length.
const SHORTEST_SIGNATURE: u64 = 32;
const UNMEASURED_REASONING: u64 = 256;

/// How tools, calls and results are written.
#[derive(Clone, Copy)]
enum Notation {
    Bare,
    Python,
    Tagged,
}

/// What a generation adds, in tokens.
struct Layout {
    notation: Notation,
    /// Each message, and the system instruction.
    message: u64,
    /// What surrounds a call's name and arguments, and likewise a result.
    call: u64,
    /// For each hundred characters of a thought signature.
    signature: u64,
}

const BEFORE_2_5: Layout = Layout { notation: Notation::Bare, message: 0, call: 0, signature: 0 };
const SINCE_2_5: Layout = Layout { notation: Notation::Python, message: 1, call: 5, signature: 0 };
const SINCE_3: Layout = Layout { notation: Notation::Tagged, message: 1, call: 4, signature: 19 };

impl Layout {
    /// A name that gives no host is counted as on AI Studio, which counts more than Vertex.
    fn of(pricer: &Pricer) -> Self {
        let layout = match pricer.model {
            model if model.is_since(3, 0) => SINCE_3,
            model if model.is_since(2, 5) => SINCE_2_5,
            _ => BEFORE_2_5,
        };
        if pricer.host == Host::VERTEX { Self { signature: layout.signature, ..BEFORE_2_5 } } else { layout }
    }
}

pub(super) struct Gemini;

impl Framing for Gemini {
    fn text(&self, pricer: &Pricer, counted: u64) -> Size {
        let percent = if is_recorded(pricer) { 1 } else { 5 };
        Size::between(counted, counted + counted * percent / 100)
    }

    fn request(&self, pricer: &Pricer, preamble: &Preamble<'_>) -> Size {
        let layout = Layout::of(pricer);
        let schema = preamble.response_schema.map(|format| {
            let tokens = format.schema.unwrapped(|schema| bare::schema(pricer, &Shape::of(schema)));
            // The bound always has it, since the host may be Vertex whatever the name says.
            let counted = matches!(layout.notation, Notation::Bare) && !format.passed_through;
            Size::between(if counted { tokens } else { 0 }, tokens * 3 / 2)
        });
        let system = if preamble.instructions.is_empty() { 0 } else { layout.message };
        REQUEST + Size::exact(system) + schema.unwrap_or_default()
    }

    fn tools(&self, pricer: &Pricer, preamble: &Preamble<'_>) -> Size {
        preamble.tools.iter().filter(|tool| !tool.deferred).map(|tool| self.tool(pricer, tool)).sum()
    }

    fn tool(&self, pricer: &Pricer, tool: &Tool<'_>) -> Size {
        if matches!(tool.kind, ToolKind::BuiltIn(_)) {
            return BUILT_IN;
        }
        let schema = |schema| bare::schema(pricer, &Shape::of(schema));
        match Layout::of(pricer).notation {
            Notation::Bare => {
                let heading = bare::value(pricer, tool.name) + bare::value(pricer, tool.description);
                let schemas = schema(tool.schema) + schema(tool.output_schema);
                let uncounted = if tool.passed_through { schemas } else { 0 };
                structure(pricer, heading + schemas - uncounted) + Size::between(0, uncounted)
            }
            // Whether an output schema is shown is not recorded.
            Notation::Python => {
                structure(pricer, pricer.count(&python::tool(tool)))
                    + Size::between(0, 4 * schema(tool.output_schema))
            }
            Notation::Tagged => structure(pricer, pricer.count(&tagged::tool(tool))),
        }
    }

    fn message(&self, pricer: &Pricer, message: &Message<'_>) -> Size {
        // The text of a thought counts in every turn, unlike a signature.
        let thoughts = message.parts.iter().filter_map(|part| match &part.kind {
            Kind::Reasoning(thought) if !thought.removable => Some(pricer.text(&thought.text.text())),
            _ => None,
        });
        Size::between(Layout::of(pricer).message, 1) + pricer.text(&message.name.text()) + thoughts.sum()
    }

    fn call(&self, pricer: &Pricer, call: &Call<'_>) -> Size {
        let layout = Layout::of(pricer);
        let arguments = call.arguments.unwrapped(|arguments| match layout.notation {
            Notation::Bare => bare::value(pricer, arguments),
            Notation::Python => pricer.count(&python::arguments(arguments)),
            Notation::Tagged => pricer.count(&tagged::value(arguments)),
        });
        // Its result repeats the name, which in most formats only the call gives.
        let heading = 2 * (layout.call + pricer.count(&call.name.text()));
        structure(pricer, heading + arguments) + Size::between(0, 2)
    }

    /// Text has to be wrapped in an object, with a key of the server's choosing.
    fn result(&self, _: &Pricer, result: &ToolResult<'_>) -> Size {
        let is_text = result.parts.iter().any(|part| matches!(part.kind, Kind::Text(_)));
        Size::between(if is_text { 5 } else { 0 }, 6)
    }

    fn data(&self, pricer: &Pricer, value: Json<'_>) -> Size {
        let tokens = match Layout::of(pricer).notation {
            Notation::Bare => bare::value(pricer, value),
            Notation::Python => pricer.count(&value.render(Spacing::Spaced)),
            Notation::Tagged => pricer.count(&tagged::value(value)),
        };
        structure(pricer, tokens)
    }

    /// 2.5 counts the reasoning behind a signature on some calls only, so there it is all margin.
    fn reasoning(&self, pricer: &Pricer, reasoning: &Reasoning<'_>) -> Size {
        let hidden = reasoning.hidden.text().len() as u64;
        let tokens = hidden.saturating_sub(SIGNATURE_ENVELOPE) * Layout::of(pricer).signature / 100;
        let at_most =
            if (1..SHORTEST_SIGNATURE).contains(&hidden) { UNMEASURED_REASONING } else { hidden * 3 / 10 };
        let shown = if reasoning.removable { pricer.text(&reasoning.text.text()) } else { Size::default() };
        shown + Size::between(tokens, at_most)
    }
}

fn is_recorded(pricer: &Pricer) -> bool {
    pricer.model.version.is_some_and(|version| version <= NEWEST)
}

/// Content in a notation that is inferred, and so less sure than text.
fn structure(pricer: &Pricer, tokens: u64) -> Size {
    let percent = if is_recorded(pricer) { 5 } else { 15 };
    Size::between(tokens, tokens + tokens * percent / 100)
}
