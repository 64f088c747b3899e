//! Properties of a conversation that is fitted turn after turn.

use std::collections::HashMap;

use serde_json::Value;
use snugfit::{Format, Options, Status};
use snugfit_testkit::{Generator, Message, Part, Profile, check};

use crate::case::{for_cases, for_cases_in};

#[test]
fn each_turn_extends_the_one_before_except_at_rare_cuts() {
    const BUDGET: u64 = 6000;
    for_cases(6, |case| {
        // Some results are large enough to be capped.
        let profile = Profile { result_bytes: (8, 8000), reminders: 2, ..Profile::STEADY };
        let conversation = Generator::new(case.seed, profile).conversation(60);
        let options = case.options(BUDGET);
        let (mut previous, mut previous_len) = (Value::Null, 0);
        let (mut turns_over_budget, mut cuts) = (0, 0);
        for len in conversation.call_points() {
            let body = case.wire.body(&conversation.up_to(len)).to_string();
            let fitted = case.fit(&body, &options).expect("the protected parts are small");
            let output: Value = serde_json::from_str(&fitted.body).unwrap();
            let history = |body| check::unmarked_history(case.wire, body);
            turns_over_budget += u32::from(fitted.report.status == Status::Fitted);
            // A request can come to fit whole again, on models that stop counting old reasoning.
            if fitted.report.status == Status::Fitted && !history(&output).starts_with(&history(&previous)) {
                cuts += 1;
                case.assert_sound(&body, &options, &fitted);
                case.wire.append(&mut previous, &conversation.messages[previous_len..len]);
                let uncut = case.count(&previous.to_string()).at_most;
                assert!(
                    uncut > BUDGET * 3 / 4,
                    "a cut at message {len}, where extending takes only {uncut} tokens\n{}",
                    fitted.report
                );
            }
            (previous, previous_len) = (output, len);
        }
        assert!(cuts <= 1 + turns_over_budget / 3, "{cuts} cuts in {turns_over_budget} turns over budget");
        cuts > 1
    });
}

#[test]
fn a_stored_history_keeps_fitting_with_one_note() {
    for_cases(4, |case| {
        let mut generator = Generator::new(case.seed, Profile::STEADY);
        let mut stored = case.wire.body(&generator.conversation(0));
        let budget = case.count(&stored.to_string()).at_most + case.rng.u64(3500..5000);
        let options = case.options(budget);
        let mut latest_request = String::new();
        for turn in 0..300 {
            let messages = generator.turn();
            messages[1].texts().take(1).for_each(|text| text.clone_into(&mut latest_request));
            case.wire.append(&mut stored, &messages);
            let body = stored.to_string();
            let fitted = snugfit::fit(&body, &options).unwrap_or_else(|error| panic!("turn {turn}: {error}"));
            if fitted.report.status == Status::Fitted {
                case.assert_sound(&body, &options, &fitted);
                stored = serde_json::from_str(&fitted.body).unwrap();
                assert!(check::notes(case.wire, &stored) <= 1, "notes pile up at turn {turn}");
                let kept = case.wire.messages(&stored);
                let mut texts = kept.iter().flat_map(Message::texts);
                assert!(texts.any(|text| text.contains(&latest_request)), "the request went at turn {turn}");
            }
        }
        assert_eq!(check::notes(case.wire, &stored), 1);
        true
    });
}

#[test]
fn bound_thinking_stays_only_behind_the_prefix_that_it_was_made_for() {
    for_cases_in(&[Format::Anthropic], 6, |case| {
        let mut conversation = Generator::new(case.seed, Profile::STEADY).conversation(40);
        for (index, message) in conversation.messages.iter_mut().enumerate().skip(1).step_by(2) {
            message.parts.retain(|part| !matches!(part, Part::Thinking(_)));
            message.parts.insert(0, Part::Thinking(format!("thought {index}")));
        }
        let options = Options { model: Some("claude-fable-5-2".into()), ..case.options(5000) };
        let mut made_for = HashMap::new();
        let mut survivors = 0;
        for len in conversation.call_points() {
            let body = case.wire.body(&conversation.up_to(len)).to_string();
            let fitted = case.fit(&body, &options).expect("the protected parts are small");
            let mut prefix: Vec<Vec<Part>> = Vec::new();
            for mut message in case.wire.messages(&serde_json::from_str(&fitted.body).unwrap()) {
                if let Some(thinking) = message.thinking() {
                    assert!(made_for[thinking] == prefix, "{thinking} is stale at {len}\n{}", fitted.report);
                    survivors += u32::from(fitted.report.status == Status::Fitted);
                    message.parts.remove(0);
                }
                prefix.push(message.parts);
            }
            made_for.insert(format!("thought {len}"), prefix);
        }
        survivors > 0
    });
}
