//! Figures and text as people read them. The command shares these; they are no stable interface.

use std::fmt;

use unicode_width::UnicodeWidthStr;

/// A number with commas between its thousands.
pub struct Thousands(pub u64);

impl fmt::Display for Thousands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            ..1000 => f.pad(&self.0.to_string()),
            number => f.pad(&format!("{},{:03}", Self(number / 1000), number % 1000)),
        }
    }
}

/// A number and a noun that agrees with it.
pub struct Counted<'a>(pub u64, pub &'a str);

impl fmt::Display for Counted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", Thousands(self.0), self.1, if self.0 == 1 { "" } else { "s" })
    }
}

/// A share, as a percentage.
pub struct Percent(pub f64);

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match 100.0 * self.0 {
            percent @ ..0.05 if percent > 0.0 => "<0.1%".into(),
            percent @ ..999.95 => format!("{percent:.1}%"),
            percent => format!("{}%", Thousands(percent.round() as u64)),
        })
    }
}

/// The start of `text` on one line of at most `columns`, with nothing that a terminal would act on.
pub fn one_line(text: &str, columns: usize) -> String {
    let mut line = String::new();
    let words = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    // Characters of no width would otherwise make a line of any length.
    for (count, character) in words.skip(1).enumerate() {
        line.push(printable(character));
        if line.width() > columns || count > 4 * columns {
            while line.width() >= columns.max(1) {
                line.pop();
            }
            line.push('…');
            break;
        }
    }
    line
}

/// A stand-in for a control character, and for one that reorders the text around it.
pub fn printable(character: char) -> char {
    let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if character.is_control() || reorders { char::REPLACEMENT_CHARACTER } else { character }
}

/// `text` as [`one_line`] gives it, filled up to `columns`.
pub(crate) fn cell(text: &str, columns: usize) -> String {
    let line = one_line(text, columns);
    let spaces = " ".repeat(columns.saturating_sub(line.width()));
    line + &spaces
}
