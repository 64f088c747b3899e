//! A request in terms that every format shares. Each piece still points at its place in the body.

pub(crate) use super::preamble::{Preamble, ResponseSchema, Thinking, Tool, ToolChoice, ToolKind};
use std::borrow::Cow;

use crate::Invalid;
use crate::json::Json;

/// One entry of the history.
pub(crate) struct Message<'a> {
    pub role: Role,
    /// The author's name, where the format has one.
    pub name: Json<'a>,
    /// The string or array that text can be added to.
    pub content: Json<'a>,
    pub parts: Vec<Part<'a>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    /// System and developer messages, and entries that carry a provider's state.
    Instruction,
    #[default]
    User,
    Assistant,
    /// An entry that holds only a tool's result.
    Tool,
}

/// How an entry bears on what the model reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// It is read on every call.
    Lasting,
    /// It is read until a user message follows it.
    Reminder,
    /// It is read in place of the conversation before it.
    Compaction,
    /// A later compaction stands for it.
    Unread,
}

pub(crate) struct Part<'a> {
    /// The whole part: an element of an array, or a string that is all of the content.
    pub node: Json<'a>,
    pub kind: Kind<'a>,
    /// The member of the part that marks a cache boundary, or the element if it is a part of its own.
    pub cache_marker: Option<&'a str>,
}

