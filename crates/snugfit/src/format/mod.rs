//! Wire formats. Each reads one request shape into the shared terms of [`scanned`], and spells the
//! few things that snugfit writes. None decides what to keep.

mod anthropic;
mod bedrock;
mod detect;
mod gemini;
mod ollama;
mod openai;
mod openai_chat;
mod openai_responses;
mod preamble;
pub(crate) mod scanned;

use std::str::FromStr;

pub(crate) use self::detect::Candidates;
use self::scanned::{Message, Preamble, Reach};
use crate::json::{Json, quote};
use crate::report::named_enum;
use crate::{Invalid, InvalidKind};

named_enum! {
    /// The shape of a request body.
    Format {
        /// OpenAI Chat Completions, and the many servers that copy it.
        OpenAiChat = "openai-chat",
        /// OpenAI Responses.
        OpenAiResponses = "openai-responses",
        /// Anthropic Messages.
        Anthropic = "anthropic",
        /// Gemini's `generateContent`, on AI Studio and Vertex.
        Gemini = "gemini",
        /// Amazon Bedrock's Converse.
        BedrockConverse = "bedrock-converse",
        /// Ollama's native chat.
        Ollama = "ollama",
    }
}

impl Format {
    pub(crate) fn wire(self) -> &'static dyn Wire {
        match self {
            Self::OpenAiChat => &openai_chat::OpenAiChat,
            Self::Anthropic => &anthropic::Anthropic,
            Self::OpenAiResponses => &openai_responses::OpenAiResponses,
            Self::Gemini => &gemini::Gemini,
            Self::BedrockConverse => &bedrock::BedrockConverse,
            Self::Ollama => &ollama::Ollama,
        }
    }
}

impl FromStr for Format {
    type Err = Invalid;

    fn from_str(name: &str) -> Result<Self, Invalid> {
        Self::ALL.iter().copied().find(|format| format.name() == name).ok_or_else(|| {
            Invalid::new(InvalidKind::Option, "", format!("unknown format; expected {}", Candidates::ALL))
        })
    }
}

/// One wire shape.
pub(crate) trait Wire: Sync {
    /// The field that holds the history.
    fn history_field(&self) -> &'static str {
        "messages"
    }

    /// The member of a user's message that holds its parts.
    fn content_field(&self) -> &'static str {
        "content"
    }

    /// Whether the history may be one entry instead of an array.
    fn takes_lone_entry(&self) -> bool {
        false
    }

    /// Reads the fields outside the history.
    fn preamble<'a>(&self, request: Json<'a>) -> Result<Preamble<'a>, Invalid>;

    /// Reads one entry of the history.
    fn message<'a>(&self, entry: Json<'a>) -> Result<Message<'a>, Invalid>;

    /// How an entry bears on what the model reads.
    fn reach(&self, _entry: Json<'_>) -> Reach {
        Reach::Lasting
    }

    /// Whether a reply can cite this part by its position in the request.
    fn is_citable(&self, _part: Json<'_>) -> bool {
        false
    }

    /// The part as plain text, if it has citations.
    fn without_citations(&self, _part: Json<'_>) -> Option<String> {
        None
    }

    /// A part of the same kind as `part` that holds `text`, if that kind allows no other beside it.
    fn part_like(&self, _part: Json<'_>, _text: &str, _cache_marker: Option<&str>) -> Option<String> {
        None
    }

    /// A part that holds `text`, followed by a cache marker as [`scanned::Part`] gives it.
    fn text_part(&self, text: &str, cache_marker: Option<&str>) -> String {
        typed_text_part("text", text, cache_marker)
    }

    /// A user message that holds `text`.
    fn user_message(&self, text: &str) -> String {
        format!(r#"{{"role":"user","content":{}}}"#, quote(text))
    }

    /// Whether text added to string content joins that string. Many servers that copy OpenAI's
    /// shapes take only strings. The alternative is to turn the content into parts.
    fn joins_text(&self) -> bool {
        true
    }
}

fn typed_text_part(kind: &str, text: &str, cache_marker: Option<&str>) -> String {
    let marker = cache_marker.map(|member| format!(",{member}")).unwrap_or_default();
    format!(r#"{{"type":"{kind}","text":{}{marker}}}"#, quote(text))
}

fn bare_text_part(text: &str) -> String {
    format!(r#"{{"text":{}}}"#, quote(text))
}
