//! What snugfit notices in a request and leaves as it is.

use crate::outline::Outline;
use crate::plan::Steps;
use crate::{Finding, FindingKind, Place};

/// The signs that one tool output was cut before it got here, each as a sentence that quotes none
/// of it. `arguments` are those of its call, and `expected_total` is how many rows it should have.
pub fn incomplete_input(text: &str, _arguments: Option<&str>, _expected_total: Option<u64>) -> Vec<String> {
    let stops = text.trim_start().starts_with(['{', '['])
        && serde_json::from_str::<serde::de::IgnoredAny>(text).is_err_and(|error| error.is_eof());
    stops.then(|| "its JSON stops in the middle of a value".to_owned()).into_iter().collect()
}

pub(crate) fn findings(outline: &Outline, steps: &mut Steps) -> Vec<Finding> {
    let unmeasured = |at, why: &str| Finding { kind: FindingKind::UnmeasuredContent, at, why: why.into() };
    let fields = outline.head.elsewhere.iter();
    let mut findings: Vec<Finding> = fields
        .map(|field| unmeasured(Place::field(field), "the provider adds content that is not counted"))
        .collect();
    for (index, _) in outline.items.iter().enumerate().filter(|(_, item)| item.has_unmeasured) {
        findings.push(unmeasured(
            outline.place(index),
            "content given by URL or id is estimated without being read",
        ));
    }
    findings.append(&mut steps.findings);
    findings
}
