use serde_json::{Value, json};
use snugfit::{BudgetSource, FindingKind, Status};

use crate::host::{CHAT, Host, chat, success, tokens};

#[test]
fn low_usage_is_a_finding_and_teaches_a_window_once_it_levels_off() {
    let host = Host::default();
    let call = |turns| {
        host.call(CHAT, &chat("house-model", turns), |request| success(tokens(request).min(2040))).unwrap()
    };
    for turns in [40, 40, 40, 41, 55, 80] {
        let call = call(turns);
        assert!(call.found(FindingKind::TruncatedUpstream), "{turns}");
        assert_eq!((call.report.status, call.report.used), (Status::Unchanged, Some(2040)));
    }
    let fitted = call(90);
    assert_eq!((fitted.report.status, fitted.report.budget_from), (Status::Fitted, BudgetSource::Learned));
    assert!(!fitted.found(FindingKind::TruncatedUpstream));
}

#[test]
fn usage_that_leaves_out_a_cached_prefix_teaches_nothing() {
    let host = Host::default();
    host.call(CHAT, &chat("house-model", 30), |request| success(tokens(request))).unwrap();
    for turns in [40, 55, 80, 100] {
        assert_eq!(
            host.call(CHAT, &chat("house-model", turns), |_| success(1500)).unwrap().report.status,
            Status::Unchanged
        );
    }
}

#[test]
fn high_usage_tightens_the_next_budget() {
    let host = Host::default();
    let budget = || {
        host.call(CHAT, &chat("gpt-4", 30), |request| success(tokens(request) * 12 / 10))
            .unwrap()
            .report
            .budget
    };
    assert_eq!([budget(), budget(), budget()], [6144, 6144 * 80 / 100, 6144 * 80 / 100]);
}

#[test]
fn a_stop_for_length_is_a_finding_only_at_the_window() {
    let stops_at_window = |max_tokens: u64, written: u64| {
        let mut body = chat("gpt-4", 50);
        body["max_tokens"] = max_tokens.into();
        let provider = |request: &Value| {
            let usage = json!({"prompt_tokens": tokens(request), "completion_tokens": written});
            (200, json!({"choices": [{"finish_reason": "length"}], "usage": usage}).to_string())
        };
        Host::default().call(CHAT, &body, provider).unwrap().found(FindingKind::ReplyCutAtWindow)
    };
    assert_eq!([stops_at_window(500, 500), stops_at_window(2000, 500)], [false, true]);
}

#[test]
fn usage_teaches_nothing_where_the_provider_compacts() {
    let host = Host::default();
    let mut body = chat("gpt-4", 30);
    body["context_management"] = json!([{"type": "compaction"}]);
    let budget = || host.call(CHAT, &body, |request| success(tokens(request) * 2)).unwrap().report.budget;
    assert_eq!([budget(), budget()], [6144; 2]);
}
