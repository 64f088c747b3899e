use std::borrow::Cow;
use std::ops::Range;

use super::span;

/// Edits to a JSON text. Each names its place by a slice of that text, and none may overlap another.
pub(crate) struct Splice<'a> {
    text: &'a str,
    edits: Vec<(Range<usize>, Option<Cow<'a, str>>)>,
}

impl<'a> Splice<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, edits: Vec::new() }
    }

    pub fn replace(&mut self, old: &str, new: impl Into<Cow<'a, str>>) {
        self.edits.push((span(self.text, old), Some(new.into())));
    }

    /// Removes a run of elements or members, with the comma that it leaves over.
    pub fn remove(&mut self, old: &str) {
        self.edits.push((span(self.text, old), None));
    }

    pub fn insert_before(&mut self, anchor: &str, new: impl Into<Cow<'a, str>>) {
        self.replace(&anchor[..0], new);
    }

    /// Adds an element or member at the end of an array or object.
    pub fn append(&mut self, container: &str, new: &str) {
        let comma = if is_empty(container) { "" } else { "," };
        self.insert_before(&container[container.len() - 1..], format!("{comma}{new}"));
    }

    pub fn finish(mut self) -> Cow<'a, str> {
        if self.edits.is_empty() {
            return Cow::Borrowed(self.text);
        }
        self.edits.sort_by_key(|(old, _)| (old.start, old.end));
        let added: usize = self.edits.iter().filter_map(|(_, new)| new.as_deref()).map(str::len).sum();
        let removed: usize = self.edits.iter().map(|(old, _)| old.len()).sum();
        let mut output = String::with_capacity(self.text.len() + added - removed);
        let mut at = 0;
        for (old, new) in &self.edits {
            output.push_str(&self.text[at.min(old.start)..old.start]);
            at = old.end;
            if let Some(new) = new {
                output.push_str(new);
            } else if let Some(before) = output.trim_ascii_end().strip_suffix(',') {
                output.truncate(before.len());
            } else if let Some(after) = self.text[at..].trim_ascii_start().strip_prefix(',') {
                at = self.text.len() - after.trim_ascii_start().len();
            }
        }
        output.push_str(&self.text[at..]);
        Cow::Owned(output)
    }
}

fn is_empty(container: &str) -> bool {
    container[1..].trim_ascii_start().len() == 1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Document;

    #[test]
    fn any_set_of_elements_can_be_removed() {
        let text = "[ 0 , 1,2 ,\n3 ]";
        let document = Document::parse(text).unwrap();
        for set in 0..16 {
            let mut splice = Splice::new(text);
            let goes = |index: usize| set & (1 << index) != 0;
            for (_, element) in document.root().elements().enumerate().filter(|(index, _)| goes(*index)) {
                splice.remove(element.raw());
            }
            let left: Vec<usize> = serde_json::from_str(&splice.finish()).unwrap();
            assert_eq!(left, (0..4).filter(|&index| !goes(index)).collect::<Vec<_>>());
        }
    }
}
