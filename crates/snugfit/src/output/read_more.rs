//! One call of the `read_more` tool.

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::Range;

use super::pattern::Pattern;
use super::{Answer, Handle, LARGEST_WHOLE, OutputBudget, as_json, page, pointer, search};
use crate::json::{Document, Json};
use crate::{Invalid, InvalidKind};

/// A kept output, which may be too large to read at once.
pub trait Stored {
    /// Why it could not be read.
    type Error;

    /// How many bytes can be read.
    fn size(&self) -> u64;

    /// How many bytes followed those, and were not kept.
    fn lost(&self) -> u64 {
        0
    }

    /// The bytes in `range`, which is within the size.
    fn read(&self, range: Range<u64>) -> Result<Cow<'_, [u8]>, Self::Error>;
}

impl Stored for [u8] {
    type Error = Infallible;

    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, range: Range<u64>) -> Result<Cow<'_, [u8]>, Infallible> {
        Ok(Cow::Borrowed(&self[range.start as usize..range.end as usize]))
    }
}

/// The arguments of `read_more`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadMore {
    /// Which output.
    pub handle: Handle,
    /// Text to find, in any case. The answer has the matching lines, or whole JSON elements.
    pub search: Option<String>,
    /// A JSON pointer to the part to read or search.
    pub pointer: Option<String>,
    /// Where to go on from: bytes, or in a search, matches.
    pub offset: u64,
    /// Asks for a smaller answer than the budget allows.
    pub max_tokens: Option<u64>,
}

impl ReadMore {
    /// Asks for the first page.
    pub fn new(handle: Handle) -> Self {
        Self { handle, search: None, pointer: None, offset: 0, max_tokens: None }
    }

    /// Reads a model's arguments, a JSON object. Null and the empty string mean "not given".
    ///
    /// # Errors
    /// Says what to send instead. [`Answer::from`] words it for the model.
    pub fn parse(arguments: &str) -> Result<Self, Invalid> {
        let document = Document::parse(arguments).filter(|document| document.root().is_object());
        let document =
            document.ok_or_else(|| fault("", "the arguments must be a JSON object with a `handle`"))?;
        let mut query = Self::new(document.root().get("handle").text().parse()?);
        for (name, value) in document.root().members() {
            let text = value.text_or_raw();
            match &*name.text() {
                _ if text.is_empty() => {}
                "handle" => {}
                "search" => query.search = Some(text.into_owned()),
                "pointer" => query.pointer = Some(text.into_owned()),
                "offset" => query.offset = number("offset", value)?,
                "max_tokens" => {
                    query.max_tokens = Some(number("max_tokens", value)?).filter(|&most| most > 0)
                }
                _ => {
                    return Err(fault(
                        "",
                        "the only arguments are handle, search, pointer, offset and max_tokens",
                    ));
                }
            }
        }
        Ok(query)
    }

    /// Answers from `output`, which is the one that the handle names, within `budget`.
    ///
    /// # Errors
    /// Only if `output` cannot be read. A question that has no answer gets one that says so.
    pub fn answer<S: Stored + ?Sized>(&self, output: &S, budget: &OutputBudget) -> Result<Answer, S::Error> {
        let mut budget = budget.clone();
        budget.tokens = self.max_tokens.unwrap_or(u64::MAX).clamp(OutputBudget::LEAST_TOKENS, budget.tokens);
        let pattern = match self.search.as_deref().map(Pattern::new).transpose() {
            Ok(pattern) => pattern,
            Err(invalid) => return Ok(invalid.into()),
        };
        let pointer = self.pointer.as_deref().unwrap_or_default();
        if pattern.is_none() && pointer.is_empty() {
            return page::page(self, output, &budget);
        }
        let is_held = output.size() <= LARGEST_WHOLE as u64;
        let whole = is_held.then(|| output.read(0..output.size())).transpose()?;
        let Some(document) = whole.as_deref().and_then(as_json) else {
            return match pattern.filter(|_| pointer.is_empty()) {
                Some(pattern) => search::in_text(self, &pattern, output, &budget),
                None if is_held => Ok(Answer::failure("this output is not JSON; leave `pointer` out")),
                None => Ok(Answer::failure("this output is too large for `pointer`; use `search` alone")),
            };
        };
        let answer = pointer::select(document.root(), pointer, &|value, pointer| match &pattern {
            Some(pattern) => search::in_json(self, pattern, value, pointer, &budget),
            None => {
                let text = value.text();
                let text = if text.is_empty() { value.raw() } else { &text };
                let Ok(answer) = page::page(self, text.as_bytes(), &budget);
                answer
            }
        });
        Ok(answer)
    }
}

/// Models also write numbers as `"12"` and `12.0`.
fn number(name: &str, value: Json<'_>) -> Result<u64, Invalid> {
    let text = value.text_or_raw();
    text.strip_suffix(".0")
        .unwrap_or(&text)
        .parse()
        .map_err(|_| fault(name, "expected a whole number, 0 or more"))
}

fn fault(at: &str, why: &str) -> Invalid {
    Invalid::new(InvalidKind::Option, at, why)
}
