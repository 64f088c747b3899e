//! The scanners and the planner: any body is refused, or comes back sound.

#![no_main]

use libfuzzer_sys::fuzz_target;
use snugfit::{Error, Finding, FindingKind, InvalidKind, Options, Status, count, fit};
use snugfit_fuzz::{grown, is_json, pick};

fuzz_target!(|input: &[u8]| {
    let (body, choice) = (grown(input), pick(input));
    let model = ["gpt-4o", "claude-fable-5-2", "claude-haiku-4-5"][choice as usize % 3];
    let options = Options { model: Some(model.into()), ..Options::default() };
    let whole = match count(&body, &options) {
        Ok(whole) => whole,
        Err(invalid) => return assert!(invalid.kind != InvalidKind::Syntax || !is_json(&body), "{invalid}"),
    };
    assert!(is_json(body.trim_start_matches('\u{feff}')));
    if body.contains("\"snugfit\"") || body.starts_with('\u{feff}') {
        return drop(fit(&body, &options));
    }

    let budget = whole.at_most * (20 + choice / 3 % 90) / 100;
    let options = Options {
        budget: Some(budget),
        format: Some(whole.format),
        cut_user_input: choice % 7 == 0,
        ..options
    };
    let fitted = match fit(&body, &options) {
        Ok(fitted) => fitted,
        Err(Error::Overflow(overflow)) => return assert!(whole.at_most > budget, "{overflow}"),
        Err(error) => panic!("it was counted, and yet: {error}"),
    };
    let report = &fitted.report;
    assert_eq!(fitted.body == body, whole.at_most <= budget, "{report}");
    assert_eq!(fitted.body == body, report.changes.is_empty(), "{report}");

    let again = fit(&*fitted.body, &options).expect("a fitted request fits");
    assert_eq!((again.report.status, again.report.tokens), (Status::Unchanged, report.tokens), "{report}");
    let breaks =
        |findings: &[Finding]| findings.iter().filter(|f| f.kind == FindingKind::BrokenHistory).count();
    assert!(breaks(&whole.findings) > 0 || breaks(&again.report.findings) == 0, "{}", again.report);
});
