//! The full outputs that a fitted request names, for the host to keep.

use crate::Format;
use crate::json::Document;
use crate::outline::output_text;
use crate::output::Handle;
use crate::plan::Plan;
use crate::request::Request;

/// A tool result whose handle a marker names. Keep it before the request is sent.
#[derive(Clone, Copy)]
pub struct NamedOutput<'a> {
    /// The handle in the marker.
    pub handle: Handle,
    /// The entry of the history that holds the full output, if one does.
    entry: Option<&'a str>,
    position: usize,
    format: Format,
}

impl NamedOutput<'_> {
    /// The full output. It is decoded on each call, so ask the store for the handle first.
    ///
    /// `None` where the result is itself part of an output that was kept earlier.
    pub fn text(&self) -> Option<String> {
        let document = Document::index(self.entry?, 0).ok()?;
        let message = self.format.wire().message(document.root()).ok()?;
        Some(output_text(&message.results().nth(self.position)?.parts))
    }
}

impl std::fmt::Debug for NamedOutput<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "NamedOutput({})", self.handle)
    }
}

pub(super) fn named_outputs<'a>(request: &Request<'a, '_>, plan: &Plan) -> Vec<NamedOutput<'a>> {
    let cut = plan
        .kept
        .iter()
        .flat_map(|kept| kept.edit.results.iter().map(|&(position, _)| (kept.index, position)));
    let named = |(index, position): (usize, usize)| {
        let source = request.outline.items[index].results[position].source?;
        let entry = source.is_whole.then(|| request.body.entries[index]);
        Some(NamedOutput { handle: source.handle, entry, position, format: request.outline.head.format })
    };
    cut.filter_map(named).collect()
}
