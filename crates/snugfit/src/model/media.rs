//! Media costs by formula, never by the length of its encoding.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Family;
use crate::format::scanned::{Media, MediaKind, Source};
use crate::size::Size;

pub(super) fn size(media: &Media<'_>, family: Family) -> Size {
    let bytes = match media.source {
        Source::Inline(data) => STANDARD.decode(data.text().rsplit(',').next().unwrap_or_default()).ok(),
        _ => None,
    };
    if media.kind != MediaKind::Image {
        let tokens = bytes.map_or(0, |bytes| bytes.len() as u64 / 50).max(1500);
        return Size::between(tokens, 2 * tokens);
    }
    let dimensions = bytes.and_then(|bytes| imagesize::blob_size(&bytes).ok());
    let (width, height) = dimensions.map_or((2048.0, 768.0), |size| (size.width as f64, size.height as f64));
    Size::exact(match family {
        Family::OpenAi if media.detail.text() == "low" => 85,
        Family::OpenAi => {
            let scale = (2048.0 / width.max(height)).min(768.0 / width.min(height)).min(1.0);
            85 + 170 * ((width * scale / 512.0).ceil() * (height * scale / 512.0).ceil()) as u64
        }
        _ => ((width / 28.0).ceil() * (height / 28.0).ceil()).min(1568.0) as u64,
    })
}
