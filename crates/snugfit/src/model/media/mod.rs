//! Media costs by formula, never by the length of its encoding.
//!
//! `payload`, `pdf` and `clip` measure a file. `image`, `document` and `timed` price the measurements.

mod clip;
mod document;
mod image;
mod payload;
mod pdf;
mod timed;

pub(super) use self::document::annotations;
use self::payload::Payload;
use super::Pricer;
use crate::format::scanned::{Media, MediaKind, Source};
use crate::size::Size;

/// OpenAI's `detail` or Gemini's media resolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Resolution {
    Auto,
    Low,
    Medium,
    High,
    Highest,
}

impl Resolution {
    /// Reads a name such as `low` or `MEDIA_RESOLUTION_LOW`.
    fn named(name: &str) -> Self {
        match name.to_ascii_lowercase().trim_start_matches("media_resolution_") {
            "low" => Self::Low,
            "medium" => Self::Medium,
            "high" => Self::High,
            "original" | "ultra_high" => Self::Highest,
            _ => Self::Auto,
        }
    }
}

/// What a part costs, with the markers that the model puts around it.
pub(super) fn size(media: &Media<'_>, pricer: &Pricer) -> Size {
    let model = &pricer.model;
    let resolution = match Resolution::named(&media.detail.text()) {
        Resolution::Auto => Resolution::named(&pricer.media_resolution),
        own => own,
    };
    let payload = match media.source {
        Source::Inline(data) => Some(Payload::new(data.text())),
        Source::Text(text) => return document::plain(pricer.opaque(text), model),
        Source::Elsewhere => None,
    };
    let payload = payload.as_ref();
    match media.kind {
        MediaKind::Image => image::size(payload.and_then(image::dimensions), model, resolution),
        MediaKind::Document => document::size(payload, pricer, resolution),
        MediaKind::Audio => timed::audio(payload, model),
        MediaKind::Video => timed::video(payload, model, resolution, media.frame_rate),
    }
}

/// The cost of `count` things, where both the count and the cost of each have an upper bound.
fn times(count: Size, each: Size) -> Size {
    Size::between(count.tokens * each.tokens, count.at_most * each.at_most)
}
