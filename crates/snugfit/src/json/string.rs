//! JSON strings, which are nearly all of a request, read a block of bytes at a time.

use std::borrow::Cow;
use std::num::NonZero;

use wide::u8x32;

const BLOCK: usize = 32;

/// The bytes from some position on. Zeros stand for any past the end.
struct Block(u8x32);

impl Block {
    #[inline]
    fn at(bytes: &[u8], at: usize) -> Self {
        let rest = &bytes[at..];
        Self(u8x32::from_array(rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; BLOCK];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        })))
    }

    /// A bit for each place that holds `byte`, the lowest for the first.
    fn places_of(&self, byte: u8) -> u64 {
        self.0.simd_eq(u8x32::splat(byte)).to_bitmask().into()
    }

    fn control_characters(&self) -> u64 {
        Self(self.0 & u8x32::splat(!0x1F)).places_of(0)
    }
}

/// The places whose bits are set, first to last.
fn places(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = NonZero::new(bits)?.trailing_zeros();
        bits &= bits - 1;
        Some(place as usize)
    })
}

/// The position after the string that opens at `start`, if it is well-formed.
pub(super) fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    let mut escaped = 0;
    loop {
        let block = Block::at(bytes, at);
        let (quotes, backslashes) = (block.places_of(b'"'), block.places_of(b'\\'));
        escaped = escaped_places(backslashes, escaped >> BLOCK);
        let closing = quotes & !escaped;
        let inside = closing.wrapping_sub(1) & !closing & u64::from(u32::MAX);
        if block.control_characters() & inside != 0 {
            return None;
        }
        for place in places(escaped & inside & !(quotes | backslashes | block.places_of(b'n'))) {
            escape(&bytes[at + place..])?;
        }
        if closing != 0 {
            return Some(at + closing.trailing_zeros() as usize + 1);
        }
        at += BLOCK;
    }
}

/// The places that a backslash escapes, given whether the first one is. Subtraction carries through
/// each run of backslashes and so tells odd runs from even ones, a method from simdjson.
fn escaped_places(backslashes: u64, first: u64) -> u64 {
    const ODD_PLACES: u64 = 0xAAAA_AAAA_AAAA_AAAA;
    let escaping = backslashes & !first;
    (((escaping << 1) | ODD_PLACES) - escaping) ^ ODD_PLACES ^ (backslashes | first)
}

/// What each letter stands for after a backslash, or zero. A table costs no mispredicted branch.
const LETTERS: [u8; 256] = {
    let (letters, meanings) = (b"\"\\/bfnrt", b"\"\\/\x08\x0C\n\r\t");
    let (mut table, mut index) = ([0; 256], 0);
    while index < letters.len() {
        table[letters[index] as usize] = meanings[index];
        index += 1;
    }
    table
};

/// The character that the text after a backslash spells, and how many bytes spell it.
#[inline(always)]
fn escape(after: &[u8]) -> Option<(char, usize)> {
    match LETTERS[usize::from(*after.first()?)] {
        0 => unicode_escape(after),
        meaning => Some((char::from(meaning & 0x7F), 1)),
    }
}

#[inline(never)]
fn unicode_escape(after: &[u8]) -> Option<(char, usize)> {
    let unit = |escape: &[u8]| {
        let push = |unit: u16, &digit: &u8| Some(unit << 4 | char::from(digit).to_digit(16)? as u16);
        escape.strip_prefix(b"u")?.get(..4)?.iter().try_fold(0, push)
    };
    let second = std::iter::once_with(|| unit(after[5..].strip_prefix(b"\\")?)).flatten();
    Some(match char::decode_utf16(std::iter::once(unit(after)?).chain(second)).next()? {
        Ok(character) if character.len_utf16() == 2 => (character, r"uD83D\uDE00".len()),
        single => (single.unwrap_or(char::REPLACEMENT_CHARACTER), "uFFFD".len()),
    })
}

/// The text of a well-formed JSON string. A lone surrogate becomes U+FFFD.
pub(crate) fn unquote(quoted: &str) -> Cow<'_, str> {
    let inner = &quoted[1..quoted.len() - 1];
    if memchr::memchr(b'\\', inner.as_bytes()).is_none() {
        return Cow::Borrowed(inner);
    }
    Cow::Owned(unescape(inner.as_bytes()).unwrap_or_default())
}

/// Copies whole blocks and overwrites their ends, which is quicker than copying exact lengths.
fn unescape(bytes: &[u8]) -> Option<String> {
    let mut text = vec![0; bytes.len() + BLOCK];
    // The end of the latest escape, and how much shorter the text is up to there.
    let (mut read, mut saved) = (0, 0);
    let copy = |text: &mut [u8], from: usize, saved: usize| {
        text[from - saved..][..BLOCK].copy_from_slice(&Block::at(bytes, from).0.to_array());
    };
    for start in (0..bytes.len()).step_by(BLOCK) {
        copy(&mut text, start.max(read), saved);
        for backslash in places(Block::at(bytes, start).places_of(b'\\')).map(|place| start + place) {
            if backslash >= read {
                let (character, length) = escape(&bytes[backslash + 1..])?;
                saved += 1 + length - character.encode_utf8(&mut text[backslash - saved..]).len();
                read = backslash + 1 + length;
                copy(&mut text, read, saved);
            }
        }
    }
    text.truncate(bytes.len() - saved);
    String::from_utf8(text).ok()
}
