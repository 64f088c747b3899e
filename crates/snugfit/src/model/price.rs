use std::collections::BTreeMap;

use snugfit_tokens::TokenizerFile;

use super::framing::{self, Framing, Run};
use super::{Host, Model, Resolved, Retention, media, opaque, quoting};
use crate::Format;
use crate::cache::{self, Key};
use crate::format::scanned::{Call, Kind, Media, Message, Part, Preamble, Role, Thinking};
use crate::json::{Json, Spacing};
use crate::size::Size;

/// Shorter texts are counted about as fast as they are looked up.
const CACHED_FROM_BYTES: usize = 256;

/// Turns scanned content into tokens. A part's cost follows from the part and these fields alone,
/// and they are hashed into the key that it is cached under.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pricer {
    pub model: Model,
    /// The caller's tokenizer, which stands in for the model's and is taken to be exact.
    pub own_tokenizer: Option<TokenizerFile>,
    /// One model's prompt is laid out a little differently by each host and API that serves it.
    pub host: Host,
    pub api: Format,
    pub thinking: Thinking,
    pub has_tools: bool,
    /// The name of the response schema, if there is one. It may be empty.
    pub schema_name: Option<String>,
    /// The resolution for media that names none of its own, or nothing.
    pub media_resolution: String,
    /// What each deferred tool adds once it is loaded, sorted by name.
    pub deferred: Vec<(String, Size)>,
}

impl Pricer {
    pub fn new(
        model: Model,
        own_tokenizer: Option<TokenizerFile>,
        host: Host,
        api: Format,
        preamble: &Preamble<'_>,
    ) -> Self {
        let media_resolution = preamble.media_resolution.text().into_owned();
        let asked = preamble.retention.filter(|_| model.reasoning != Retention::BoundToPrefix);
        let pricer = Self {
            model: Model { reasoning: asked.unwrap_or(model.reasoning), ..model },
            own_tokenizer,
            host,
            api,
            thinking: preamble.thinking,
            has_tools: !preamble.tools.is_empty(),
            schema_name: preamble.response_schema.map(|schema| schema.name.text().into_owned()),
            media_resolution,
            deferred: Vec::new(),
        };
        let tools = preamble.tools.iter().filter(|tool| tool.deferred);
        let mut deferred: Vec<_> =
            tools.map(|tool| (tool.name.text().into_owned(), pricer.framing().tool(&pricer, tool))).collect();
        deferred.sort_by(|(one, _), (other, _)| one.cmp(other));
        Self { deferred, ..pricer }
    }

