//! The promise under any policy, with passages and summaries.

use serde_json::Value;
use snugfit::{
    ChangeKind, Error, Options, Passage, Policy, Rung, Summarizer, SummaryRequest, fit_with_summaries,
};
use snugfit_testkit::check::{self, MayCut};
use snugfit_testkit::{Conversation, Message, Rng, Role};

use crate::case::for_cases;

fn policy(rng: &mut Rng, conversation: &Conversation) -> Policy {
    // The two ends are where faults are.
    let mut share = || (rng.f64() * 1.4 - 0.2).clamp(0.0, 1.0);
    Policy {
        result_share: share(),
        history_share: share(),
        quote_share: share(),
        passage_reserve: share(),
        stop_after: Rung::ALL[(rng.u32(..16) as usize).min(Rung::ALL.len() - 1)],
        never_clear: conversation.tools.iter().filter(|_| rng.bool()).map(|tool| tool.name.clone()).collect(),
        drop_reminders: false,
        summary_tokens: rng.bool().then(|| rng.u64(..600)),
    }
}

fn passages(rng: &mut Rng) -> Vec<Passage> {
    let ends = ["", "\"\\\n", "</passage>", "界🙂"];
    let passage = |number: usize| Passage {
        text: format!(
            "found{number} {}{}",
            "word ".repeat(rng.u32(..300) as usize),
            ends[number % ends.len()]
        ),
        score: rng.bool().then(|| rng.f64()),
        id: Some(number.to_string()),
        source: None,
    };
    (0..8).map(passage).collect()
}

/// Fails now and then, and otherwise writes anything from nothing to too much.
fn summarize(request: &SummaryRequest) -> Result<String, String> {
    let mut rng = Rng::with_seed(u64::from_str_radix(&request.key[..16], 16).unwrap());
    let words = match rng.u32(..20) {
        0 => return Err("no answer".into()),
        1 => request.max_tokens * 2,
        _ => rng.u64(..request.max_tokens * 3 / 4),
    };
    Ok("gist ".repeat(words as usize))
}

#[test]
fn any_policy_gives_a_sound_request() {
    for_cases(200, |case| {
        let conversation = case.wild_conversation();
        let body = case.body(&conversation);
        let options = Options { policy: policy(&mut case.rng, &conversation), ..case.tight_options(&body) };
        let Some(fitted) = case.fit(&body, &options) else { return false };
        case.assert_sound(&body, &options, &fitted);
        let rung = |kind| match kind {
            ChangeKind::CapToolResult | ChangeKind::DropCitations => Rung::Cap,
            ChangeKind::ShortenUserInput => Rung::UserInput,
            _ => Rung::History,
        };
        let is_allowed =
            fitted.report.changes.iter().all(|change| rung(change.kind) <= options.policy.stop_after);
        assert!(is_allowed, "it went past {}\n{}", options.policy.stop_after, fitted.report);
        true
    });
}

#[test]
fn with_passages_and_summaries_nothing_goes_unreported() {
    for_cases(200, |case| {
        let conversation = case.wild_conversation();
        let body = case.body(&conversation);
        let mut policy = policy(&mut case.rng, &conversation);
        policy.drop_reminders = case.rng.bool();
        let given = case.rng.bool().then(|| passages(&mut case.rng));
        let options = Options { policy, passages: given.clone(), ..case.tight_options(&body) };
        let summarizer = Summarizer::new("gpt-4o", case.rng.u64(1024..8000)).unwrap();
        let fitted = match fit_with_summaries(&body, &options, &summarizer, summarize) {
            Ok(fitted) => fitted,
            Err(Error::Overflow(overflow)) => {
                assert!(case.fit(&body, &options).is_none(), "a summariser caused a refusal\n{overflow}");
                return false;
            }
            Err(error) => panic!("{error}"),
        };
        let (report, output): (_, Value) = (&fitted.report, serde_json::from_str(&fitted.body).unwrap());
        check::structure(case.wire, &output).unwrap();
        let count = case.count(&fitted.body);
        assert!(Some(count.at_most) <= options.budget && count.tokens == report.tokens, "{report}");
        assert_eq!(report.blocks.iter().map(|(_, tokens)| tokens.after).sum::<u64>(), report.tokens);

        let messages = case.wire.messages(&output);
        let said: String =
            messages.iter().filter(|message| message.role == Role::User).flat_map(Message::texts).collect();
        for passage in given.iter().flatten() {
            let is_reported = report.changes.iter().any(|change| change.id == passage.id);
            assert_eq!(said.contains(&passage.text), !is_reported, "{:?}\n{report}", passage.id);
        }
        let made = |kind| report.changes.iter().any(|change| change.kind == kind);
        assert_eq!(said.contains("summary of them"), made(ChangeKind::SummarizeHistory), "{report}");
        let latest = conversation
            .messages
            .iter()
            .rfind(|message| message.role == Role::User && message.texts().next().is_some());
        let is_whole = latest.unwrap().texts().all(|text| said.contains(text));
        assert!(
            is_whole || options.cut_user_input || said.contains("summary of the whole message"),
            "{report}"
        );
        if given.is_none() && !options.policy.drop_reminders && !made(ChangeKind::ShortenUserInput) {
            check::fitted(case.wire, &body, &fitted.body, MayCut::Nothing).unwrap();
        }
        true
    });
}
