//! The scanners and the planner: any body is refused, or comes back sound.

#![no_main]

use libfuzzer_sys::fuzz_target;
use serde_json::Value;
use snugfit::{
    ChangeKind, Error, Finding, FindingKind, Format, InvalidKind, Options, Status, WindowLimit, count,
    explain, fit, window_json,
};
use snugfit_fuzz::{MARKER, elements, grown, is_json, pick, value};

const MODELS: [&str; 4] = ["gpt-4o", "claude-fable-5-2", "claude-haiku-4-5", "gemini-2.5-pro"];

fuzz_target!(|input: &[u8]| {
    let (body, choice) = (grown(input), pick(input));
    let options = Options { model: Some(MODELS[choice as usize % 4].into()), ..Options::default() };
    assert!(str::from_utf8(input).is_ok() || count(input, &options).is_err());
    let whole = match count(&body, &options) {
        Ok(whole) => whole,
        Err(invalid) => return assert!(invalid.kind != InvalidKind::Syntax || !is_json(&body), "{invalid}"),
    };
    assert!(is_json(body.trim_start_matches('\u{feff}')));
    let budget = whole.at_most * (20 + choice / 4 % 90) / 100;
    let options = Options {
        budget: Some(budget),
        format: Some(whole.format),
        cut_user_input: choice % 7 == 0,
        ..options
    };
    if choice % 11 == 0 {
        let _ = explain(&body, &options).map(|explanation| explanation.to_string());
        let _ = window_json(&body, WindowLimit::MaxTokens(budget), &options);
    }
    // Options in the body replace those given here, and neither they nor a byte order mark come back.
    if body.contains("\"snugfit\"") || body.starts_with('\u{feff}') {
        let Ok(fitted) = fit(&body, &options) else { return };
        return assert!(is_json(&fitted.body) && fitted.report.at_most <= fitted.report.budget);
    }

    let fitted = match fit(&body, &options) {
        Ok(fitted) => fitted,
        Err(Error::Overflow(overflow)) => return assert!(whole.at_most > budget, "{overflow}"),
        Err(error) => panic!("it was counted, and yet: {error}"),
    };
    let report = &fitted.report;
    assert_eq!(fitted.body == body, whole.at_most <= budget, "{report}");
    assert_eq!(fitted.body == body, report.changes.is_empty(), "{report}");
    let is_unmarked = |kind| matches!(kind, ChangeKind::DropReasoning | ChangeKind::DropPassage);
    assert!(fitted.body.contains(MARKER) || report.changes.iter().all(|c| is_unmarked(c.kind)), "{report}");
    assert_eq!(fit(&body, &options).expect("it fitted before").body, fitted.body);
    if let (Some(before), Some(after)) = (value(&body), value(&fitted.body)) {
        keeps_what_is_never_cut(whole.format, before, after);
    }

    let again = fit(&*fitted.body, &options).expect("a fitted request fits");
    assert_eq!((again.report.status, again.report.tokens), (Status::Unchanged, report.tokens), "{report}");
    let breaks =
        |findings: &[Finding]| findings.iter().filter(|f| f.kind == FindingKind::BrokenHistory).count();
    assert!(breaks(&whole.findings) > 0 || breaks(&again.report.findings) == 0, "{}", again.report);
});

/// Fields beside the history, instructions in it, and the calls that remain are as they were.
fn keeps_what_is_never_cut(format: Format, mut before: Value, mut after: Value) {
    let field = match format {
        Format::OpenAiResponses => "input",
        Format::Gemini => "contents",
        _ => "messages",
    };
    let take = |body: &mut Value| match body.is_array() {
        true => body.take(),
        false => body[field].take(),
    };
    let (old, new) = (take(&mut before), take(&mut after));
    assert_eq!(before, after);
    if format == Format::OpenAiChat {
        assert!(instructions(&old).eq(instructions(&new)), "{new}");
    }
    assert!(calls(format, &new).all(|kept| calls(format, &old).any(|call| call == kept)), "{new}");
}

fn instructions(history: &Value) -> impl Iterator<Item = &Value> {
    elements(history).iter().filter(|entry| entry["role"] == "system" || entry["role"] == "developer")
}

fn calls(format: Format, history: &Value) -> impl Iterator<Item = &Value> {
    let (list, arguments) = match format {
        Format::Anthropic => ("content", "/input"),
        Format::BedrockConverse => ("content", "/toolUse/input"),
        Format::Gemini => ("parts", "/functionCall/args"),
        _ => ("tool_calls", "/function/arguments"),
    };
    let replies =
        elements(history).iter().filter(|entry| entry["role"] == "assistant" || entry["role"] == "model");
    let items = elements(history).iter().filter(|item| item["type"] == "function_call");
    (replies.flat_map(move |reply| elements(&reply[list])).filter_map(|part| part.pointer(arguments)))
        .chain(items.map(|item| &item["arguments"]))
}
