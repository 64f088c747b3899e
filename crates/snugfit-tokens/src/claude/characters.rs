//! How Claude treats single characters. The lists of exceptions are `ctok`'s measurements.

use std::borrow::Cow;

use unicode_general_category::{GeneralCategory as Category, get_general_category};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::Generation;

/// Composes characters, drops controls and private use, and turns most kinds of space into the plain one.
pub(super) fn normalize<'a>(text: &'a str, generation: &Generation) -> Cow<'a, str> {
    if text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~' | b'\n' | b'\t')) {
        return text.into();
    }
    let composed: Cow<str> = match is_nfc_quick(text.chars()) {
        IsNormalized::Yes => text.into(),
        _ => text.nfc().collect(),
    };
    let mut normal = String::with_capacity(composed.len());
    for character in composed.chars() {
        match character {
            ' '..='~' | '\n' | '\t' => normal.push(character),
            '\u{1}'..='\u{9f}' | '\u{e000}'..='\u{f8ff}' => {}
            '\0' | '\u{a0}' | '\u{1680}' | '\u{2000}'..='\u{200a}' => normal.push(' '),
            '\u{2028}' | '\u{2029}' | '\u{202f}' | '\u{205f}' => normal.push(' '),
            '‘' | '’' if generation.straightens_quotes => normal.push('\''),
            '“' | '”' if generation.straightens_quotes => normal.push('"'),
            // The two halves of the Thai vowel sara am, which NFC leaves apart.
            '\u{e32}' if normal.ends_with('\u{e4d}') => {
                normal.pop();
                normal.push('\u{e33}');
            }
            _ => normal.push(character),
        }
    }
    normal.into()
}

/// Neighbours of one class form a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Word,
    Space,
    /// ASCII and Arabic digits.
    Digit,
    /// ASCII punctuation, and the few other signs that merge with it.
    Punctuation,
    /// Other punctuation and symbols, and marks that are not part of a word.
    Sign,
    /// Other digits, fractions and the like.
    Numeral,
    /// Ideographs, Hangul, emoji and whatever else never takes a boundary mark.
    Bare,
}

static ASCII: [Class; 128] = {
    let mut classes = [Class::Punctuation; 128];
    let mut byte = 0;
    while byte < 128 {
        match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' => classes[byte] = Class::Word,
            b'0'..=b'9' => classes[byte] = Class::Digit,
            0..=b' ' => classes[byte] = Class::Space,
            _ => {}
        }
        byte += 1;
    }
    classes
};

#[inline]
pub(super) fn class(character: char) -> Class {
    ASCII.get(character as usize).copied().unwrap_or_else(|| class_beyond_ascii(character))
}

pub(super) fn is_variation_selector(character: char) -> bool {
    matches!(character, '\u{fe00}'..='\u{fe0f}')
}

fn class_beyond_ascii(character: char) -> Class {
    match character {
        '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' => Class::Bare,
        '\u{ac00}'..='\u{d7a3}' | '\u{10000}'.. | '\u{fe00}'..='\u{fe0f}' => Class::Bare,
        '\u{3000}' => Class::Space,
        // The block of CJK punctuation, less its tone marks.
        '\u{3001}'..='\u{3029}' | '\u{3030}'..='\u{303f}' => Class::Bare,
        '\u{660}'..='\u{669}' | '\u{6f0}'..='\u{6f9}' => Class::Digit,
        // Runic, Roman and Bamum numerals, and circled letters.
        '\u{16ee}'..='\u{16f0}' | '\u{2160}'..='\u{2188}' | '\u{a6e6}'..='\u{a6ef}' | 'Ⓐ'..='ⓩ' => {
            Class::Word
        }
        '—' | '»' | '«' | '•' | '°' | '„' | '–' | '−' | '£' | '§' | '€' | '…' => {
            Class::Punctuation
        }
        '√' | '→' | '（' | '№' | '†' | '└' | '│' | '།' | '·' | '─' | '═' | '█' => {
            Class::Punctuation
        }
        _ => match get_general_category(character) {
            Category::LowercaseLetter | Category::UppercaseLetter | Category::TitlecaseLetter => Class::Word,
            Category::OtherLetter | Category::ModifierLetter => Class::Word,
            Category::NonspacingMark | Category::SpacingMark if character.is_alphabetic() => Class::Word,
            Category::DecimalNumber | Category::OtherNumber => Class::Numeral,
            _ => Class::Sign,
        },
    }
}

/// Whether a run that has `character` at its edge takes a boundary mark next to a space.
pub(super) fn takes_boundary(character: char) -> bool {
    match class(character) {
        Class::Punctuation | Class::Sign | Class::Numeral => true,
        Class::Digit => !character.is_ascii(),
        Class::Word | Class::Space | Class::Bare => is_variation_selector(character),
    }
}

/// Whether `character` is a capital that has a lower-case form, as far as Claude knows.
#[inline]
pub(super) fn is_capital(character: char) -> bool {
    character.is_uppercase()
        && (character.is_ascii() || character != 'ϴ' && character.to_lowercase().ne([character]))
}
