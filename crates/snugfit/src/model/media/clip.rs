//! How long audio and video last, from their headers.

use std::ops::Range;

use lofty::config::ParseOptions;
use lofty::file::{AudioFile, FileType, TaggedFileExt};
use lofty::probe::Probe;

use super::payload::Payload;

/// More than any model takes, so a longer claim is a damaged header.
const LONGEST_SECONDS: f64 = 24.0 * 3600.0;
/// Headers come within this many boxes or elements of their parent's start.
const MOST_CHILDREN: usize = 64;

pub(super) struct Clip {
    pub seconds: f64,
    pub has_sound: bool,
}

pub(super) fn read(file: &Payload<'_>) -> Option<Clip> {
    let clip = match file.bytes(0, 8)?[..] {
        [_, _, _, _, b'f', b't', b'y', b'p'] => mp4(file),
        [0x1A, 0x45, 0xDF, 0xA3, ..] => matroska(file),
        // The library's arithmetic on a damaged header is not ours to vouch for.
        _ => std::panic::catch_unwind(|| audio(file)).ok()?,
    };
    clip.filter(|clip| clip.seconds > 0.0 && clip.seconds <= LONGEST_SECONDS)
}

fn audio(file: &Payload<'_>) -> Option<Clip> {
    let options = ParseOptions::new().read_tags(false).read_cover_art(false);
    let audio = Probe::new(file.reader()).options(options).guess_file_type().ok()?.read().ok()?;
    let properties = audio.properties();
    let mut seconds = properties.duration().as_secs_f64();
    if audio.file_type() == FileType::Wav {
        // A recorder that streams cannot know the length, and claims the largest.
        let kilobits = properties.audio_bitrate().filter(|&rate| rate > 1)?;
        seconds = seconds.min(file.len() as f64 / (125.0 * f64::from(kilobits - 1)));
    }
    Some(Clip { seconds, has_sound: true })
}

/// Reads the header at a position: the id of a box or element, and where its content is.
type Header = fn(&Payload<'_>, usize) -> Option<(u64, Range<usize>)>;

/// Both video containers are trees of sized nodes. The audio library reads neither without sound.
#[derive(Clone, Copy)]
struct Tree<'a> {
    file: &'a Payload<'a>,
    header: Header,
}

impl Tree<'_> {
    fn children(self, parent: &Range<usize>, id: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let (id, end) = (big_endian(id), parent.end);
        let node = move |at| if at < end { (self.header)(self.file, at) } else { None };
        let nodes = std::iter::successors(node(parent.start), move |(_, content)| node(content.end));
        nodes.take(MOST_CHILDREN).filter(move |(found, _)| *found == id).map(|(_, content)| content)
    }

    fn child(self, parent: &Range<usize>, id: &[u8]) -> Option<Range<usize>> {
        self.children(parent, id).next()
    }

    /// The start of a child's content.
    fn value(self, parent: &Range<usize>, id: &[u8]) -> Option<Vec<u8>> {
        let content = self.child(parent, id)?;
        self.file.bytes(content.start, content.len().min(32))
    }
}

fn mp4(file: &Payload<'_>) -> Option<Clip> {
    let tree = Tree { file, header: mp4_box };
    let movie = tree.child(&(0..file.len()), b"moov")?;
    let header = tree.value(&movie, b"mvhd")?;
    let (scale, duration) = if *header.first()? == 0 { (12..16, 16..20) } else { (20..24, 24..32) };
    let seconds = big_endian(header.get(duration)?) as f64 / big_endian(header.get(scale)?) as f64;
    let mut handlers =
        tree.children(&movie, b"trak").filter_map(|track| tree.value(&tree.child(&track, b"mdia")?, b"hdlr"));
    let has_sound = handlers.any(|handler| handler.get(8..12) == Some(b"soun"));
    // The header of a fragmented file covers at most its first fragment.
    tree.child(&movie, b"mvex").is_none().then_some(Clip { seconds, has_sound })
}

fn mp4_box(file: &Payload<'_>, at: usize) -> Option<(u64, Range<usize>)> {
    let header = file.bytes(at, 16)?;
    let (skip, length) = match big_endian(header.get(..4)?) {
        0 => (8, u64::MAX),
        1 => (16, big_endian(header.get(8..16)?)),
        length => (8, length),
    };
    Some((big_endian(header.get(4..8)?), content(at + skip, length.checked_sub(skip as u64)?)))
}

fn matroska(file: &Payload<'_>) -> Option<Clip> {
    const SEGMENT: &[u8] = b"\x18\x53\x80\x67";
    const INFO: &[u8] = b"\x15\x49\xA9\x66";
    const TIMESTAMP_SCALE: &[u8] = b"\x2A\xD7\xB1";
    const DURATION: &[u8] = b"\x44\x89";
    const TRACKS: &[u8] = b"\x16\x54\xAE\x6B";
    const TRACK: &[u8] = b"\xAE";
    const AUDIO: &[u8] = b"\xE1";

    let tree = Tree { file, header: matroska_element };
    let segment = tree.child(&(0..file.len()), SEGMENT)?;
    let info = tree.child(&segment, INFO)?;
    let nanoseconds = tree.value(&info, TIMESTAMP_SCALE).map_or(1_000_000, |scale| big_endian(&scale));
    let ticks = match tree.value(&info, DURATION)?[..] {
        [a, b, c, d] => f32::from_be_bytes([a, b, c, d]).into(),
        ref bytes => f64::from_be_bytes(bytes.try_into().ok()?),
    };
    let tracks = tree.child(&segment, TRACKS)?;
    let has_sound = tree.children(&tracks, TRACK).any(|track| tree.child(&track, AUDIO).is_some());
    Some(Clip { seconds: ticks * nanoseconds as f64 / 1e9, has_sound })
}

/// An id and a length, each of which gives its own width by its leading zeros.
fn matroska_element(file: &Payload<'_>, at: usize) -> Option<(u64, Range<usize>)> {
    let header = file.bytes(at, 12)?;
    let field = |at: usize| header.get(at..=at + header.get(at)?.leading_zeros() as usize);
    let id = field(0)?;
    let length = field(id.len())?;
    let bytes = big_endian(length) & ((1 << (7 * length.len())) - 1);
    Some((big_endian(id), content(at + id.len() + length.len(), bytes)))
}

fn content(start: usize, length: u64) -> Range<usize> {
    start..start.saturating_add(length.try_into().unwrap_or(usize::MAX))
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
