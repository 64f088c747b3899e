//! Cuts Chinese, Japanese and Korean text where no token can span, before it is merged.
//!
//! These scripts put few spaces between words, so a whole clause is one piece, and merging it takes many
//! look-ups. Most neighbouring letters are side by side in no token. Cut there, a clause falls into
//! words, and most words are one token, found by one look-up.

use tiktoken::CoreBpe;

/// Text with fewer letters is not worth building a [`Joins`] for.
const FEWEST_LETTERS: usize = 16;
const JOIN_BITS: u32 = 21;

/// Whether `text` has enough of these scripts to gain from cuts.
pub(crate) fn is_in(text: &str) -> bool {
    !text.is_ascii() && text.bytes().filter(|byte| matches!(byte, 0xE3..=0xED)).count() >= FEWEST_LETTERS
}

/// Letters without case, of three bytes each. Every pattern treats one the same after any other.
fn is_letter(character: char) -> bool {
    matches!(character, 'ぁ'..='ゖ' | 'ァ'..='ヺ' | 'ー' | '一'..='龥' | '가'..='힣')
}

/// Whether a character, or an end of the text, is certainly no letter or combining mark.
fn ends_word(character: Option<char>) -> bool {
    character.is_none_or(|character| {
        matches!(character, '\0'..='@' | '['..='`' | '{'..='¨' | '–'..='…' | '　'..='。' | '〈'..='】' | '！'..='？')
    })
}

/// Which bytes some token has on both sides of the start of a letter.
pub(crate) struct Joins {
    /// A bit for each hashed pair of sides. A collision only costs a cut.
    bits: Vec<u64>,
}

/// A side is a whole letter, or else only the byte next to the start, since a token may end inside a letter.
fn bit(before: &[u8], after: &[u8]) -> (usize, u64) {
    let pack = |side: &[u8]| side.iter().fold(0, |packed, &byte| packed << 8 | u64::from(byte));
    let hash = (pack(before) << 32 | pack(after)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - JOIN_BITS);
    (hash as usize / 64, 1 << (hash % 64))
}

impl Joins {
    pub(crate) fn new(encoding: &CoreBpe) -> Self {
        let mut bits = vec![0; (1 << JOIN_BITS) / 64];
        for token in tokens(encoding) {
            for start in (1..token.len()).filter(|&at| token[at] >= 0xE0 && token[at - 1] >= 0x80) {
                let (before, after) = token.split_at(start);
                let before = &before[start - if start < 3 { 1 } else { 3 }..];
                let (word, bit) = bit(before, after.get(..3).unwrap_or(&after[..1]));
                bits[word] |= bit;
            }
        }
        Self { bits }
    }

    fn joins(&self, first: &[u8; 3], second: &[u8; 3]) -> bool {
        let has = |before: &[u8], after: &[u8]| {
            let (word, bit) = bit(before, after);
            self.bits[word] & bit != 0
        };
        has(first, second)
            | has(&first[2..], second)
            | has(first, &second[..1])
            | has(&first[2..], &second[..1])
    }

    /// The sum of `count` over the parts of `text`.
    pub(crate) fn sum(&self, text: &str, count: impl Fn(&str) -> usize) -> usize {
        let (mut tokens, mut counted, mut end) = (0, 0, 0);
        while let Some(start) = text[end..].find(is_letter).map(|found| end + found) {
            end = text[start..].find(|next| !is_letter(next)).map_or(text.len(), |found| start + found);
            // Between other letters, where a piece ends depends on the case of those before these.
            if !ends_word(text[..start].chars().next_back()) && !ends_word(text[end..].chars().next()) {
                continue;
            }
            let letters = text.as_bytes()[start..end].as_chunks().0;
            for ([first, second], cut) in letters.array_windows().zip((start + 3..).step_by(3)) {
                if !self.joins(first, second) {
                    tokens += count(&text[counted..cut]);
                    counted = cut;
                }
            }
        }
        tokens + count(&text[counted..])
    }
}

fn tokens(encoding: &CoreBpe) -> impl Iterator<Item = Vec<u8>> {
    let ids = encoding.vocab_size() + encoding.num_special_tokens();
    (0..ids as u32).map(|id| encoding.decode(&[id]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Tokenizer;
    use crate::chunks::tests::ALPHABET;

    fn encodings() -> impl Iterator<Item = (Tokenizer, &'static CoreBpe)> {
        let with_cuts = Tokenizer::ALL.into_iter().filter(|each| each.merges_reach_every_token());
        with_cuts.filter_map(|each| Some((each, tiktoken::get_encoding(each.name())?)))
    }

    #[test]
    fn every_token_counts_the_same_beside_a_cut() {
        for (tokenizer, encoding) in encodings() {
            let joins = Joins::new(encoding);
            for token in (0..1 << 18).filter_map(|id| encoding.decode_to_string(&[id]).ok()) {
                let before = token.ends_with(is_letter).then(|| format!("{token}龥"));
                let after = token.starts_with(is_letter).then(|| format!("龥{token}"));
                for text in before.into_iter().chain(after) {
                    let in_parts = joins.sum(&text, |part| encoding.count(part));
                    assert_eq!(in_parts, encoding.count(&text), "{tokenizer:?}: {text:?}");
                }
            }
        }
    }

    #[test]
    fn parts_add_up_to_the_whole() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (tokenizer, encoding) in encodings() {
            let joins = Joins::new(encoding);
            let words = tokens(encoding).filter_map(|token| String::from_utf8(token).ok());
            let words: Vec<String> = words.filter(|word| word.contains(is_letter)).collect();
            let others: Vec<char> = ALPHABET.chars().chain("，０¨ª—ก々".chars()).collect();
            let mut cuts = 0;
            for _ in 0..5_000 {
                let mut text = String::new();
                for _ in 0..12 {
                    match rng.u8(..5) {
                        0 | 1 => text.extend(rng.choice(&words).map(String::as_str)),
                        2 => text.push(rng.char('぀'..='힣')),
                        _ => text.extend(rng.choice(&others)),
                    }
                }
                assert_eq!(
                    joins.sum(&text, |part| encoding.count(part)),
                    encoding.count(&text),
                    "{tokenizer:?}: {text:?}"
                );
                cuts += joins.sum(&text, |_| 1) - 1;
            }
            assert!(cuts > 2_000, "{tokenizer:?}: only {cuts} cuts were tried");
        }
    }
}
