//! Gemini's token counts: SentencePiece byte-pair merging with Gemma 3's vocabulary.
//!
//! Literals (runs of whitespace, and HTML tags) are taken first and never merge. Everything else starts as
//! characters, and the neighbours that make the best-ranked piece merge until none do.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::pieces::{self, Trie};

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(Vocabulary::load);

const PIECES: usize = 1 << 18;
const PAIR_BITS: u32 = 20;

struct Vocabulary {
    ranks: FxHashMap<&'static [u8], u32>,
    literals: Trie,
    /// A bit for each hashed pair of characters, set if some piece has them side by side. A collision only
    /// makes a stretch longer than it need be.
    joined: Vec<u64>,
}

fn pair_bit(first: char, second: char) -> (usize, u64) {
    let hash =
        (u64::from(first) << 32 | u64::from(second)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - PAIR_BITS);
    (hash as usize / 64, 1 << (hash % 64))
}

impl Vocabulary {
    fn load() -> Self {
        let merged: Vec<_> = pieces::unpack(include_bytes!("../data/gemma3.zst")).collect();
        let mut joined = vec![0; (1 << PAIR_BITS) / 64];
        for piece in &merged {
            let characters = str::from_utf8(piece).expect("the embedded data is valid").chars();
            characters.reduce(|first, second| {
                let (word, bit) = pair_bit(first, second);
                joined[word] |= bit;
                second
            });
        }
        let mut ranks = FxHashMap::with_capacity_and_hasher(PIECES, Default::default());
        ranks.extend(merged.into_iter().zip(0..));
        let literals: Vec<_> = pieces::unpack(include_bytes!("../data/gemma3-literals.zst")).collect();
        Self { ranks, literals: Trie::new(&literals), joined }
    }

    fn literal_length(&self, text: &[u8]) -> Option<usize> {
        let mut longest = None;
        if matches!(text, [b'\n' | b'\t' | b'<', ..] | [b' ', b' ', ..]) {
            self.literals.prefixes(text, |length| longest = Some(length));
        }
        longest
    }

    /// The length of the start of `text` that merges with nothing after it.
    fn stretch_length(&self, text: &str) -> usize {
        let mut characters = text.char_indices();
        let mut previous = characters.next().map_or('\0', |(_, first)| first);
        for (at, character) in characters {
            let (word, bit) = pair_bit(previous, character);
            if self.joined[word] & bit == 0 || self.literal_length(&text.as_bytes()[at..]).is_some() {
                return at;
            }
            previous = character;
        }
        text.len()
    }
}

/// Memory is linear in the text.
pub(crate) fn count(text: &str) -> usize {
    let vocabulary = &*VOCABULARY;
    // SentencePiece writes a space as this character, and so cannot tell the two apart.
    let text: Cow<str> = if text.contains("▁") { text.replace('▁', " ").into() } else { text.into() };
    let mut merger = Merger::default();
    let mut merged = FxHashMap::default();
    let (mut rest, mut tokens) = (&*text, 0);
    while !rest.is_empty() {
        let literal = vocabulary.literal_length(rest.as_bytes());
        let (stretch, after) = rest.split_at(literal.unwrap_or_else(|| vocabulary.stretch_length(rest)));
        tokens +=
            if literal.is_some() || stretch.len() == 1 || vocabulary.ranks.contains_key(stretch.as_bytes()) {
                1
            } else {
                *merged.entry(stretch).or_insert_with(|| merger.count(stretch, vocabulary))
            };
        rest = after;
    }
    tokens
}

/// Working space for merging one stretch.
#[derive(Default)]
struct Merger {
    /// For the byte at which a symbol starts, where it ends; 0 for other bytes.
    ends: Vec<u32>,
    /// For the byte at which a symbol ends, where it starts.
    starts: Vec<u32>,
    /// The rank, start and end of possible merges. Ties go to the leftmost.
    queue: BinaryHeap<Reverse<(u32, u32, u32)>>,
}

impl Merger {
    fn count(&mut self, stretch: &str, vocabulary: &Vocabulary) -> usize {
        let Self { ends, starts, queue } = self;
        let rank =
            |start: u32, end: u32| vocabulary.ranks.get(&stretch.as_bytes()[start as usize..end as usize]);
        let offer = |queue: &mut BinaryHeap<_>, start, end| {
            queue.extend(rank(start, end).map(|&rank| Reverse((rank, start, end))));
        };
        for links in [&mut *ends, &mut *starts] {
            links.clear();
            links.resize(stretch.len() + 1, 0);
        }
        for (start, character) in stretch.char_indices() {
            let end = start + character.len_utf8();
            (ends[start], starts[end]) = (end as u32, start as u32);
            if start > 0 {
                offer(queue, starts[start], end as u32);
            }
        }
        while let Some(Reverse((_, start, end))) = queue.pop() {
            let middle = ends[start as usize] as usize;
            if middle == 0 || ends[middle] != end {
                continue;
            }
            (ends[start as usize], ends[middle], starts[end as usize]) = (end, 0, start);
            if start > 0 {
                offer(queue, starts[start as usize], end);
            }
            if ends[end as usize] != 0 {
                offer(queue, start, ends[end as usize]);
            }
        }
        // A character that is not a piece costs a token for each byte.
        let symbols = (0..).zip(ends.iter().copied()).filter(|&(_, end)| end != 0);
        symbols.map(|(start, end)| rank(start, end).map_or((end - start) as usize, |_| 1)).sum()
    }
}
