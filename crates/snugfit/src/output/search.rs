//! Finds lines in text, and whole elements in JSON.

use super::budget::bytes_for;
use super::page::loss;
use super::pattern::Pattern;
use super::pointer::{DEEPEST, step};
use super::{Answer, OutputBudget, ReadMore, Stored, character_start, readable};
use crate::json::{Document, Json, span};
use crate::shorten::prefix_within;

/// How much of a line is shown on each side of a match.
const CONTEXT_BYTES: usize = 300;

pub(super) fn in_text<S: Stored + ?Sized>(
    query: &ReadMore,
    pattern: &Pattern,
    output: &S,
    budget: &OutputBudget,
) -> Result<Answer, S::Error> {
    const WINDOW_BYTES: u64 = 8 << 20;
    /// Windows overlap by more than the length of a match.
    const OVERLAP_BYTES: usize = 8 << 10;

    let mut matches = Matches::new(query, pattern, budget);
    for wants_words in [true, false] {
        matches.wants_words = wants_words;
        let (mut offset, mut line) = (0, 1);
        while offset < output.size() {
            let end = output.size().min(offset + WINDOW_BYTES);
            let window = output.read(offset..end)?;
            let mut own = window.len();
            if end < output.size() {
                own = character_start(&window, own - OVERLAP_BYTES);
                let near = own - OVERLAP_BYTES;
                own = memchr::memrchr(b'\n', &window[near..own]).map_or(own, |newline| near + newline + 1);
            }
            line = matches.lines(&window, own, "", offset, line);
            offset += own as u64;
        }
    }
    Ok(matches.answer(&loss(output)))
}

pub(super) fn in_json(
    query: &ReadMore,
    pattern: &Pattern,
    value: Json<'_>,
    pointer: &str,
    budget: &OutputBudget,
) -> Answer {
    let mut matches = Matches::new(query, pattern, budget);
    for wants_words in [true, false] {
        matches.wants_words = wants_words;
        matches.inside(value, &mut pointer.to_owned(), 0);
    }
    matches.answer("")
}

/// Counts all matches, and holds those that one answer could show. Whole words are gathered first, so
/// that the row with the id 42 comes before the hundreds whose ids contain it.
struct Matches<'a> {
    query: &'a ReadMore,
    pattern: &'a Pattern,
    budget: &'a OutputBudget,
    wants_words: bool,
    count: u64,
    /// The text of the matches from the query's offset on, each ending in a line break.
    text: String,
    ends: Vec<usize>,
}

impl<'a> Matches<'a> {
    fn new(query: &'a ReadMore, pattern: &'a Pattern, budget: &'a OutputBudget) -> Self {
        Self { query, pattern, budget, wants_words: true, count: 0, text: String::new(), ends: Vec::new() }
    }

    fn offer(&mut self, matching: &[u8], show: impl FnOnce() -> String) {
        if self.pattern.as_word.is_match(matching) != self.wants_words {
            return;
        }
        self.count += 1;
        if self.count > self.query.offset && self.text.len() < bytes_for(self.budget.tokens) {
            self.text.extend([&show(), "\n"]);
            self.ends.push(self.text.len());
        }
    }

