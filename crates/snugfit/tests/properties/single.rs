//! Properties of one fit.

use serde_json::Value;
use snugfit::{Error, Options, Status};
use snugfit_testkit::{Conversation, Message, Part, Role, check};

use crate::case::for_cases;

#[test]
fn the_output_is_valid_and_within_budget() {
    for_cases(300, |case| {
        let conversation = case.wild_conversation();
        let body = case.body(&conversation);
        let options = case.tight_options(&body);
        case.fit(&body, &options).inspect(|fitted| case.assert_sound(&body, &options, fitted)).is_some()
    });
}

/// The instructions, the task, the latest user message and the newest step with 100 tokens for each result.
fn protected_parts(conversation: &Conversation) -> Conversation {
    let messages = &conversation.messages;
    let latest =
        messages.iter().rposition(|message| message.role == Role::User && message.texts().next().is_some());
    let newest_step = messages.iter().rposition(|message| message.role == Role::Assistant).unwrap_or(0);
    // The note holds only text, so a request with an image keeps its step.
    let held_step =
        latest.filter(|&at| messages[at].images().next().is_some()).map_or(0..0, |at| at.max(1) - 1..at + 1);
    let mut kept: Vec<Message> = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        let mut message = message.clone();
        let stays =
            index == 0 || index >= newest_step || held_step.contains(&index) || message.role == Role::System;
        if !stays && Some(index) == latest {
            message.parts.retain(|part| !matches!(part, Part::Result(_)));
        } else if !stays {
            continue;
        }
        for part in &mut message.parts {
            if let Part::Result(result) = part {
                result.text = "room for a marker ".repeat(25);
            }
        }
        kept.push(message);
    }
    Conversation { messages: kept, ..conversation.up_to(0) }
}

#[test]
fn nothing_overflows_when_the_protected_parts_clearly_fit() {
    const ROOM_FOR_NOTE: u64 = 200;
    for_cases(150, |case| {
        let conversation = case.wild_conversation();
        let (body, protected) = (case.body(&conversation), case.body(&protected_parts(&conversation)));
        let options = case.options(case.count(&protected).at_most + ROOM_FOR_NOTE);
        let fitted = snugfit::fit(&body, &options).unwrap_or_else(|error| panic!("{error}"));
        case.assert_sound(&body, &options, &fitted);
        fitted.report.status == Status::Fitted
    });
}

#[test]
fn the_report_agrees_with_a_fresh_count() {
    for_cases(150, |case| {
        let conversation = case.wild_conversation();
        let body = case.body(&conversation);
        let options = case.tight_options(&body);
        let before = case.count(&body);
        let fitted = match snugfit::fit(&body, &options) {
            Ok(fitted) => fitted,
            Err(Error::Overflow(overflow)) => {
                assert_eq!(overflow.report.requested, before.tokens);
                assert!(overflow.breakdown.needed > overflow.report.budget, "{overflow}");
                assert!(!overflow.breakdown.largest.is_empty() && !overflow.breakdown.remedies.is_empty());
                return false;
            }
            Err(error) => panic!("{error}"),
        };
        let (report, after) = (&fitted.report, case.count(&fitted.body));
        assert_eq!(report.status, Status::Fitted);
        assert_eq!(
            (report.requested, report.tokens, report.at_most),
            (before.tokens, after.tokens, after.at_most)
        );
        assert!(
            before.blocks.iter().all(|(block, tokens)| report.blocks[block].before == tokens),
            "{report}"
        );
        assert_eq!(report.blocks.iter().map(|(_, tokens)| tokens.after).sum::<u64>(), report.tokens);
        assert!(!report.changes.is_empty(), "something was cut silently");
        true
    });
}

#[test]
fn a_request_that_fits_comes_back_byte_for_byte() {
    for_cases(60, |case| {
        let conversation = case.wild_conversation();
        let body = case.body(&conversation);
        let size = case.count(&body).at_most;
        for strict in [false, true] {
            let fitted = case.fit(&body, &Options { strict, ..case.options(size) }).expect("it fits exactly");
            assert!(fitted.body == body, "{}", fitted.report);
            assert_eq!((fitted.report.status, fitted.report.changes.len()), (Status::Unchanged, 0));
        }
        assert!(case.fit(&body, &Options { strict: true, ..case.options(size - 1) }).is_none());
        true
    });
}

#[test]
fn fitting_a_fitted_request_changes_nothing() {
    for_cases(100, |case| {
        let conversation = case.wild_conversation();
        let body = case.body(&conversation);
        let options = case.tight_options(&body);
        let Some(once) = case.fit(&body, &options) else { return false };
        let twice = case.fit(&once.body, &options).expect("it fitted before");
        assert!(twice.body == once.body, "{}", twice.report);
        assert_eq!(twice.report.status, Status::Unchanged);
        true
    });
}

#[test]
fn pinned_entries_stay_as_they_are() {
    for_cases(150, |case| {
        let conversation = case.wild_conversation();
        let body = case.body(&conversation);
        let history = |body: &str| check::unmarked_history(case.wire, &serde_json::from_str(body).unwrap());
        let before = history(&body);
        // The opening is left out because the note is joined to it.
        let opening = case.wire.history(&case.wire.body(&conversation.up_to(1))).len() as u32;
        if before.len() as u32 == opening {
            return false;
        }
        let pin: Vec<_> = (0..2).map(|_| case.rng.u32(opening..before.len() as u32) as usize).collect();
        let pinned: Vec<&Value> = pin.iter().map(|&index| &before[index]).collect();
        let options = Options { pin, ..case.tight_options(&body) };

        let Some(fitted) = case.fit(&body, &options) else { return false };
        case.assert_sound(&body, &options, &fitted);
        let after = check::unmarked_history(case.wire, &serde_json::from_str(&fitted.body).unwrap());
        assert!(
            pinned.iter().all(|entry| after.contains(entry)),
            "pins {:?}\n{}",
            options.pin,
            fitted.report
        );
        true
    });
}

#[test]
fn the_cache_never_affects_the_output() {
    for_cases(40, |case| {
        let conversation = case.wild_conversation();
        let body = case.body(&conversation);
        let options = case.tight_options(&body);
        let outcome = || case.fit(&body, &options).map(|fitted| (fitted.body, fitted.report));

        snugfit::clear_cache();
        let cold = outcome();
        assert!(outcome() == cold, "a warm cache changed the output");

        // The same text under other budgets and models must not be mistaken for this request's.
        snugfit::clear_cache();
        case.fit(&body, &Options { model: Some("gpt-4".into()), ..options.clone() });
        case.fit(&body, &Options { budget: options.budget.map(|budget| budget + 97), ..options.clone() });
        assert!(outcome() == cold, "other requests changed the output");
        cold.is_some()
    });
}
