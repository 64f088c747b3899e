//! A file inside a request, decoded only where it is read.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use base64::Engine;
use base64::engine::GeneralPurpose;
use base64::engine::general_purpose::NO_PAD;

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));

pub(super) struct Payload<'a> {
    /// Without a `data:` prefix and, if it is base64, without white space or padding.
    text: Cow<'a, str>,
    is_base64: bool,
}

impl<'a> Payload<'a> {
    /// Takes base64 in either alphabet, or a `data:` URL.
    pub fn new(text: Cow<'a, str>) -> Self {
        let header = text.split_at_checked(5).filter(|(scheme, _)| *scheme == "data:");
        let header = header.and_then(|_| text.split_once(',')).map(|(header, _)| header);
        let is_base64 = header.is_none_or(|header| header.ends_with("base64"));
        let start = header.map_or(0, |header| header.len() + 1);
        let end = if is_base64 { text.trim_end_matches(['=', '\n', '\r', ' ']).len() } else { text.len() };
        let mut text = match text {
            Cow::Borrowed(text) => Cow::Borrowed(&text[start..end]),
            Cow::Owned(text) => Cow::Owned(text[start..end].to_owned()),
        };
        if is_base64 && memchr::memchr3(b'\n', b'\r', b' ', text.as_bytes()).is_some() {
            text = Cow::Owned(text.split_ascii_whitespace().collect());
        }
        Self { text, is_base64 }
    }

    /// The length of the file in bytes.
    pub fn len(&self) -> usize {
        if self.is_base64 { self.text.len() * 3 / 4 } else { self.text.len() }
    }

    /// Up to `length` bytes from `start` on, or `None` if their encoding is broken.
    pub fn bytes(&self, start: usize, length: usize) -> Option<Vec<u8>> {
        let (start, end) = (start.min(self.len()), start.saturating_add(length).min(self.len()));
        let text = self.text.as_bytes();
        if !self.is_base64 {
            return Some(text[start..end].to_vec());
        }
        let standard = |&digit: &u8| match digit {
            b'-' => b'+',
            b'_' => b'/',
            _ => digit,
        };
        let groups = &text[start / 3 * 4..text.len().min(end.div_ceil(3) * 4)];
        let bytes = BASE64.decode(groups.iter().map(standard).collect::<Vec<u8>>()).ok()?;
        Some(bytes.get(start % 3..)?.get(..end - start)?.to_vec())
    }

    /// A view for a library. It fails once it has done the work of a few passes over the file, so a
    /// header that sends the library in circles cannot stall a count.
    pub fn reader(&self) -> impl BufRead + Seek {
        BufReader::with_capacity(256, Reader { payload: self, at: 0, allowance: 4 * self.len() + (64 << 10) })
    }
}

struct Reader<'a> {
    payload: &'a Payload<'a>,
    at: usize,
    allowance: usize,
}

impl Reader<'_> {
    fn spend(&mut self, bytes: usize) -> io::Result<()> {
        self.allowance = self.allowance.checked_sub(bytes + 1).ok_or(io::ErrorKind::QuotaExceeded)?;
        Ok(())
    }
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.payload.bytes(self.at, buffer.len()).ok_or(io::ErrorKind::InvalidData)?;
        self.spend(bytes.len())?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.at += bytes.len();
        Ok(bytes.len())
    }
}

impl Seek for Reader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.spend(0)?;
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(offset) => (self.payload.len() as u64).checked_add_signed(offset),
            SeekFrom::Current(offset) => (self.at as u64).checked_add_signed(offset),
        };
        self.at = at.and_then(|at| at.try_into().ok()).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at as u64)
    }
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};

    use super::*;

    #[test]
    fn every_range_reads_the_same_in_every_spelling() {
        for length in 0..14 {
            let file: Vec<u8> = (0..length).map(|index| 255 - index * 3).collect();
            let padded = STANDARD.encode(&file);
            let lines = padded.chars().map(|digit| format!("{digit}\r\n")).collect();
            for text in [format!("data:a/b;base64,{padded}"), URL_SAFE_NO_PAD.encode(&file), lines, padded] {
                let payload = Payload::new(text.as_str().into());
                for (start, length) in (0..16).flat_map(|start| (0..16).map(move |length| (start, length))) {
                    let expected = file.iter().copied().skip(start).take(length).collect();
                    assert_eq!(payload.bytes(start, length), Some(expected), "{text} {start} {length}");
                }
            }
        }
    }

    #[test]
    fn a_reader_that_goes_in_circles_is_stopped() {
        let payload = Payload::new("AAAA".into());
        let mut reader = payload.reader();
        assert!((0..100_000).any(|_| reader.rewind().is_err()));
    }
}
