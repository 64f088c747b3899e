//! OpenAI's GPT and o-series.

use super::{Framing, Run, typescript};
use crate::Format;
use crate::format::scanned::{
    Call, Kind, Message, Preamble, Reasoning, ResponseSchema, Role, Tool, ToolChoice, ToolKind, ToolResult,
};
use crate::json::{Json, Spacing};
use crate::model::Pricer;
use crate::size::Size;

const MESSAGE: u64 = 4;
/// The characters of encrypted reasoning that are there however short it is.
const ENCRYPTED_ENVELOPE: u64 = 950;
/// For the instructions that come with tools that the history adds.
const ADDED_TOOLS: Size = Size::between(95, 125);
/// A built-in tool comes with instructions that the request does not show.
const BUILT_IN_TOOL: Size = Size::between(600, 5000);
/// A response schema is shown without these. They only steer the decoder.
const UNSHOWN_KEYWORDS: &str = "$schema additionalProperties default exclusiveMaximum exclusiveMinimum format maxItems maxLength maximum \
     minItems minLength minimum multipleOf pattern required";

/// What one generation adds on one API.
#[derive(Clone, Copy)]
struct Layout {
    /// For every request.
    request: Size,
    /// For an assistant's text, beyond what any message adds.
    answer: u64,
    /// For the heading of the tools. A wide bound is for instructions on calling them, which are
    /// usually free but are charged on some requests, such as those with several system messages.
    tools: Size,
    /// For the heading of a response schema, without tools and with them.
    schema: [u64; 2],
    /// For tools or a schema, when the history does not open with instructions.
    own_message: u64,
    /// Whether tools or a schema continue the opening instructions, after a blank line.
    continues_instructions: bool,
    /// Whether each answer is labelled with the name of the response schema.
    labels_answers: bool,
    /// For asking for one call at a time.
    serial: u64,
    /// For a choice of any tool.
    required: u64,
    /// For a choice of one tool, beyond its name.
    named: Option<u64>,
    /// For a call that is alone, with its result, beyond two messages, two names and the arguments.
    lone_call: u64,
    parallel: Parallel,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Parallel {
    /// Each call and each result is a message, which adds this much.
    Apart(u64),
    /// The calls become the arguments of one call, and the results a JSON list of strings, which adds this.
    Wrapped(u64),
}

/// What each call adds inside the wrapper, beyond its name and arguments.
const WRAPPED_CALL: u64 = 4;

const GPT_4O_CHAT: Layout = Layout {
    request: Size::exact(3),
    answer: 0,
    tools: Size::between(5, 210),
    schema: [4, 5],
    own_message: MESSAGE,
    continues_instructions: true,
    labels_answers: true,
    serial: 0,
    required: 0,
    named: Some(7),
    lone_call: 5,
    parallel: Parallel::Wrapped(27),
};
const GPT_4_CHAT: Layout =
    Layout { request: Size::between(3, 8), tools: Size::between(5, 12), ..GPT_4O_CHAT };
const O_SERIES_CHAT: Layout =
    Layout { request: Size::between(2, 10), tools: Size::between(6, 210), ..GPT_4O_CHAT };
const GPT_5_CHAT: Layout = Layout {
    request: Size::between(2, 3),
    answer: 2,
    tools: Size::between(91, 97),
    own_message: 0,
    continues_instructions: false,
    labels_answers: false,
    named: None,
    schema: [8, 4],
    lone_call: 11,
    parallel: Parallel::Wrapped(34),
    ..GPT_4O_CHAT
};
const GPT_4O_RESPONSES: Layout = Layout {
    request: Size::between(3, 21),
    answer: 0,
    tools: Size::between(3, 210),
    schema: [5, 5],
    own_message: 0,
    continues_instructions: false,
    labels_answers: false,
    serial: 21,
    required: 8,
    named: Some(7),
    lone_call: 6,
    parallel: Parallel::Apart(3),
};
const O_SERIES_RESPONSES: Layout = Layout { request: Size::between(2, 4), ..GPT_4O_RESPONSES };
const GPT_5_RESPONSES: Layout = Layout {
    request: Size::between(2, 3),
    answer: 2,
    tools: Size::between(9, 90),
    schema: [4, 4],
    serial: 78,
    required: 0,
    named: None,
    lone_call: 12,
    parallel: Parallel::Apart(12),
    ..GPT_4O_RESPONSES
};

fn layout(pricer: &Pricer) -> &'static Layout {
    let model = pricer.model;
    let [chat, responses] = if model.o_series {
        [&O_SERIES_CHAT, &O_SERIES_RESPONSES]
    } else if model.is_since(5, 0) {
        [&GPT_5_CHAT, &GPT_5_RESPONSES]
    } else if model.tokenizer == snugfit_tokens::Tokenizer::Cl100k {
        [&GPT_4_CHAT, &GPT_4O_RESPONSES]
    } else {
        [&GPT_4O_CHAT, &GPT_4O_RESPONSES]
    };
    if pricer.api == Format::OpenAiResponses { responses } else { chat }
}