    /// Offers the matches that start in the `own` first bytes, which begin at `offset` and `line`.
    /// Returns the line that follows those bytes.
    fn lines(&mut self, bytes: &[u8], own: usize, label: &str, offset: u64, mut line: usize) -> usize {
        let newlines = |bytes| memchr::memchr_iter(b'\n', bytes).count();
        let (mut at, mut counted) = (0, 0);
        while let Some(found) = self.pattern.anywhere.find_at(bytes, at).filter(|found| found.start() < own) {
            line += newlines(&bytes[counted..found.start()]);
            counted = found.start();
            let from = character_start(bytes, found.start().saturating_sub(CONTEXT_BYTES)).min(found.start());
            let to = character_start(bytes, found.end() + CONTEXT_BYTES).max(found.end());
            let start =
                memchr::memrchr(b'\n', &bytes[from..found.start()]).map_or(from, |index| from + index + 1);
            let end = memchr::memchr(b'\n', &bytes[found.end()..to]).map_or(to, |index| found.end() + index);
            let goes_on = bytes.get(end).is_some_and(|&byte| byte != b'\n');
            let gap = |is_cut: bool| if is_cut { "[snugfit: ...]" } else { "" };
            let (before, after) = (gap(start > 0 && bytes[start - 1] != b'\n'), gap(goes_on));
            self.offer(&bytes[start..end], || {
                let (offset, text) = (offset + start as u64, readable(&bytes[start..end]));
                format!("{label}line {line}, offset {offset}: {before}{text}{after}")
            });
            // A match that starts late in the context may be cut off, so it gets an excerpt of its own.
            at = if goes_on { found.end().midpoint(end) } else { end };
        }
        line + newlines(&bytes[counted..own])
    }

    /// Offers what matches within a value that is not shown whole.
    fn inside(&mut self, value: Json<'_>, pointer: &mut String, depth: usize) {
        let text = value.text_or_raw();
        let length = pointer.len();
        if depth >= DEEPEST || !(value.is_array() || value.is_object()) {
            match Document::parse(&text).filter(|_| depth < DEEPEST) {
                Some(inner) => self.inside(inner.root(), pointer, depth + 1),
                None => _ = self.lines(text.as_bytes(), text.len(), &format!("{pointer}, "), 0, 1),
            }
            return;
        }
        let elements = value.elements().map(|element| (None, element));
        for (index, (key, child)) in
            elements.chain(value.members().map(|(key, child)| (Some(key), child))).enumerate()
        {
            let start = span(value.raw(), key.unwrap_or(child).raw()).start;
            let matching = &value.raw().as_bytes()[start..span(value.raw(), child.raw()).end];
            if !self.pattern.anywhere.is_match(matching) {
                continue;
            }
            pointer.extend(["/", &key.map_or_else(|| index.to_string(), |key| step(&key.text()))]);
            // The outermost value that fits is the row, unless it is a named list of rows.
            let is_table = key.is_some() && child.elements().any(|row| row.is_object() || row.is_array());
            let fits = child.raw().len() as u64 <= 2 * self.budget.tokens;
            if !self.pattern.anywhere.is_match(child.raw().as_bytes()) || (fits && !is_table) {
                let shown = if fits { child.raw() } else { "[snugfit: too large to show; use its pointer]" };
                self.offer(matching, || format!("{pointer}: {shown}"));
            } else {
                self.inside(child, pointer, depth + 1);
            }
            pointer.truncate(length);
        }
    }

    fn answer(mut self, loss: &str) -> Answer {
        let Self { query: ReadMore { handle, offset, .. }, budget, count, .. } = self;
        let Some(&first_end) = self.ends.first() else {
            let what = match count {
                0 => format!("no matches{loss}. The search is for literal text, so try less of it"),
                _ => format!("no matches after the first {count}"),
            };
            return Answer::new(*handle, String::new(), &what, None);
        };
        let what = |bytes: usize, last: u64| {
            format!("{bytes} bytes with matches {} to {last} of {count}{loss}", offset + 1)
        };
        let room = budget.room_beside(
            &Answer::new(*handle, String::new(), &what(self.text.len(), count), Some(count)).footer,
        );
        let length = prefix_within(&self.text, room, |text| budget.count(text));
        let shown = self.ends.partition_point(|&end| end <= length).max(1);
        self.text.truncate(self.ends[shown - 1] - 1);
        if length < first_end
            && let tokens = budget.count(&self.text)
            && tokens > room
        {
            self.text = budget.shorten(&self.text, tokens, room, "");
        }
        let last = offset + shown as u64;
        let what = what(self.text.len(), last);
        Answer::new(*handle, self.text, &what, (last < count).then_some(last))
    }
}
