//! An entry's size, and enough of its text to know it by.

use crate::Invalid;
use crate::format::scanned::{Kind, Part};
use crate::marker::PREFIX;
use crate::request::Request;

/// Bytes of an excerpt: from the start, from snugfit's first marker, and from the end.
const HEAD: usize = 280;
const MARKED: usize = 240;
const TAIL: usize = 120;

/// An entry at one side of a fit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// Its size.
    pub tokens: u64,
    /// Its start, snugfit's first marker in it and its end, with `…` for each gap. It is not escaped.
    pub excerpt: String,
}

impl Snapshot {
    pub(super) fn of(request: &Request<'_, '_>, index: usize) -> Result<Self, Invalid> {
        let document = request.body.document(index)?;
        let message = request.outline.head.format.wire().message(document.root())?;
        let tokens = request.outline.items[index].tokens() + request.outline.reminder_cost(index).tokens;
        Ok(Self { tokens, excerpt: excerpt(&text_of(&message.parts)) })
    }
}

fn text_of(parts: &[Part<'_>]) -> String {
    let texts = parts.iter().map(|part| match &part.kind {
        Kind::Text(value) | Kind::Data(value) => value.text_or_raw().into_owned(),
        Kind::Call(call) => format!("{}({})", call.name.text(), call.arguments.text_or_raw()),
        Kind::Result(result) => text_of(&result.parts),
        Kind::Media(media) => format!("({})", media.kind.noun()),
        Kind::Reasoning(_) => "(reasoning)".into(),
        Kind::CacheBoundary => String::new(),
        _ => part.node.raw().into(),
    });
    texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

fn excerpt(text: &str) -> String {
    if text.len() <= HEAD + TAIL {
        return text.into();
    }
    let marked = text.find(PREFIX).map(|start| {
        let line = text[start..].find('\n').unwrap_or(MARKED);
        start..start + line.min(MARKED)
    });
    let (mut excerpt, mut shown) = (String::new(), 0);
    for piece in [Some(0..HEAD), marked, Some(text.len() - TAIL..text.len())].into_iter().flatten() {
        let [start, end] = [piece.start, piece.end].map(|at| text.floor_char_boundary(at).max(shown));
        if start > shown {
            excerpt.push_str("\n…\n");
        }
        excerpt.push_str(&text[start..end]);
        shown = end;
    }
    excerpt
}
