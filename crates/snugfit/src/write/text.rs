//! Adds text to a message, whichever way its content is spelled.

use crate::Invalid;
use crate::format::Wire;
use crate::format::scanned::Kind;
use crate::json::{Document, Json, Splice, quote};
use crate::note::SEPARATOR;

/// `own` and `added` as one text.
pub(super) fn join(own: &str, added: &str) -> String {
    if own.is_empty() { added.to_owned() } else { [own, SEPARATOR, added].concat() }
}

/// Adds `text` after the `content` of `entry`.
pub(super) fn append(
    splice: &mut Splice<'_>,
    entry: Json<'_>,
    content: Json<'_>,
    text: &str,
    cache_marker: Option<&str>,
    wire: &dyn Wire,
) {
    let part = || wire.text_part(text, cache_marker);
    if content.is_array() {
        return splice.append(content.raw(), &part());
    }
    let own = content.text();
    let new_content = if content.is_object() {
        format!("[{},{}]", content.raw(), part())
    } else if !wire.joins_text() && !own.is_empty() {
        format!("[{},{}]", wire.text_part(&own, None), part())
    } else if !wire.joins_text() || cache_marker.is_some() {
        format!("[{}]", wire.text_part(&join(&own, text), cache_marker))
    } else if own.is_empty() {
        quote(text)
    } else {
        // The user's own words keep their spelling.
        [&content.raw()[..content.raw().len() - 1], &quote(&[SEPARATOR, text].concat())[1..]].concat()
    };
    if content.raw().is_empty() {
        splice.append(entry.raw(), &format!("{}:{new_content}", quote(wire.content_field())));
    } else {
        splice.replace(content.raw(), new_content);
    }
}

/// `entry` with `text` ahead of the user's own parts, and after any tool results, which come first.
pub(super) fn prepend(entry: &str, text: &str, wire: &dyn Wire) -> Result<String, Invalid> {
    let document = Document::index(entry, 0)?;
    let message = wire.message(document.root())?;
    let (content, mut splice) = (message.content, Splice::new(entry));
    let first = message
        .parts
        .iter()
        .find(|part| matches!(part.kind, Kind::Text(_) | Kind::Media(_)) && !part.is_attached());
    match first.map(|part| part.node.raw()) {
        Some(part) if content.is_array() => splice.insert_before(part, wire.text_part(text, None) + ","),
        Some(part) if content.is_object() => {
            splice.replace(part, format!("[{},{part}]", wire.text_part(text, None)))
        }
        Some(string) => {
            let ahead = quote(&[text, SEPARATOR].concat());
            splice.replace(&string[..1], ahead[..ahead.len() - 1].to_owned());
        }
        None => append(&mut splice, document.root(), content, text, None, wire),
    }
    Ok(splice.finish().into_owned())
}
