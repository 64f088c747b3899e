use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use snugfit::{
    Action, BudgetSource, Error, Exchange, FindingKind, Format, Lesson, Lessons, Route, Setting, Status,
    diagnose, error_reply,
};

use crate::host::{CHAT, Host, chat, refusal, success, tokens};

/// Counts `percent` of what snugfit does, and states its figures.
fn stating(limit: u64, percent: u64) -> impl Fn(&Value) -> (u16, String) {
    move |request| match tokens(request) * percent / 100 {
        size if size > limit => refusal(&format!("prompt is too long: {size} tokens > {limit} maximum")),
        size => success(size),
    }
}

#[test]
fn a_stated_limit_is_met_on_the_retry_and_on_the_next_call_at_once() {
    let host = Host::default();
    let first = host.call(CHAT, &chat("house-model", 100), stating(4096, 100)).unwrap();
    assert_eq!((first.status, first.sent.len(), first.report.retries), (200, 2, 1));
    assert_eq!((first.report.budget, first.report.budget_from), (3072, BudgetSource::Learned));
    assert!(first.found(FindingKind::RefusedUpstream));

    let next = host.call(CHAT, &chat("house-model", 101), stating(4096, 100)).unwrap();
    assert_eq!((next.status, next.sent.len()), (200, 1));
    let other = host.call(CHAT, &chat("other-model", 10), stating(4096, 100)).unwrap();
    assert!(other.found(FindingKind::UnknownWindow));
}

#[test]
fn a_slow_call_does_not_undo_what_a_call_beside_it_learned() {
    let host = Host::default();
    let overflowing = || host.call(CHAT, &chat("house-model", 100), stating(4096, 100)).unwrap();
    let slow = |request: &Value| {
        assert_eq!(overflowing().sent.len(), 2);
        success(tokens(request))
    };
    host.call(CHAT, &chat("house-model", 5), slow).unwrap();
    assert_eq!(overflowing().sent.len(), 1);
}

#[test]
fn a_provider_that_counts_more_tightens_the_budget() {
    let call = Host::default().call(CHAT, &chat("gpt-4", 55), stating(8192, 200)).unwrap();
    assert_eq!((call.status, call.sent.len(), call.report.budget), (200, 2, 6144 / 2));
}

#[test]
fn a_refusal_without_figures_is_retried_lower_at_most_twice() {
    let host = Host::default();
    let call =
        host.call(CHAT, &chat("gpt-4o", 100), |_| refusal("Input is too long for requested model.")).unwrap();
    let sizes: Vec<u64> = call.sent.iter().map(|(request, _)| tokens(request)).collect();
    assert_eq!((call.status, sizes.len()), (400, 3));
    assert!(sizes[1] <= sizes[0] * 3 / 4 && sizes[2] <= sizes[1] / 2, "{sizes:?}");
}

#[test]
fn a_reply_too_long_for_any_input_shrinks_no_other_call() {
    let stated = "This model's maximum context length is 16384 tokens. However, you requested 34000 tokens \
                  (2000 in the messages, 32000 in the completion).";
    let summed =
        "The maximum context length of it is 16384. However, answering your request will take 34000 tokens.";
    for (message, attempts) in [(stated, 1), (summed, 1), ("Input is too long for requested model.", 3)] {
        let (host, mut greedy) = (Host::default(), chat("house-model", 20));
        greedy["max_tokens"] = json!(32_000);
        assert_eq!(host.call(CHAT, &greedy, |_| refusal(message)).unwrap().sent.len(), attempts, "{message}");
        let modest = host.call(CHAT, &chat("house-model", 80), |r| success(tokens(r))).unwrap();
        assert_eq!(modest.report.status, Status::Unchanged, "{message}");
    }
}

#[test]
fn a_ceiling_for_a_request_with_a_long_reply_is_kept_once_it_has_helped() {
    let (host, mut body) = (Host::default(), chat("gpt-4o", 50));
    body["max_tokens"] = json!(16_000);
    let provider = |request: &Value| match tokens(request) {
        4000.. => refusal("Input is too long for requested model."),
        size => success(size),
    };
    assert_eq!([(); 2].map(|()| host.call(CHAT, &body, provider).unwrap().sent.len()), [2, 1]);
}

#[test]
fn a_rate_limit_is_delivered_and_teaches_nothing() {
    let host = Host::default();
    let limited =
        |_: &Value| (413, "Request too large on tokens per minute (TPM): Limit 600, Requested 9000".into());
    assert_eq!(host.call(CHAT, &chat("gpt-4o", 90), limited).unwrap().sent.len(), 1);
    assert_eq!(
        host.call(CHAT, &chat("gpt-4o", 90), |r| success(tokens(r))).unwrap().report.status,
        Status::Unchanged
    );
}

#[test]
fn an_overflow_inside_a_stream_is_retried_before_anything_is_delivered() {
    let body = json!({"model": "gpt-4", "input": chat("", 55)["messages"], "stream": true});
    let provider = |request: &Value| {
        let event = if tokens(request) > 4000 {
            r#""error","code":"context_length_exceeded""#
        } else {
            r#""response.completed""#
        };
        (200, format!("data: {{\"type\":\"response.created\"}}\n\ndata: {{\"type\":{event}}}\n\n"))
    };
    let call = Host::default().call("/v1/responses", &body, provider).unwrap();
    assert_eq!((call.sent.len(), call.report.status), (2, Status::Fitted));
}

