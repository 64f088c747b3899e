//! What a document costs: its text, and a picture of each page.

use super::payload::Payload;
use super::pdf::{self, Pdf};
use super::{Resolution, image, times};
use crate::Format;
use crate::json::Json;
use crate::model::{Family, Model, Pricer};
use crate::size::Size;

/// What is assumed of a URL or a file id.
const ASSUMED_PAGES: u64 = 10;
/// The text of a page that cannot be read: a usual one, and a dense one.
const PAGE_TEXT: Size = Size::between(600, 3_000);
/// The most that is assumed of a file whose pages cannot be counted. It is Claude's limit.
const MOST_ASSUMED_PAGES: u64 = 600;
/// Far past what any provider takes, and small enough to multiply.
const MOST_PAGES: u64 = 1 << 20;
/// Recorded counts show a picture of the page only now and then.
const OPENAI_PAGE: Size = Size::between(5, 1_500);
/// The most that an image costs in high detail.
const OPENAI_DETAILED_PAGE: Size = Size::between(5, 3_001);
const LETTER: (f64, f64) = (612.0, 792.0);

pub(super) fn size(file: Option<&Payload<'_>>, pricer: &Pricer, resolution: Resolution) -> Size {
    let Some(file) = file else {
        let pages = Size::exact(ASSUMED_PAGES);
        return paged(pages, times(pages, PAGE_TEXT), LETTER, pricer, resolution);
    };
    let start = file.bytes(0, 1024).unwrap_or_default();
    let is_pdf = pdf::is_pdf(file);
    if !is_pdf
        && !start.contains(&0)
        && let Some(bytes) = file.bytes(0, file.len())
    {
        return plain(pricer.text(&String::from_utf8_lossy(&bytes)), &pricer.model);
    }
    let Pdf { pages, shape, text_bytes } = if is_pdf { pdf::read(file) } else { Pdf::default() };
    let by_size = |bytes_per_page| (file.len() as u64).div_ceil(bytes_per_page).clamp(1, MOST_ASSUMED_PAGES);
    let text_bytes = pages.and(text_bytes);
    let pages = match pages {
        Some(pages) => Size::exact(pages.min(MOST_PAGES)),
        None => Size::between(by_size(50_000), by_size(4_000)),
    };
    let dense = times(pages, PAGE_TEXT);
    // Four bytes make a token of prose, but a table of figures takes one for each.
    let text =
        text_bytes.map_or(dense, |bytes| Size::between(bytes / 4, dense.at_most.clamp(bytes / 2, bytes)));
    paged(pages, text, shape.unwrap_or(LETTER), pricer, resolution)
}

/// A document that is text, with what introduces it.
pub(super) fn plain(text: Size, model: &Model) -> Size {
    text + match model.family {
        Family::Gemini => Size::between(0, 8),
        Family::Claude => Size::between(35, 80),
        _ => Size::between(10, 80),
    }
}

/// What the model is told about a document.
pub(in crate::model) fn annotations(part: Json<'_>, pricer: &Pricer) -> Size {
    let part = part.get("document").or(part);
    let texts = ["title", "context"].map(|name| pricer.text(&part.get(name).text()));
    citations(part, &pricer.model) + texts.into_iter().sum()
}

/// The instructions that Claude is given when a document may be cited. They come once a request, but
/// any other document may be cut, so each carries them.
fn citations(part: Json<'_>, model: &Model) -> Size {
    let is_cited = part.get("citations").get("enabled").is_true();
    match model.family {
        Family::Claude if is_cited && model.is_since(4, 7) => Size::between(780, 830),
        Family::Claude if is_cited => Size::between(530, 580),
        _ => Size::default(),
    }
}

fn paged(pages: Size, text: Size, shape: (f64, f64), pricer: &Pricer, resolution: Resolution) -> Size {
    let model = &pricer.model;
    let none = Size::default();
    let (introduction, page, text) = match (model.family, resolution) {
        (Family::OpenAi, _) => {
            let is_detailed =
                resolution == Resolution::High || (resolution == Resolution::Auto && model.is_since(5, 6));
            let is_chat = pricer.api == Format::OpenAiChat;
            let introduction = if is_chat { Size::between(210, 250) } else { Size::between(0, 50) };
            (introduction, if is_detailed { OPENAI_DETAILED_PAGE } else { OPENAI_PAGE }, text)
        }
        (Family::Claude, _) if model.is_since(4, 7) => {
            (Size::between(0, 80), Size::between(1_572, 4_800), text)
        }
        (Family::Claude, _) => (Size::between(0, 80), Size::between(1_572, 1_650), text),
        (Family::Gemini, _) if model.is_since(3, 0) => {
            let budget = image::gemini_budget(resolution).unwrap_or(560);
            // Text is documented as added, but recorded counts leave it out.
            (none, Size::between(image::grid(shape, budget), budget), Size::between(0, text.at_most))
        }
        (Family::Gemini, Resolution::Low) => (none, Size::between(66, 258), none),
        (Family::Gemini, _) if model.is_since(2, 5) => (none, Size::exact(258), none),
        (Family::Gemini, _) => (none, Size::between(258, 1_806), none),
        _ => (Size::between(20, 250), Size::between(0, 3_000), text),
    };
    introduction + times(pages, page) + text
}
