//! Applies an edit to one entry of the history.

use std::borrow::Cow;

use super::parts::PartWriter;
use crate::format::scanned::{Kind, Message, Part};
use crate::json::{Document, Json};
use crate::outline::{Head, Item};
use crate::output::{Handle, Source};
use crate::plan::{Edit, InputCut, ResultCut};
use crate::shorten::Style;
use crate::size::Weight;
use crate::{Invalid, marker};

/// What to do to a group of parts: those of one tool result, or a user's own.
#[derive(Clone, Copy)]
enum Cut<'e> {
    Cap(Weight, Option<Source>),
    /// With the tokens that go.
    Clear(Weight, u64, Option<Handle>),
    Input(&'e InputCut),
    DropMedia,
    DropPassages,
}

/// `item` is the outline of the entry as it arrived.
pub(super) fn edit(entry: Json<'_>, item: &Item, edit: &Edit, head: &Head) -> Result<String, Invalid> {
    let message = head.format.wire().message(entry)?;
    let cuts = cuts(&message, item, edit);

    // Attached media cannot turn into text where it stands. It goes first, and leaves its marker in
    // the text beside it, which the second pass may then shorten.
    let mut writer = PartWriter::new(entry.raw(), head, edit);
    for (parts, cut) in cuts.iter().filter(|(parts, _)| parts.iter().any(|part| part.is_attached())) {
        let limit = match cut {
            Cut::Cap(limit, _) | Cut::Input(InputCut { limit, .. }) => *limit,
            _ => Weight::default(),
        };
        writer.detach(entry, &message, parts, limit);
    }
    if let Cow::Owned(detached) = writer.finish() {
        return self::edit(Document::index(&detached, 0)?.root(), item, edit, head);
    }

    let mut writer = PartWriter::new(entry.raw(), head, edit);
    for (parts, cut) in cuts {
        match cut {
            Cut::Cap(limit, source) => writer.shorten(&parts, limit, Style::ToolOutput, None, source),
            Cut::Clear(limit, tokens, handle) => writer.clear(&parts, limit, tokens, handle),
            Cut::Input(cut) => writer.shorten(&parts, cut.limit, Style::Prose, cut.summary.as_deref(), None),
            Cut::DropPassages => writer.replace_all(&parts, &marker::passages_omitted(parts.len())),
            Cut::DropMedia => writer.drop_media(&parts),
        }
    }
    if edit.drop_citations {
        message.parts.iter().for_each(|part| writer.drop_citations(part));
    }
    if edit.drop_reasoning {
        drop_reasoning(&message, &mut writer);
    }
    Ok(writer.finish().into_owned())
}

fn cuts<'m, 'a>(message: &'m Message<'a>, item: &Item, edit: &'m Edit) -> Vec<(Vec<&'m Part<'a>>, Cut<'m>)> {
    let results: Vec<_> = message.results().collect();
    let on_results = edit.results.iter().map(|&(position, cut)| {
        let result = &item.results[position];
        let cut = match cut {
            ResultCut::Cap(limit) => Cut::Cap(limit, result.source),
            ResultCut::Clear(limit) => {
                Cut::Clear(limit, result.cost.tokens, result.source.map(|source| source.handle))
            }
        };
        (results[position].parts.iter().collect(), cut)
    });
    let input =
        || message.parts.iter().filter(|part| matches!(part.kind, Kind::Text(_) | Kind::Media(_))).collect();
    let shorten = edit.input.as_ref().map(Cut::Input);
    let on_input = shorten.or(edit.drop_media.then_some(Cut::DropMedia)).map(|cut| (input(), cut));
    let passages = message.parts.iter().filter(|part| matches!(part.kind, Kind::Passage));
    let on_passages = edit.passages.map(|kept| (passages.skip(kept).collect(), Cut::DropPassages));
    on_results.chain(on_input).chain(on_passages).collect()
}

fn drop_reasoning(message: &Message<'_>, writer: &mut PartWriter<'_>) {
    let reasoning: Vec<&Part<'_>> =
        message.parts.iter().filter(|part| matches!(part.kind, Kind::Reasoning(_))).collect();
    if message.is_all_reasoning() {
        writer.replace_all(&reasoning, marker::REASONING_REMOVED);
    } else {
        reasoning.iter().for_each(|part| writer.remove(part));
    }
}
