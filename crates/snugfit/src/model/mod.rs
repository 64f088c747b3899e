//! What is particular to a model: its limits, how it counts, and what it does with earlier reasoning.

mod catalogue;
mod framing;
mod identity;
mod media;
mod opaque;
mod price;
mod quoting;

use snugfit_tokens::Tokenizer;

pub(crate) use self::catalogue::{Host, Limits, Resolved};
pub use self::catalogue::{ModelInfo, ModelOverride, known_models, resolve_model};
pub(crate) use self::framing::Run;
pub(crate) use self::price::Pricer;

/// How to count for one model. It follows from the name alone, in the catalogue or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Model {
    pub family: Family,
    /// Major and minor, or `None` for a name without one, such as `gemini-flash-latest`.
    pub version: Option<(u8, u8)>,
    pub tier: Tier,
    /// Whether it is one of OpenAI's o1, o3 and o4, whose versions are not GPT's.
    pub o_series: bool,
    pub tokenizer: Tokenizer,
    pub reasoning: Retention,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Family {
    OpenAi,
    Claude,
    Gemini,
    Gemma,
    Llama,
    Qwen,
    DeepSeek,
    Mistral,
    Kimi,
    Glm,
    MiniMax,
    GptOss,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tier {
    /// The name gives none.
    Plain,
    Opus,
    Sonnet,
    Haiku,
    Fable,
    Mythos,
    Mini,
    Nano,
    FlashLite,
    Flash,
    Pro,
}

/// What a model does with the reasoning in a history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Retention {
    /// It counts only since the latest user message.
    CurrentTurn,
    /// It always counts.
    Always,
    /// It always counts, and is valid only after the very prefix that produced it.
    BoundToPrefix,
}

impl Model {
    /// The model of this name, without the caller's overrides.
    pub fn named(name: Option<&str>) -> Self {
        Self::identify(&catalogue::Name::parse(name.unwrap_or_default()).id)
    }

    /// Whether its version is this or later. A name without one is taken for an alias of the newest.
    pub fn is_since(self, major: u8, minor: u8) -> bool {
        self.version.is_none_or(|version| version >= (major, minor))
    }
}
