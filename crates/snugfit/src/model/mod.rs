//! What is particular to a model: how it counts, and what it does with earlier reasoning.

mod media;
mod price;

use snugfit_tokens::Tokenizer;

pub(crate) use self::price::Pricer;

/// How to count for one model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Model {
    pub family: Family,
    pub tokenizer: Tokenizer,
    pub reasoning: Retention,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Family {
    OpenAi,
    Claude,
    Other,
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
    pub fn named(name: Option<&str>) -> Self {
        let name = name.unwrap_or_default().rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let (family, tokenizer, reasoning) = if starts(&["gpt-3.5", "gpt-4-"]) || name == "gpt-4" {
            (Family::OpenAi, Tokenizer::Cl100k, Retention::CurrentTurn)
        } else if starts(&["gpt-", "chatgpt-", "o1", "o3", "o4"]) {
            (Family::OpenAi, Tokenizer::O200k, Retention::CurrentTurn)
        } else if name.contains("claude-fable") {
            (Family::Claude, Tokenizer::O200k, Retention::BoundToPrefix)
        } else if name.contains("claude") {
            (Family::Claude, Tokenizer::O200k, Retention::Always)
        } else {
            (Family::Other, Tokenizer::O200k, Retention::Always)
        };
        Self { family, tokenizer, reasoning }
    }
}
