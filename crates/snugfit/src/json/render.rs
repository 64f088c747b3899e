//! One spelling for each value, since a provider parses JSON before a model sees it.

use super::{Document, Json, quote};

/// What follows the commas and colons of rendered JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spacing {
    Compact,
    /// One space, as Python writes it.
    Spaced,
}

impl Spacing {
    pub fn comma(self) -> &'static str {
        if self == Self::Spaced { ", " } else { "," }
    }

    pub fn colon(self) -> &'static str {
        if self == Self::Spaced { ": " } else { ":" }
    }
}

impl<'a> Json<'a> {
    /// The value with members in their given order and no needless escapes. Empty when it is absent.
    pub fn render(self, spacing: Spacing) -> String {
        let mut output = String::with_capacity(self.raw().len());
        self.render_into(&mut output, spacing, &mut |_, _| true);
        output
    }

    /// Renders the value without the members and elements, at any depth, that `keep` turns down. It is
    /// given each key, which is absent for an element, and each value.
    pub fn render_into(
        self,
        output: &mut String,
        spacing: Spacing,
        keep: &mut impl FnMut(Self, Self) -> bool,
    ) {
        if self.is_object() || self.is_array() {
            output.push(if self.is_object() { '{' } else { '[' });
            let mut separator = "";
            for (key, value) in self.members().chain(self.elements().map(|value| (Self::default(), value))) {
                if !keep(key, value) {
                    continue;
                }
                output.push_str(std::mem::replace(&mut separator, spacing.comma()));
                if key.is_string() {
                    key.render_into(output, spacing, keep);
                    output.push_str(spacing.colon());
                }
                value.render_into(output, spacing, keep);
            }
            output.push(if self.is_object() { '}' } else { ']' });
        } else if memchr::memchr(b'\\', self.raw().as_bytes()).is_some() {
            output.push_str(&quote(&self.text()));
        } else {
            output.push_str(self.raw());
        }
    }

    /// Reads a value that some formats give as itself and others as a string of JSON. A string that
    /// holds no object or array is read as the string that it is.
    pub fn unwrapped<T>(self, read: impl FnOnce(Json<'_>) -> T) -> T {
        let text = self.text();
        let is_container = text.trim_ascii_start().starts_with(['{', '[']);
        match is_container.then(|| Document::index(&text, 0)) {
            Some(Ok(document)) => read(document.root()),
            _ => read(self),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_does_not_show() {
        let document = Document::parse(r#"{ "\u0061" : [1 ,"caf\u00e9\/\n", { }], "b":"[1, 2]" }"#).unwrap();
        let root = document.root();
        assert_eq!(root.render(Spacing::Compact), r#"{"a":[1,"café/\n",{}],"b":"[1, 2]"}"#);
        assert_eq!(root.get("a").render(Spacing::Spaced), r#"[1, "café/\n", {}]"#);
        assert_eq!(root.get("b").unwrapped(|value| value.render(Spacing::Compact)), "[1,2]");
    }
}
