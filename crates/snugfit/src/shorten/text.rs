//! Text and logs: the head, the tail, and lines that report a failure.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{About, Style};
use crate::marker;

/// About what a marker takes, with its line breaks.
const MARKER_BYTES: usize = 36;
/// Failure lines may take this share. The head and the tail divide the rest.
const FAILURES_PERCENT: usize = 35;
const HEAD_PERCENT: usize = 60;
/// Longer lines are data rather than reports.
const LONGEST_FAILURE_LINE: usize = 500;

/// The spellings of compilers, loggers and test runners come before words that any text may use.
static FAILURES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let sure = r"(?-u)\b(ERROR|FATAL|FAIL(ED|URE)?|CRITICAL)\b|(rror|xception|atal|panic)(:|\[| TS)|Traceback \(|panicked at|Segmentation fault|not ok |npm ERR!";
    let likely = r"(?i-u)\b(error|failed|failure|exception|denied|timed out)\b";
    [sure, likely].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

/// Keeps about `bytes` of `text`, markers included.
pub(super) fn shorten(text: &str, bytes: usize, style: Style, about: &mut About<'_>) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let room = bytes.saturating_sub(MARKER_BYTES + about.0.len());
    let ends = |room: usize| {
        let head = head_end(text, room * HEAD_PERCENT / 100);
        head..tail_start(text, room - head).max(head)
    };
    let mut failures = Vec::new();
    if style == Style::ToolOutput {
        let share = room * FAILURES_PERCENT / 100;
        failures = failure_lines(text, ends(room - share), share);
    }
    let middle = ends(room - failures.iter().map(cost).sum::<usize>());

    let mut output = String::with_capacity(bytes);
    let mut at = 0;
    let mut runs = failures;
    runs.extend([0..middle.start, middle.end..text.len()]);
    runs.sort_by_key(|run| run.start);
    for run in runs {
        if run.start > at {
            mark_gap(&mut output, text, at..run.start, about);
        }
        output.push_str(&text[run.start.max(at)..run.end.max(at)]);
        at = at.max(run.end);
    }
    output
}

fn cost(line: &Range<usize>) -> usize {
    line.len() + MARKER_BYTES
}

/// The end of the head: after a line, unless that would give up half of it.
fn head_end(text: &str, bytes: usize) -> usize {
    let end = text.floor_char_boundary(bytes);
    text[..end].rfind('\n').map(|newline| newline + 1).filter(|&line_end| line_end >= end / 2).unwrap_or(end)
}

fn tail_start(text: &str, bytes: usize) -> usize {
    let start = text.ceil_char_boundary(text.len() - bytes);
    let next_line = text[start.min(text.len())..].find('\n').map(|newline| newline + 1);
    start + next_line.filter(|&skipped| skipped <= bytes / 2).unwrap_or(0)
}

/// The lines in `within` that report a failure, first to last, as far as `room` goes.
fn failure_lines(text: &str, within: Range<usize>, mut room: usize) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut lines = std::collections::BTreeMap::new();
    for pattern in &*FAILURES {
        let mut at = within.start;
        while room > MARKER_BYTES
            && at < within.end
            && let Some(found) = pattern.shortest_match_at(&bytes[..within.end], at)
        {
            let start = memchr::memrchr(b'\n', &bytes[..found]).map_or(0, |newline| newline + 1);
            at = memchr::memchr(b'\n', &bytes[found..]).map_or(bytes.len(), |newline| found + newline + 1);
            if at - start <= LONGEST_FAILURE_LINE
                && cost(&(start..at)) <= room
                && lines.insert(start, at).is_none()
            {
                room -= cost(&(start..at));
            }
        }
    }
    lines.into_iter().map(|(start, end)| start..end).collect()
}

fn mark_gap(output: &mut String, text: &str, gap: Range<usize>, about: &mut About<'_>) {
    let starts_line = |at: usize| at == 0 || at == text.len() || text.as_bytes()[at - 1] == b'\n';
    let omitted = &text[gap.clone()];
    let (count, noun) = if starts_line(gap.start) && starts_line(gap.end) && omitted.contains('\n') {
        (omitted.lines().count(), "line")
    } else {
        (omitted.chars().count(), "character")
    };
    if !starts_line(gap.start) {
        output.push('\n');
    }
    output.push_str(&marker::omitted(count, noun, about.take()));
    if gap.end < text.len() {
        output.push('\n');
    }
}