pub(super) struct OpenAi;

impl Framing for OpenAi {
    fn text(&self, _: &Pricer, counted: u64) -> Size {
        Size::exact(counted)
    }

    fn request(&self, pricer: &Pricer, preamble: &Preamble<'_>) -> Size {
        let layout = layout(pricer);
        let instructions = if preamble.instructions.is_empty() { 0 } else { MESSAGE };
        let schema = preamble.response_schema.map(|schema| {
            Size::exact(layout.schema[usize::from(pricer.has_tools)] + label(pricer))
                + response_schema(pricer, &schema)
        });
        layout.request + Size::exact(instructions) + schema.unwrap_or_default()
    }

    fn tools(&self, pricer: &Pricer, preamble: &Preamble<'_>) -> Size {
        let layout = layout(pricer);
        let is_declared = |tool: &&Tool<'_>| !tool.deferred && !matches!(tool.kind, ToolKind::BuiltIn(_));
        let declared = pricer.count(&typescript::namespace(preamble.tools.iter().filter(is_declared)));
        let others = preamble.tools.iter().map(|tool| match tool.kind {
            ToolKind::BuiltIn(_) => BUILT_IN_TOOL,
            // The model is told what it can search for.
            _ if tool.deferred => {
                inferred(pricer.count(&tool.name.text()) + pricer.count(&tool.description.text()) + 4)
            }
            ToolKind::Freeform if tool.schema.is_object() => {
                Size::between(20, 80) + pricer.opaque(tool.schema)
            }
            _ => Size::between(0, 2),
        });
        let choice = match (preamble.tool_choice, layout.named) {
            (ToolChoice::Named(name), Some(named)) => Size::exact(named + pricer.count(&name.text())),
            (ToolChoice::Required, _) => Size::exact(layout.required),
            _ => Size::default(),
        };
        let serial = Size::exact(if preamble.serial_calls { layout.serial } else { 0 });
        layout.tools + inferred(declared) + others.sum() + choice + serial
    }

    fn tool(&self, pricer: &Pricer, tool: &Tool<'_>) -> Size {
        let mut declaration = String::new();
        typescript::declare(tool, &mut declaration);
        inferred(pricer.count(&declaration))
    }

