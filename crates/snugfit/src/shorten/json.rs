//! JSON: the first whole elements of the largest arrays, and the fields around them.

use super::{About, Style, text};
use crate::json::{Document, Json, quote, span};
use crate::marker;
use crate::size::ceiling;

/// About what a marker takes, with its quotes and comma.
const MARKER_BYTES: usize = 48;
/// The least that is worth showing of a value that does not fit whole.
const LEAST_BYTES: usize = 2 * MARKER_BYTES;
/// Below this many levels, a value that does not fit is omitted whole. It bounds the stack.
const DEEPEST: usize = 24;

/// Keeps about `bytes` of an object or array, as a value of the same kind.
pub(super) fn shorten(root: Json<'_>, bytes: usize, about: &mut About<'_>) -> String {
    let mut writer = Writer { output: String::with_capacity(bytes), about };
    let room = bytes.saturating_sub(writer.about.0.len());
    writer.value(root, room, 0);
    writer.output
}

struct Writer<'w, 'a> {
    output: String,
    about: &'w mut About<'a>,
}

impl Writer<'_, '_> {
    fn value(&mut self, value: Json<'_>, room: usize, depth: usize) {
        let raw = value.raw();
        if raw.len() <= room || (depth > 0 && raw.len() <= LEAST_BYTES) {
            self.output.push_str(raw);
        } else if value.is_array() && depth < DEEPEST {
            self.array(value, room, depth + 1);
        } else if value.is_object() && depth < DEEPEST {
            self.object(value, room, depth + 1);
        } else if value.is_string() {
            self.string(value, room, depth + 1);
        } else {
            self.output.push_str(&quote(&marker::omitted(raw.len(), "character", self.about.take())));
        }
    }

    /// Tools often return JSON inside a string. That stays JSON too.
    fn string(&mut self, value: Json<'_>, room: usize, depth: usize) {
        let text = value.text();
        let unescaped_room = (room as u64 * text.len() as u64 / value.raw().len() as u64) as usize;
        let shortened = match Document::parse(&text).filter(|_| depth < DEEPEST) {
            Some(inner) => {
                let mut writer = Writer { output: String::new(), about: self.about };
                writer.value(inner.root(), unescaped_room, depth);
                writer.output
            }
            None => text::shorten(&text, unescaped_room + self.about.0.len(), Style::ToolOutput, self.about),
        };
        self.output.push_str(&quote(&shortened));
    }

    fn array(&mut self, array: Json<'_>, room: usize, depth: usize) {
        let raw = array.raw();
        let room = room.saturating_sub(MARKER_BYTES);
        let end_of = |element: &Json<'_>| span(raw, element.raw()).end;
        let whole = array.elements().take_while(|element| end_of(element) <= room);
        let (mut shown, end) = whole.fold((0, 1), |(shown, _), element| (shown + 1, end_of(&element)));
        self.output.push_str(&raw[..end]);
        // Part of the next element is better than leaving most of the room empty.
        if let Some(next) =
            array.elements().nth(shown).filter(|_| end < room / 2 && room - end >= LEAST_BYTES)
        {
            self.output.push_str(if shown > 0 { "," } else { "" });
            self.value(next, room - end, depth);
            shown += 1;
        }
        self.close(shown, array.elements().count(), "item", "]");
    }

    fn object(&mut self, object: Json<'_>, room: usize, depth: usize) {
        let members: Vec<_> = object.members().collect();
        let overhead = |key: Json<'_>| key.raw().len() + 2;
        let least = |&(key, value): &(Json<'_>, Json<'_>)| overhead(key) + value.raw().len().min(LEAST_BYTES);
        if members.iter().map(least).sum::<usize>() > room {
            return self.many_members(object, &members, room, depth);
        }
        let for_values = room - members.iter().map(|&(key, _)| overhead(key)).sum::<usize>();
        let sizes = members.iter().map(|(_, value)| value.raw().len() as u64).collect();
        let share = ceiling(for_values as u64, sizes).min(for_values as u64) as usize;
        self.members(&members, share, depth);
        self.output.push('}');
    }

    /// An object with too many members for each to show is a table. Its first rows stay whole.
    fn many_members(
        &mut self,
        object: Json<'_>,
        members: &[(Json<'_>, Json<'_>)],
        room: usize,
        depth: usize,
    ) {
        let room = room.saturating_sub(MARKER_BYTES);
        let fits = |(_, value): &&(Json<'_>, Json<'_>)| span(object.raw(), value.raw()).end <= room;
        let has_room_for_one = members.first().is_some_and(|(key, _)| key.raw().len() + LEAST_BYTES <= room);
        let shown = members.iter().take_while(fits).count().max(has_room_for_one.into());
        self.members(&members[..shown], room, depth);
        self.close(shown, members.len(), "field", "}");
    }

    fn members(&mut self, members: &[(Json<'_>, Json<'_>)], room_each: usize, depth: usize) {
        self.output.push('{');
        for (position, (key, value)) in members.iter().enumerate() {
            self.output.extend([if position > 0 { "," } else { "" }, key.raw(), ":"]);
            self.value(*value, room_each, depth);
        }
    }

    fn close(&mut self, shown: usize, all: usize, noun: &str, bracket: &str) {
        if shown < all {
            let marker = quote(&marker::first_of(shown, all, noun, self.about.take()));
            let key = if bracket == "}" { quote(marker::DATA_KEY) + ":" } else { String::new() };
            self.output.extend([if shown > 0 { "," } else { "" }, &key, &marker]);
        }
        self.output.push_str(bracket);
    }
}
