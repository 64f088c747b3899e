//! Each setting has the effect that it names.

use serde_json::json;
use snugfit::{Block, Error, Options};

use crate::{BUDGET, agent, body, chat, fit, passages, prose, say};

#[test]
fn result_share_sizes_the_newest_results() {
    for share in [0.2, 0.5, 0.9] {
        let fitted = fit(&agent(&[("read", 9000)]), json!({"result_share": share}));
        let taken = fitted.report.blocks[Block::ToolResults].after as f64 / BUDGET as f64;
        assert!((share - 0.1..=share).contains(&taken), "{taken} for {share}");
    }
}

#[test]
fn history_share_says_how_deep_a_cut_goes() {
    let after_first_cut = |share: f64| {
        let mut fits = (1..).map(|turns| fit(&chat(turns), json!({"history_share": share})).report);
        fits.find(|report| !report.changes.is_empty()).unwrap().tokens
    };
    let (deep, shallow) = (after_first_cut(0.4), after_first_cut(0.9));
    assert!(deep <= BUDGET * 4 / 10 && shallow > BUDGET * 7 / 10, "{deep} and {shallow}");
}

#[test]
fn quote_share_is_the_room_for_what_the_user_said_earlier() {
    assert!(fit(&chat(12), json!({})).has("Question 0?"));
    assert!(!fit(&chat(12), json!({"quote_share": 0})).has("Question 0?"));
}

#[test]
fn passage_reserve_is_kept_however_long_the_history() {
    for turns in 5..25 {
        let fitted = fit(&chat(turns), json!({"passages": passages(20), "passage_reserve": 0.4}));
        assert!(fitted.report.blocks[Block::Passages].after > BUDGET * 3 / 10, "{}", fitted.report);
    }
}

#[test]
fn never_clear_keeps_a_result_whole_until_its_step_goes() {
    let steps = |reads| agent(&[vec![("plan", 200)], vec![("read", 400); reads]].concat());
    let (plan, options) = (prose("result0", 200), json!({"never_clear": ["plan"]}));
    assert!(!fit(&steps(5), json!({})).has(&plan));
    assert!(fit(&steps(5), options.clone()).has(&plan));
    assert!(!fit(&steps(60), options).has("call0\""));
}

#[test]
fn reminders_go_with_their_step_only_on_request_and_unless_pinned() {
    let mut messages = vec![say("system", "Be brief.")];
    for (position, message) in chat(20).into_iter().enumerate() {
        messages.push(message);
        messages.extend((position % 2 == 0).then(|| say("system", format!("Reminder {position}."))));
    }
    let kept = |options| {
        let fitted = fit(&messages, options);
        ["Be brief.", "Reminder 2.", "Reminder 40."].map(|text| fitted.has(text))
    };
    assert_eq!(kept(json!({})), [true, true, true]);
    assert_eq!(kept(json!({"drop_reminders": true})), [true, false, true]);
    assert_eq!(kept(json!({"drop_reminders": true, "pin": [5]})), [true, true, true]);
}

#[test]
fn a_pinned_result_outlasts_every_cut() {
    let messages = agent(&[("read", 400); 60]);
    assert_eq!(fit(&messages, json!({"pin": [4]})).messages()[1..3], messages[3..5]);
}

#[test]
fn a_bad_setting_is_named() {
    for (name, value) in [
        ("stop_after", json!("summary")),
        ("result_share", json!(1.5)),
        ("history_share", json!(-0.1)),
        ("quote_share", json!("15%")),
        ("passage_reserve", json!(10)),
        ("never_clear", json!("plan")),
        ("drop_reminders", json!(1)),
        ("summary_tokens", json!(-1)),
        ("passages", json!([{"content": "text"}])),
    ] {
        match snugfit::fit(&body(&chat(0), json!({name: value})), &Options::default()) {
            Err(Error::Invalid(invalid)) => assert!(invalid.at.contains(name), "{invalid}"),
            other => panic!("{name}: {other:?}"),
        }
    }
}
