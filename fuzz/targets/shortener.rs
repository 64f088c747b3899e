//! The shortener and the pager: within budget, marked, JSON stays JSON, and the pages give all back.

#![no_main]

use libfuzzer_sys::fuzz_target;
use snugfit::output::{Handle, Intake, OutputBudget, ReadMore, ToolCall, cap};
use snugfit_fuzz::{MARKER, grown, is_json, pick};

fuzz_target!(|input: &[u8]| {
    let output = grown(input);
    let tokens = OutputBudget::LEAST_TOKENS + pick(input) % 300;
    let budget = OutputBudget::new(tokens, Some("gpt-4o")).expect("the budget is large enough");
    if str::from_utf8(input).is_err() {
        // Bytes that are not text are shown as escapes, which take more room than they did.
        let mut intake = Intake::default();
        input.split_inclusive(|&byte| byte == b'~').for_each(|part| intake.push(&part.repeat(9)));
        let capped = intake.cap(&budget, ToolCall::default(), |_| true);
        let shown = String::from_utf8_lossy(&capped.output);
        assert!(
            !capped.report.capped || (budget.count(&shown) <= tokens && shown.contains(MARKER)),
            "{shown}"
        );
    }
    let capped = cap(&output, &budget, ToolCall::default(), |_| true);
    if !capped.report.capped {
        return assert!(capped.output == output && budget.count(&output) <= tokens);
    }
    assert!(budget.count(&capped.output) <= tokens, "{}", capped.output);
    assert!(capped.output.contains(MARKER), "{}", capped.output);
    let is_container = output.trim_ascii_start().starts_with(['{', '[']) && is_json(&output);
    assert!(!is_container || is_json(&capped.output), "{}", capped.output);
    if !is_json(&output) && !output.contains(MARKER) && !output.contains('\0') {
        assert_only_omits(&output, &capped.output);
    }

    let first = ReadMore::new(Handle::of(output.as_bytes()));
    let (mut joined, mut next) = (String::new(), Some(0));
    while let Some(offset) = next {
        let Ok(page) = ReadMore { offset, ..first.clone() }.answer(output.as_bytes(), &budget);
        assert!(budget.count(&page.to_string()) <= tokens, "{page}");
        joined.push_str(&page.content);
        next = page.next;
    }
    // Output with a NUL in it is binary, and is described rather than shown.
    assert!(joined == output || output.contains('\0'));
    let search = Some(output.chars().rev().take(3).collect());
    let pointer = [None, Some("/rows"), Some("/0")][tokens as usize % 3].map(String::from);
    for query in [ReadMore { search, ..first.clone() }, ReadMore { pointer, offset: tokens % 7, ..first }] {
        let Ok(answer) = query.answer(output.as_bytes(), &budget);
        assert!(budget.count(&answer.to_string()) <= tokens, "{answer}");
    }
});

/// What stands between the markers is runs of the original, in order.
fn assert_only_omits(mut original: &str, shown: &str) {
    for (index, part) in shown.split(MARKER).enumerate() {
        let run = if index == 0 { part } else { part.split_once(']').expect("a marker ends").1 }.trim();
        let start = original.find(run).unwrap_or_else(|| panic!("{run:?} is new in {shown}"));
        original = &original[start + run.len()..];
    }
}
