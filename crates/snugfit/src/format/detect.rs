//! Recognises a body's format from marks that only some formats have.

use std::fmt;
use std::ops::BitAnd;

use super::Format::{self, Anthropic, BedrockConverse, Gemini, Ollama, OpenAiChat, OpenAiResponses};
use crate::json::Json;

/// The formats that a body could still be in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Candidates(u8);

impl Candidates {
    pub const ALL: Self = Self::of(Format::ALL);

    const fn of(formats: &[Format]) -> Self {
        match formats {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u8 | Self::of(rest).0),
        }
    }

    /// What the fields outside the history allow, and the name of the history's own, if it has one.
    pub fn for_preamble(request: Json<'_>, history_field: Option<&str>) -> Self {
        let by_history = Format::ALL
            .iter()
            .filter(|format| history_field.is_none_or(|f| f == format.wire().history_field()));
        let by_history = Self(by_history.map(|&format| Self::of(&[format]).0).sum());
        // Only `messages` is shared between formats.
        if by_history.0.count_ones() == 1 {
            return by_history;
        }
        let tools = request.get("tools").elements().map(Self::for_tool);
        marks(request, Self::for_request_field).chain(tools).fold(by_history, BitAnd::bitand)
    }

    fn for_request_field(name: &str, value: Json<'_>) -> Self {
        match name {
            "system" if value.is_string() => Self::of(&[Anthropic]),
            "system" => value
                .elements()
                .map(Self::for_part)
                .fold(Self::of(&[Anthropic, BedrockConverse]), BitAnd::bitand),
            "anthropic_version" => Self::of(&[Anthropic]),
            "functions" | "max_completion_tokens" | "response_format" => Self::of(&[OpenAiChat]),
            "stream_options" => Self::of(&[OpenAiChat, OpenAiResponses]),
            "inferenceConfig" | "additionalModelRequestFields" | "promptVariables" | "modelId" => {
                Self::of(&[BedrockConverse])
            }
            "input" if value.has("invokeModel") => Self::of(&[BedrockConverse]),
            "toolConfig" => Self::of(&[BedrockConverse, Gemini]),
            "previous_response_id" | "conversation" => Self::of(&[OpenAiResponses]),
            "prompt" if value.has("id") => Self::of(&[OpenAiResponses]),
            "cachedContent" | "cached_content" => Self::of(&[Gemini]),
            _ => Self::ALL,
        }
    }

    fn for_tool(tool: Json<'_>) -> Self {
        let marks = marks(tool, |name, _| match name {
            "input_schema" => Self::of(&[Anthropic]),
            "function" => Self::of(&[OpenAiChat, Ollama]),
            _ => Self::ALL,
        });
        marks.fold(Self::ALL, BitAnd::bitand)
    }

    /// What one entry of the history allows.
    pub fn for_entry(entry: Json<'_>) -> Self {
        // Only Responses has entries that are no messages, and it keeps adding types.
        let is_item = entry.get("type").is_string() && !entry.has("role");
        let by_shape = if is_item { Self::of(&[OpenAiResponses]) } else { Self::ALL };
        marks(entry, Self::for_entry_field).fold(by_shape, BitAnd::bitand)
    }

    fn for_entry_field(name: &str, value: Json<'_>) -> Self {
        const WITH_CONTENT: Candidates =
            Candidates::of(&[OpenAiChat, OpenAiResponses, Anthropic, BedrockConverse, Ollama]);
        match name {
            "role" => match &*value.text() {
                "tool" | "function" => Self::of(&[OpenAiChat, Ollama, Gemini]),
                "developer" => Self::of(&[OpenAiChat, OpenAiResponses]),
                _ => Self::ALL,
            },
            "content" if value.is_string() => Self::of(&[OpenAiChat, OpenAiResponses, Anthropic, Ollama]),
            "content" => value.elements().map(Self::for_part).fold(WITH_CONTENT, BitAnd::bitand),
            "parts" => Self::of(&[Gemini]),
            "call_id" | "encrypted_content" | "server_label" => Self::of(&[OpenAiResponses]),
            "function_call" => Self::of(&[OpenAiChat]),
            "tool_calls" => value.elements().map(Self::for_call).fold(Self::ALL, BitAnd::bitand),
            "images" if value.elements().any(Json::is_string) => Self::of(&[Ollama]),
            "thinking" if value.is_string() => Self::of(&[Ollama]),
            _ => Self::ALL,
        }
    }

    /// Only Ollama takes arguments as an object, but other servers' clients send them so too.
    fn for_call(call: Json<'_>) -> Self {
        match call.get("function").get("arguments") {
            arguments if !arguments.is_object() => Self::of(&[OpenAiChat]),
            _ if call.has("id") && call.has("type") => Self::of(&[OpenAiChat, Ollama]),
            _ => Self::of(&[Ollama]),
        }
    }

    fn for_part(part: Json<'_>) -> Self {
        match &*part.get("type").text() {
            "" if part.is_object() => Self::of(&[BedrockConverse]),
            "tool_use" | "tool_result" | "image" | "document" | "search_result" | "redacted_thinking"
            | "compaction" | "tool_addition" | "tool_removal" => Self::of(&[Anthropic]),
            kind if kind.ends_with("_tool_use") || kind.ends_with("_tool_result") => Self::of(&[Anthropic]),
            "text" if part.get("citations").elements().any(|citation| citation.has("cited_text")) => {
                Self::of(&[Anthropic])
            }
            "thinking" if part.get("thinking").is_string() => Self::of(&[Anthropic]),
            "image_url" | "document_url" | "audio_url" | "video_url" | "file" => Self::of(&[OpenAiChat]),
            "input_audio" | "refusal" => Self::of(&[OpenAiChat, OpenAiResponses]),
            "input_text" | "output_text" | "input_image" | "input_file" => Self::of(&[OpenAiResponses]),
            _ => Self::of(&[OpenAiChat, OpenAiResponses, Anthropic]),
        }
    }

    pub fn contains(self, format: Format) -> bool {
        self & Self::of(&[format]) != Self(0)
    }

    fn iter(self) -> impl Iterator<Item = Format> {
        Format::ALL.iter().copied().filter(move |&format| self.contains(format))
    }

    /// The format to read the body in. Several remain only while they all read its messages alike.
    pub fn choose(self, likely: Format) -> Option<Format> {
        if self.contains(likely) { Some(likely) } else { self.iter().next() }
    }
}

impl Format {
    /// The format to prefer among those that a request allows.
    pub(crate) fn likely(request: Json<'_>, is_for_claude: bool) -> Self {
        let has_any = |names: &[&str]| names.iter().any(|name| request.has(name));
        // Gateways serve Claude in OpenAI's format.
        let is_for_gateway = has_any(&["provider", "reasoning", "reasoning_effort", "stop", "user"]);
        if has_any(&["options", "keep_alive", "think", "format"]) {
            Ollama
        } else if is_for_claude && has_any(&["max_tokens", "thinking"]) && !is_for_gateway {
            Anthropic
        } else {
            OpenAiChat
        }
    }
}

fn marks<'a>(
    object: Json<'a>,
    judge: impl Fn(&str, Json<'a>) -> Candidates,
) -> impl Iterator<Item = Candidates> {
    object
        .members()
        .filter(|(_, value)| !value.is_null())
        .map(move |(name, value)| judge(&name.text(), value))
}

impl BitAnd for Candidates {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Display for Candidates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.iter().map(Format::name).collect::<Vec<_>>().split_last() {
            None => f.write_str("no single format"),
            Some((only, [])) => f.write_str(only),
            Some((last, others)) => write!(f, "{} or {last}", others.join(", ")),
        }
    }
}