    fn added_tools(&self, pricer: &Pricer, tools: &[Tool<'_>]) -> Size {
        ADDED_TOOLS + tools.iter().map(|tool| self.tool(pricer, tool)).sum()
    }

    fn message(&self, pricer: &Pricer, message: &Message<'_>) -> Size {
        let layout = layout(pricer);
        // Calls, results and reasoning bring their own framing.
        let is_own = |kind: &Kind<'_>| matches!(kind, Kind::Call(_) | Kind::Result(_) | Kind::Reasoning(_));
        let is_blank = |kind: &Kind<'_>| matches!(kind, Kind::Text(text) if text.raw().len() == 2);
        let kinds = || message.parts.iter().map(|part| &part.kind);
        if kinds().any(is_own) && kinds().all(|kind| is_own(kind) || is_blank(kind)) {
            return Size::default();
        }
        let name = if message.name.is_string() { pricer.count(&message.name.text()) + 1 } else { 0 };
        let answer = if message.role == Role::Assistant { layout.answer + label(pricer) } else { 0 };
        let framing = MESSAGE + name + answer;

        // Texts run on without a break, so a token may span two of them.
        let texts: Vec<_> =
            kinds().filter_map(|kind| if let Kind::Text(text) = kind { Some(*text) } else { None }).collect();
        let mut seams: i64 = texts.windows(2).map(|pair| seam(pricer, pair[0], &pair[1].text())).sum();
        let mut open_seams = texts.len().saturating_sub(1) as u64;
        if message.role == Role::Instruction && layout.continues_instructions && has_preface(pricer) {
            seams += texts.last().map_or(0, |&last| seam(pricer, last, "\n\n") + 1);
            open_seams += 1;
        }
        let at_most = framing + open_seams;
        Size::between(framing.saturating_add_signed(seams).min(at_most), at_most)
    }

    fn call(&self, pricer: &Pricer, call: &Call<'_>) -> Size {
        let name = pricer.count(&format!(".{}", call.name.text()));
        let arguments = call.arguments.unwrapped(|arguments| pricer.json(arguments, Spacing::Compact));
        let framing = match layout(pricer).parallel {
            Parallel::Apart(each) => MESSAGE + each + pricer.count(&call.name.text()),
            Parallel::Wrapped(_) => WRAPPED_CALL,
        };
        arguments + Size::between(name + framing, name + framing + 4)
    }

    fn lone_call(&self, pricer: &Pricer, call: &Call<'_>) -> Size {
        let layout = layout(pricer);
        Size::exact(match layout.parallel {
            Parallel::Apart(each) => layout.lone_call - each,
            Parallel::Wrapped(_) => {
                MESSAGE + layout.lone_call - WRAPPED_CALL + pricer.count(&call.name.text())
            }
        })
    }

    fn result(&self, _: &Pricer, _: &ToolResult<'_>) -> Size {
        Size::exact(MESSAGE)
    }

    fn quotes_batches(&self, pricer: &Pricer) -> bool {
        matches!(layout(pricer).parallel, Parallel::Wrapped(_))
    }

    fn reasoning(&self, pricer: &Pricer, reasoning: &Reasoning<'_>) -> Size {
        let encrypted = reasoning.hidden.text().len() as u64;
        let payload = encrypted.saturating_sub(ENCRYPTED_ENVELOPE);
        pricer.opaque(reasoning.text).max(Size::between(payload * 18 / 100, 100 + payload * 28 / 100))
    }

    fn data(&self, pricer: &Pricer, value: Json<'_>) -> Size {
        pricer.json(value, Spacing::Compact)
    }

    fn run(&self, pricer: &Pricer, run: Run) -> Size {
        match layout(pricer).parallel {
            Parallel::Wrapped(wrapper) if run.calls > 1 => Size::between(wrapper, wrapper + 8),
            _ => Size::default(),
        }
    }

    fn opening(&self, pricer: &Pricer, first: Role) -> u64 {
        if first != Role::Instruction && has_preface(pricer) { layout(pricer).own_message } else { 0 }
    }
}

fn has_preface(pricer: &Pricer) -> bool {
    pricer.has_tools || pricer.schema_name.is_some()
}

/// With tools the model may call one instead, so the label is left to it.
fn label(pricer: &Pricer) -> u64 {
    let name = pricer.schema_name.as_ref().filter(|_| layout(pricer).labels_answers && !pricer.has_tools);
    name.map_or(0, |name| pricer.count(name) + 2)
}

/// A count of text whose layout is inferred, and so may differ for unusual schemas.
fn inferred(tokens: u64) -> Size {
    Size::between(tokens, tokens + tokens / 4)
}

fn response_schema(pricer: &Pricer, format: &ResponseSchema<'_>) -> Size {
    let mut text = format!("## {}\n\n", format.name.text());
    typescript::comment(format.description, &mut text);
    let mut unshown = 0;
    format.schema.unwrapped(|schema| {
        // A property that is named like a keyword has an object for its value.
        schema.render_into(&mut text, Spacing::Compact, &mut |key, value| {
            let is_unshown = !value.is_object() && UNSHOWN_KEYWORDS.split(' ').any(|word| word == key.text());
            unshown += if is_unshown { 4 + 3 * value.elements().count() as u64 } else { 0 };
            !is_unshown
        });
    });
    // A schema that is not enforced may be shown whole.
    pricer.text(&text) + Size::between(0, 8 + if format.strict { 0 } else { unshown })
}

/// The tokens gained or lost where `after` follows a string directly.
fn seam(pricer: &Pricer, before: Json<'_>, after: &str) -> i64 {
    const REACH: usize = 24;
    let before = before.text();
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..];
    let after = &after[..after.floor_char_boundary(REACH)];
    pricer.count(&[before, after].concat()) as i64 - (pricer.count(before) + pricer.count(after)) as i64
}
