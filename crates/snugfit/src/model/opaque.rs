//! Values of unknown meaning. Their text is counted, and their base64 is not: it stands for media
//! or for encrypted text, and either takes far fewer tokens than its encoding would.

use super::Pricer;
use crate::format::scanned::{Media, MediaKind, Source};
use crate::json::{Json, Spacing};
use crate::size::Size;

/// Anything shorter may be an id or a digest, which a model does read.
const SHORTEST_ENCODED: usize = 200;

/// How the base64 of common files starts, or their `data:` URL.
const MEDIA: &[(MediaKind, &[&str])] = &[
    (MediaKind::Image, &["data:image/", "iVBORw0K", "/9j/", "R0lGOD"]),
    (MediaKind::Audio, &["data:audio/", "SUQz", "T2dnUw", "ZkxhQ"]),
    (MediaKind::Video, &["data:video/"]),
    (MediaKind::Document, &["data:", "JVBERi"]),
];

pub(super) fn size(value: Json<'_>, pricer: &Pricer) -> Size {
    if value.is_string() || value.is_null() {
        return encoded(value, pricer).unwrap_or_else(|| pricer.text(&value.text()));
    }
    let (mut text, mut hidden) = (String::new(), Size::default());
    let mut keep = |_, value| encoded(value, pricer).map(|size| hidden += size).is_none();
    value.render_into(&mut text, Spacing::Compact, &mut keep);
    pricer.text(&text) + hidden
}

/// The size of what a string encodes, if it is base64.
fn encoded(value: Json<'_>, pricer: &Pricer) -> Option<Size> {
    if !value.is_string() || value.raw().len() < SHORTEST_ENCODED {
        return None;
    }
    let text = value.text();
    let payload = text.strip_prefix("data:").and_then(|url| url.split_once(',')).map_or(&*text, |url| url.1);
    let is_base64 = payload.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/-_=".contains(&byte))
        && payload.bytes().any(|byte| byte.is_ascii_uppercase())
        && payload.bytes().any(|byte| byte.is_ascii_lowercase());
    if !is_base64 || text.len() < SHORTEST_ENCODED {
        return None;
    }
    let known = MEDIA.iter().find(|(_, starts)| starts.iter().any(|start| text.starts_with(start)));
    Some(match known {
        Some(&(kind, _)) => pricer.media(&Media::new(kind, Source::Inline(value))),
        // Four characters hold three bytes, and a token is four bytes of prose or two of dense text.
        None => Size::between(payload.len() as u64 * 3 / 16, payload.len() as u64 * 3 / 8),
    })
}
