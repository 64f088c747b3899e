//! Brings one output within a budget.

use std::borrow::Cow;

use super::{Handle, OutputBudget, Source, without_bom};
use crate::size::Size;
use crate::{Finding, FindingKind, Place, incomplete_input, marker};

/// What is known of the call that gave an output. It helps to tell whether the output arrived cut.
#[derive(Clone, Copy, Debug, Default)]
pub struct ToolCall<'a> {
    /// The call's arguments, or the command line.
    pub arguments: Option<&'a str>,
    /// How many rows the output should have.
    pub expected_total: Option<u64>,
}

/// An output that is within its budget.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Capped<T> {
    /// What to give the model. An output that fits is unchanged.
    pub output: T,
    /// What was done, and what was noticed.
    pub report: CapReport,
}

/// An account of one output. It holds none of its text.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct CapReport {
    /// Whether anything was left out.
    pub capped: bool,
    /// The size of the whole output.
    pub bytes: u64,
    /// The tokens of the whole output, if it was capped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<u64>,
    /// The tokens of what is left, if it was capped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<u64>,
    /// The handle that the marker names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handle: Option<Handle>,
    /// Signs that the output had been cut before it arrived.
    pub findings: Vec<Finding>,
}

/// Brings `output` within `budget`. JSON stays JSON, and the first marker gives the whole size.
///
/// If the output has to be cut, `keep` is asked to store it, and the marker names the handle only if
/// it says that it did. What is itself part of a kept output is not stored, and names that output.
pub fn cap<'a>(
    output: &'a str,
    budget: &OutputBudget,
    call: ToolCall<'_>,
    keep: impl FnOnce(Handle) -> bool,
) -> Capped<Cow<'a, str>> {
    cap_naming(output, budget, call, |handle| keep(handle).then_some(handle))
}

/// `keep` gives the handle to name, which differs from the text's own where that stands for other bytes.
pub(super) fn cap_naming<'a>(
    output: &'a str,
    budget: &OutputBudget,
    call: ToolCall<'_>,
    keep: impl FnOnce(Handle) -> Option<Handle>,
) -> Capped<Cow<'a, str>> {
    let text = without_bom(output);
    let findings = incomplete_input(text, call.arguments, call.expected_total).into_iter();
    let finding = |why| Finding { kind: FindingKind::IncompleteInput, at: Place::field("output"), why };
    let report = CapReport {
        bytes: output.len() as u64,
        findings: findings.map(finding).collect(),
        ..CapReport::default()
    };
    let Some((size, is_estimate)) = size_if_over(output, budget) else {
        return Capped { output: Cow::Borrowed(output), report };
    };
    let source = Source::of(output, size.tokens);
    let handle = if source.is_whole { keep(source.handle) } else { Some(source.handle) };
    let about = if is_estimate { "about " } else { "" };
    let about =
        marker::about_output(format_args!("{about}{} tokens", marker::Thousands(source.tokens)), handle);
    let shortened = budget.shorten(text, size.at_most, budget.tokens, &about);
    let report = report.cut(size.tokens, budget.size(&shortened).tokens, handle);
    Capped { output: Cow::Owned(shortened), report }
}

impl CapReport {
    pub(super) fn cut(self, before: u64, after: u64, handle: Option<Handle>) -> Self {
        Self { capped: true, before: Some(before), after: Some(after), handle, ..self }
    }
}

/// The size of a text that is over the budget, and whether that was worked out from its start.
pub(super) fn size_if_over(text: &str, budget: &OutputBudget) -> Option<(Size, bool)> {
    /// No tokenizer gives so many, so a small output is passed without loading one.
    const MOST_TOKENS_PER_BYTE: u64 = 8;
    const SAMPLE_BYTES: usize = 2 << 20;

    if text.len() as u64 * MOST_TOKENS_PER_BYTE <= budget.tokens {
        return None;
    }
    let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
    let mut size = budget.size(sample);
    if sample.len() < text.len() {
        if size.at_most > budget.tokens {
            let scale = |tokens| scale(tokens, sample.len(), text.len() as u64);
            return Some((Size::between(scale(size.tokens), scale(size.at_most)), true));
        }
        size = budget.size(text);
    }
    (size.at_most > budget.tokens).then_some((size, false))
}

/// The tokens in `whole` bytes, where `sample` bytes had `tokens`.
pub(super) fn scale(tokens: u64, sample: usize, whole: u64) -> u64 {
    (u128::from(tokens) * u128::from(whole) / sample.max(1) as u128) as u64
}
