//! Adds text to a message, whichever way its content is spelled.

use crate::format::Wire;
use crate::json::{Json, Splice, quote};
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
