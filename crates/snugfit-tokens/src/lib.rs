//! Offline token counts from embedded vocabularies.
//!
//! ```
//! assert_eq!(snugfit_tokens::Tokenizer::O200k.count("Hello, world!"), 4);
//! ```

mod chunks;

pub use chunks::MAX_UNBROKEN_BYTES;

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
    ///
    /// Time is linear and working memory is bounded. The count is exact, except in a run of more than
    /// [`MAX_UNBROKEN_BYTES`] in which no word, number or line ends. Such a run is counted in parts of that
    /// size, and each cut can move the count by a few tokens.
    pub fn count(self, text: &str) -> usize {
        let name = match self {
            Self::O200k => "o200k_base",
            Self::Cl100k => "cl100k_base",
        };
        let encoding = tiktoken::get_encoding(name).expect("the vocabulary is embedded");

        // Padding is the slowest text to merge, and it yields the same chunk over and over.
        let mut previous = ("", 0);
        chunks::split(text, MAX_UNBROKEN_BYTES)
            .map(|chunk| {
                if chunk != previous.0 {
                    previous = (chunk, encoding.count(chunk));
                }
                previous.1
            })
            .sum()
    }
}
