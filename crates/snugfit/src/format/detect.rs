//! Recognises a body's format from marks that only some formats have.

use std::fmt;
use std::ops::BitAnd;

use super::Format::{self, Anthropic, OpenAiChat};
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

    /// What the fields outside the history allow.
    pub fn for_preamble(request: Json<'_>) -> Self {
        let fields =
            request.members().filter(|(_, value)| !value.is_null()).map(|(name, _)| match &*name.text() {
                "system" | "anthropic_version" => Self::of(&[Anthropic]),
                "functions" => Self::of(&[OpenAiChat]),
                _ => Self::ALL,
            });
        let tools = request.get("tools").elements().map(|tool| {
            if tool.has("input_schema") {
                Self::of(&[Anthropic])
            } else if tool.has("function") {
                Self::of(&[OpenAiChat])
            } else {
                Self::ALL
            }
        });
        fields.chain(tools).fold(Self::ALL, BitAnd::bitand)
    }

    /// What one entry of the history allows.
    pub fn for_entry(entry: Json<'_>) -> Self {
        let is_chat = entry.get("tool_calls").elements().next().is_some()
            || entry.has("function_call")
            || matches!(&*entry.get("role").text(), "tool" | "function" | "developer");
        let parts = entry.get("content").elements().map(|part| match &*part.get("type").text() {
            "tool_use" | "tool_result" | "image" | "document" | "redacted_thinking" => Self::of(&[Anthropic]),
            "thinking" if part.has("signature") => Self::of(&[Anthropic]),
            "image_url" | "input_audio" | "file" => Self::of(&[OpenAiChat]),
            _ => Self::ALL,
        });
        parts.fold(if is_chat { Self::of(&[OpenAiChat]) } else { Self::ALL }, BitAnd::bitand)
    }

    pub fn contains(self, format: Format) -> bool {
        self & Self::of(&[format]) != Self(0)
    }

    fn iter(self) -> impl Iterator<Item = Format> {
        Format::ALL.iter().copied().filter(move |&format| self.contains(format))
    }

    /// The format to read the body in. Several remain only while its messages are plain text, which
    /// they all read alike.
    pub fn choose(self, likely: Format) -> Option<Format> {
        if self.contains(likely) { Some(likely) } else { self.iter().next() }
    }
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
