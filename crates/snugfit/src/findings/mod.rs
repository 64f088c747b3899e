//! What snugfit notices in a request and leaves as it is.
//!
//! Evidence of incomplete input is read from each entry once, into [`Signals`] that are cached with
//! it and hold no text. Only `join`, which compares results with calls, runs on every request.

mod asked;
mod envelope;
mod join;
mod layout;
mod notice;
mod python;
mod shown;
mod sign;

use self::asked::Asked;
use self::join::{Exchange, Series};
use self::shown::Shown;
use self::sign::Sign;
use crate::cache::Footprint;
use crate::format::scanned::{Kind, Message};
use crate::outline::Outline;
use crate::plan::Steps;
use crate::sparse::{Sparse, impl_blank};
use crate::{Finding, FindingKind, Options, Place};

/// The signs that one tool output was cut before it got here, each as a sentence that quotes none
/// of it. `arguments` are those of its call, as JSON or a command line, and `expected_total` is how
/// many rows it should have.
///
/// ```
/// let signs = snugfit::incomplete_input("[1, 2, 3]", Some(r#"{"limit": 3}"#), None);
/// assert_eq!(signs, ["it has 3 rows, exactly the limit in its call"]);
/// ```
pub fn incomplete_input(text: &str, arguments: Option<&str>, expected_total: Option<u64>) -> Vec<String> {
    let (shown, asked) = (Shown::of_text(text), Asked::of_text(arguments.unwrap_or_default()));
    let exchange = Exchange { shown: &shown, asked: &asked, expected: expected_total };
    let mut series = Series::default();
    series.add(&exchange);
    exchange.signs(&series, |_| false).iter().map(Sign::to_string).collect()
}

/// What one entry says about completeness. `calls` and `results` are in the order of the item's own.
#[derive(Debug, Default)]
pub(crate) struct Signals {
    calls: Vec<Asked>,
    results: Vec<Shown>,
    passages: Vec<Sign>,
}
impl_blank!(Signals);

impl Signals {
    pub fn of(message: &Message<'_>) -> Sparse<Self> {
        let mut signals = Sparse::<Self>::default();
        let (calls, results) = (message.calls().count(), message.results().count());
        if calls + results > 0 {
            signals.calls.reserve_exact(calls);
            signals.results.reserve_exact(results);
        }
        for part in &message.parts {
            match &part.kind {
                Kind::Call(call) => signals.calls.push(Asked::of_value(call.arguments)),
                Kind::Result(result) => signals.results.push(Shown::of_parts(&result.parts)),
                Kind::Passage => signals.passages.extend(shown::in_search_result(part.node)),
                _ => {}
            }
        }
        signals
    }
}

impl Footprint for Signals {
    fn footprint(&self) -> usize {
        self.calls.capacity() * size_of::<Asked>()
            + self.results.capacity() * size_of::<Shown>()
            + self.passages.capacity() * size_of::<Sign>()
            + self.calls.iter().map(Asked::footprint).sum::<usize>()
            + self.results.iter().map(Shown::footprint).sum::<usize>()
    }
}

pub(crate) fn findings(outline: &Outline, steps: &mut Steps, options: &Options) -> Vec<Finding> {
    let mut findings = unmeasured(outline);
    findings.append(&mut steps.findings);
    let in_history = join::signs(outline, &options.expected_totals);
    findings.extend(in_history.iter().map(|(index, signs)| incomplete(outline.place(*index), signs)));
    for (position, passage) in options.passages.iter().flatten().enumerate() {
        let signs = shown::in_passage(&passage.text);
        findings.extend((!signs.is_empty()).then(|| incomplete(Place::entry("passages", position), &signs)));
    }
    findings
}

fn incomplete(at: Place, signs: &[Sign]) -> Finding {
    let why = signs.iter().map(Sign::to_string).collect::<Vec<_>>().join("; ");
    Finding { kind: FindingKind::IncompleteInput, at, why }
}

fn unmeasured(outline: &Outline) -> Vec<Finding> {
    let finding = |at, why: &str| Finding { kind: FindingKind::UnmeasuredContent, at, why: why.into() };
    let fields = outline.head.elsewhere.iter();
    let fields =
        fields.map(|field| finding(Place::field(field), "the provider adds content that is not counted"));
    let items = outline.items.iter().enumerate().filter(|(_, item)| item.has_unmeasured).map(|(index, _)| {
        finding(outline.place(index), "content given by URL or id is estimated without being read")
    });
    fields.chain(items).collect()
}

/// A member's name in lower case without separators, so that `per_page` and `PerPage` are one.
/// A name too long to be one that matters here reads as empty.
struct Name([u8; 24], usize);

impl Name {
    fn of(name: &str) -> Self {
        let mut folded = Self([0; 24], 0);
        for byte in name.bytes().filter(u8::is_ascii_alphanumeric) {
            let Some(slot) = folded.0.get_mut(folded.1) else { return Self::of("") };
            *slot = byte.to_ascii_lowercase();
            folded.1 += 1;
        }
        folded
    }

    fn bytes(&self) -> &[u8] {
        &self.0[..self.1]
    }
}
