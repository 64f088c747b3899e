//! Notices that tools print where they leave something out.
//!
//! One fast search finds the few words that a notice is built on. Only the text around such a word
//! is read, to tell a notice from code or prose that speaks of one.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::Sign;
use super::layout::leading_number;
use super::shown::Shown;
use crate::marker;

/// Stems, without the first letter where it may be a capital. The first are looked for everywhere.
const ANYWHERE: [&str; 9] = [
    "runcated",
    "RUNCATED",
    "omitted",
    "Omitted long",
    "elided",
    "clipped",
    "more lines",
    "more rows",
    " rows x ",
];
const AT_ENDS: [&str; 11] = [
    "more ",
    "More ",
    "howing ",
    "remaining",
    " shown",
    "exceeds ",
    "too l",
    "capped at ",
    "limit reached",
    "rel=\"next\"",
    "Length: ",
];
/// How much of each end of a text is looked at closely.
const END: usize = 400;
/// How far a notice reaches on each side of its stem.
const REACH: usize = 160;

/// Wordings, as [`Words`] spells them: `#` is a number, `unit` a word such as "lines", and `output`
/// a word such as "results" or "content". Those with a number are evidence wherever they stand.
const WORDINGS: &[(&str, Sign)] = &[
    (" # unit truncated ", Sign::Truncated),
    (" # unit omitted ", Sign::Truncated),
    (" # unit elided ", Sign::Truncated),
    (" # unit clipped ", Sign::Truncated),
    (" truncated # unit ", Sign::Truncated),
    (" omitted # unit ", Sign::Truncated),
    (" omitted # of # ", Sign::Truncated),
    (" # unit x # columns ", Sign::Truncated),
    (" length # dtype ", Sign::Truncated),
    (" # more unit ", Sign::MoreFollows),
    (" # unit not shown ", Sign::MoreFollows),
    (" # unit remaining ", Sign::MoreFollows),
    (" # remaining unit ", Sign::MoreFollows),
    (" unit # remaining ", Sign::MoreFollows),
    (" # unit # shown ", Sign::MoreFollows),
    (" # unit limit reached ", Sign::MoreFollows),
    (" showing top # ", Sign::MoreFollows),
    (" showing first # ", Sign::MoreFollows),
    (" showing last # ", Sign::MoreFollows),
    (" output truncated ", Sign::Truncated),
    (" output clipped ", Sign::Truncated),
    (" output capped at # ", Sign::Truncated),
    (" omitted long matching unit ", Sign::Truncated),
    (" omitted end of long unit ", Sign::Truncated),
    (" unit truncated ", Sign::Truncated),
    (" truncated output ", Sign::Truncated),
    (" truncated due to ", Sign::Truncated),
    (" istruncated true ", Sign::Flag("truncated")),
    (" has more unit ", Sign::MoreFollows),
    (" more unit available ", Sign::MoreFollows),
    (" more output available ", Sign::MoreFollows),
    (" showing output with pagination ", Sign::MoreFollows),
    (" output too large ", Sign::TooLarge),
    (" output too long ", Sign::TooLarge),
    (" command too long ", Sign::TooLarge),
    (" exceeds # unit limit ", Sign::TooLarge),
    (" exceeds maximum allowed size ", Sign::TooLarge),
    (" exceeds maximum allowed unit ", Sign::TooLarge),
];

pub(super) fn read(shown: &mut Shown, text: &str) {
    static SEARCHES: LazyLock<[AhoCorasick; 2]> = LazyLock::new(|| {
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostFirst);
        [&ANYWHERE[..], &AT_ENDS[..]].map(|stems| builder.build(stems).expect("the stems are few and short"))
    });
    let [anywhere, at_ends] = &*SEARCHES;
    let head = text.len().min(END);
    let tail = text.len().saturating_sub(END).max(head.saturating_sub(16));
    for (search, range) in [(anywhere, 0..text.len()), (at_ends, 0..head), (at_ends, tail..text.len())] {
        for stem in search.find_iter(&text.as_bytes()[range.clone()]) {
            read_around(shown, text, range.start + stem.start());
        }
    }
}

fn read_around(shown: &mut Shown, text: &str, stem: usize) {
    let before = &text[text.ceil_char_boundary(stem.saturating_sub(REACH))..stem];
    let after = &text[stem..text.floor_char_boundary(stem + REACH)];
    let before = before.rsplit('\n').next().unwrap_or(before);
    let after = after.split('\n').next().unwrap_or(after);
    let line = text[stem - before.len()..stem + after.len()].trim();
    if after.starts_with("rel=") {
        if line.contains(">;") && line.contains("<http") {
            shown.add(Sign::NextPage);
        }
        return;
    }
    // Of a very long line, only a part is in view, and how that starts and ends says nothing.
    let is_whole = before.len() + 4 < REACH && after.len() + 4 < REACH;
    if line.contains(marker::PREFIX) || (is_whole && is_code(line)) {
        return;
    }
    let opened = ["[", "(", "<", "…", "..."].iter().filter_map(|opener| before.rfind(opener)).max();
    let starts_apart = line.starts_with(|c: char| !c.is_alphanumeric()) && before.len() + 4 < REACH;
    let at_end = stem < END || stem + END >= text.len();

    let words = Words::of(line);
    let is_general =
        [" if ", " when ", " will ", " may ", " can ", " whether ", " should ", " not truncated "]
            .iter()
            .filter_map(|word| words.find(word))
            .min();
    let wording = WORDINGS.iter().find(|(wording, _)| {
        let Some(at) = words.find(wording) else { return false };
        let leads = words.text[..at].split_whitespace().filter(|word| *word != "#").count() <= 4;
        let stands_out = if wording.contains('#') {
            opened.is_some() || starts_apart || (leads && at_end)
        } else {
            (leads && (starts_apart || at_end)) || (opened.is_some() && line.ends_with([']', '>']))
        };
        stands_out && is_general.is_none_or(|general| general > at + wording.len() - 2)
    });
    let bare = opened.and_then(|start| bare_notice(&text[stem - before.len() + start..stem + after.len()]));
    let sign = match words.range() {
        Some((shown, all)) => (shown < all && (starts_apart || at_end)).then_some(Sign::MoreFollows),
        None => wording.map(|&(_, sign)| sign).or(bare),
    };
    if let Some(sign) = sign {
        shown.add(sign);
        shown.next_offset =
            shown.next_offset.or(words.number_after(" offset # ")).or(words.number_after(" index of # "));
    }
}

