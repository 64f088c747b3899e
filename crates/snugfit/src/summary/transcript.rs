//! Entries of a history as plain text, for the summariser to read.

use std::fmt::Write;

use crate::Invalid;
use crate::format::scanned::{Kind, Part, Role, Source};
use crate::request::Request;

pub(super) fn of(request: &Request<'_, '_>, entries: &[usize]) -> Result<String, Invalid> {
    let mut text = String::new();
    for &index in entries {
        let document = request.body.document(index)?;
        let message = request.outline.head.format.wire().message(document.root())?;
        let speaker = match message.role {
            Role::Instruction => "System",
            Role::User => "User",
            Role::Assistant => "Assistant",
            Role::Tool => "Tool",
        };
        message.parts.iter().for_each(|part| write_part(&mut text, speaker, part));
    }
    Ok(text)
}

fn write_part(text: &mut String, speaker: &str, part: &Part<'_>) {
    let _ = match &part.kind {
        Kind::Text(value) | Kind::Data(value) => writeln!(text, "{speaker}: {}", value.text_or_raw()),
        Kind::Call(call) => {
            writeln!(text, "{speaker} calls {}: {}", call.name.text(), call.arguments.text_or_raw())
        }
        Kind::Result(result) => {
            return result.parts.iter().for_each(|part| write_part(text, "Tool result", part));
        }
        Kind::Reasoning(reasoning) if !reasoning.text.is_null() => {
            writeln!(text, "{speaker} thinks: {}", reasoning.text.text_or_raw())
        }
        Kind::Media(media) => match media.source {
            Source::Text(value) => {
                writeln!(text, "{speaker} attaches: {}", value.text_or_raw())
            }
            _ => writeln!(text, "{speaker}: ({})", media.kind.noun()),
        },
        Kind::Passage | Kind::Unknown => writeln!(text, "{speaker}: {}", part.node.raw()),
        Kind::Reasoning(_)
        | Kind::State { .. }
        | Kind::Tools(_)
        | Kind::Reference { .. }
        | Kind::CacheBoundary => {
            return;
        }
    };
}
