//! Offline token counts from embedded vocabularies.

/// A way to turn text into tokens. Each vocabulary is loaded on first use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tokenizer {
    /// GPT-4o and later.
    O200k,
    /// GPT-4 and GPT-3.5.
    Cl100k,
}

impl Tokenizer {
    /// The number of tokens in `text`. Special tokens that are spelled out count as ordinary text.
    pub fn count(self, text: &str) -> usize {
        let name = match self {
            Self::O200k => "o200k_base",
            Self::Cl100k => "cl100k_base",
        };
        tiktoken::get_encoding(name).expect("the vocabulary is embedded").count(text)
    }
}
