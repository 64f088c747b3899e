//! Applies an edit to one entry of the history.

use super::parts::PartWriter;
use crate::format::scanned::{Kind, Message, Part};
use crate::json::Document;
use crate::outline::Head;
use crate::plan::{Edit, ResultCut};
use crate::shorten::Style;
use crate::{Invalid, marker};

pub(super) fn edit(entry: &str, edit: &Edit, head: &Head) -> Result<String, Invalid> {
    let document = Document::index(entry, 0)?;
    let message = head.format.wire().message(document.root())?;
    let mut writer = PartWriter::new(entry, head);
    let results: Vec<_> = message.results().collect();
    for &(position, cut) in &edit.results {
        let parts: Vec<&Part<'_>> = results[position].parts.iter().collect();
        match cut {
            ResultCut::Cap(limit) => writer.shorten(&parts, limit, Style::ToolOutput),
            ResultCut::Clear(_) => writer.clear(&parts),
        }
    }
    let is_input = |part: &&Part<'_>| matches!(part.kind, Kind::Text(_) | Kind::Media(_));
    let input: Vec<&Part<'_>> = message.parts.iter().filter(is_input).collect();
    if let Some(limit) = edit.input_limit {
        writer.shorten(&input, limit, Style::Prose);
    } else if edit.drop_media {
        writer.drop_media(&input);
    }
    if edit.drop_reasoning {
        drop_reasoning(&message, &mut writer);
    }
    Ok(writer.finish())
}

fn drop_reasoning(message: &Message<'_>, writer: &mut PartWriter<'_>) {
    let is_reasoning = |part: &&Part<'_>| matches!(part.kind, Kind::Reasoning(_));
    let reasoning: Vec<&Part<'_>> = message.parts.iter().filter(is_reasoning).collect();
    if reasoning.len() == message.parts.len() {
        writer.replace_all(&reasoning, marker::REASONING_REMOVED);
    } else {
        reasoning.iter().for_each(|part| writer.remove(part));
    }
}
