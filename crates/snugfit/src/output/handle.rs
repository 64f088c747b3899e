//! The name of a full output.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

use crate::{Invalid, InvalidKind};

const PREFIX: &str = "out_";
/// 80 bits: too many to guess, and few enough for a model to copy.
const BYTES: usize = 10;

/// Names an output by its content: `out_` and the first 20 hex digits of its BLAKE3 digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle([u8; BYTES]);

impl Handle {
    /// The one that takes the most tokens, as no two of its digits merge.
    pub(crate) const WIDEST: Self = Self([0x1a; BYTES]);

    /// The handle of this output.
    pub fn of(output: &[u8]) -> Self {
        Self::from_digest(blake3::hash(output))
    }

    pub(super) fn from_digest(digest: blake3::Hash) -> Self {
        Self(std::array::from_fn(|index| digest.as_bytes()[index]))
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(PREFIX)?;
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl FromStr for Handle {
    type Err = Invalid;

    /// Forgives what is often copied along with a handle: quotes, spaces and a full stop.
    fn from_str(text: &str) -> Result<Self, Invalid> {
        let text = text.trim_matches(|character: char| !character.is_alphanumeric());
        let digits = text.strip_prefix(PREFIX).unwrap_or(text);
        let is_hex = digits.len() == 2 * BYTES && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let number = u128::from_str_radix(digits, 16).ok().filter(|_| is_hex);
        let why = "expected out_ and 20 hex digits, copied from a [snugfit: ...] marker";
        let bytes = number.ok_or_else(|| Invalid::new(InvalidKind::Option, "handle", why))?.to_be_bytes();
        Ok(Self(std::array::from_fn(|index| bytes[bytes.len() - BYTES + index])))
    }
}

impl serde::Serialize for Handle {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The full output that a text is, or is a part of.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    pub handle: Handle,
    /// Whether the text is the full output itself, which has yet to be kept.
    pub is_whole: bool,
    /// The tokens of the full output if they are known, and else those of the text.
    pub tokens: u64,
}

impl Source {
    /// For a text of `tokens`.
    pub fn of(text: &str, tokens: u64) -> Self {
        Self::answered(text, tokens).or_else(|| Self::capped(text, tokens)).unwrap_or_else(|| Self {
            handle: Handle::of(text.as_bytes()),
            is_whole: true,
            tokens,
        })
    }

    /// An answer of `read_more` ends in its footer, give or take what a framework wraps it in.
    fn answered(text: &str, tokens: u64) -> Option<Self> {
        const FOOTER_WITHIN: usize = 500;
        let end = &text[text.floor_char_boundary(text.len().saturating_sub(FOOTER_WITHIN))..];
        let (handle, what) = end.rsplit_once(super::answer::FOOTER)?.1.split_once(": ")?;
        let number = |word: &str| word.parse::<usize>().ok();
        let content = match what.split(' ').collect::<Vec<_>>()[..] {
            ["bytes", start, "to", end, ..] => number(end)?.checked_sub(number(start)?)?,
            [bytes, "bytes", ..] => number(bytes)?,
            _ => 0,
        };
        // Escapes lengthen an answer. A text that is longer still has other output ahead of the answer.
        let most = content.saturating_mul(if what.contains("xNN") { 5 } else { 2 });
        (text.len().saturating_sub(FOOTER_WITHIN) <= most).then_some(Self {
            handle: handle.parse().ok()?,
            is_whole: false,
            tokens,
        })
    }

    /// A text that names several handles, or outweighs the output that it names, only quotes markers.
    fn capped(text: &str, tokens: u64) -> Option<Self> {
        static ABOUT: LazyLock<Regex> = LazyLock::new(|| {
            let about = r"The whole result is (?:about )?([0-9,]+) tokens[^;\n]{0,80}; to see the rest, call read_more with handle (out_[0-9a-f]{20})\.\]";
            Regex::new(about).expect("the pattern is valid")
        });
        let mut markers = ABOUT.captures_iter(text).map(|found| found.extract().1);
        let [whole, handle] = markers.next()?;
        let whole: u64 = whole.replace(',', "").parse().ok()?;
        // Another tokenizer may have counted the whole, so it can seem somewhat smaller than its part.
        let is_part = tokens * 2 / 3 <= whole && whole <= crate::marker::MANY;
        (is_part && markers.all(|[_, other]| other == handle)).then_some(Self {
            handle: handle.parse().ok()?,
            is_whole: false,
            tokens: whole,
        })
    }
}