    fn framing(&self) -> &'static dyn Framing {
        framing::of(self.model.family)
    }

    /// The tokenizer's own count, with no margin.
    pub(super) fn count(&self, text: &str) -> u64 {
        let (embedded, own) = (self.model.tokenizer, self.own_tokenizer.as_ref());
        let count = || own.map_or_else(|| embedded.count(text), |own| own.count(text)) as u64;
        if text.len() < CACHED_FROM_BYTES {
            count()
        } else {
            cache::TEXTS.get_or(Key::of(text.as_bytes()).within(Key::of_value(&(embedded, own))), count)
        }
    }

    /// For plain text, with no request around it.
    pub fn for_model(name: &str) -> Self {
        let resolved = Resolved::new(name, None, &BTreeMap::new());
        Self::new(resolved.model, None, resolved.host, Format::OpenAiChat, &Preamble::default())
    }

    pub fn text(&self, text: &str) -> Size {
        if text.is_empty() {
            Size::default()
        } else if self.own_tokenizer.is_some() {
            Size::exact(self.count(text))
        } else if self.model.tokenizer.is_embedded() {
            self.framing().text(self, self.count(text))
        } else {
            // The stand-in's count is a cautious one, about a third above the usual.
            let size = self.framing().text(self, self.count(text));
            Size::between(size.tokens - size.tokens / 4, size.at_most)
        }
    }

    /// A string's text, or any other value rendered as JSON.
    pub(super) fn json(&self, value: Json<'_>, spacing: Spacing) -> Size {
        if value.is_string() || value.is_null() {
            self.text(&value.text())
        } else {
            self.text(&value.render(spacing))
        }
    }

    /// A value of unknown meaning, which may hold encoded media or encrypted text.
    pub(super) fn opaque(&self, value: Json<'_>) -> Size {
        opaque::size(value, self)
    }

    /// A result that is JSON itself.
    pub fn data(&self, value: Json<'_>) -> Size {
        if value.is_string() { self.text(&value.text()) } else { self.framing().data(self, value) }
    }

    /// The instructions outside the history, with the framing of the request itself. The bound allows
    /// for any [`Self::ends`], so that it holds however the history is cut.
    pub fn instructions(&self, preamble: &Preamble<'_>) -> Size {
        let roles = [Role::Instruction, Role::User, Role::Assistant, Role::Tool];
        let ends = roles.iter().flat_map(|&first| roles.map(|last| self.ends(first, last))).max();
        self.framing().request(self, preamble)
            + Size::between(0, ends.unwrap_or(0))
            + preamble.instructions.iter().map(|part| self.part(part)).sum()
    }

    pub fn tools(&self, preamble: &Preamble<'_>) -> Size {
        if preamble.tools.is_empty() { Size::default() } else { self.framing().tools(self, preamble) }
    }

    /// What a message costs beyond its parts.
    pub fn message_framing(&self, message: &Message<'_>) -> Size {
        self.framing().message(self, message)
    }

    /// What neighbouring entries cost beyond their sum.
    pub fn run(&self, run: Run) -> Size {
        self.framing().run(self, run)
    }

    /// What a call adds when no other is made with it.
    pub fn lone_call(&self, call: &Call<'_>) -> Size {
        self.framing().lone_call(self, call)
    }

    /// What a part of a result adds when other results come with it.
    pub fn batched(&self, part: &Part<'_>) -> Size {
        match part.kind {
            Kind::Text(string) if self.framing().quotes_batches(self) => self.batched_text(&string.text()),
            _ => Size::default(),
        }
    }

    pub fn batched_text(&self, text: &str) -> Size {
        if self.framing().quotes_batches(self) { quoting::size(text) } else { Size::default() }
    }

    /// The estimate for what comes before and after a history that starts and ends with these roles.
    pub fn ends(&self, first: Role, last: Role) -> u64 {
        self.framing().opening(self, first) + self.framing().closing(self, last)
    }

    /// A part's cost. That of a tool result is its framing, without the parts inside it.
    pub fn part(&self, part: &Part<'_>) -> Size {
        match &part.kind {
            Kind::Text(string) => self.text(&string.text()),
            Kind::Data(value) => self.data(*value),
            Kind::CacheBoundary => Size::default(),
            Kind::Media(media) => self.media(media) + media::annotations(part.node, self),
            Kind::Call(call) => self.framing().call(self, call),
            Kind::Result(result) => self.framing().result(self, result),
            Kind::Reasoning(reasoning) => self.framing().reasoning(self, reasoning),
            Kind::Tools(tools) => self.framing().added_tools(self, tools),
            Kind::State { loads } if !loads.is_empty() => loads.iter().map(|&name| self.loaded(name)).sum(),
            Kind::State { .. } | Kind::Reference { .. } | Kind::Passage | Kind::Unknown => {
                self.opaque(part.node)
            }
        }
    }

    pub(super) fn media(&self, media: &Media<'_>) -> Size {
        media::size(media, self)
    }

    fn loaded(&self, name: Json<'_>) -> Size {
        let name = name.text();
        let found = self.deferred.binary_search_by(|(deferred, _)| deferred.as_str().cmp(&name));
        found.map_or_else(|_| self.text(&name), |index| self.deferred[index].1)
    }
}
