//! Reads lines of bounded size.

use std::io::{self, BufRead, BufReader, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::protocol;

pub(super) enum Line {
    /// With its line break, if it had one.
    Whole(Vec<u8>),
    /// A line over the limit, which is dropped.
    TooLong(Refusal),
}

/// The error response that a dropped line calls for, so that nobody waits for ever.
pub(super) enum Refusal {
    /// It was a request, and this answers it.
    Answer(Vec<u8>),
    /// It was a response, and this takes its place.
    Substitute(Vec<u8>),
    /// It was neither.
    None,
}

/// The next line, or `None` at the end.
pub(super) fn read_line(reader: &mut impl BufRead, limit: u64) -> io::Result<Option<Line>> {
    #[derive(Deserialize)]
    struct Header {
        id: Value,
        method: Option<IgnoredAny>,
    }

    let mut line = Vec::new();
    if reader.take(limit.saturating_add(1)).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.len() as u64 <= limit || line.ends_with(b"\n") {
        return Ok(Some(Line::Whole(line)));
    }
    // The id may come last, so the line is parsed as it streams past.
    let mut rest = RestOfLine { reader, ended: false };
    let header = serde_json::from_reader(BufReader::new(line.as_slice().chain(&mut rest)));
    io::copy(&mut rest, &mut io::sink())?;
    let refusal = header.map_or(Refusal::None, |Header { id, method }| {
        let message = format!("snugfit: {}", too_long(limit));
        let error =
            (protocol::error(&id.to_string(), protocol::INTERNAL_ERROR, &message) + "\n").into_bytes();
        if method.is_some() { Refusal::Answer(error) } else { Refusal::Substitute(error) }
    });
    Ok(Some(Line::TooLong(refusal)))
}

pub(super) fn too_long(limit: u64) -> String {
    format!("a message of over {limit} bytes was dropped; ask for less at a time, or raise --max-line-bytes")
}

struct RestOfLine<'a, R> {
    reader: &'a mut R,
    ended: bool,
}

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ended {
            return Ok(0);
        }
        let mut piece = Vec::new();
        self.reader.take(buffer.len() as u64).read_until(b'\n', &mut piece)?;
        self.ended = piece.ends_with(b"\n");
        piece.as_slice().read(buffer)
    }
}