/// A notice of a word or two that ends its line, such as `[truncated]` or `… and 12 more`.
fn bare_notice(group: &str) -> Option<Sign> {
    // `call(truncated)` is code, and `list[truncated]` rare enough.
    let words = Words::of(group);
    match words.text.as_str() {
        " truncated " if !group.starts_with('(') => Some(Sign::Truncated),
        " and # more " => Some(Sign::MoreFollows),
        _ => None,
    }
}

/// Whether a line is source code, a comment or an item of a list, with or without its line number.
fn is_code(line: &str) -> bool {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit() || " \t|:→".contains(c));
    // R prints its notices as comments.
    let is_r = ["# ℹ", "# …", "# i ", "# ..."].iter().any(|lead| line.starts_with(lead));
    let is_remark =
        ["# ", "* ", "- ", "+", "-\t", "/*", "\"", "'"].iter().any(|lead| unnumbered.starts_with(lead));
    let end = line.trim_end_matches(')');
    (is_remark && !is_r)
        || end.ends_with(['"', '\'', '`', ';', ',', '{'])
        || ["${", "=>", "// ", " = ", "==", "\\n"].iter().any(|mark| line.trim_matches('=').contains(mark))
            && !line.starts_with(['[', '(', '<'])
}

/// A line in lower case, with single spaces around its words and one spelling for those that vary.
struct Words {
    text: String,
    numbers: Vec<u64>,
}

impl Words {
    fn of(line: &str) -> Self {
        let mut words = Self { text: String::from(" "), numbers: Vec::new() };
        let line = line.to_ascii_lowercase();
        let mut rest = line.as_str();
        while let Some(start) = rest.find(|c: char| c.is_ascii_alphanumeric()) {
            rest = &rest[start..];
            let word;
            if let Some((number, after)) = leading_number(rest) {
                // "0 lines remaining" says that nothing is missing.
                (word, rest) = if number == 0 { ("0", after) } else { ("#", after) };
                words.numbers.extend((number > 0).then_some(number));
            } else {
                (word, rest) =
                    rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(rest.len()));
            }
            words.text += match word {
                "is" | "are" | "was" | "were" | "been" | "the" | "only" | "additional" => continue,
                "has" | "have" if rest.starts_with(" been") => continue,
                "results" | "matches" | "files"
                    if words.text.ends_with("# ") || words.text.ends_with("more ") =>
                {
                    "unit"
                }
                "line" | "lines" | "row" | "rows" | "item" | "items" | "entries" | "records" | "chars"
                | "characters" | "bytes" | "tokens" | "kb" => "unit",
                "result" | "results" | "content" | "contents" | "response" | "file" | "text" | "diff"
                | "log" | "logs" | "list" | "stdout" | "observation" => "output",
                word => word,
            };
            words.text.push(' ');
        }
        words
    }

    /// Nearly every wording is absent, and `contains` tells that without setting up a searcher.
    fn find(&self, wording: &str) -> Option<usize> {
        self.text.contains(wording).then(|| self.text.find(wording))?
    }

    /// The last number in `wording`, if the line has that wording.
    fn number_after(&self, wording: &str) -> Option<u64> {
        let end = self.find(wording)? + wording.len();
        self.numbers.get(self.text[..end].matches('#').count().checked_sub(1)?).copied()
    }

    /// How many are shown and how many there are, from "showing lines 1-20 of 412" and the like.
    fn range(&self) -> Option<(u64, u64)> {
        let start = self.find(" showing ")?;
        let of = [" # of # ", " # out of # ", " # unit of # ", " # unit out of # "];
        let (at, wording) =
            of.iter().find_map(|wording| Some((self.text[start..].find(wording)?, wording)))?;
        let all = self.text[..start + at + wording.len()].matches('#').count() - 1;
        let (last, all) = (*self.numbers.get(all - 1)?, *self.numbers.get(all)?);
        // The end of a long output, as in "lines 90-100 of 100", lacks its start.
        let first = self.number_after(" showing unit # ").filter(|_| self.text.contains(" full output "));
        Some((last.saturating_sub(first.map_or(0, |first| first - 1)), all))
    }
}
