//! The shortener and the pager: within budget, marked, JSON stays JSON, and the pages give all back.

#![no_main]

use libfuzzer_sys::fuzz_target;
use snugfit::output::{Handle, OutputBudget, ReadMore, ToolCall, cap};
use snugfit_fuzz::{grown, is_json, pick};

fuzz_target!(|input: &[u8]| {
    let output = grown(input);
    let tokens = OutputBudget::LEAST_TOKENS + pick(input) % 300;
    let budget = OutputBudget::new(tokens, Some("gpt-4o")).expect("the budget is large enough");
    let capped = cap(&output, &budget, ToolCall::default(), |_| true);
    if !capped.report.capped {
        return assert_eq!(capped.output, output);
    }
    assert!(budget.count(&capped.output) <= tokens, "{}", capped.output);
    assert!(capped.output.contains("[snugfit:"), "{}", capped.output);
    let is_container = output.trim_ascii_start().starts_with(['{', '[']) && is_json(&output);
    assert!(!is_container || is_json(&capped.output), "{}", capped.output);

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
    let Ok(matches) = ReadMore { search, ..first }.answer(output.as_bytes(), &budget);
    assert!(budget.count(&matches.to_string()) <= tokens, "{matches}");
});
