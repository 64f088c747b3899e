//! The pages of a PDF, and roughly how much text they show.
//!
//! One pass reads the dictionaries and steps over the streams between them. It follows no reference,
//! so a damaged cross-reference table or a cycle of pages does no harm. Images and fonts are never
//! inflated, and everything else only within a fixed allowance, which PDF libraries do not offer.

use std::sync::LazyLock;

use memchr::memmem;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use regex::bytes::{Regex, RegexBuilder};

use super::payload::Payload;

/// How much of the compressed dictionaries is inflated: enough for some ten thousand pages.
const OBJECT_BYTES: usize = 8 << 20;
/// How much page content is inflated. The rest is taken to be like it.
const SAMPLE_BYTES: usize = 512 << 10;
/// How much is decoded at a time in a search.
const WINDOW: usize = 768;

#[derive(Default)]
pub(super) struct Pdf {
    /// `None` if they are encrypted or damaged.
    pub pages: Option<u64>,
    /// The width and height of the first page, in points.
    pub shape: Option<(f64, f64)>,
    /// The bytes of the strings that the pages show, or `None` if their content cannot be read.
    pub text_bytes: Option<u64>,
}

/// Readers allow other bytes before the header, but a text may also just mention it.
pub(super) fn is_pdf(file: &Payload<'_>) -> bool {
    let [start, end] =
        [0, file.len().saturating_sub(1024)].map(|at| file.bytes(at, 1024).unwrap_or_default());
    start.starts_with(b"%PDF-") || (has(&start, b"%PDF-") && has(&end, b"%%EOF"))
}

pub(super) fn read(file: &Payload<'_>) -> Pdf {
    let mut scan = Scan::default();
    match scan.file(file) {
        Some(()) => Pdf { pages: scan.pages(), shape: scan.shape, text_bytes: scan.text_bytes() },
        None => Pdf::default(),
    }
}

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("the pattern is valid")
}

static PAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"/Type\s*/Page\b"));
static COUNT: LazyLock<Regex> = LazyLock::new(|| pattern(r"/Count\s+(\d+)\b(\s+\d+\s+R)?"));
static LENGTH: LazyLock<Regex> = LazyLock::new(|| pattern(r"/Length\s+(\d+)\b(\s+\d+\s+R)?"));
static MEDIA_BOX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"/MediaBox\s*\[\s*[-\d.]+\s+[-\d.]+\s+([\d.]+)\s+([\d.]+)"));
static FORM: LazyLock<Regex> = LazyLock::new(|| pattern(r"/Subtype\s*/Form\b"));
static NOT_CONTENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"/(Subtype|Type|Length1|N|FunctionType|ShadingType)\b"));
/// A literal string needs no closing bracket here. To demand one would make a run of unclosed ones quadratic.
static STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\((?:[^\\()]|\\.)*|<[[:xdigit:]\s]+>"));

#[derive(Default)]
struct Scan {
    page_objects: u64,
    largest_count: u64,
    shape: Option<(f64, f64)>,
    has_hidden_objects: bool,
    has_hidden_content: bool,
    inflated_objects: usize,
    inflated_content: usize,
    /// The stored bytes of all page content, and of the part that was sampled.
    content: u64,
    sampled: u64,
    sampled_text: u64,
}

impl Scan {
    fn file(&mut self, file: &Payload<'_>) -> Option<()> {
        let mut at = 0;
        loop {
            let keyword = find_stream(file, at)?;
            let objects = file.bytes(at, keyword - at)?;
            self.objects(&objects);
            if keyword == file.len() {
                return Some(());
            }
            let dictionary = &objects[memmem::rfind(&objects, b"obj").unwrap_or(0)..];
            let start = keyword + if file.bytes(keyword, 8)? == b"stream\r\n" { 8 } else { 7 };
            let end = stream_end(file, dictionary, start)?;
            if has(dictionary, b"/ObjStm") {
                self.object_stream(dictionary, file.bytes(start, end - start)?);
            } else if FORM.is_match(dictionary) || !NOT_CONTENT.is_match(dictionary) {
                self.content += (end - start) as u64;
                if self.inflated_content < SAMPLE_BYTES {
                    self.sample(dictionary, file.bytes(start, end - start)?);
                }
            }
            at = (end + "endstream".len()).min(file.len());
        }
    }

    fn objects(&mut self, text: &[u8]) {
        self.page_objects += PAGE.find_iter(text).count() as u64;
        self.largest_count = integers(&COUNT, text).fold(self.largest_count, u64::max);
        self.shape = self.shape.or_else(|| {
            let (_, [width, height]) = MEDIA_BOX.captures(text)?.extract();
            Some((number(width)?, number(height)?)).filter(|&(width, height)| width >= 1.0 && height >= 1.0)
        });
    }

    fn object_stream(&mut self, dictionary: &[u8], stored: Vec<u8>) {
        match unpack(dictionary, stored, OBJECT_BYTES, &mut self.inflated_objects) {
            Some(objects) => self.objects(&objects),
            None => self.has_hidden_objects = true,
        }
    }

    fn sample(&mut self, dictionary: &[u8], stored: Vec<u8>) {
        let length = stored.len() as u64;
        // The margin lets the stream that fills the sample be read to its end.
        let Some(content) = unpack(dictionary, stored, 4 * SAMPLE_BYTES, &mut self.inflated_content) else {
            self.has_hidden_content = true;
            return;
        };
        self.sampled += length;
        // Character maps hold strings too, but begin no text.
        if has(&content, b"BT") {
            let bytes = |string: &[u8]| if string[0] == b'<' { string.len() / 2 - 1 } else { string.len() - 1 } as u64;
            self.sampled_text += STRING.find_iter(&content).map(|found| bytes(found.as_bytes())).sum::<u64>();
        }
    }

    /// Each figure can only be too high: bookmarks have a count too, and an edit leaves old pages behind.
    fn pages(&self) -> Option<u64> {
        let figures = [self.page_objects, self.largest_count];
        figures.into_iter().filter(|&figure| figure > 0 && !self.has_hidden_objects).min()
    }

    fn text_bytes(&self) -> Option<u64> {
        (!self.has_hidden_content).then(|| self.sampled_text * self.content / self.sampled.max(1))
    }
}

/// A stream's bytes, if they are plain or deflated and keep `spent` within `allowance`.
fn unpack(dictionary: &[u8], stored: Vec<u8>, allowance: usize, spent: &mut usize) -> Option<Vec<u8>> {
    /// Setting up costs about as much as inflating this many bytes.
    const SETUP: usize = 256;
    let room = allowance.checked_sub(*spent)?;
    let (bytes, is_whole) = if has(dictionary, b"/Filter") {
        match decompress_to_vec_zlib_with_limit(&stored, room) {
            Ok(bytes) => (bytes, true),
            Err(error) => (error.output, error.status == TINFLStatus::Adler32Mismatch),
        }
    } else {
        (stored, true)
    };
    *spent += bytes.len() + SETUP;
    is_whole.then_some(bytes)
}

/// Where the next stream's keyword is, or the end of the file. The word may also occur in a string.
fn find_stream(file: &Payload<'_>, mut at: usize) -> Option<usize> {
    loop {
        at = find(file, b"stream", at)?;
        let (before, after) = (file.bytes(at.saturating_sub(16), at.min(16))?, file.bytes(at + 6, 1)?);
        if at == file.len() || (before.trim_ascii_end().ends_with(b">>") && after.trim_ascii().is_empty()) {
            return Some(at);
        }
        at += 1;
    }
}

/// Where `endstream` is. A stated length saves the search, unless it is wrong.
fn stream_end(file: &Payload<'_>, dictionary: &[u8], start: usize) -> Option<usize> {
    let stated = integers(&LENGTH, dictionary).next().and_then(|length| {
        let end = start.checked_add(length.try_into().ok()?)?;
        Some(end + memmem::find(&file.bytes(end, 12)?, b"endstream")?)
    });
    stated.or_else(|| find(file, b"endstream", start)).filter(|&end| end >= start)
}

/// Where `word` is next, or the end of the file.
fn find(file: &Payload<'_>, word: &[u8], from: usize) -> Option<usize> {
    for at in (from..file.len()).step_by(WINDOW) {
        if let Some(offset) = memmem::find(&file.bytes(at, WINDOW + word.len())?, word) {
            return Some(at + offset);
        }
    }
    Some(file.len())
}

/// The values of a key that are given in place, not by reference.
fn integers(key: &Regex, text: &[u8]) -> impl Iterator<Item = u64> {
    key.captures_iter(text).filter(|found| found.get(2).is_none()).filter_map(|found| number(&found[1]))
}

fn number<T: std::str::FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}

fn has(text: &[u8], word: &[u8]) -> bool {
    memmem::find(text, word).is_some()
}
