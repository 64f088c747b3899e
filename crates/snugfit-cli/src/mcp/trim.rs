//! Cuts a JSON value to about a size without changing the type of anything in it.

use std::collections::{BTreeSet, HashMap};

use super::raw::{Raw, array, quote};

/// Values this small are never cut: ids, dates, enumerations and the like.
const SMALL: u64 = 96;
/// Each level reads its text again, so this bounds the time as well as the stack.
const DEEPEST: usize = 32;

/// What the schema turned out to need at one place.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Need {
    pub length: usize,
    pub members: BTreeSet<String>,
    pub whole: bool,
}

/// By JSON Pointer.
pub(super) type Needs = HashMap<String, Need>;

pub(super) struct Trim<'a> {
    pub needs: &'a Needs,
    /// Given a string and the bytes that it may take, shortens it, or leaves that to a plain cut.
    pub shorten_text: &'a dyn Fn(&str, u64) -> Option<String>,
    /// The places that have lost elements, members or characters of their own.
    pub cuts: BTreeSet<String>,
}

impl Trim<'_> {
    pub fn value(&mut self, value: Raw, pointer: &str, bytes: u64) -> String {
        let need = self.needs.get(pointer).cloned().unwrap_or_default();
        if size(value) <= bytes.max(SMALL) || need.whole || pointer.matches('/').count() > DEEPEST {
            value.json().to_owned()
        } else if let Some(elements) = value.elements() {
            self.array(&elements, pointer, bytes, &need)
        } else if value.is_object() {
            self.object(&value.members().0, pointer, bytes, &need)
        } else {
            let text = value.text().and_then(|text| self.text(&text, pointer, bytes, &need));
            text.map_or_else(|| value.json().to_owned(), |text| quote(&text))
        }
    }

    fn text(&mut self, text: &str, pointer: &str, bytes: u64, need: &Need) -> Option<String> {
        let shortened =
            (need.length == 0).then(|| (self.shorten_text)(text, bytes)).flatten().or_else(|| {
                let least = text.char_indices().nth(need.length)?.0;
                let end = text.floor_char_boundary(bytes.saturating_sub(SMALL / 2) as usize).max(least);
                Some(format!("{}[snugfit: {} bytes omitted.]", &text[..end], text.len() - end))
            });
        let shortened = shortened.filter(|shortened| shortened.len() < text.len())?;
        self.cuts.insert(pointer.to_owned());
        Some(shortened)
    }

    fn array(&mut self, elements: &[Raw], pointer: &str, bytes: u64, need: &Need) -> String {
        let fitting = leading_within(elements.iter().map(|element| size(*element) + 1), bytes);
        let kept = &elements[..fitting.max(need.length).max(1).min(elements.len())];
        if kept.len() < elements.len() {
            self.cuts.insert(pointer.to_owned());
        }
        let share = fair_share(kept.iter().map(|element| size(*element)), bytes).unwrap_or(bytes);
        let trim =
            |(index, element): (usize, &Raw)| self.value(*element, &format!("{pointer}/{index}"), share);
        array(&kept.iter().enumerate().map(trim).collect::<Vec<_>>())
    }

    /// A record keeps all its members. A map, with too many for that, keeps its first ones.
    fn object(&mut self, members: &[(Raw, Raw)], pointer: &str, bytes: u64, need: &Need) -> String {
        /// So few members are a record, whatever their size.
        const RECORD: usize = 16;
        let least = members.iter().map(|(key, value)| size(*key) + size(*value).min(2 * SMALL) + 2);
        let leading = leading_within(least, bytes).max(need.length).max(RECORD);
        let named = members.iter().map(|(key, value)| (key.text().unwrap_or_default(), *key, *value));
        let kept =
            named.enumerate().filter(|(index, (name, ..))| *index < leading || need.members.contains(name));
        let kept: Vec<_> = kept.map(|(_, member)| member).collect();
        if kept.len() < members.len() {
            self.cuts.insert(pointer.to_owned());
        }
        let room = bytes.saturating_sub(kept.iter().map(|(_, key, _)| size(*key) + 2).sum());
        let share = fair_share(kept.iter().map(|(.., value)| size(*value)), room).unwrap_or(room);
        let trim = |(name, key, value): (String, Raw, Raw)| {
            let pointer = format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));
            format!("{}:{}", key.json(), self.value(value, &pointer, share))
        };
        format!("{{{}}}", kept.into_iter().map(trim).collect::<Vec<_>>().join(","))
    }
}

fn size(value: Raw) -> u64 {
    value.json().len() as u64
}

/// How many of the first sizes fit in `room`.
fn leading_within(sizes: impl Iterator<Item = u64>, room: u64) -> usize {
    sizes.scan(room, |left, size| left.checked_sub(size).map(|rest| *left = rest)).count()
}

/// The largest limit that brings the sum of `sizes` within `room`, or `None` if they need no limit.
pub(super) fn fair_share(sizes: impl Iterator<Item = u64>, mut room: u64) -> Option<u64> {
    let mut sizes: Vec<_> = sizes.collect();
    sizes.sort_unstable();
    for (settled, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - settled) as u64;
        if *size > share {
            return Some(share);
        }
        room -= size;
    }
    None
}
