//! The embedded tokenizers, and which code counts for each.

use crate::chunks;

/// A way to turn text into tokens. Each vocabulary is loaded on first use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tokenizer {
    /// GPT-4o and later, and gpt-oss.
    O200k,
    /// GPT-4 and GPT-3.5.
    Cl100k,
    /// Claude 3 to 4.6.
    Claude3,
    /// Claude 4.7 and later.
    Claude47,
    /// Gemini, and Gemma 3.
    Gemini,
    /// Llama 3 to 3.3.
    Llama3,
    /// Qwen 2 to 3.
    Qwen,
    /// Qwen 3.5 and later.
    Qwen35,
    /// DeepSeek V3 and R1.
    DeepSeek,
    /// Mistral's Tekken, from NeMo on.
    Mistral,
    /// Kimi K2.
    Kimi,
    /// GLM 4 and later, by GLM 4's vocabulary, which GLM 5's extends.
    Glm,
    /// MiniMax M2.
    MiniMax,
}

impl Tokenizer {
    /// Every tokenizer, embedded in this build or not.
    pub const ALL: [Self; 13] = [
        Self::O200k,
        Self::Cl100k,
        Self::Claude3,
        Self::Claude47,
        Self::Gemini,
        Self::Llama3,
        Self::Qwen,
        Self::Qwen35,
        Self::DeepSeek,
        Self::Mistral,
        Self::Kimi,
        Self::Glm,
        Self::MiniMax,
    ];

    /// A short, stable name for reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::O200k => "o200k_base",
            Self::Cl100k => "cl100k_base",
            Self::Claude3 => "claude3",
            Self::Claude47 => "claude4.7",
            Self::Gemini => "gemma3",
            Self::Llama3 => "llama3",
            Self::Qwen => "qwen2",
            Self::Qwen35 => "qwen3_5",
            Self::DeepSeek => "deepseek_v3",
            Self::Mistral => "mistral_v3",
            Self::Kimi => "kimi_k2",
            Self::Glm => "glm4",
            Self::MiniMax => "minimax_m2",
        }
    }

    /// Whether this build has the vocabulary. If not, [`count`](Self::count) is a cautious estimate.
    pub fn is_embedded(self) -> bool {
        match self {
            Self::O200k | Self::Cl100k => true,
            Self::Claude3 | Self::Claude47 => cfg!(feature = "claude"),
            Self::Gemini => cfg!(feature = "gemini"),
            Self::Llama3 => cfg!(feature = "llama"),
            Self::Qwen | Self::Qwen35 => cfg!(feature = "qwen"),
            Self::DeepSeek => cfg!(feature = "deepseek"),
            Self::Mistral => cfg!(feature = "mistral"),
            Self::Kimi => cfg!(feature = "kimi"),
            Self::Glm => cfg!(feature = "glm"),
            Self::MiniMax => cfg!(feature = "minimax"),
        }
    }

    /// The number of tokens in `text`. Special tokens that are spelled out count as ordinary text.
    ///
    /// Time is linear and working memory is bounded. A run of more than
    /// [`MAX_UNBROKEN_BYTES`](crate::MAX_UNBROKEN_BYTES) in which no word, number or line ends is counted in
    /// parts of that size, and each cut can move the count by a few tokens. For Claude and Gemini that holds
    /// for any text of that size.
    ///
    /// Claude's count is what the text adds to a message, so a few closing line breaks are free.
    pub fn count(self, text: &str) -> usize {
        match self {
            _ if !self.is_embedded() => self.estimate(text),
            #[cfg(feature = "claude")]
            Self::Claude3 => chunks::sum(text, |chunk| crate::claude::CLAUDE_3.count(chunk)),
            #[cfg(feature = "claude")]
            Self::Claude47 => chunks::sum(text, |chunk| crate::claude::CLAUDE_4_7.count(chunk)),
            #[cfg(feature = "gemini")]
            Self::Gemini => chunks::sum(text, crate::gemini::count),
            _ => {
                let encoding = tiktoken::get_encoding(self.name()).expect("the vocabulary is embedded");
                chunks::sum(text, |chunk| encoding.count(chunk))
            }
        }
    }

    /// A multiple of the cl100k count, which is always embedded and is among the least compact outside English.
    fn estimate(self, text: &str) -> usize {
        let percent = if self == Self::Claude47 { 200 } else { 150 };
        (Self::Cl100k.count(text) * percent).div_ceil(100)
    }
}
