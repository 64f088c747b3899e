use super::{Family, Model, media};
use crate::cache::{self, Key};
use crate::format::scanned::{Kind, Message, Part, Preamble, Source};
use crate::json::Json;
use crate::size::Size;

/// Shorter texts are counted about as fast as they are looked up.
const CACHED_FROM_BYTES: usize = 256;

/// Turns scanned content into tokens, for one model.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pricer {
    pub model: Model,
}

impl Pricer {
    pub fn text(&self, text: &str) -> Size {
        let tokenizer = self.model.tokenizer;
        let count = || tokenizer.count(text) as u64;
        let tokens = if text.len() < CACHED_FROM_BYTES {
            count()
        } else {
            cache::TEXTS.get_or(Key::of(text.as_bytes()).within(Key::of_value(&tokenizer)), count)
        };
        match self.model.family {
            Family::OpenAi => Size::exact(tokens),
            _ => Size::between(tokens * 115 / 100, (tokens * 150).div_ceil(100)),
        }
    }

    fn value(&self, value: Json<'_>) -> Size {
        self.text(&value.text_or_raw())
    }

    /// The instructions outside the history, with the framing of the request itself.
    pub fn instructions(&self, preamble: &Preamble<'_>) -> Size {
        let framing = if self.model.family == Family::OpenAi { Size::exact(3) } else { Size::between(7, 40) };
        let schema = preamble.response_schema.map(|schema| self.value(schema)).unwrap_or_default();
        framing + schema + preamble.instructions.iter().map(|part| self.part(part)).sum()
    }

    pub fn tools(&self, preamble: &Preamble<'_>) -> Size {
        let framing = match self.model.family {
            _ if preamble.tools.is_empty() => Size::default(),
            Family::OpenAi => Size::between(12, 100),
            _ => Size::between(400, 700),
        };
        framing + preamble.tools.iter().map(|tool| self.value(tool.node)).sum()
    }

    /// What a message costs beyond its parts.
    pub fn message_framing(&self, message: &Message<'_>) -> Size {
        let name = message.name.present().map(|name| self.value(name) + Size::exact(1));
        Size::exact(4) + name.unwrap_or_default()
    }

    /// A part's cost. That of a tool result is its framing, without the parts inside it.
    pub fn part(&self, part: &Part<'_>) -> Size {
        match &part.kind {
            Kind::Text(value) | Kind::Data(value) => self.value(*value),
            Kind::CacheBoundary => Size::default(),
            Kind::Media(media) => match media.source {
                Source::Text(text) => self.value(text) + Size::between(20, 40),
                _ => media::size(media, self.model.family),
            },
            Kind::Call(call) => self.value(call.name) + self.value(call.arguments) + Size::between(8, 16),
            Kind::Result(_) => Size::between(4, 16),
            Kind::Reasoning(reasoning) => {
                let shown = self.value(reasoning.text);
                let hidden = reasoning.hidden.raw().len() as u64 / 4;
                Size::between(shown.tokens.max(hidden / 2), shown.at_most.max(hidden))
            }
            Kind::State | Kind::Reference | Kind::Unknown => self.value(part.node),
        }
    }
}
