//! Steps stay or go whole, in order, and what stays is what was there.

use super::MARKER;
use super::omission::only_omits;
use crate::{Message, Role};

/// Words from the marker that opens the note for dropped steps.
pub(super) const NOTE: &str = "removed here to fit";

/// A user's text up to the note that was joined to it, if any.
pub(super) fn before_note(text: &str) -> &str {
    text.split_once(NOTE)
        .and_then(|(start, _)| start.rsplit_once(MARKER))
        .map_or(text, |(own, _)| own.trim_end())
}

/// Takes two valid histories. Less their system messages, each is an opening and then pairs of a
/// reply and its answer.
pub(super) fn compare(before: &[Message], after: &[Message]) -> Result<(), String> {
    let (before, after) = (dialogue(before), dialogue(after));
    same_message(before[0], after[0])?;

    let mut originals = before[1..].chunks(2);
    for step in after[1..].chunks(2) {
        let Some(original) = originals.find(|original| same_reply(original[0], step[0])) else {
            return Err(format!(
                "a reply is new, edited or out of order: {:.300}",
                format!("{:?}", step[0].parts)
            ));
        };
        same_message(original[0], step[0])?;
        same_message(original[1], step[1])?;
        ensure!(
            step[0].thinking().is_none_or(|kept| Some(kept) == original[0].thinking()),
            "thinking was edited"
        );
    }
    ensure!(
        originals.next().is_none_or(|_| before[before.len() - 1].results().next().is_none()),
        "the newest exchange went"
    );
    ensure!(
        after.len() == before.len()
            || after.iter().flat_map(|message| message.texts()).any(|text| text.contains(NOTE)),
        "steps went without a note"
    );
    Ok(())
}

fn dialogue(messages: &[Message]) -> Vec<&Message> {
    messages.iter().filter(|message| message.role != Role::System).collect()
}

/// A reply is known by its calls, arguments and all, or else by its first word.
fn same_reply(original: &Message, shown: &Message) -> bool {
    let first_word = |message: &Message| Some(message.texts().next()?.split(':').next()?.to_owned());
    original.calls().eq(shown.calls())
        && (shown.calls().next().is_some() || first_word(original) == first_word(shown))
}

fn same_message(original: &Message, shown: &Message) -> Result<(), String> {
    for (original, shown) in original.results().zip(shown.results()) {
        // The stub for an image follows the text, as a block of its own.
        let lost_images = original.images != shown.images;
        let stub = shown.text.rsplit_once(MARKER).filter(|_| lost_images);
        ensure!(
            !lost_images || (stub.is_some() && shown.images.is_empty()),
            "a result's image went without a marker"
        );
        match stub.and_then(|(text, _)| text.strip_suffix('\n')) {
            Some(text) => only_omits(&original.text, text)?,
            None => only_omits(&original.text, &shown.text)?,
        }
    }

    let own_text = |message: &Message| message.texts().map(before_note).collect::<Vec<_>>().join("\n");
    let (original_text, shown_text) = (own_text(original), own_text(shown));
    ensure!(
        original.images().eq(shown.images())
            || (shown.images().next().is_none() && shown_text.contains(MARKER)),
        "an image went without a marker"
    );
    only_omits(original_text.trim_end(), shown_text.trim_end())
}
