//! Caps an output that arrives in pieces, and that may be binary or larger than memory.

use super::budget::bytes_for;
use super::cap::{cap_naming, scale, size_if_over};
use super::page::start_within;
use super::{CapReport, Capped, Handle, LARGEST_WHOLE, OutputBudget, ToolCall, character_start, readable};
use crate::marker::{self, Thousands};

/// How much of the start is looked at to tell binary data from text, and to estimate tokens.
const SAMPLE_BYTES: usize = 64 << 10;
/// How much of the end is remembered of an output that is too large to hold.
const TAIL_BYTES: usize = 1 << 20;

/// Takes an output piece by piece, holding little more than [`LARGEST_WHOLE`] bytes of it.
#[derive(Default)]
pub struct Intake {
    digest: blake3::Hasher,
    head: Vec<u8>,
    /// The latest bytes, once the head is nearly full.
    tail: Vec<u8>,
}

impl Intake {
    /// Takes the next bytes.
    pub fn push(&mut self, bytes: &[u8]) {
        self.digest.update(bytes);
        self.head.extend_from_slice(&bytes[..bytes.len().min(LARGEST_WHOLE - self.head.len())]);
        if self.size() > (LARGEST_WHOLE - TAIL_BYTES) as u64 {
            self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
            if bytes.len() >= TAIL_BYTES || self.tail.len() >= 2 * TAIL_BYTES {
                self.tail.drain(..self.tail.len() - TAIL_BYTES);
            }
        }
    }

    /// How many bytes have come.
    pub fn size(&self) -> u64 {
        self.digest.count()
    }

    /// The first [`LARGEST_WHOLE`] bytes, or all if there are fewer.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// Like [`cap`](super::cap()), for all that has come. What fits is returned exactly, and anything else is UTF-8.
    pub fn cap(
        &self,
        budget: &OutputBudget,
        call: ToolCall<'_>,
        keep: impl FnOnce(Handle) -> bool,
    ) -> Capped<Vec<u8>> {
        let handle = Handle::from_digest(self.digest.finalize());
        let keep = || keep(handle).then_some(handle);
        let report = CapReport { bytes: self.size(), ..CapReport::default() };
        let sample = &self.head[..character_start(&self.head, SAMPLE_BYTES)];
        let is_binary = is_binary(sample);
        let is_whole = self.size() == self.head.len() as u64;
        if is_whole && !is_binary {
            let text = readable(&self.head);
            let capped = cap_naming(&text, budget, call, |_| keep());
            let output =
                if capped.report.capped { capped.output.into_owned().into() } else { self.head.clone() };
            return Capped { output, report: CapReport { bytes: self.size(), ..capped.report } };
        }
        if is_whole && size_if_over(&readable(&self.head), budget).is_none() {
            return Capped { output: self.head.clone(), report };
        }
        let tokens = scale(budget.size(&readable(sample)).tokens, sample.len(), self.size());
        let handle = keep();
        let about = marker::about_output(format_args!("about {} tokens", Thousands(tokens)), handle);
        let text = if is_binary { self.described(&about) } else { self.ends(budget, &about) };
        Capped { report: report.cut(tokens, budget.size(&text).tokens, handle), output: text.into() }
    }

    /// A model can make nothing of binary data but its kind, which the first bytes show.
    fn described(&self, about: &str) -> String {
        let kind = match self.head[..] {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "UTF-16 text omitted; convert it to UTF-8".into(),
            _ => format!(
                "binary data omitted, starting {}",
                self.head[..self.head.len().min(8)].escape_ascii()
            ),
        };
        format!("{} {} bytes of {kind}.{about}]\n", marker::PREFIX, Thousands(self.size()))
    }

    fn ends(&self, budget: &OutputBudget, about: &str) -> String {
        let marker = |bytes: u64| marker::omitted(bytes as usize, "byte", about);
        let room = budget.room_beside(&marker(self.size()));
        let shown = start_within(&self.head, room * 3 / 5, budget);
        let head = readable(&self.head[..shown]);
        let room = room.saturating_sub(budget.count(&head));
        let mut tail = last(&self.tail, bytes_for(room).min(TAIL_BYTES));
        while let found = budget.count(&readable(tail))
            && found > room
        {
            tail = last(tail, scale(room, found as usize, tail.len() as u64 * 95 / 100) as usize);
        }
        let gap = marker(self.size() - (shown + tail.len()) as u64);
        [head.as_str(), if head.ends_with('\n') { "" } else { "\n" }, &gap, "\n", &readable(tail)].concat()
    }
}

/// Text may have a few zero bytes, as from `find -print0`.
fn is_binary(sample: &[u8]) -> bool {
    let zeros = memchr::memchr_iter(0, sample).count();
    zeros > sample.len() / 4 || (zeros > 0 && str::from_utf8(sample).is_err())
}

/// At most the last `length` bytes, from the start of a line if that gives up little.
fn last(bytes: &[u8], length: usize) -> &[u8] {
    let tail = &bytes[bytes.len().saturating_sub(length)..];
    let line = memchr::memchr(b'\n', &tail[..tail.len() / 4]).map(|newline| newline + 1);
    &tail[line.unwrap_or_else(|| character_start(tail, 3))..]
}
