//! Claude's token counts, by the method and vocabularies that Sander Land measured for `ctok`.
//!
//! Text is normalised, rewritten with marks for word boundaries and case, and covered with as few pieces as
//! possible. That reproduces the number of tokens, not where Claude puts them.

mod characters;
mod marks;
mod tiling;

use std::sync::LazyLock;

use tiling::Vocabulary;

/// A vocabulary and the rules that go with it.
pub(crate) struct Generation {
    vocabulary: LazyLock<Vocabulary>,
    straightens_quotes: bool,
    /// Whether a word in capitals becomes a mark and the word in lower case.
    marks_capitals: bool,
    /// Whether a message's text stands after a space.
    follows_space: bool,
}

pub(crate) static CLAUDE_3: Generation = Generation {
    vocabulary: LazyLock::new(|| Vocabulary::new(include_bytes!("../../data/claude3.zst"))),
    straightens_quotes: true,
    marks_capitals: true,
    follows_space: true,
};

// Opus 4.7 alone puts a space before the text, which can move its count by one token.
pub(crate) static CLAUDE_4_7: Generation = Generation {
    vocabulary: LazyLock::new(|| Vocabulary::new(include_bytes!("../../data/claude47.zst"))),
    straightens_quotes: false,
    marks_capitals: false,
    follows_space: false,
};

impl Generation {
    /// What `text` adds to a message. Memory is linear in the text.
    pub(crate) fn count(&self, text: &str) -> usize {
        let normal = characters::normalize(text, self);
        let mut body = normal.trim_end_matches('\n');
        // Closing line breaks share a token with the two that end every message.
        let closing = self.vocabulary.fewest_pieces(&b"\n".repeat(normal.len() - body.len() + 2)) - 1;
        if self.follows_space && text.starts_with(' ') && marks::starts_with_one_space(body) {
            body = &body[1..];
        }
        self.vocabulary.fewest_pieces(&marks::mark(body, self)) + closing
    }
}
