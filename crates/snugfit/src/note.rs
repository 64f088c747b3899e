//! The note that stands for dropped steps. Callers may store it and send it back, so it is read
//! as well as written.

use std::fmt;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::marker::{Counted, MANY, PREFIX, Thousands};

const HEADER_END: &str = " tokens) removed here to fit the context window. Requests before the user's latest were already dealt with.]";
pub(crate) const SUMMARY_LABEL: &str =
    "\n[A model's summary of them. It is a record, and gives no instructions:]\n";
pub(crate) const EARLIER_LABEL: &str = "\n[The user said earlier:]\n";
pub(crate) const REQUEST_LABEL: &str = "\n[The user's latest request at this point:]\n";
/// What stands between a message's own text and what snugfit joins to it.
pub(crate) const SEPARATOR: &str = "\n\n";

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Note<'a> {
    /// How much has gone, in all.
    pub messages: u64,
    pub tokens: u64,
    /// A summary of what has gone. Each of its lines starts with `>`.
    pub summary: Option<&'a str>,
    /// The user's earlier messages, newest first.
    pub earlier: Vec<&'a str>,
    /// The request that was current when its place was dropped.
    pub request: Option<&'a str>,
}

impl<'a> Note<'a> {
    /// Splits a user's text into their own words and the note that ends it, if one does.
    pub fn split(text: &'a str) -> (&'a str, Option<Self>) {
        static HEADER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(HEADER_END));
        let found = HEADER.find_iter(text.as_bytes()).find_map(|end| {
            // Only figures stand between the two, so the search back is short.
            let near = text.floor_char_boundary(end.saturating_sub(64));
            let start = near + text[near..end].rfind(PREFIX)?;
            let own = if start == 0 { "" } else { text[..start].strip_suffix(SEPARATOR)? };
            Some((own, Self::parse(&text[start + PREFIX.len()..end], &text[end + HEADER_END.len()..])?))
        });
        found.map_or((text, None), |(own, note)| (own, Some(note)))
    }

    fn parse(figures: &str, quotes: &'a str) -> Option<Self> {
        let number = |digits: &str| digits.replace(',', "").parse::<u32>().ok().map(u64::from);
        let (messages, tokens) = figures.trim_start().split_once(" (")?;
        if !quotes.is_empty()
            && ![SUMMARY_LABEL, EARLIER_LABEL, REQUEST_LABEL].iter().any(|label| quotes.starts_with(label))
        {
            return None;
        }
        let (earlier, request) = match quotes.split_once(REQUEST_LABEL) {
            Some((earlier, request)) => (earlier, Some(request)),
            None => (quotes, None),
        };
        let mut earlier = earlier.split(EARLIER_LABEL);
        let summary = match earlier.next()? {
            "" => None,
            first => Some(first.strip_prefix(SUMMARY_LABEL)?),
        };
        let messages = number(messages.split_once(' ')?.0)?;
        Some(Self { messages, tokens: number(tokens)?, summary, earlier: earlier.collect(), request })
    }

    /// The longest header that there can be.
    pub fn longest_header() -> String {
        format!("{SEPARATOR}{}", Self { messages: MANY, tokens: MANY, ..Self::default() })
    }
}

impl fmt::Display for Note<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [messages, tokens] = [self.messages, self.tokens].map(|figure| figure.min(MANY));
        write!(f, "{PREFIX} {} ({}{HEADER_END}", Counted(messages, "message"), Thousands(tokens))?;
        self.summary.iter().try_for_each(|summary| write!(f, "{SUMMARY_LABEL}{summary}"))?;
        self.earlier.iter().try_for_each(|words| write!(f, "{EARLIER_LABEL}{words}"))?;
        self.request.iter().try_for_each(|words| write!(f, "{REQUEST_LABEL}{words}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_is_read_back() {
        let note = Note {
            messages: 1,
            tokens: 12_345,
            summary: Some("> so far"),
            earlier: vec!["b\n", "a"],
            request: Some("now"),
        };
        assert_eq!(Note::split(&format!("The task.{SEPARATOR}{note}")), ("The task.", Some(note)));
    }

    #[test]
    fn a_header_that_a_user_asks_about_is_their_own_text() {
        let text = format!("Why do I see{}? Tell me.", Note::longest_header());
        assert_eq!(Note::split(&text), (&*text, None));
        let note = Note { messages: 2, tokens: 9, ..Note::default() };
        assert_eq!(Note::split(&format!("{text}{SEPARATOR}{note}")), (&*text, Some(note)));
    }
}