#[test]
fn the_served_window_replaces_the_catalogues() {
    let host = Host { served_window: Some(2048), ..Host::default() };
    let report = host.call(CHAT, &chat("gpt-4o", 50), stating(2048, 100)).unwrap().report;
    assert_eq!((report.budget, report.budget_from, report.retries), (1536, BudgetSource::Server, 0));
}

#[test]
fn an_observer_changes_nothing_and_does_not_retry() {
    let host = Host { setting: Setting { observe: true, ..Setting::default() }, ..Host::default() };
    let body = chat("gpt-4", 100);
    let call = host.call(CHAT, &body, stating(8192, 100)).unwrap();
    assert!(call.found(FindingKind::OverBudget));
    assert_eq!((call.status, call.sent), (400, vec![(body, None)]));
}

#[test]
fn a_managed_context_is_left_to_the_provider_until_that_fails() {
    let (host, mut body) = (Host::default(), chat("gpt-4", 100));
    body["transforms"] = json!(["middle-out"]);
    let managed = host.call(CHAT, &body, |_| success(4000)).unwrap();
    assert!(managed.found(FindingKind::OverBudget) && !managed.found(FindingKind::TruncatedUpstream));
    assert_eq!(managed.sent[0].0, body);
    assert_eq!(host.call(CHAT, &body, stating(8192, 100)).unwrap().sent.len(), 2);
    assert_eq!(host.call(CHAT, &body, stating(8192, 100)).unwrap().sent.len(), 1);
}

#[test]
fn a_request_that_would_go_unlimited_is_rejected_on_demand_unless_only_observed() {
    let mut managed = chat("gpt-4", 100);
    managed["transforms"] = json!(["middle-out"]);
    for (mut body, kind) in [(chat("house-model", 1), "unknown_window"), (managed, "over_budget")] {
        body["snugfit"] = json!({"fail_on": [kind]});
        let Err(Error::Rejected(rejection)) = Host::default().call(CHAT, &body, |_| panic!("it was sent"))
        else {
            panic!("it was not rejected")
        };
        assert_eq!(rejection.fatal[0].kind.name(), kind);
        let observer = Host { setting: Setting { observe: true, ..Setting::default() }, ..Host::default() };
        assert_eq!(observer.call(CHAT, &body, |sent| success(tokens(sent))).unwrap().status, 200);
    }
}

#[test]
fn a_finding_that_only_a_reply_shows_cannot_be_fatal() {
    let mut body = chat("gpt-4", 1);
    body["snugfit"] = json!({"fail_on": ["truncated_upstream"]});
    let Err(Error::Invalid(invalid)) = Host::default().call(CHAT, &body, |_| panic!("it was sent")) else {
        panic!("it was accepted")
    };
    assert_eq!(invalid.at, "snugfit.fail_on");
    assert!(invalid.why.starts_with("only a reply shows truncated_upstream"), "{invalid}");
}

#[test]
fn a_limit_on_bytes_that_the_caller_set_holds_with_no_window() {
    let mut body = chat("house-model", 100);
    body["snugfit"] = json!({"max_bytes": 5000});
    let call = Host::default().call(CHAT, &body, |sent| success(tokens(sent))).unwrap();
    assert!(
        (1000..=5000).contains(&call.sent[0].0.to_string().len()) && call.found(FindingKind::UnknownWindow)
    );
    body["snugfit"] = json!({"max_bytes": 50});
    let refusal = Host::default().call(CHAT, &body, |_| panic!("it was sent")).err().unwrap().to_string();
    assert!(refusal.contains("Raise `max_bytes`") && !refusal.contains("input tokens"), "{refusal}");
}

#[test]
fn a_signed_request_is_refused_rather_than_cut_in_words_that_read_as_an_overflow() {
    let host = Host { setting: Setting { is_signed: true, ..Setting::default() }, ..Host::default() };
    let Err(error @ Error::Overflow(_)) = host.call(CHAT, &chat("gpt-4", 100), |_| success(1)) else {
        panic!("it was sent")
    };
    assert!(error.to_string().contains("before it is signed"));
    for &format in Format::ALL {
        let reply = error_reply(format, &error);
        assert!(diagnose(Some(reply.status), &reply.body).overflow, "{}", reply.body);
    }
}

#[test]
fn an_unreadable_body_is_passed_on_unless_it_has_options() {
    let poll = |body: &'static str| {
        Exchange::new(body.as_bytes(), Route::of(CHAT).unwrap(), Setting::default()).poll(body.as_bytes())
    };
    assert!(
        matches!(poll(r#"{"messages": [{"role": "critic"}]}"#), Ok(Action::Send(outgoing)) if outgoing.fitted.is_none())
    );
    assert!(matches!(poll(r#"{"messages": [{"role": "critic"}], "snugfit": {}}"#), Err(Error::Invalid(_))));
}

#[test]
fn lessons_expire() {
    let (lessons, start) = (Lessons::default(), SystemTime::UNIX_EPOCH);
    lessons.put("key", Lesson::default(), start);
    assert!(lessons.get("key", start + Lesson::LIFETIME - Duration::from_secs(1)).is_some());
    assert!(lessons.get("key", start + Lesson::LIFETIME).is_none());
}