pub(crate) enum Kind<'a> {
    /// The string that holds the text.
    Text(Json<'a>),
    /// The value of a result that is JSON itself, not a string of it.
    Data(Json<'a>),
    Media(Media<'a>),
    Call(Call<'a>),
    Result(ToolResult<'a>),
    Reasoning(Reasoning<'a>),
    /// Something that later steps rely on, such as a compaction block or a loaded tool.
    State {
        /// The names of the deferred tools that it loads.
        loads: Vec<Json<'a>>,
    },
    /// Tools that the history defines. Later steps rely on them too.
    Tools(Vec<Tool<'a>>),
    /// A search result. Those in one message are ranked by their order.
    Passage,
    /// Stands for an entry that the provider has stored.
    Reference {
        may_be_call: bool,
    },
    /// A cache marker that is a part of its own.
    CacheBoundary,
    /// Anything else. It is passed through, at a cautious cost.
    Unknown,
}

pub(crate) struct Call<'a> {
    /// What its result names it by.
    pub id: Json<'a>,
    pub name: Json<'a>,
    /// A string of JSON, or the value itself.
    pub arguments: Json<'a>,
    /// Whether its result may come in a later step.
    pub outlasts_step: bool,
}

pub(crate) struct ToolResult<'a> {
    pub id: Json<'a>,
    pub parts: Vec<Part<'a>>,
    /// Whether more results for the same call will follow.
    pub running: bool,
    /// Whether the provider takes it back only as it was.
    pub sealed: bool,
    /// Whether it is marked as an error.
    pub failed: bool,
}

pub(crate) struct Reasoning<'a> {
    pub text: Json<'a>,
    /// A signature or encrypted content, which stands for tokens that the body does not show.
    pub hidden: Json<'a>,
    /// Whether the rest of its step is valid without it.
    pub removable: bool,
}

pub(crate) struct Media<'a> {
    pub kind: MediaKind,
    pub source: Source<'a>,
    /// The resolution that was asked for.
    pub detail: Json<'a>,
    /// The frames a second that were asked for.
    pub frame_rate: Json<'a>,
    /// Whether it is in a list that takes only media, so that no text can take its place.
    pub attached: bool,
}

impl<'a> Media<'a> {
    pub fn new(kind: MediaKind, source: Source<'a>) -> Self {
        Self { kind, source, detail: Json::default(), frame_rate: Json::default(), attached: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MediaKind {
    Image,
    Document,
    Audio,
    Video,
}

impl MediaKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Image => "image",
            Self::Document => "document",
            Self::Audio => "audio",
            Self::Video => "video",
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// A string of base64, or a `data:` URL.
    Inline(Json<'a>),
    /// A document's text, as a string or as parts.
    Text(Json<'a>),
    /// A URL or a file id. It is never fetched.
    Elsewhere,
}

impl<'a> Source<'a> {
    pub fn of_url(url: Json<'a>) -> Self {
        if url.raw().starts_with("\"data:") { Self::Inline(url) } else { Self::Elsewhere }
    }

    pub fn of_data(data: Json<'a>) -> Self {
        if data.is_string() { Self::Inline(data) } else { Self::Elsewhere }
    }
}

impl<'a> Kind<'a> {
    pub fn media(kind: MediaKind, source: Source<'a>) -> Self {
        Self::Media(Media::new(kind, source))
    }

    /// Reasoning that goes only with its step.
    pub fn attached_reasoning(text: Json<'a>, hidden: Json<'a>) -> Self {
        Self::Reasoning(Reasoning { text, hidden, removable: false })
    }

    pub fn state() -> Self {
        Self::State { loads: Vec::new() }
    }

    pub fn call(id: Json<'a>, name: Json<'a>, arguments: Json<'a>) -> Self {
        Self::Call(Call { id, name, arguments, outlasts_step: false })
    }

    pub fn result(id: Json<'a>, parts: Vec<Part<'a>>) -> Self {
        Self::Result(ToolResult { id, parts, running: false, sealed: false, failed: false })
    }

    /// The text in the member `name` of a part.
    pub fn text(part: Json<'a>, name: &str) -> Result<Self, Invalid> {
        let text = part.get(name);
        if text.is_null() {
            return Ok(Self::Unknown);
        }
        expect(text.is_string(), "a string", text).map_err(|error| error.within(name))?;
        Ok(Self::Text(text))
    }
}

impl<'a> Part<'a> {
    pub fn new(node: Json<'a>, kind: Kind<'a>) -> Self {
        let marker = ["cache_control", "prompt_cache_breakpoint"].into_iter().find(|name| node.has(name));
        Self { node, kind, cache_marker: marker.and_then(|name| node.member_raw(name)) }
    }

    pub fn is_attached(&self) -> bool {
        matches!(&self.kind, Kind::Media(media) if media.attached)
    }
}

impl<'a> Message<'a> {
    pub fn new(role: Role, content: Json<'a>, parts: Vec<Part<'a>>) -> Self {
        Self { role, name: Json::default(), content, parts }
    }

    pub fn is_all_reasoning(&self) -> bool {
        self.parts.iter().all(|part| matches!(part.kind, Kind::Reasoning(_) | Kind::CacheBoundary))
    }

    pub fn texts(&self) -> impl Iterator<Item = Cow<'a, str>> {
        self.parts.iter().filter_map(|part| match part.kind {
            Kind::Text(text) => Some(text.text()),
            _ => None,
        })
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call<'a>> {
        self.parts.iter().filter_map(|part| match &part.kind {
            Kind::Call(call) => Some(call),
            _ => None,
        })
    }

    pub fn results(&self) -> impl Iterator<Item = &ToolResult<'a>> {
        self.parts.iter().filter_map(|part| match &part.kind {
            Kind::Result(result) => Some(result),
            _ => None,
        })
    }
}

/// Reads the member `name` of `owner` as content: null, a string, or parts that `read` knows.
pub(super) fn parts<'a>(
    owner: Json<'a>,
    name: &str,
    read: impl Fn(Json<'a>) -> Result<Kind<'a>, Invalid>,
) -> Result<Vec<Part<'a>>, Invalid> {
    let content = owner.get(name);
    let part = |node: Json<'a>| {
        if node.is_string() {
            return Ok(Part::new(node, Kind::Text(node)));
        }
        expect(
            node.is_object(),
            if content.is_array() { "an object" } else { "a string or an array" },
            node,
        )?;
        Ok(Part::new(node, read(node)?))
    };
    let locate = |index: usize, error: Invalid| {
        if content.is_array() { error.within(format_args!("{name}[{index}]")) } else { error.within(name) }
    };
    content.one_or_many().enumerate().map(|(index, node)| part(node).map_err(|e| locate(index, e))).collect()
}

/// The elements of the array in the member `name`, which may be absent.
pub(super) fn list<'a>(
    owner: Json<'a>,
    name: &str,
) -> Result<impl Iterator<Item = Json<'a>> + use<'a>, Invalid> {
    let list = owner.get(name);
    expect(list.is_array() || list.is_null(), "an array", list).map_err(|error| error.within(name))?;
    Ok(list.elements())
}

/// The role of an entry that must be an object with one.
pub(super) fn role(entry: Json<'_>) -> Result<Role, Invalid> {
    expect(entry.is_object(), "a message object", entry)?;
    let role = entry.get("role");
    expect(role.is_string(), "a role", role).map_err(|error| error.within("role"))?;
    // Ollama takes a role in any case.
    match &*role.text().to_ascii_lowercase() {
        "system" | "developer" => Ok(Role::Instruction),
        "user" => Ok(Role::User),
        "assistant" | "model" => Ok(Role::Assistant),
        "tool" | "function" | "ipython" => Ok(Role::Tool),
        _ => Err(Invalid::shape("role", "expected system, developer, user, assistant or tool")),
    }
}

/// Those of `fields` that the request has.
pub(super) fn given(request: Json<'_>, fields: &[&'static str]) -> Vec<&'static str> {
    fields.iter().copied().filter(|field| request.has(field)).collect()
}

pub(super) fn expect(holds: bool, expected: &str, found: Json<'_>) -> Result<(), Invalid> {
    if holds {
        Ok(())
    } else {
        Err(Invalid::shape("", format!("expected {expected}, found {}", found.kind())))
    }
}
